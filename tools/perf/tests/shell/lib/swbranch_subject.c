// SPDX-License-Identifier: GPL-2.0
/*
 * A program that notices being disturbed. The first argument names what it
 * does, and what it prints must be the same whether or not it is recorded.
 */
#include "swbranch_subject.h"

#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define MAX_THREADS	64

static atomic_int seen[NSIG], interrupted, off_stack, quit;

static void count_signal(int sig)
{
	stack_t stack;

	sigaltstack(NULL, &stack);
	off_stack += !(stack.ss_flags & (SS_ONSTACK | SS_DISABLE));
	seen[sig]++;
	if (sig == SIGUSR1)
		work(2);
	quit |= sig == SIGTERM;
}

static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = count_signal, .sa_flags = SA_ONSTACK };

	for (int sig = 1; sig < NSIG; sig++)
		sigaction(sig, &action, NULL);
}

static void run_threads(int n, void *(*body)(void *))
{
	pthread_t threads[MAX_THREADS];

	for (int i = 0; i < n; i++)
		pthread_create(&threads[i], NULL, body, NULL);
	for (int i = 0; i < n; i++)
		pthread_join(threads[i], NULL);
}

static void print_end(pid_t child, int options)
{
	int status;

	waitpid(child, &status, options);
	printf("child status %#x\n", status);
}

static void spin(void)
{
	work(argument);
}

static void libraries(void)
{
	long end = ms_of(CLOCK_MONOTONIC) + argument;
	char text[32];

	while (ms_of(CLOCK_MONOTONIC) < end)
		snprintf(text, sizeof(text), "%ld", end);
}

static void *block_everything(void *unused)
{
	struct timespec none = {};
	struct signalfd_siginfo info;
	int fd, visits = 0;
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	fd = signalfd(-1, &all, SFD_NONBLOCK);
	/* Visits pick threads by chance, and are few where they are dear. Wait for several. */
	for (int i = 0; i < 3000 && (i < 300 || visits < 3); i++) {
		long before = sleeps();

		work(1);
		visits += sleeps() != before;
		wrong += sigtimedwait(&all, NULL, &none) > 0 || read(fd, &info, sizeof(info)) > 0;
	}
	return NULL;
}

static void blocked(void)
{
	run_threads(argument, block_everything);
}

static void wait_briefly(int epoll)
{
	struct epoll_event event;

	interrupted += epoll_wait(epoll, &event, 1, 1) < 0;
	interrupted += usleep(100) < 0;
}

/* Children end all the while, and their SIGCHLD is ignored by default. */
static void waits(void)
{
	int epoll = epoll_create1(0);

	for (int i = 0; i < 200; i++) {
		if (!fork()) {
			usleep(500);
			_exit(0);
		}
		wait_briefly(epoll);
		wait(NULL);
		/* Work a whole timer period: a child on this CPU takes the timer's progress. */
		work(3);
	}
}

/* Children go on ending for three seconds, and a socket's timeout must not wait for that. */
static void timeout(void)
{
	struct timeval limit = { .tv_usec = 100000 };
	long start;
	int pair[2];

	work(20);
	socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
	setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	for (int i = 1; i <= 50; i++) {
		if (!fork()) {
			close(STDOUT_FILENO);
			usleep(i * 60000);
			_exit(0);
		}
	}
	start = ms_of(CLOCK_MONOTONIC);
	wrong += recv(pair[0], pair, 1, 0) >= 0 || errno != EAGAIN;
	wrong += ms_of(CLOCK_MONOTONIC) - start > 2000;
	while (wait(NULL) > 0)
		;
}

static void handlers(void)
{
	static char memory[1 << 16];
	stack_t stack = { .ss_sp = memory, .ss_size = sizeof(memory) };
	const int signals[] = { SIGUSR1, SIGURG, SIGTRAP, SIGIO, SIGPROF, SIGCONT, SIGRTMIN };
	sigset_t cont;

	sigaltstack(&stack, NULL);
	catch_signals();
	for (int i = 0; i < 20; i++) {
		for (size_t j = 0; j < ARRAY_SIZE(signals); j++)
			kill(getpid(), signals[j]);
		work(3);
	}

	/* Leave a SIGCONT pending: a stop signal from the tracer would discard it. */
	sigemptyset(&cont);
	sigaddset(&cont, SIGCONT);
	sigprocmask(SIG_BLOCK, &cont, NULL);
	kill(getpid(), SIGCONT);
	work(50);
	sigprocmask(SIG_UNBLOCK, &cont, NULL);
}

static void jobs(void)
{
	atomic_long *rounds = share(sizeof(*rounds));
	pid_t child = fork();

	for (; !child; ++*rounds)
		outer();

	setpgid(child, child);
	for (int i = 0; i < 10; i++) {
		long before = *rounds;

		while (*rounds < before + 50)
			usleep(1000);
		kill(child, i & 1 ? SIGTSTP : SIGSTOP);
		print_end(child, WUNTRACED);
		before = *rounds;
		usleep(10000);
		wrong += *rounds != before;
		kill(child, SIGCONT);
		print_end(child, WCONTINUED);
	}
	kill(child, SIGTERM);
	print_end(child, 0);
}

static void *exec_self(void *unused)
{
	execl("/proc/self/exe", "subject", "spin", "50", NULL);
	_exit(127);
}

static void spawn(void)
{
	pid_t child = vfork();

	if (!child)
		exec_self(NULL);
	print_end(child, 0);
}

static void thread_exec(void)
{
	pthread_t thread;

	work(20);
	pthread_create(&thread, NULL, exec_self, NULL);
	for (;;)
		outer();
}

static void crash(void)
{
	struct rlimit limit;
	pid_t child = fork();

	if (!child) {
		getrlimit(RLIMIT_CORE, &limit);
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_CORE, &limit);
		work(50);
		*(long *)argument = 1;
	}
	print_end(child, 0);
}

static void *brief(void *unused)
{
	outer();
	return NULL;
}

static void *after_kernel(void *unused)
{
	static char bytes[200000];

	wrong += getrandom(bytes, sizeof(bytes), 0) < 0;
	for (int i = 0; i < 10; i++)
		outer();
	return NULL;
}

/* Short threads that begin in the kernel do as much in user mode as the main one. */
static void fair(void)
{
	for (long i = 0; i < argument; i++) {
		run_threads(1, after_kernel);
		for (int j = 0; j < 10; j++)
			outer();
	}
}

static void churn(void)
{
	for (long i = 0; i < argument; i += 4)
		run_threads(4, brief);
}

static void leave_sigterm_to_main(void)
{
	sigset_t term;

	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &term, NULL);
}

static void *serve_one(void *unused)
{
	int epoll = epoll_create1(0);

	leave_sigterm_to_main();
	while (!quit) {
		work(1);
		wait_briefly(epoll);
	}
	return NULL;
}

static void open_for_business(void)
{
	catch_signals();
	close(creat("serving", 0600));
}

/* This and the next three modes run until SIGTERM. */
static void serve(void)
{
	open_for_business();
	run_threads(argument, serve_one);
}

/* A call that is skipped, made twice or given a wrong result shows in the pipe's numbers. */
static void *chatter_one(void *unused)
{
	int epoll = epoll_create1(0), ends[2];

	leave_sigterm_to_main();
	must(pipe2(ends, O_NONBLOCK));
	for (long sent = 0, got; !quit; sent++) {
		wrong += write(ends[1], &sent, sizeof(sent)) != sizeof(sent);
		moment();
		wrong += read(ends[0], &got, sizeof(got)) != sizeof(got) || got != sent;
		if (sent % 4 == 0)
			interrupted += usleep(20) < 0;
		if (sent % 64 == 0)
			wait_briefly(epoll);
	}
	return NULL;
}

/* Threads make system calls all the time, and sleep in some. */
static void chatter(void)
{
	open_for_business();
	run_threads(argument, chatter_one);
}

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;

static void *stay_idle(void *unused)
{
	leave_sigterm_to_main();
	pthread_mutex_lock(&held);
	return NULL;
}

/* The main thread computes, and the others wait in a futex. */
static void crowd(void)
{
	pthread_t thread;

	pthread_mutex_lock(&held);
	for (long i = 0; i < argument; i++)
		pthread_create(&thread, NULL, stay_idle, NULL);
	open_for_business();
	while (!quit)
		outer();
}

/* The main process sleeps, and its children compute. */
static void master(void)
{
	for (long i = 0; i < argument; i++) {
		if (!fork_helper()) {
			prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
			for (;;)
				outer();
		}
	}
	open_for_business();
	while (!quit)
		pause();
}

static pthread_barrier_t barrier;

static void *pool_member(void *unused)
{
	while (!quit) {
		pthread_barrier_wait(&barrier);
		for (int i = 0; i < 512 / argument; i++)
			outer();
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

/* For each line of input, threads share a fixed amount of work. */
static void pool(void)
{
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, argument + 1);
	for (long i = 0; i < argument; i++)
		pthread_create(&thread, NULL, pool_member, NULL);
	while (getchar() != EOF) {
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
		putchar('\n');
	}
}

static void identity(void)
{
	printf("effective user %d\n", geteuid());
}

/* Children that are being visited exec "./setuid", and so try to gain its owner's id. */
static void exec_setuid(void)
{
	for (long i = 0; i < argument; i++) {
		if (!fork()) {
			await_visit();
			execl("./setuid", "setuid", "identity", NULL);
			_exit(127);
		}
		wait(NULL);
	}
}

static void *exec_in_visit(void *unused)
{
	await_visit();
	execl("./setuid", "setuid", "identity", NULL);
	_exit(127);
}

/* A second thread execs "./setuid" during a visit, and so takes over the leader's id. */
static void thread_execs(void)
{
	pthread_t thread;

	for (long i = 0; i < argument; i++) {
		if (!fork()) {
			work(30);
			pthread_create(&thread, NULL, exec_in_visit, NULL);
			pause();
		}
		wait(NULL);
	}
}

/* Give up root and then work, as a daemon does. */
static void drop_root(void)
{
	must(setgid(1));
	must(setuid(1));
	work(argument);
	identity();
}

/* Root keeps what a set-uid exec gains even when it is traced, so give up root first. */
static void drop_and_exec(void)
{
	await_visit();
	must(setuid(2));
	execl("./setuid", "setuid", "identity", NULL);
}

/* PTRACE_TRACEME by raw system call, so that perf finds no "ptrace" symbol to warn it. */
static void trace_me(void)
{
	int status;

	for (long i = 0; i < argument; i++) {
		await_visit();
		if (!fork())
			_exit(!!syscall(SYS_ptrace, PTRACE_TRACEME, 0, 0, 0));
		wait(&status);
		wrong += !!status;
	}
}

/* Exit during a visit. LeakSanitizer's check at exit then needs ptrace itself. */
static void end_in_visit(void)
{
	await_visit();
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		MODE(spin), MODE(libraries), MODE(blocked), MODE(waits), MODE(handlers),
		MODE(jobs), MODE(spawn), MODE(thread_exec), MODE(crash), MODE(churn),
		MODE(serve), MODE(chatter), MODE(crowd), MODE(pool), MODE(identity),
		MODE(timeout), MODE(fair), MODE(exec_setuid), MODE(drop_root), MODE(trace_me),
		MODE(end_in_visit), MODE(master), MODE(drop_and_exec), MODE(thread_execs),
	};

	run_mode(modes, ARRAY_SIZE(modes), argc, argv);

	for (int sig = 1; sig < NSIG; sig++) {
		if (seen[sig])
			printf("signal %d: %d times\n", sig, seen[sig]);
	}
	printf("%d interrupted, %d wrong, %d off their stack\n", interrupted, wrong, off_stack);
	return 0;
}
