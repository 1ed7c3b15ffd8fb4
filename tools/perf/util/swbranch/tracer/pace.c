// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "../channel.h"
#include "pace.h"
#include "util/debug.h"
#include "util/time-utils.h"

/*
 * So that a short program gets samples, a recording begins with a stop every
 * millisecond. Once it has RAMP_STOPS of them the period grows with its age.
 */
#define FIRST_PERIOD	NSEC_PER_MSEC
#define STEADY_PERIOD	(10 * NSEC_PER_MSEC)
#define RAMP_STOPS	50

/* The first bursts are dear, with nothing cached, and a short program has no others. */
#define START_ALLOWANCE	(50 * NSEC_PER_MSEC)

/* At the default rate, a burst runs one instruction for this much CPU time. */
#define NS_PER_WORK	300

#define MAX_BURST_ENTRIES	8192

/* A burst of fewer samples than this cannot be sized by its work. */
#define FEW_SAMPLES	4

/* What a stop costs beyond its burst: the interrupt, the signal and two context switches. */
#define STOP_NS		(50 * NSEC_PER_USEC)

/* The share of a thread's time that stops may take, by default and under -F or -c. */
#define DEFAULT_SHARE	0.02
#define MAX_SHARE	0.25

/* Costs are averaged over this many stops: a quicker reaction would favour cheap code. */
#define COST_MEMORY	256

#define LOAD_WINDOW	(100 * NSEC_PER_MSEC)
#define MAX_LOAD	0.5

void pace__init(struct pace *pace, const struct swbranch_config *config)
{
	const struct perf_event_attr *attr = &config->attr;

	*pace = (struct pace) {
		.max_samples	= MAX_BURST_ENTRIES / config->depth,
		.fixed_period	= !attr->freq,
		.stretch	= 1,
		.load_stretch	= 1,
		.window_start	= rdclock(),
	};
	if (config->exact_rate)
		pace->sample_period = (attr->freq ? NSEC_PER_SEC / attr->sample_freq :
						    attr->sample_period) ?: 1;
	srand48(pace->window_start);
}

static bool is_starting(const struct pace *pace)
{
	return pace->sampled_ns < RAMP_STOPS * FIRST_PERIOD;
}

/* The CPU time from a thread's stop to its next, in nanoseconds. */
u64 pace__next_period(const struct pace *pace)
{
	u64 ramp = pace->sampled_ns / RAMP_STOPS;
	u64 period = is_starting(pace) ? FIRST_PERIOD : min_t(u64, ramp, STEADY_PERIOD);

	/* A fixed period could fall into step with the program. */
	period *= 0.75 + drand48() / 2;

	if (pace->sample_period) {
		u64 samples = min_t(u64, period / pace->sample_period, pace->max_samples);

		period = max_t(u64, (samples ?: 1) * pace->sample_period, STOP_NS);
	}
	return pace->stretch > 1 ? period * pace->stretch : period;
}

/* A new thread starts anywhere in a period, so that short-lived ones get their share. */
u64 pace__first_delay(u64 period)
{
	return max_t(u64, (period * drand48()), STOP_NS);
}

/**
 * pace__plan - size the burst of a stop
 * @pace: the state
 * @period: the CPU time that the stop stands for
 *
 * A timer stops more often, for each branch, in slow code. Bursts of a fixed
 * number of branches would keep that bias. So a burst covers a fixed number of
 * instructions, and holds fewer branches where they are further apart. Under -F
 * that number gives the rate on average. Under -c every sample must have the
 * same period, and the bias stays.
 *
 * Return: where the burst is to end.
 */
struct burst_plan pace__plan(const struct pace *pace, u64 period)
{
	struct burst_plan plan = { .samples = pace->max_samples, .work = ~0ULL };
	u64 planned = period / pace->stretch, due;

	if (!pace->sample_period) {
		plan.work = planned / NS_PER_WORK;
		return plan;
	}

	due = (planned + pace->sample_period / 2) / pace->sample_period;
	if (pace->fixed_period || due < FEW_SAMPLES || !pace->samples)
		plan.samples = max_t(u64, 1, min_t(u64, due, plan.samples));
	else /* A burst finishes its last sample, which is half a sample more on average. */
		plan.work = (due - 0.5) * pace->work / pace->samples;
	return plan;
}

static void account_load(struct pace *pace, u64 cost)
{
	u64 elapsed = rdclock() - pace->window_start;

	pace->window_cost_ns += cost;
	if (elapsed < LOAD_WINDOW)
		return;

	pace->load_stretch = pace->stretch * pace->window_cost_ns / (elapsed * MAX_LOAD);
	pace->window_start += elapsed;
	pace->window_cost_ns = 0;
}

/**
 * pace__account - note what a stop cost, and lower the rate if stops cost too much
 * @pace: the state
 * @period: the CPU time that the stop stood for
 * @done: where its burst ended
 * @burst_ns: the CPU time of its burst
 */
void pace__account(struct pace *pace, u64 period, struct burst_plan done, u64 burst_ns)
{
	double share = pace->sample_period ? MAX_SHARE : DEFAULT_SHARE;
	u64 cost = burst_ns + STOP_NS;

	pace->sampled_ns += period;
	pace->work += done.work - pace->work / COST_MEMORY;
	pace->samples += done.samples - pace->samples / COST_MEMORY;
	account_load(pace, cost);

	if (is_starting(pace)) {
		pace->start_cost_ns += cost;
		if (pace->start_cost_ns < START_ALLOWANCE)
			return;
		share = 1;
	}

	pace->cost_ns += cost - pace->cost_ns / COST_MEMORY;
	pace->planned_ns += period / pace->stretch - pace->planned_ns / COST_MEMORY;
	pace->stretch = max(pace->cost_ns / (pace->planned_ns * share), pace->load_stretch);
	pace->stretch = max(pace->stretch, 1.0);

	if (pace->sample_period && pace->stretch > 1 && !pace->told) {
		pr_warning("Software branch source: %" PRIu64 " samples a second would starve the program: lowering the rate. Each sample has its true period.\n",
			   (u64)(NSEC_PER_SEC / pace->sample_period));
		pace->told = true;
	}
}
