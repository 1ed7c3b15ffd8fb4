// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "pace.h"

/*
 * So that a short program gets samples, a recording begins with a visit at
 * every tick. After RAMP_VISITS such periods, the period grows with the recording's age.
 */
#define FIRST_PERIOD	NSEC_PER_MSEC
#define STEADY_PERIOD	(10 * NSEC_PER_MSEC)
#define RAMP_VISITS	10

/* A server's bursts are made rarer and longer, to span this many system calls. */
#define SPANNED_CALLS	8
#define LONGEST_PERIOD	(40 * NSEC_PER_MSEC)

/* Initial cost that is not budgeted: the first bursts are slow, and a short program needs them. */
#define START_ALLOWANCE	(10 * NSEC_PER_MSEC)

/* At the default rate, a burst runs one instruction for this much CPU time. */
#define NS_PER_WORK	300

/* A burst of fewer stacks than this cannot be sized by its work. */
#define FEW_SAMPLES	4

/* What a stop costs beyond the tracer's CPU time: waking the tracer, and then the thread. */
#define STOP_NS		(15 * NSEC_PER_USEC)

/* What a visit costs the thread while it runs: setting its timer, and refilling its caches. */
#define VISIT_NS	(150 * NSEC_PER_USEC)

/* The share of a thread's time that visits may cost it, by default and under -F or -c. */
#define DEFAULT_SHARE	0.017
#define MAX_SHARE	0.25

/* A server spends most of its time in the kernel. Its budget grows by at most this factor. */
#define MAX_KERNEL_FACTOR	4.0

/* Limits on one visit's counted cost, so that a very slow burst cannot end the sampling. */
#define MAX_COST	(20 * NSEC_PER_MSEC)
#define MAX_STRETCH	50.0

/* Costs are averaged over this many visits: a quicker reaction would favour cheap code. */
#define COST_MEMORY	256

#define LOAD_WINDOW	(100 * NSEC_PER_MSEC)
#define MAX_LOAD	0.5

void pace__init(struct pace *pace, u64 stack_period, unsigned int depth, u64 now)
{
	*pace = (struct pace) {
		.stack_period	= stack_period,
		.max_samples	= MAX_BURST_ENTRIES / depth,
		.allowance	= START_ALLOWANCE,
		.stretch	= 1,
		.window_start	= now,
	};
}

/*
 * A timer favours the slow parts of a request, such as the cold code after a sleep.
 * A burst that spans the whole request counts every part once, wherever it begins.
 */
static u64 steady_period(const struct pace *pace)
{
	u64 span;

	if (pace->calls * LONGEST_PERIOD <= pace->planned)
		return STEADY_PERIOD;

	span = SPANNED_CALLS * pace->planned / pace->calls;
	span = min_t(u64, span, LONGEST_PERIOD);
	return max_t(u64, span, STEADY_PERIOD);
}

u64 pace__next_period(const struct pace *pace)
{
	u64 period = max_t(u64, pace->age / RAMP_VISITS, FIRST_PERIOD);

	/* A fixed period could fall into step with the program. */
	period = min(period, steady_period(pace)) * (0.75 + drand48() / 2);
	return max(period, pace->stack_period) * pace->stretch;
}

/*
 * A timer stops more often, per branch, in code that has few branches. Bursts of a fixed
 * number of branches would keep that bias. So a burst covers a fixed number of
 * instructions. Under -F and -c, that number is chosen to give the requested rate on
 * average.
 */
void pace__plan(const struct pace *pace, u64 cpu_ns, struct invitation *invitation)
{
	struct burst_plan *plan = &invitation->plan;
	u64 due;

	invitation->period = cpu_ns / pace->stretch;
	*plan = (struct burst_plan) { pace->max_samples, invitation->period / NS_PER_WORK };
	if (!pace->stack_period)
		return;

	due = (invitation->period + pace->stack_period / 2) / pace->stack_period;
	due = min_t(u64, due ?: 1, pace->max_samples);
	if (due < FEW_SAMPLES || !pace->samples)
		*plan = (struct burst_plan) { due, ~0ULL };
	else /* A burst finishes its last stack, which is half a stack more on average. */
		plan->work = (due - 0.5) * pace->work / pace->samples;
}

static void remember(double *sum, double value)
{
	*sum += value - *sum / COST_MEMORY;
}

static void account_load(struct pace *pace, u64 cost, u64 now)
{
	u64 elapsed = now - pace->window_start;

	pace->window_cost += cost;
	if (elapsed < LOAD_WINDOW)
		return;

	pace->load_stretch = pace->stretch * pace->window_cost / (elapsed * MAX_LOAD);
	pace->window_start = now;
	pace->window_cost = 0;
}

/*
 * The share of user-mode time that visits may cost. If user mode is 1/N of a thread's
 * time, its timer needs N laps on average, and the share can be N times as large.
 */
static double budget_share(const struct pace *pace)
{
	double factor = pace->timers ? pace->laps / pace->timers : 1;

	return (pace->stack_period ? MAX_SHARE : DEFAULT_SHARE) * min(factor, MAX_KERNEL_FACTOR);
}

void pace__account(struct pace *pace, const struct visit_report *report, u64 now)
{
	u64 unheld = report->stops ? report->stops * STOP_NS + VISIT_NS : 0;
	u64 cost = min_t(u64, report->held_ns + unheld, MAX_COST);
	u64 most = report->invitation.period * budget_share(pace) * MAX_STRETCH;
	u64 allowed = min(cost, pace->allowance);
	double stretch;

	pace->age += report->invitation.period * pace->stretch;
	pace->allowance -= allowed;
	remember(&pace->cost, min(cost - allowed, most));
	remember(&pace->planned, report->invitation.period);
	remember(&pace->work, report->done.work);
	remember(&pace->samples, report->done.samples);
	remember(&pace->calls, report->calls);
	if (report->timer_laps) {
		remember(&pace->laps, report->timer_laps);
		remember(&pace->timers, 1);
	}
	account_load(pace, min_t(u64, report->cpu_ns, MAX_COST), now);

	stretch = pace->planned ? pace->cost / (pace->planned * budget_share(pace)) : 1;
	stretch = max(stretch, pace->load_stretch);
	pace->stretch = max(stretch, 1.0);
}

bool pace__is_lowered(const struct pace *pace)
{
	/* The first bursts are slow, so the rate is often a little low at first. */
	const double tolerance = 1.25;
	u64 longest_burst = pace->stack_period * pace->max_samples;

	return pace->stack_period &&
	       (pace->stretch > tolerance || longest_burst * tolerance < STEADY_PERIOD);
}
