/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Choosing where "perf record" gets its branch stacks from.
 */
#ifndef __PERF_BRANCH_SOURCE_H
#define __PERF_BRANCH_SOURCE_H

#include <linux/types.h>

#include "branch-advice.h"
#include "swbranch/request.h"
#include "swbranch/stacks.h"

struct evlist;
struct option;
struct perf_sample;
struct record_opts;
struct swbranch;

enum branch_source_choice {
	BRANCH_SOURCE_AUTO,
	BRANCH_SOURCE_HW,
	BRANCH_SOURCE_SW,
};

/**
 * struct branch_source_opts - the options about branch sources, and what came of them
 * @choice: --branch-source
 * @depth: --branch-depth, 0 if not given
 * @request: what is asked of either source; it has no event if no branches are wanted
 * @refused: the hardware is expected to refuse @request
 * @software: the software source was selected
 * @advice: what to say if the kernel does refuse
 * @counted: branch_source__count() has seen every sample
 * @nr_stacks: how many of them have a branch stack
 * @nr_entries: the entries in those stacks
 */
struct branch_source_opts {
	enum branch_source_choice	choice;
	unsigned int			depth;
	struct swbranch_request		request;
	bool				refused;
	bool				software;
	struct branch_advice		advice;
	bool				counted;
	u64				nr_stacks;
	u64				nr_entries;
};

int parse_branch_source(const struct option *opt, const char *str, int unset);
int parse_branch_depth(const struct option *opt, const char *str, int unset);
int parse_branch_cgroups(const struct option *opt, const char *str, int unset);

int branch_source__select(struct branch_source_opts *source, struct evlist *evlist,
			  struct record_opts *opts, const char **user);
int branch_source__create(struct branch_source_opts *source, struct swbranch **sw);
void branch_source__open_failed(const struct branch_source_opts *source);
void branch_source__opened(const struct branch_source_opts *source);
void branch_source__count(struct branch_source_opts *source, const struct perf_sample *sample);
void branch_source__check_recording(const struct branch_source_opts *source);

#endif /* __PERF_BRANCH_SOURCE_H */
