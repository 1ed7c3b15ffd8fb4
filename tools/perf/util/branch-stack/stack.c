// SPDX-License-Identifier: GPL-2.0
#include "util/branch-stack/stack.h"

/* The bits of branch_sample_type that select no kind of branch. */
#define BRANCH_STACK_KINDLESS	(PERF_SAMPLE_BRANCH_PLM_ALL | PERF_SAMPLE_BRANCH_NO_FLAGS |	\
				 PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_TYPE_SAVE |	\
				 PERF_SAMPLE_BRANCH_HW_INDEX | PERF_SAMPLE_BRANCH_PRIV_SAVE |	\
				 PERF_SAMPLE_BRANCH_COUNTERS)

/**
 * branch_stack__has_runs - did the code between two entries run straight through?
 * @filter: a branch_sample_type. One that names no kind, as for stacks that were
 *	synthesised from a trace, keeps every kind.
 *
 * Return: true if the filter keeps every taken branch.
 */
bool branch_stack__has_runs(u64 filter)
{
	if (filter & (PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_IN_TX |
		      PERF_SAMPLE_BRANCH_NO_TX))
		return false;
	return (filter & PERF_SAMPLE_BRANCH_ANY) || !(filter & ~(u64)BRANCH_STACK_KINDLESS);
}
