/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The meaning of perf_event_attr::branch_sample_type, for every source of
 * branch stacks and for filtering a recording afterwards.
 *
 * Nothing here allocates, locks or keeps state, so all of it is safe in an NMI.
 */
#ifndef _LINUX_BRANCH_FILTER_H
#define _LINUX_BRANCH_FILTER_H

#include <linux/branch_desc.h>
#include <linux/types.h>
#include <uapi/linux/perf_event.h>

/* Kinds of branch. They combine by OR, and a request with none means "any". */
#define BRANCH_FILTER_KINDS	(PERF_SAMPLE_BRANCH_ANY |		\
				 PERF_SAMPLE_BRANCH_COND |		\
				 PERF_SAMPLE_BRANCH_ANY_CALL |		\
				 PERF_SAMPLE_BRANCH_CALL |		\
				 PERF_SAMPLE_BRANCH_IND_CALL |		\
				 PERF_SAMPLE_BRANCH_ANY_RETURN |	\
				 PERF_SAMPLE_BRANCH_IND_JUMP |		\
				 PERF_SAMPLE_BRANCH_ABORT_TX)

/* The privilege levels that select a branch, by its target. */
#define BRANCH_FILTER_LEVELS	(PERF_SAMPLE_BRANCH_USER |		\
				 PERF_SAMPLE_BRANCH_KERNEL)

/* What to say of each branch. Every source honours these. */
#define BRANCH_FILTER_MODIFIERS	(PERF_SAMPLE_BRANCH_TYPE_SAVE |		\
				 PERF_SAMPLE_BRANCH_PRIV_SAVE |		\
				 PERF_SAMPLE_BRANCH_NO_FLAGS |		\
				 PERF_SAMPLE_BRANCH_NO_CYCLES |		\
				 PERF_SAMPLE_BRANCH_HW_INDEX)

/* What no instruction tells: refused, unless the source provides it. */
#define BRANCH_FILTER_OPTIONAL	(PERF_SAMPLE_BRANCH_ABORT_TX |		\
				 PERF_SAMPLE_BRANCH_IN_TX |		\
				 PERF_SAMPLE_BRANCH_NO_TX |		\
				 PERF_SAMPLE_BRANCH_CALL_STACK |	\
				 PERF_SAMPLE_BRANCH_COUNTERS)

/**
 * struct branch_source - what the filter needs from a source of branches
 * @kernel_start: the lowest kernel address
 * @describe: fills in the zeroed @desc for @entry, which is at @index in the
 *	unfiltered stack, and may correct the entry's addresses within their
 *	privilege level. Returns false to drop the entry whatever the filter.
 *	Called at most once for an entry, and only if its kind matters.
 *
 * A source with state of its own embeds this, and uses container_of().
 */
struct branch_source {
	u64	kernel_start;
	bool	(*describe)(struct branch_source *source, unsigned int index,
			    struct perf_branch_entry *entry, struct branch_desc *desc);
};

/* A filter is a branch_sample_type with its defaults filled in. */
u64 branch_filter_from_attr(const struct perf_event_attr *attr);
u64 branch_filter_refused(u64 filter, u64 provided);
bool branch_filter_passes(u64 filter, const struct branch_desc *desc);
unsigned int branch_filter_apply(u64 filter, struct branch_source *source,
				 const struct perf_branch_entry *in, unsigned int nr,
				 struct perf_branch_entry *out);
u8 branch_desc_perf_type(const struct branch_desc *desc);

/* Does every kind of branch pass? */
static inline bool branch_filter_is_any(u64 filter)
{
	return (filter & PERF_SAMPLE_BRANCH_ANY) || !(filter & BRANCH_FILTER_KINDS);
}

/* Will branch_filter_apply() ask for descriptions? */
static inline bool branch_filter_needs_desc(u64 filter)
{
	return !branch_filter_is_any(filter) || (filter & PERF_SAMPLE_BRANCH_TYPE_SAVE);
}

#endif /* _LINUX_BRANCH_FILTER_H */
