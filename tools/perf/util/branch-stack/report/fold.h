/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Loops in one branch stack, for "perf report --branch-history".
 */
#ifndef __PERF_BRANCH_STACK_REPORT_FOLD_H
#define __PERF_BRANCH_STACK_REPORT_FOLD_H

#include <linux/types.h>

struct branch_entry;

/**
 * struct branch_loop - one execution of a loop, from its entry to its exit
 * @trips: how often the body ran to its end, or 0 if the stack does not tell
 * @cycles: the cycles of all those trips
 */
struct branch_loop {
	int	trips;
	u64	cycles;
};

/* Sets @loops[i], zeroed by the caller, if entry i closes a loop. @entries are oldest first. */
void branch_entries__count_trips(const struct branch_entry *entries, struct branch_loop *loops,
				 int nr);

/**
 * branch_entries__fold - shorten a branch stack to one trip of each loop
 * @entries: the stack, rewritten in place without repeats and empty slots
 * @loops: filled in for each entry that is left: the loop that it closes, if any
 * @nr: the number of entries
 * @newest_first: their order
 * @branch_sample_type: the event's filter. Trips are counted only if it keeps every taken branch.
 *
 * Return: the number of entries left.
 */
int branch_entries__fold(struct branch_entry *entries, struct branch_loop *loops, int nr,
			 bool newest_first, u64 branch_sample_type);

#endif /* __PERF_BRANCH_STACK_REPORT_FOLD_H */
