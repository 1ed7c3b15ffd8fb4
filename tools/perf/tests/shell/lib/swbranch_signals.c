// SPDX-License-Identifier: GPL-2.0
/*
 * Signals that a tracer can lose: those sent one at a time, and those that must
 * kill process 1 of a pid namespace. The number is the milliseconds to try for.
 */
#include "swbranch_subject.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

/* Shared by the sender and the receiver. A round is a chance to take a signal. */
static struct {
	atomic_long	received;
	atomic_long	rounds;
} *counts;

static sigset_t wanted;
static int signal_fd;

static void count(int sig)
{
	counts->received++;
}

static void take_by_handler(void)
{
	outer();
	/* A pending signal is delivered on the way back from any system call. */
	getppid();
}

static void take_by_sigwait(void)
{
	outer();
	counts->received += sigtimedwait(&wanted, NULL, &(struct timespec) {}) > 0;
}

static void take_by_signalfd(void)
{
	struct signalfd_siginfo info;

	outer();
	counts->received += read(signal_fd, &info, sizeof(info)) > 0;
}

/* A signal counts as lost once the receiver has made three rounds without it: no timeout. */
static void send_one_at_a_time(const int *signals, size_t kinds, void (*take)(void))
{
	long sent = 0, lost = 0;
	pid_t receiver;

	counts = share(sizeof(*counts));
	for (size_t i = 0; i < kinds; i++) {
		signal(signals[i], count);
		sigaddset(&wanted, signals[i]);
	}
	if (take != take_by_handler)
		sigprocmask(SIG_BLOCK, &wanted, NULL);
	signal_fd = must(signalfd(-1, &wanted, SFD_NONBLOCK));

	for (receiver = fork_helper(); !receiver; counts->rounds++)
		take();

	/* Do not count the SIGCHLD from the receiver's own exit. */
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_TIMERSLACK, 1);
	while (time_remains()) {
		long rounds;

		/* Now and then, leave time for a whole visit. */
		usleep(random() % (sent % 16 ? 50 : 2000));
		kill(receiver, signals[sent++ % kinds]);
		rounds = counts->rounds;
		while (counts->received + lost < sent && counts->rounds < rounds + 3)
			usleep(10);
		lost += counts->received + lost < sent;
	}
	end_helper(receiver);
	printf("%ld lost, %ld extra\n", lost, counts->received + lost - sent);
}

static void cont_handled(void)
{
	send_one_at_a_time(&(int) { SIGCONT }, 1, take_by_handler);
}

static void cont_sigwait(void)
{
	send_one_at_a_time(&(int) { SIGCONT }, 1, take_by_sigwait);
}

static void cont_signalfd(void)
{
	send_one_at_a_time(&(int) { SIGCONT }, 1, take_by_signalfd);
}

/* Signals that a tracer might use itself, and the stop signals that a SIGCONT discards. */
static void send_others(void (*take)(void))
{
	const int signals[] = {
		SIGUSR1, SIGTRAP, SIGCHLD, SIGURG, SIGIO, SIGPROF, SIGTSTP, SIGTTIN, SIGRTMIN,
	};

	send_one_at_a_time(signals, ARRAY_SIZE(signals), take);
}

static void others_handled(void)
{
	send_others(take_by_handler);
}

static void others_sigwait(void)
{
	send_others(take_by_sigwait);
}

static noinline void write_to(long *address)
{
	*address = 1;
}

static void bad_write(void)
{
	write_to(NULL);
}

static void bad_instruction(void)
{
	__builtin_trap();
}

/* On x86, losing this SIGTRAP does not repeat the fault: the thread goes on past INT3. */
static void breakpoint(void)
{
#ifdef __x86_64__
	asm volatile("int3");
#else
	__builtin_trap();
#endif
}

/* Crash after computing, just after system calls, or as soon as a visit is seen. */
static void be_init(long try, void (*crash)(void))
{
	/* An init whose fatal signal is lost repeats its fault forever, so limit its CPU time. */
	setrlimit(RLIMIT_CPU, &(struct rlimit) { 1, 1 });
	setrlimit(RLIMIT_CORE, &(struct rlimit) {});

	if (try % 4)
		await_visit();
	for (long i = try % 4 < 2 ? try % 199 : 0; i > 0; i--)
		moment();
	for (long i = try % 4 == 2 ? 1 + try % 7 : 0; i > 0; i--)
		getppid();
	crash();
	_exit(0);
}

static void crash_inits(void (*crash)(void))
{
	int status;

	must(unshare(CLONE_NEWUSER));
	for (long try = 0; time_remains(); try++) {
		if (!must(syscall(SYS_clone, CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0)))
			be_init(try, crash);
		wait(&status);
		if (!WIFSIGNALED(status) || WTERMSIG(status) == SIGKILL) {
			printf("try %ld survived its crash, with status %#x\n", try, status);
			return;
		}
	}
	printf("all died\n");
}

static void init_writes(void)
{
	crash_inits(bad_write);
}

static void init_traps(void)
{
	crash_inits(bad_instruction);
}

static void init_breaks(void)
{
	crash_inits(breakpoint);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		MODE(cont_handled), MODE(cont_sigwait), MODE(cont_signalfd),
		MODE(others_handled), MODE(others_sigwait),
		MODE(init_writes), MODE(init_traps), MODE(init_breaks),
	};

	run_mode(modes, ARRAY_SIZE(modes), argc, argv);
	return wrong;
}
