/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How often threads are visited, and how far each burst goes.
 *
 * The visit is what costs, so there is one for about every 10 ms of CPU time in
 * user mode, and one long burst is cut into the stacks that are due for that
 * time. If visits cost too much, that period is stretched.
 */
#ifndef __PERF_SWBRANCH_PACE_H
#define __PERF_SWBRANCH_PACE_H

#include "channel.h"

/**
 * struct pace - the state of the whole recording
 * @stack_period: the CPU time for each stack that the user chose, in nanoseconds, or 0
 * @max_samples: the most stacks in a burst
 * @age: the CPU time that all visits so far stand for
 * @allowance: start-up cost, in nanoseconds, that is still exempt from the budget
 * @stretch: at least 1: by how much periods are lengthened, to limit the cost
 * @cost: the cost of recent visits; this and the next six fields are decaying sums
 * @planned: the CPU time that they stood for, before stretching
 * @work: the work of their bursts; see &struct burst_plan
 * @samples: the stacks that their bursts gave
 * @calls: the system calls that their bursts continued past
 * @laps: the periods that their timers ran; see timer__laps()
 * @timers: how many timers @laps covers
 * @window_start: when the tracer's own load was last worked out
 * @window_cost: the tracer's and the engines' CPU time since
 * @load_stretch: the stretch that keeps the tracer at most half busy
 */
struct pace {
	u64		stack_period;
	unsigned int	max_samples;
	u64		age;
	u64		allowance;
	double		stretch;
	double		cost;
	double		planned;
	double		work;
	double		samples;
	double		calls;
	double		laps;
	double		timers;
	u64		window_start;
	u64		window_cost;
	double		load_stretch;
};

void pace__init(struct pace *pace, u64 stack_period, unsigned int depth, u64 now);
/* The CPU time after which the next visit is due, in nanoseconds. */
u64 pace__next_period(const struct pace *pace);
/* Fill in the plan and the period of a visit that stands for @cpu_ns. */
void pace__plan(const struct pace *pace, u64 cpu_ns, struct invitation *invitation);
/* Note what a visit cost, and lower the rate if visits cost too much. */
void pace__account(struct pace *pace, const struct visit_report *report, u64 now);
/* Are there clearly fewer stacks than the user chose? */
bool pace__is_lowered(const struct pace *pace);

#endif /* __PERF_SWBRANCH_PACE_H */
