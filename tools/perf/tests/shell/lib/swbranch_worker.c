// SPDX-License-Identifier: GPL-2.0
/*
 * worker NAME [MODE]: a thread called NAME, in which work() calls leaf() for as long
 * as the file "run" exists. Build it with -fno-inline.
 *
 * It creates NAME.stops when it begins, and adds a byte for each round of work
 * in which it gave up the CPU. Work never blocks, so only a tracer can cause that.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/types.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define CALLS_A_ROUND	10000
#define LIFE_SECONDS	120
#define NAP_US		5000

/* NOPs pad the work: an emulator is slow at calls, and quick at NOPs. */
unsigned int leaf(unsigned int x)
{
	asm volatile(".rept 400; nop; .endr" : "+r" (x));
	return x * 5 + 1;
}

void work(void)
{
	for (unsigned int i = 0, x = 0; i < CALLS_A_ROUND; i++)
		x = leaf(x);
}

static long voluntary_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

static void serve(const char *name, bool naps)
{
	char path[64];
	int stops;

	prctl(PR_SET_NAME, name);
	/* The first round may have to wait for its code to be read from disk. */
	work();
	snprintf(path, sizeof(path), "%s.stops", name);
	stops = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
	if (stops < 0)
		err(1, "%s", path);

	while (!access("run", F_OK)) {
		long before = voluntary_switches();

		work();
		if (voluntary_switches() != before && write(stops, "\n", 1) != 1)
			err(1, "%s", path);
		if (naps)
			usleep(NAP_US);
	}
	close(stops);
}

static void *serve_in_real_time(void *name)
{
	/* The kernel's struct sched_attr, which only some C libraries declare. */
	struct {
		__u32	size, policy;
		__u64	flags;
		__u32	nice, priority;
		__u64	runtime, deadline, period;
	} attr = { .size = sizeof(attr) };

	if (!strcmp(name, "deadline")) {
		attr.policy = SCHED_DEADLINE;
		attr.runtime = 1000ULL * NAP_US;
		attr.deadline = 4 * attr.runtime;
	} else {
		attr.policy = strcmp(name, "fifo") ? SCHED_RR : SCHED_FIFO;
		attr.priority = 1;
	}
	if (syscall(SYS_sched_setattr, 0, &attr, 0))
		err(1, "%s", (char *)name);
	serve(name, true);
	return NULL;
}

static void start_real_time_threads(void)
{
	static const char * const names[] = { "fifo", "rr", "deadline" };
	pthread_t thread;

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		if (pthread_create(&thread, NULL, serve_in_real_time, (void *)names[i]))
			errx(1, "no thread for %s", names[i]);
	}
}

/* Only the child returns. */
static void go_on_in_child(void)
{
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	if (child)
		_exit(waitpid(child, NULL, 0) != child);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* Be process 1 of a guest, with its usual init as a child. Serve whenever "run" exists. */
static void be_init(const char *name)
{
	if (!fork()) {
		execl("/init", "init", NULL);
		err(1, "/init");
	}
	signal(SIGCHLD, SIG_IGN);
	if (chdir("/work"))
		err(1, "/work");
	for (;; usleep(NAP_US)) {
		if (!access("run", F_OK))
			serve(name, false);
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "plain";

	if (argc < 2)
		errx(2, "usage: worker NAME [plain|real-time|debugged|contained|init]");
	if (!strcmp(mode, "init"))
		be_init(argv[1]);
	alarm(LIFE_SECONDS);

	if (!strcmp(mode, "real-time")) {
		start_real_time_threads();
	} else if (!strcmp(mode, "debugged")) {
		go_on_in_child();
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			err(1, "ptrace");
	} else if (!strcmp(mode, "contained")) {
		if (unshare(CLONE_NEWPID))
			err(1, "unshare");
		go_on_in_child();
	} else if (strcmp(mode, "plain")) {
		errx(2, "there is no mode %s", mode);
	}
	serve(argv[1], false);
	return 0;
}
