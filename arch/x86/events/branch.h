/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Software filtering of x86 branch stacks: Intel LBR, AMD LBRv2 and AMD BRS.
 */
#ifndef _X86_EVENTS_BRANCH_H
#define _X86_EVENTS_BRANCH_H

#include <linux/branch_filter.h>

struct cpu_hw_events;

void x86_branch_add(struct cpu_hw_events *cpuc, u64 filter);
void x86_branch_filter(struct cpu_hw_events *cpuc, u64 filter);
void x86_branch_filter_typed(struct cpu_hw_events *cpuc, u64 filter,
			     const struct branch_desc *types, unsigned int nr_types);
void x86_branch_filter_fused(struct cpu_hw_events *cpuc, u64 filter);

#endif /* _X86_EVENTS_BRANCH_H */
