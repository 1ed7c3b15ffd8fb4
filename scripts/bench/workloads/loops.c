// SPDX-License-Identifier: GPL-2.0
/*
 * loops LOOP ROUNDS: repeat something that a tracer makes slow, and print the
 * microseconds that it took, setting up included.
 */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define IDLE_THREADS	4000
#define IDLE_STACK	(64 * 1024)

static char *program, *loop_name;
static long start, rounds_left;

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void handler(int sig)
{
}

static void handle_signal(void)
{
	signal(SIGUSR1, handler);
}

static void ignore_signal(void)
{
	signal(SIGUSR1, SIG_IGN);
}

static void raise_signal(void)
{
	raise(SIGUSR1);
}

static void *end_at_once(void *unused)
{
	return NULL;
}

static void create_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, end_at_once, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

static void fork_child(void)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	if (child < 0 || waitpid(child, NULL, 0) < 0)
		err(1, "cannot run a child");
}

/* The next program goes on with the loop: it gets our count and our starting time. */
static void exec_self(void)
{
	char left[32], since[32];

	snprintf(left, sizeof(left), "%ld", rounds_left);
	snprintf(since, sizeof(since), "%ld", start);
	execl(program, program, loop_name, left, since, NULL);
	err(1, "cannot run %s", program);
}

static void *stay_idle(void *unused)
{
	pause();
	return NULL;
}

static void start_idle_threads(void)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, IDLE_STACK);
	for (int i = 0; i < IDLE_THREADS; i++) {
		if (pthread_create(&thread, &attr, stay_idle, NULL))
			errx(1, "cannot start %d threads", IDLE_THREADS);
	}
}

static void compute(void)
{
	char text[32];

	for (int i = 0; i < 100; i++)
		snprintf(text, sizeof(text), "%ld", rounds_left + i);
}

static const struct loop {
	const char *name;
	void (*set_up)(void);
	void (*round)(void);
} loops[] = {
	{ "handled",	handle_signal,		raise_signal },
	{ "ignored",	ignore_signal,		raise_signal },
	{ "threads",	NULL,			create_thread },
	{ "fork",	NULL,			fork_child },
	{ "exec",	NULL,			exec_self },
	{ "idle",	start_idle_threads,	compute },
	{}
};

int main(int argc, char **argv)
{
	const struct loop *loop = loops;

	while (argc >= 3 && loop->name && strcmp(loop->name, argv[1]))
		loop++;
	if (argc < 3 || !loop->name)
		errx(2, "usage: loops LOOP ROUNDS");

	program = argv[0];
	loop_name = argv[1];
	rounds_left = atol(argv[2]);
	start = argc > 3 ? atol(argv[3]) : now_us();

	if (loop->set_up)
		loop->set_up();
	while (rounds_left-- > 0)
		loop->round();
	printf("%ld\n", now_us() - start);
	return 0;
}
