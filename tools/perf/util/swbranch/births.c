// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/time64.h>
#include <perf/event.h>

#include "births.h"
#include "clock.h"

/*
 * A value in births->young is a time, with these flags in its lowest bits. A bare fork is
 * a new process that has not called exec.
 */
#define IS_EXIT		1L
#define IS_BARE_FORK	2L
#define FLAGS		(IS_EXIT | IS_BARE_FORK)

#define MAX_YOUNG	16384
#define FRESH_FORK	(20 * NSEC_PER_MSEC)

/* On a busy machine, a life of this many ticks may still have had less than one on a CPU. */
#define SHORT_LIFE	4

void births__init(struct births *births, u64 tick)
{
	*births = (struct births) { .tick = tick };
	idmap__init(&births->young);
	idmap__init(&births->forkers);
}

void births__exit(struct births *births)
{
	hashmap__clear(&births->young);
	hashmap__clear(&births->forkers);
}

/* Note a birth or an exit of @tid. Returns true if the other of the two was already noted. */
static bool pair(struct births *births, pid_t tid, long value)
{
	long other = idmap__get(&births->young, tid);
	u64 life = value & IS_EXIT ? value - other : other - value;

	if (!other || !((other ^ value) & IS_EXIT) || (s64)life < 0) {
		if (hashmap__size(&births->young) == MAX_YOUNG)
			hashmap__clear(&births->young);
		idmap__set(&births->young, tid, value);
		return false;
	}

	if (!((other | value) & IS_BARE_FORK) && life < SHORT_LIFE * births->tick)
		births->unseen += min(life, births->tick);
	idmap__set(&births->young, tid, 0);
	return true;
}

static void note_fork(struct births *births, const struct perf_record_fork *fork)
{
	bool is_process = fork->pid == fork->tid;

	births->total++;
	if (is_process) {
		if (hashmap__size(&births->forkers) == MAX_YOUNG)
			hashmap__clear(&births->forkers);
		idmap__set(&births->forkers, fork->ptid, clock__now());
	}
	if (!pair(births, fork->tid, (fork->time & ~FLAGS) | (is_process ? IS_BARE_FORK : 0)) &&
	    !is_process) {
		births->pid = fork->pid;
		births->tid = fork->tid;
	}
}

static void note_exec(struct births *births, pid_t pid)
{
	long birth = idmap__get(&births->young, pid);

	if (birth & IS_EXIT)
		return;
	idmap__set(&births->young, pid, birth & ~IS_BARE_FORK);
	births->pid = pid;
	births->tid = pid;
}

void births__note(struct births *births, const union perf_event *event)
{
	if (event->header.type == PERF_RECORD_FORK) {
		note_fork(births, &event->fork);
	} else if (event->header.type == PERF_RECORD_EXIT) {
		pair(births, event->fork.tid, (event->fork.time & ~FLAGS) | IS_EXIT);
		if (births->tid == (pid_t)event->fork.tid)
			births->pid = 0;
	} else if (event->header.type == PERF_RECORD_COMM &&
		   event->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		note_exec(births, event->comm.pid);
	}
}

bool births__is_fresh_fork(const struct births *births, pid_t pid, u64 now)
{
	long birth = idmap__get(&births->young, pid);

	return birth & IS_BARE_FORK && now - birth < FRESH_FORK;
}
