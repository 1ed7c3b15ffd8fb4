// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "delay.h"

#define MIN_DELAY	(50 * NSEC_PER_USEC)
#define MIN_SPREAD	(350 * NSEC_PER_USEC)
/* A thread that runs for longer than this is seldom found asleep. */
#define MAX_SPREAD	(10 * NSEC_PER_MSEC)

/* The factor by which a thread's history decays at each visit. */
#define MEMORY		0.875

/**
 * struct habit - how a thread runs and sleeps
 * @tid: the thread
 * @cpu_ns: its CPU time at the last visit
 * @sleeps: its count of sleeps at the last visit, plus the stops that the visit caused
 * @recent_ns: its recent CPU time
 * @recent_sleeps: its sleeps during @recent_ns, without our stops
 */
static struct habit {
	pid_t	tid;
	u64	cpu_ns;
	u64	sleeps;
	double	recent_ns;
	double	recent_sleeps;
} habits[256];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The CPU time between two sleeps, or 0 if that is long or not known. */
static u64 mean_run(pid_t tid, u64 sleeps)
{
	struct habit *habit = &habits[tid % ARRAY_SIZE(habits)];
	u64 cpu_ns = task__cpu_ns(tid), run = 0;

	pthread_mutex_lock(&lock);
	if (habit->tid != tid || cpu_ns < habit->cpu_ns)
		*habit = (struct habit) { .tid = tid };
	habit->recent_ns = habit->recent_ns * MEMORY + (cpu_ns - habit->cpu_ns);
	habit->recent_sleeps *= MEMORY;
	habit->recent_sleeps += sleeps - min(sleeps, habit->sleeps);
	habit->cpu_ns = cpu_ns;
	habit->sleeps = sleeps;
	if (habit->recent_sleeps > 2 && habit->recent_ns < habit->recent_sleeps * MAX_SPREAD)
		run = habit->recent_ns / habit->recent_sleeps;
	pthread_mutex_unlock(&lock);
	return run;
}

u64 delay__draw(pid_t tid, const struct task_status *status)
{
	u64 run = mean_run(tid, status->sleeps) ?: MIN_SPREAD;

	/* Draw from a whole number of sleep-to-sleep spans, to favour no part of one. */
	return MIN_DELAY + random() % roundup(MIN_SPREAD, run);
}

void delay__note_stops(pid_t tid, unsigned int stops)
{
	struct habit *habit = &habits[tid % ARRAY_SIZE(habits)];

	pthread_mutex_lock(&lock);
	if (habit->tid == tid)
		habit->sleeps += stops;
	pthread_mutex_unlock(&lock);
}
