/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The control-flow graph of a function, as far as a branch profile saw it run.
 * A call is taken to return, and does not end a block.
 */
#ifndef __PERF_BRANCH_STACK_PROFILE_FLOW_H
#define __PERF_BRANCH_STACK_PROFILE_FLOW_H

#include "util/branch-stack/profile/graph.h"
#include "util/branch-stack/profile/profile.h"

/**
 * struct flow_code - the code to make a graph of
 * @profile: a finished profile
 * @dso: the code's object, or NULL
 * @start: its first offset
 * @end: the offset after it
 * @is_function: it is entered at @start
 */
struct flow_code {
	const struct branch_profile	*profile;
	const struct dso		*dso;
	u64				start;
	u64				end;
	bool				is_function;
};

/**
 * flow_graph__from_profile - make the graph of some code, with its loops
 * @graph: needs flow_graph__exit() even after a failure
 * @code: the code
 *
 * An arc to a part of the function that lies elsewhere, such as gcc's .cold,
 * leads to the block at which that part jumps back.
 *
 * Return: 0 or -ENOMEM.
 */
int flow_graph__from_profile(struct flow_graph *graph, const struct flow_code *code);

/* After this branch, as after a call, does control come back to the code that it left? */
static inline bool branch_desc_comes_back(const struct branch_desc *desc)
{
	return desc->kind == BRANCH_KIND_CALL || desc->kind == BRANCH_KIND_SYSCALL ||
	       desc->kind == BRANCH_KIND_IRQ || desc->kind == BRANCH_KIND_ABORT;
}

/* Is @edge a jump, or an untyped branch that may be one, within one object? */
bool branch_edge__is_local_jump(const struct branch_edge *edge);

#endif /* __PERF_BRANCH_STACK_PROFILE_FLOW_H */
