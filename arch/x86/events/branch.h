/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Software filtering of x86 branch stacks: Intel LBR, AMD LBRv2 and AMD BRS.
 *
 * A driver reads its hardware into cpu_hw_events::lbr_stack, which all events on
 * the CPU share and none changes. Each takes its own part when it saves a sample.
 * An event's filter, from branch_filter_from_attr(), is in hw.branch_reg.reg.
 */
#ifndef _X86_EVENTS_BRANCH_H
#define _X86_EVENTS_BRANCH_H

#include <linux/branch_filter.h>
#include <linux/perf_event.h>

struct cpu_hw_events;

/**
 * typedef x86_branch_filter_t - filter the entries that one sort of hardware gives
 * @filter: from branch_filter_from_attr()
 * @in: the entries
 * @nr: how many there are
 * @out: room for @nr entries
 *
 * Return: the number of entries in @out.
 */
typedef unsigned int x86_branch_filter_t(u64 filter, const struct perf_branch_entry *in,
					 unsigned int nr, struct perf_branch_entry *out);

unsigned int x86_branch_filter(u64 filter, const struct perf_branch_entry *in, unsigned int nr,
			       struct perf_branch_entry *out);
unsigned int x86_branch_filter_fused(u64 filter, const struct perf_branch_entry *in,
				     unsigned int nr, struct perf_branch_entry *out);
unsigned int x86_branch_filter_typed(u64 filter, const struct perf_branch_entry *in,
				     unsigned int nr, struct perf_branch_entry *out,
				     const struct branch_desc *types, unsigned int nr_types);

struct perf_branch_stack *x86_branch_stack(struct cpu_hw_events *cpuc, u64 filter,
					   x86_branch_filter_t *apply);
void x86_branch_save(struct perf_sample_data *data, struct cpu_hw_events *cpuc,
		     struct perf_event *event);
void x86_branch_snapshot(struct cpu_hw_events *cpuc, x86_branch_filter_t *apply,
			 struct perf_branch_entry *entries, unsigned int cnt);

/*
 * Does all of @stack pass @filter unchanged? Unused slots, whose source is 0, must be
 * dropped. They come last, so it is enough to check the last entry.
 */
static inline bool x86_branch_all_pass(u64 filter, const struct perf_branch_stack *stack)
{
	const u64 no_work = PERF_SAMPLE_BRANCH_HV | PERF_SAMPLE_BRANCH_HW_INDEX;

	return (filter & ~no_work) == (PERF_SAMPLE_BRANCH_ANY | BRANCH_FILTER_LEVELS) &&
	       stack->nr && stack->entries[stack->nr - 1].from;
}

#endif /* _X86_EVENTS_BRANCH_H */
