/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the command line to an event that the software source can serve.
 */
#ifndef __PERF_SWBRANCH_REQUEST_H
#define __PERF_SWBRANCH_REQUEST_H

#include <linux/branch_filter.h>
#include <linux/perf_event.h>
#include <linux/types.h>

struct branch_source_opts;
struct evlist;
struct evsel;
struct record_opts;

/**
 * struct swbranch_request - what the software source is asked to do
 * @source: the options about branch sources
 * @evlist: all the events
 * @opts: the other options
 * @evsel: the event to stand in for, not yet configured
 * @attr: what its attributes will be once it is
 * @nr_events: how many events want branch stacks
 * @exact_rate: the user chose the rate; set by swbranch_request__accept()
 * @depth: entries in a stack; set by swbranch_request__accept()
 */
struct swbranch_request {
	const struct branch_source_opts	*source;
	struct evlist			*evlist;
	struct record_opts		*opts;
	struct evsel			*evsel;
	struct perf_event_attr		attr;
	unsigned int			nr_events;
	bool				exact_rate;
	unsigned int			depth;
};

/* @filter, less what the software source refuses. */
static inline u64 swbranch__nearest_filter(u64 filter)
{
	filter &= ~(BRANCH_FILTER_OPTIONAL | PERF_SAMPLE_BRANCH_KERNEL);
	if (!(filter & BRANCH_FILTER_KINDS))
		filter |= PERF_SAMPLE_BRANCH_ANY;
	return filter | PERF_SAMPLE_BRANCH_USER;
}

int swbranch_request__accept(struct swbranch_request *request);
void swbranch_request__suggest_plain(const struct swbranch_request *request);

#endif /* __PERF_SWBRANCH_REQUEST_H */
