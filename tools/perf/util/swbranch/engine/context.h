/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sample's registers, stack and call chain, taken from the copy that ran ahead.
 *
 * Samples fall on branch targets, and so often on a function's first
 * instruction, where a walk of frame pointers misses the caller. The calls that
 * the engine itself has made are known exactly, so the walk begins beyond them.
 */
#ifndef __PERF_SWBRANCH_CONTEXT_H
#define __PERF_SWBRANCH_CONTEXT_H

#include "job.h"

#define MAX_OPEN_CALLS	128

/* The calls that the engine has made in this job and that have not returned, oldest first. */
struct context {
	unsigned int	nr_calls;
	struct open_call {
		u64	return_address;
		u64	sp;
		u64	frame;
	} calls[MAX_OPEN_CALLS];
};

/* @engine has just taken @branch, whether or not that passes the filter. */
void context__follow(struct context *context, struct runahead *engine,
		     const struct runahead_branch *branch);
/* Save the copy's registers, call chain and stack in @draft. */
void context__save(const struct context *context, struct runahead *engine, struct draft *draft,
		   const struct draft_layout *layout);

#endif /* __PERF_SWBRANCH_CONTEXT_H */
