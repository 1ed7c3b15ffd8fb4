// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <linux/time64.h>
#include <perf/threadmap.h>

#include "task.h"
#include "util/intlist.h"
#include "util/thread_map.h"
#include "wakeups.h"

#define WATCH_NS	(50 * NSEC_PER_MSEC)
/* If a thread runs for longer than this between two sleeps, the clock costs under 1%. */
#define SHORT_RUN	(200 * NSEC_PER_USEC)
/* With more threads than this, we do not watch them, as few of them can be busy. */
#define MAX_THREADS	256

struct activity {
	pid_t	tid;
	s64	wakeups;
	s64	cpu_ns;
};

static struct activity activity_of(pid_t tid)
{
	struct task_status status = {};

	task__status(tid, &status);
	return (struct activity) { tid, status.sleeps, task__cpu_ns(tid) };
}

/* Returns how many threads there are, or 0 if that is too many. */
static int list_threads(const char *pids, struct activity *threads)
{
	struct intlist *list = intlist__new(pids);
	struct int_node *pid;
	int nr = 0;

	if (!list)
		return 0;
	intlist__for_each_entry(pid, list) {
		struct perf_thread_map *map = thread_map__new_by_pid(pid->i);

		for (int i = 0; map && i < perf_thread_map__nr(map); i++, nr++) {
			if (nr < MAX_THREADS)
				threads[nr] = activity_of(perf_thread_map__pid(map, i));
		}
		perf_thread_map__put(map);
	}
	intlist__delete(list);
	return nr > MAX_THREADS ? 0 : nr;
}

/* The last id that the kernel gave to a thread in our pid namespace, or 0. */
static int newest_pid(void)
{
	FILE *loadavg = fopen("/proc/loadavg", "re");
	int pid;

	if (!loadavg)
		return 0;
	if (fscanf(loadavg, "%*s %*s %*s %*s %d", &pid) != 1)
		pid = 0;
	fclose(loadavg);
	return pid;
}

/*
 * A slow clock is late to notice a thread that uses little time, and misses one that
 * soon exits. So nearly all the time must be that of busy threads, with none started.
 */
bool wakeups__call_for_slow_clock(const char *pids)
{
	struct activity before[MAX_THREADS];
	int newest = newest_pid(), nr = list_threads(pids, before);
	s64 all_ns = 0, suited_ns = 0;

	if (!nr || !newest)
		return false;
	usleep(WATCH_NS / NSEC_PER_USEC);

	for (int i = 0; i < nr; i++) {
		struct activity after = activity_of(before[i].tid);
		s64 cpu_ns = after.cpu_ns - before[i].cpu_ns;

		if (cpu_ns < 0)
			return false;
		all_ns += cpu_ns;
		if (cpu_ns > (s64)WATCH_NS / 10 &&
		    cpu_ns < (after.wakeups - before[i].wakeups) * (s64)SHORT_RUN)
			suited_ns += cpu_ns;
	}
	return suited_ns > all_ns * 9 / 10 && newest_pid() == newest;
}
