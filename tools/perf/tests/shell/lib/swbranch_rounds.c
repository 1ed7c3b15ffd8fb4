// SPDX-License-Identifier: GPL-2.0
/*
 * Programs whose branch counts are known by construction. Most call three
 * identical functions in rounds, and the mode names what stands between two
 * rounds. The number is the CPU time to run for, in milliseconds.
 */
#include "swbranch_subject.h"

#include <sys/ptrace.h>
#include <sys/time.h>

/* Steps past the kernel's fault-around window, so that each access to the file faults. */
#define FILE_STRIDE	(64 << 10)
#define REGION_PAGES	1024

static unsigned long sink = 1;

/* One taken branch for each trip. It is inlined, so that each caller has a loop of its own. */
static __always_inline void loop(long trips)
{
	unsigned long value = sink;

	do {
		value *= value;
		asm volatile("" : "+r" (value), "+r" (trips));
	} while (--trips);
	sink = value;
}

static noinline void first(long trips)
{
	loop(trips);
}

static noinline void second(long trips)
{
	loop(trips);
}

static noinline void third(long trips)
{
	loop(trips);
}

static void leave(int sig)
{
	_exit(0);
}

/* A signal ends the run, so that no loop needs to read a clock. */
static void limit_cpu_time(void)
{
	struct itimerval limit = { .it_value = { argument / 1000, argument % 1000 * 1000 } };

	signal(SIGPROF, leave);
	must(setitimer(ITIMER_PROF, &limit, NULL));
}

static void rounds(void (*between)(void))
{
	limit_cpu_time();
	for (;;) {
		first(200);
		second(200);
		third(200);
		between();
	}
}

static noinline void nothing(void)
{
}

static noinline void system_call(void)
{
	getppid();
}

static void short_sleep(void)
{
	nanosleep(&(struct timespec) { .tv_nsec = 10000 }, NULL);
}

static void round_trip(void)
{
	static int there[2], back[2];
	char byte = 0;

	if (!there[0]) {
		must(pipe(there));
		must(pipe(back));
		if (!fork_helper()) {
			while (read(there[0], &byte, 1) == 1)
				must(write(back[1], &byte, 1));
		}
	}
	must(write(there[1], &byte, 1));
	must(read(back[0], &byte, 1));
}

static void carry_on(int sig)
{
}

static void own_signal(void)
{
	signal(SIGUSR1, carry_on);
	raise(SIGUSR1);
}

/* A burst is not carried across this call. */
static void call_ptrace(void)
{
	ptrace(PTRACE_CONT, 0, NULL, NULL);
}

/* Never called, unless a burst reads the clock of another time namespace. */
static noinline void time_went_back(void)
{
}

static void read_clock(void)
{
	static long before;
	long now = us_of(CLOCK_MONOTONIC);

	if (now < before)
		time_went_back();
	before = now;
}

/* The next of many pages that the process has not touched. @file is -1 for anonymous ones. */
static char *fresh_page(int file, size_t stride)
{
	static char *region;
	static size_t next;
	size_t size = REGION_PAGES * stride;

	if (next % REGION_PAGES == 0) {
		if (region)
			munmap(region, size);
		region = (char *)must((long)mmap(NULL, size, PROT_READ | PROT_WRITE,
						 MAP_PRIVATE | (file < 0 ? MAP_ANONYMOUS : 0),
						 file, 0));
		madvise(region, size, MADV_NOHUGEPAGE);
	}
	return region + next++ % REGION_PAGES * stride;
}

static void anonymous_page(void)
{
	*fresh_page(-1, getpagesize()) = 1;
}

static void file_page(void)
{
	static int file;

	if (!file) {
		file = must(open("pages", O_RDWR | O_CREAT, 0600));
		must(ftruncate(file, REGION_PAGES * FILE_STRIDE));
	}
	sink += *fresh_page(file, FILE_STRIDE);
}

#ifdef __x86_64__
static void run_rdtsc(void)
{
	asm volatile("rdtsc" : : : "rax", "rdx");
}

static void run_cpuid(void)
{
	asm volatile("xor %%eax, %%eax; cpuid" : : : "rax", "rbx", "rcx", "rdx");
}
#endif

static void one_in_four(void)
{
	limit_cpu_time();
	for (unsigned long i = 0; ; i++) {
		first(50);
		if (i % 4 == 0)
			system_call();
	}
}

/* A loop just before a system call, and one just after it. */
static void trips(void)
{
	limit_cpu_time();
	for (;;) {
		first(1000);
		system_call();
		second(100);
	}
}

/* Like a server: a request of some milliseconds, then a sleep. */
static void long_requests(void)
{
	limit_cpu_time();
	for (;;) {
		first(500000);
		second(500000);
		third(500000);
		usleep(500);
	}
}

/* Nearly all of its time goes to one load, in the middle of the loop. */
static noinline unsigned int chase(const unsigned int *next, unsigned int at, long steps)
{
	do {
		asm volatile("nop; nop; nop; nop; nop; nop; nop; nop");
		at = next[at];
		asm volatile("nop; nop; nop; nop; nop; nop; nop; nop" : "+r" (at));
	} while (--steps);
	return at;
}

/* Slow code with few branches, quick code with many, a clock, and a system call. */
static void mixture(void)
{
	unsigned int size = 1 << 24, *next = malloc(size * sizeof(*next)), at = 0;

	/* This generator visits every index before it repeats one. */
	for (unsigned int i = 0; i < size; i++)
		next[i] = (i * 1664525 + 1013904223) % size;

	limit_cpu_time();
	for (;;) {
		at = chase(next, at, 20);
		first(1000);
		read_clock();
		second(300);
		system_call();
	}
}

int main(int argc, char **argv)
{
	static const struct mode betweens[] = {
		MODE(nothing), MODE(system_call), MODE(short_sleep), MODE(round_trip),
		MODE(read_clock), MODE(anonymous_page), MODE(file_page), MODE(own_signal),
		MODE(call_ptrace),
#ifdef __x86_64__
		MODE(run_rdtsc), MODE(run_cpuid),
#endif
	};
	static const struct mode modes[] = {
		MODE(one_in_four), MODE(trips), MODE(mixture), MODE(long_requests),
	};

	prctl(PR_SET_TIMERSLACK, 1);
	for (size_t i = 0; argc > 2 && i < ARRAY_SIZE(betweens); i++) {
		argument = atol(argv[2]);
		if (!strcmp(argv[1], betweens[i].name))
			rounds(betweens[i].run);
	}
	run_mode(modes, ARRAY_SIZE(modes), argc, argv);
	return 0;
}
