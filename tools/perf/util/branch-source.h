/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Choosing where "perf record" gets its branch stacks from.
 */
#ifndef __PERF_BRANCH_SOURCE_H
#define __PERF_BRANCH_SOURCE_H

#include <linux/types.h>

struct evlist;
struct option;
struct record_opts;
struct swbranch;

enum branch_source_choice {
	BRANCH_SOURCE_AUTO,
	BRANCH_SOURCE_HW,
	BRANCH_SOURCE_SW,
};

/**
 * struct branch_source_opts - the command line, beyond &struct record_opts
 * @choice: --branch-source
 * @depth: --branch-depth, 0 if not given
 * @argv: the workload, ending in NULL
 */
struct branch_source_opts {
	enum branch_source_choice	choice;
	unsigned int			depth;
	const char			**argv;
};

#define BRANCH_DEPTH_DEFAULT	32
#define BRANCH_DEPTH_MAX	1024

int parse_branch_source(const struct option *opt, const char *str, int unset);
int parse_branch_depth(const struct option *opt, const char *str, int unset);

int branch_source__select(const struct branch_source_opts *source, struct evlist *evlist,
			  struct record_opts *opts, struct swbranch **sw);
void branch_source__suggest(const struct branch_source_opts *source,
			    const struct record_opts *opts, u64 filter);

#endif /* __PERF_BRANCH_SOURCE_H */
