/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rules for reading a branch stack, which every tool shares.
 *
 * An address of 0 is unknown. An entry with one known end is still a branch,
 * and is counted, but no run starts or ends at its unknown end.
 */
#ifndef __PERF_BRANCH_STACK_H
#define __PERF_BRANCH_STACK_H

#include "util/branch.h"

bool branch_stack__has_runs(u64 filter);

/* Hardware reports the slots that it has not filled yet. */
static inline bool branch_slot__is_empty(u64 from, u64 to)
{
	return !from && !to;
}

/* Arm's SPE also records branches that fell through. */
static inline bool branch_slot__is_taken(u64 from, u64 to, struct branch_flags flags)
{
	return !branch_slot__is_empty(from, to) && !flags.not_taken;
}

/* With neither flag, prediction was not recorded. With both, it was a miss. */
static inline bool branch_flags__was_predicted(struct branch_flags flags)
{
	return flags.predicted & !flags.mispred;
}

/* Could a call at @from return to @to? Needs no binary: no instruction is over 15 bytes. */
static inline bool branch_may_resume_at(u64 from, u64 to)
{
	return to > from && to - from <= 15;
}

#endif /* __PERF_BRANCH_STACK_H */
