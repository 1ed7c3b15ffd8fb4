/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Choosing the threads to visit.
 *
 * The kernel's clock ticks for whoever is to be sampled, so inheritance, -p, -G,
 * -C and -a mean what they always mean. Each ring buffer adds up its ticks. When a visit
 * is due, it goes to the thread of the newest tick, which is likely to be running.
 *
 * A look is one reading of all the ring buffers.
 */
#ifndef __PERF_SWBRANCH_SCHEDULE_H
#define __PERF_SWBRANCH_SCHEDULE_H

#include "births.h"
#include "pace.h"

/**
 * struct tick - one of the kernel's samples
 * @pid: the process
 * @tid: the thread
 * @time: when, by the event's clock; 0 if samples have no time
 */
struct tick {
	pid_t	pid;
	pid_t	tid;
	u64	time;
};

/**
 * struct schedule - the state of the whole recording
 * @channel: to the tracer
 * @tick: the clock's period, in nanoseconds
 * @pace: how often to visit
 * @births: the threads that the clock misses
 * @owed: by ring buffer, the CPU time since its last visit
 * @next_period: the CPU time after which a visit is due
 * @visited: the threads whose reports are awaited
 * @first_look: when the ring buffers were first read
 * @wanted_since: when we began to wait for a new thread to visit, or 0
 */
struct schedule {
	const struct channel	*channel;
	u64			tick;
	struct pace		pace;
	struct births		births;
	struct hashmap		owed;
	u64			next_period;
	struct hashmap		visited;
	u64			first_look;
	u64			wanted_since;
};

/* @stack_period is as in &struct pace. */
void schedule__init(struct schedule *schedule, const struct channel *channel, u64 tick,
		    u64 stack_period);
void schedule__exit(struct schedule *schedule);

/* Invite the tracer, for a visit that stands for @cpu_ns. */
bool schedule__invite(struct schedule *schedule, enum invitation_kind kind, pid_t pid, pid_t tid,
		      u64 cpu_ns);
/* Ring buffer @ring has just given @nr ticks, of which this is the newest. */
void schedule__note_ticks(struct schedule *schedule, const void *ring, unsigned int nr,
			  const struct tick *newest);
/* All the ring buffers have been read. Returns the nanoseconds until they should be again. */
u64 schedule__end_look(struct schedule *schedule);
void schedule__note_report(struct schedule *schedule, const struct visit_report *report);

#endif /* __PERF_SWBRANCH_SCHEDULE_H */
