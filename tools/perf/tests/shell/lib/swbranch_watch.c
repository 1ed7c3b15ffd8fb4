// SPDX-License-Identifier: GPL-2.0
/*
 * Watch the threads of a process being visited, through /proc.
 *
 * watch share PID MS
 *	Print "TID PERCENT" for each thread that is ever found traced.
 * watch STAGE PID SIGNAL VICTIM...
 *	Signal the victims as soon as a thread is at that stage of a visit. Print
 *	the stage at which the signal came, or "outside". The stages are "running",
 *	"asleep", stopped for a "burst", stopped at a system "call", and "any".
 */
#include "swbranch_subject.h"

#include <ctype.h>
#include <glob.h>

#define MAX_THREADS	256
/* Settle for any stage of a visit after CHOOSY_US, and signal regardless after PATIENT_US. */
#define CHOOSY_US	500000
#define PATIENT_US	5000000
/* No visit is this short, so a signal sent this soon after looking counts as inside it. */
#define AT_ONCE_US	50

static struct thread {
	int	tid;
	int	status;
	int	syscall;
	long	traced;
} threads[MAX_THREADS];
static size_t nr_threads;

static void find_threads(const char *pid)
{
	char pattern[64];
	glob_t found = {};

	snprintf(pattern, sizeof(pattern), "/proc/%s/task/*", pid);
	glob(pattern, 0, NULL, &found);
	for (; nr_threads < found.gl_pathc && nr_threads < MAX_THREADS; nr_threads++) {
		const char *path = found.gl_pathv[nr_threads];
		int folder = must(open(path, O_RDONLY));

		threads[nr_threads] = (struct thread) {
			.tid		= atoi(basename(path)),
			.status		= must(openat(folder, "status", O_RDONLY)),
			.syscall	= must(openat(folder, "syscall", O_RDONLY)),
		};
		close(folder);
	}
	if (!nr_threads)
		exit(2);
}

static void print_shares(void)
{
	long looks = 0;

	for (; time_remains(); looks++) {
		for (size_t i = 0; i < nr_threads; i++)
			threads[i].traced += !!traced_state(threads[i].status);
		usleep(100);
	}
	for (size_t i = 0; i < nr_threads; i++) {
		if (threads[i].traced)
			printf("%d %ld\n", threads[i].tid, 100 * threads[i].traced / looks);
	}
}

static const char *stage_of(const struct thread *thread)
{
	char number = 0;

	switch (traced_state(thread->status)) {
	case 0:
		return NULL;
	case 'S':
		return "asleep";
	case 't':
		/* The file starts with the call's number, or with -1 between two instructions. */
		return pread(thread->syscall, &number, 1, 0) == 1 && isdigit(number) ?
		       "call" : "burst";
	default:
		return "running";
	}
}

static void aim(const char *wanted, int sig, char **victims)
{
	long start = us_of(CLOCK_MONOTONIC), looked;
	const struct thread *thread;
	const char *stage;
	size_t turn = 0;

	do {
		thread = &threads[turn++ % nr_threads];
		looked = us_of(CLOCK_MONOTONIC);
		stage = stage_of(thread);
		if (stage && (!strcmp(wanted, stage) || !strcmp(wanted, "any") ||
			      looked - start > CHOOSY_US))
			break;
		/* The thread and its tracer may need this CPU. */
		if (turn % 64 == 0)
			usleep(1);
	} while (looked - start < PATIENT_US);

	while (*victims)
		kill(atoi(*victims++), sig);
	if (us_of(CLOCK_MONOTONIC) - looked > AT_ONCE_US && !stage_of(thread))
		stage = NULL;
	puts(stage ?: "outside");
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;

	find_threads(argv[2]);
	argument = atol(argv[3]);
	if (!strcmp(argv[1], "share"))
		print_shares();
	else
		aim(argv[1], argument, argv + 4);
	return 0;
}
