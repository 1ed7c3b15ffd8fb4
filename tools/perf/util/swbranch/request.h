/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the command line to an event that the software source can serve.
 */
#ifndef __PERF_SWBRANCH_REQUEST_H
#define __PERF_SWBRANCH_REQUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/compiler.h>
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
 * @user: the argument of -u
 * @evsel: the event to stand in for, not yet configured
 * @attr: what its attributes will be once it is
 * @nr_events: how many events want branch stacks
 * @early_cgroups: -G came before any event
 * @on_branches: the user's event counts branches, and not time
 * @by_user: the threads in the target were found for -u, and not named with -t
 * @slow_clock: the threads wake often; set by swbranch__watch_target()
 * @exact_rate: the user chose the rate; set by swbranch_request__accept()
 * @depth: entries in a stack; set by swbranch_request__accept()
 */
struct swbranch_request {
	const struct branch_source_opts	*source;
	struct evlist			*evlist;
	struct record_opts		*opts;
	const char			**user;
	struct evsel			*evsel;
	struct perf_event_attr		attr;
	unsigned int			nr_events;
	bool				early_cgroups;
	bool				on_branches;
	bool				by_user;
	bool				slow_clock;
	bool				exact_rate;
	unsigned int			depth;
};

bool branch_request__has_rate(const struct swbranch_request *request);
void branch_request__drop_branches(const struct swbranch_request *request);

#ifdef HAVE_SWBRANCH_SUPPORT

bool swbranch_request__find_fault(const struct swbranch_request *request, char *why, size_t size);
int swbranch_request__adapt(struct swbranch_request *request);
int swbranch_request__accept(struct swbranch_request *request);
void swbranch_request__suggest_plain(const struct swbranch_request *request);

#else

static inline bool swbranch_request__find_fault(const struct swbranch_request *req __maybe_unused,
						char *why __maybe_unused,
						size_t size __maybe_unused)
{
	return false;
}

static inline int swbranch_request__adapt(struct swbranch_request *request __maybe_unused)
{
	return 0;
}

#endif /* HAVE_SWBRANCH_SUPPORT */
#endif /* __PERF_SWBRANCH_REQUEST_H */
