/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the programs of the software source's tests share. Each is run as
 * "PROGRAM MODE [NUMBER]", and is built from one file.
 */
#ifndef SWBRANCH_SUBJECT_H
#define SWBRANCH_SUBJECT_H

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define noinline	__attribute__((noipa))
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))

struct mode {
	const char	*name;
	void		(*run)(void);
};

#define MODE(name)	{ #name, name }

static long argument;
static atomic_int wrong;

static void run_mode(const struct mode *modes, size_t count, int argc, char **argv)
{
	setlinebuf(stdout);
	argument = argc > 2 ? atol(argv[2]) : 0;
	/* Under Yama, perf record -p needs this. */
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);

	for (size_t i = 0; argc > 1 && i < count; i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run();
			return;
		}
	}
	fprintf(stderr, "%s: no such mode\n", argv[0]);
	exit(2);
}

/* The result of a call that sets a test up, and so has to succeed. */
static long must(long result)
{
	if (result < 0) {
		perror("setting up");
		exit(2);
	}
	return result;
}

/* Zeroed memory that children share. */
static void *share(size_t size)
{
	return (void *)must((long)mmap(NULL, size, PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0));
}

/* Like fork(), but the child cannot outlive the caller. */
static pid_t fork_helper(void)
{
	pid_t child = must(fork());

	if (!child)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return child;
}

static void end_helper(pid_t child)
{
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

static long us_of(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static long ms_of(clockid_t clock)
{
	return us_of(clock) / 1000;
}

static noinline long leaf(long n)
{
	return n & 1 ? 3 * n + 1 : n / 2;
}

static noinline long middle(long n)
{
	long steps = 0;

	for (; n != 1; steps++)
		n = leaf(n);
	return steps;
}

/* About a fifth of a millisecond. The Collatz sequences of 1 to 1000 have 59542 steps. */
static noinline void outer(void)
{
	long steps = 0;

	for (long n = 1; n <= 1000; n++)
		steps += middle(n);
	wrong += steps != 59542;
}

/* About ten microseconds. The Collatz sequence of 27 has 111 steps. */
static noinline void moment(void)
{
	for (int i = 0; i < 40; i++)
		wrong += middle(27) != 111;
}

static noinline void work(long ms)
{
	long end = ms_of(CLOCK_THREAD_CPUTIME_ID) + ms;

	do
		outer();
	while (ms_of(CLOCK_THREAD_CPUTIME_ID) < end);
}

/* A thread's state letter, or 0 if it is not traced. @status is its open status file in /proc. */
static char traced_state(int status)
{
	char text[512] = "", *state, *tracer;

	if (pread(status, text, sizeof(text) - 1, 0) < 0)
		return 0;
	state = strstr(text, "State:\t");
	tracer = strstr(text, "TracerPid:\t");
	return tracer && atoi(tracer + strlen("TracerPid:")) ? state[strlen("State:\t")] : 0;
}

/* How often this thread has slept or been stopped. */
static long sleeps(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

/*
 * Compute until a visit is under way, so that what the caller does next falls
 * inside it. Give up after 30 ms of CPU time. Each success adds a byte to the
 * file "visits", if there is one, so that a test can check that it met a visit.
 * With @after_stop, the visit must also have stopped this thread.
 */
static void await_stage(bool after_stop)
{
	static __thread int status, visits;
	static __thread pid_t owner;
	long end = ms_of(CLOCK_THREAD_CPUTIME_ID) + 30, before = sleeps();

	if (owner != gettid()) {
		owner = gettid();
		status = must(open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC));
		visits = open("visits", O_WRONLY | O_APPEND | O_CLOEXEC);
	}
	do {
		/* A varying length spreads the tries over the stages of a visit. */
		for (int i = us_of(CLOCK_MONOTONIC) % 16; i >= 0; i--)
			moment();
		if (!traced_state(status)) {
			before = after_stop ? sleeps() : 0;
		} else if (!after_stop || sleeps() != before) {
			dprintf(visits, ".");
			return;
		}
	} while (ms_of(CLOCK_THREAD_CPUTIME_ID) < end);
}

static void await_visit(void)
{
	await_stage(false);
}

/*
 * For a call on a socket or a semaphore. On arm64 the tracer can restart one
 * only if it began after the visit's first stop, and promises no more.
 */
static void await_watched_visit(void)
{
#ifdef __aarch64__
	await_stage(true);
#else
	await_stage(false);
#endif
}

/*
 * True for the number of milliseconds on the command line, from the first call.
 * A busy machine then makes fewer tries, but takes no longer.
 */
static bool time_remains(void)
{
	static long end;

	end = end ?: ms_of(CLOCK_MONOTONIC) + argument;
	return ms_of(CLOCK_MONOTONIC) < end;
}

#endif /* SWBRANCH_SUBJECT_H */
