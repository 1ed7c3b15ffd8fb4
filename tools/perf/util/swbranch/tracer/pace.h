/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How often threads stop, and how far each burst goes.
 *
 * The stop is what costs, so a thread stops about every 10 ms of its CPU time,
 * and one long burst is cut into the samples that are due for that time.
 */
#ifndef __PERF_SWBRANCH_PACE_H
#define __PERF_SWBRANCH_PACE_H

#include <linux/types.h>

struct swbranch_config;

/* The most instructions that a burst runs, however few branches pass its filter. */
#define BURST_MAX_INSTRUCTIONS	1000000

/**
 * struct pace - the state of the whole recording
 * @sample_period: the period that the user chose, in nanoseconds, or 0
 * @fixed_period: it was chosen with -c, and is to hold for each sample
 * @max_samples: the most samples in a burst
 * @sampled_ns: the CPU time that all stops so far stand for
 * @start_cost_ns: the cost of the stops with which the recording began
 * @stretch: at least 1: by how much periods are lengthened, to limit the cost
 * @cost_ns: the cost of recent stops
 * @planned_ns: the CPU time that they stood for, before stretching
 * @work: the work of their bursts
 * @samples: and the samples that it gave
 * @window_start: when the tracer's own load was last worked out
 * @window_cost_ns: the cost of the stops since
 * @load_stretch: the stretch that keeps the tracer at most half busy
 * @told: the user has been told that the rate was lowered
 */
struct pace {
	u64		sample_period;
	bool		fixed_period;
	unsigned int	max_samples;
	u64		sampled_ns;
	u64		start_cost_ns;
	double		stretch;
	double		cost_ns;
	double		planned_ns;
	double		work;
	double		samples;
	u64		window_start;
	u64		window_cost_ns;
	double		load_stretch;
	bool		told;
};

/**
 * struct burst_plan - a burst ends with the sample that reaches either limit
 * @samples: a number of samples
 * @work: an amount of work, in instructions
 */
struct burst_plan {
	unsigned int	samples;
	u64		work;
};

void pace__init(struct pace *pace, const struct swbranch_config *config);
u64 pace__next_period(const struct pace *pace);
u64 pace__first_delay(u64 period);
struct burst_plan pace__plan(const struct pace *pace, u64 period);
void pace__account(struct pace *pace, u64 period, struct burst_plan done, u64 burst_ns);

#endif /* __PERF_SWBRANCH_PACE_H */
