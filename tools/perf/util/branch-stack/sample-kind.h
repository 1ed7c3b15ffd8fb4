/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a sample stands for. Hardware gives a period and a branch stack in one
 * sample, but the software source gives them in two.
 */
#ifndef __PERF_BRANCH_STACK_SAMPLE_KIND_H
#define __PERF_BRANCH_STACK_SAMPLE_KIND_H

#include "util/branch.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/swbranch/stacks.h"

/**
 * enum sample_kind - which views count a sample
 * @SAMPLE_KIND_WHOLE: all of them
 * @SAMPLE_KIND_TIME: views of time. It has the address where the thread really
 *	was, its period, and an empty stack.
 * @SAMPLE_KIND_STACK: views of branches. Its address is one that the engine ran
 *	ahead to, not where the thread was, and its period is 1.
 */
enum sample_kind {
	SAMPLE_KIND_WHOLE,
	SAMPLE_KIND_TIME,
	SAMPLE_KIND_STACK,
};

/*
 * Was @evsel recorded by the software source? The kernel gives no branch stacks for a
 * software event, so the attr tells. A header feature would be lost from a truncated file.
 */
static inline bool evsel__has_bursts(const struct evsel *evsel)
{
	return evsel->core.attr.type == PERF_TYPE_SOFTWARE && evsel->core.attr.branch_sample_type;
}

static inline bool evsel__splits_samples(const struct evsel *evsel)
{
	return evsel__has_bursts(evsel) && !evsel->has_whole_samples;
}

/**
 * evsel__sample_kind - tell time samples from stack samples
 * @evsel: the event. Marked has_whole_samples once a sample has both a stack
 *	and a period, as in older recordings.
 * @sample: its next sample. Ask before filtering the stack, which may empty it.
 *
 * Return: the sample's kind.
 */
static inline enum sample_kind evsel__sample_kind(struct evsel *evsel,
						  const struct perf_sample *sample)
{
	if (!evsel__splits_samples(evsel) || !sample->branch_stack)
		return SAMPLE_KIND_WHOLE;
	if (sample->period == 1)
		return SAMPLE_KIND_STACK;
	if (!sample->branch_stack->nr)
		return SAMPLE_KIND_TIME;

	evsel->has_whole_samples = true;
	return SAMPLE_KIND_WHOLE;
}

#endif /* __PERF_BRANCH_STACK_SAMPLE_KIND_H */
