/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The -j option of "perf report" and "perf script", which filters a recording.
 */
#ifndef __PERF_BRANCH_STACK_FILTER_REFILTER_H
#define __PERF_BRANCH_STACK_FILTER_REFILTER_H

#include <linux/types.h>

#include "util/branch-stack/filter/judge.h"

struct branch_info;

/**
 * struct branch_refilter - the state of -j during one session, zeroed at first
 * @filter: the option's words, or 0 without it
 * @decoder: made when it is first needed
 * @evsel: the event of the previous sample
 * @unjudged: how many entries of that sample could not be judged
 */
struct branch_refilter {
	u64			filter;
	struct branch_decoder	*decoder;
	const struct evsel	*evsel;
	u64			unjudged;
};

#define OPT_BRANCH_REFILTER(refilter)							\
	OPT_CALLBACK('j', "branch-filter", &(refilter)->filter, "filter",		\
		     "keep the branches that 'perf record -j <filter>' would have",	\
		     branch_decoder__parse_filter)

/* For an option @what that needs every taken branch: -EINVAL, with a message, if -j drops some. */
int branch_refilter__need_runs(const struct branch_refilter *refilter, const char *what);

/**
 * branch_refilter__apply - filter a sample's branch stack, if there is a filter
 * @refilter: the filter
 * @evsel: the sample's event. From now on it claims to have been recorded with
 *	the filter, so that nothing infers a run of code from its stacks.
 * @thread: the sample's thread
 * @sample: see branch_decoder__filter_sample()
 *
 * Return: 0, -ENOMEM, or -EINVAL after saying why the recording will not do.
 */
int branch_refilter__apply(struct branch_refilter *refilter, struct evsel *evsel,
			   struct thread *thread, struct perf_sample *sample);

/* Is branch_kind among the sort keys? Without it, a report has no use for decoded types. */
bool branch_refilter__types_are_shown(void);

/* Decodes the type of one of @thread's branches if it has none. Returns 0 or -ENOMEM. */
int branch_refilter__add_type(struct branch_refilter *refilter, struct thread *thread,
			      struct branch_info *bi);

/* Warns of what could not be decoded, and frees the decoder. Call it after the last sample. */
void branch_refilter__finish(struct branch_refilter *refilter);

#endif /* __PERF_BRANCH_STACK_FILTER_REFILTER_H */
