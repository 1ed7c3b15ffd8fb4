// SPDX-License-Identifier: GPL-2.0
/*
 * A program that notices being disturbed. The first argument names what it
 * does, and what it prints must be the same whether or not it is recorded.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define noinline	__attribute__((noipa))
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#define MAX_THREADS	64

static long argument;
static atomic_int seen[NSIG], interrupted, wrong, off_stack, quit;

static long ms_of(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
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

static void work(long ms)
{
	long end = ms_of(CLOCK_THREAD_CPUTIME_ID) + ms;

	do
		outer();
	while (ms_of(CLOCK_THREAD_CPUTIME_ID) < end);
}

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
	sigset_t all;
	int fd;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	fd = signalfd(-1, &all, SFD_NONBLOCK);
	for (int i = 0; i < 100; i++) {
		work(1);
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
		work(1);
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

	/* A stop signal would discard this one while it waits. */
	sigemptyset(&cont);
	sigaddset(&cont, SIGCONT);
	sigprocmask(SIG_BLOCK, &cont, NULL);
	kill(getpid(), SIGCONT);
	work(50);
	sigprocmask(SIG_UNBLOCK, &cont, NULL);
}

static void jobs(void)
{
	atomic_long *rounds = mmap(NULL, sizeof(*rounds), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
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

static void *serve_one(void *unused)
{
	int epoll = epoll_create1(0);
	sigset_t term;

	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &term, NULL);
	while (!quit) {
		work(1);
		wait_briefly(epoll);
	}
	return NULL;
}

/* Runs until SIGTERM, with any process allowed to attach. */
static void serve(void)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	catch_signals();
	close(creat("serving", 0600));
	run_threads(argument, serve_one);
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

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
#define MODE(name) { #name, name }
		MODE(spin), MODE(libraries), MODE(blocked), MODE(waits), MODE(handlers),
		MODE(jobs), MODE(spawn), MODE(thread_exec), MODE(crash), MODE(churn),
		MODE(serve), MODE(pool), MODE(identity), MODE(timeout), MODE(fair),
	};
	size_t i = 0;

	while (i < ARRAY_SIZE(modes) && (argc < 2 || strcmp(argv[1], modes[i].name)))
		i++;
	if (i == ARRAY_SIZE(modes))
		return 2;

	setlinebuf(stdout);
	argument = argc > 2 ? atol(argv[2]) : 0;
	modes[i].run();

	for (int sig = 1; sig < NSIG; sig++) {
		if (seen[sig])
			printf("signal %d: %d times\n", sig, seen[sig]);
	}
	printf("%d interrupted, %d wrong, %d off their stack\n", interrupted, wrong, off_stack);
	return 0;
}
