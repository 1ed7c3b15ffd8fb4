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
#include <linux/compiler.h>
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

/* Bits that select the fields to report, not the branches. Every source honours them. */
#define BRANCH_FILTER_MODIFIERS	(PERF_SAMPLE_BRANCH_TYPE_SAVE |		\
				 PERF_SAMPLE_BRANCH_PRIV_SAVE |		\
				 PERF_SAMPLE_BRANCH_NO_FLAGS |		\
				 PERF_SAMPLE_BRANCH_NO_CYCLES |		\
				 PERF_SAMPLE_BRANCH_HW_INDEX)

/* Bits that decoding an instruction cannot serve. Refused unless the source provides them. */
#define BRANCH_FILTER_OPTIONAL	(PERF_SAMPLE_BRANCH_ABORT_TX |		\
				 PERF_SAMPLE_BRANCH_IN_TX |		\
				 PERF_SAMPLE_BRANCH_NO_TX |		\
				 PERF_SAMPLE_BRANCH_CALL_STACK |	\
				 PERF_SAMPLE_BRANCH_COUNTERS)

/**
 * struct branch_describer - what the filter needs from a source of branches
 * @kernel_start: the lowest kernel address
 * @describe: fills in the zeroed @desc for @entry, which is at @index in the
 *	unfiltered stack, and may correct the entry's addresses within their
 *	privilege level. Returns false to drop the entry whatever the filter.
 *	Called at most once for an entry, and only if its kind matters.
 *
 * A source with state of its own embeds this, and uses container_of().
 */
struct branch_describer {
	u64	kernel_start;
	bool	(*describe)(struct branch_describer *source, unsigned int index,
			    struct perf_branch_entry *entry, struct branch_desc *desc);
};

/* A filter is a branch_sample_type with its defaults filled in. */
u64 branch_filter_from_attr(const struct perf_event_attr *attr);
u64 branch_filter_refused(u64 filter, u64 provided);
bool branch_filter_supported(const struct perf_event_attr *attr, u64 provided);

/**
 * struct branch_class - how one sort of branch is selected and reported
 * @words: the PERF_SAMPLE_BRANCH_* kinds, other than ANY, that select it
 * @type: its PERF_BR_* value
 */
struct branch_class {
	u32	words;
	u32	type;
};

/* Indexed by the kind, conditional and indirect fields of a &struct branch_desc. */
extern const struct branch_class branch_classes[BRANCH_KIND_ABORT + 1][2][2];

/* The functions below are inline because they run for each entry of each sample. */

/* The PERF_BR_* type to record for a branch. */
static inline u8 branch_desc_perf_type(const struct branch_desc *desc)
{
	return branch_classes[desc->kind][desc->conditional][desc->indirect].type;
}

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

/**
 * branch_filter_passes - decide whether a branch is of a wanted kind
 * @filter: the filter, of which only the kinds are looked at
 * @desc: the branch's description
 *
 * Return: true if it is wanted. Only "any" wants what is not a known branch.
 */
static inline bool branch_filter_passes(u64 filter, const struct branch_desc *desc)
{
	return branch_filter_is_any(filter) ||
	       (filter & branch_classes[desc->kind][desc->conditional][desc->indirect].words);
}

/* An unknown target is 0, and is taken to have the privilege level of @entry->from. */
static inline bool branch_lands_in_kernel(const struct perf_branch_entry *entry, u64 kernel_start)
{
	return (entry->to ?: entry->from) >= kernel_start;
}

/**
 * branch_filter_admits - check a branch against all of a filter but its kinds
 * @filter: the filter
 * @entry: the branch
 * @kernel_start: the lowest kernel address
 *
 * Return: true if @entry->from is set, and the level and transaction state are wanted.
 */
static __always_inline bool branch_filter_admits(u64 filter, const struct perf_branch_entry *entry,
						 u64 kernel_start)
{
	u64 states = filter & (PERF_SAMPLE_BRANCH_IN_TX | PERF_SAMPLE_BRANCH_NO_TX);

	if (!entry->from)
		return false;
	if (unlikely(states) &&
	    !(states & (entry->in_tx ? PERF_SAMPLE_BRANCH_IN_TX : PERF_SAMPLE_BRANCH_NO_TX)))
		return false;

	/* Check both ends: a return to user mode would leak a kernel address in "from". */
	if (!(filter & PERF_SAMPLE_BRANCH_KERNEL))
		return (filter & PERF_SAMPLE_BRANCH_USER) &&
		       entry->from < kernel_start && entry->to < kernel_start;
	return (filter & PERF_SAMPLE_BRANCH_USER) || branch_lands_in_kernel(entry, kernel_start);
}

/**
 * branch_filter_modify - change the fields of an entry that a modifier names
 * @filter: the filter
 * @entry: a branch that has passed it
 * @desc: its description, if branch_filter_needs_desc()
 * @kernel_start: the lowest kernel address
 */
static __always_inline void branch_filter_modify(u64 filter, struct perf_branch_entry *entry,
						 const struct branch_desc *desc, u64 kernel_start)
{
	if (filter & PERF_SAMPLE_BRANCH_TYPE_SAVE)
		entry->type = branch_desc_perf_type(desc);
	if (likely(!(filter & BRANCH_FILTER_MODIFIERS & ~PERF_SAMPLE_BRANCH_TYPE_SAVE)))
		return;

	if (filter & PERF_SAMPLE_BRANCH_PRIV_SAVE)
		entry->priv = branch_lands_in_kernel(entry, kernel_start) ? PERF_BR_PRIV_KERNEL :
									    PERF_BR_PRIV_USER;
	if (filter & PERF_SAMPLE_BRANCH_NO_FLAGS) {
		entry->mispred = 0;
		entry->predicted = 0;
	}
	if (filter & PERF_SAMPLE_BRANCH_NO_CYCLES)
		entry->cycles = 0;
}

/**
 * branch_filter_apply - filter a branch stack in one pass
 * @filter: from branch_filter_from_attr()
 * @source: where the stack came from
 * @in: the entries
 * @nr: how many there are
 * @out: room for @nr entries; may be @in
 *
 * Entries keep their order and move whole. A source that makes its entries one
 * by one can instead call branch_filter_admits(), branch_filter_passes() and
 * branch_filter_modify() itself.
 *
 * Return: the number of entries in @out.
 */
static __always_inline unsigned int branch_filter_apply(u64 filter, struct branch_describer *source,
							const struct perf_branch_entry *in,
							unsigned int nr,
							struct perf_branch_entry *out)
{
	bool needs_desc = branch_filter_needs_desc(filter);
	const struct branch_describer fixed = *source;
	struct perf_branch_entry *entry = out;

	for (unsigned int i = 0; i < nr; i++) {
		struct branch_desc desc = {};

		if (!branch_filter_admits(filter, &in[i], fixed.kernel_start))
			continue;

		if (entry != &in[i])
			*entry = in[i];
		if (needs_desc && !(fixed.describe(source, i, entry, &desc) &&
				    branch_filter_passes(filter, &desc)))
			continue;

		branch_filter_modify(filter, entry++, &desc, fixed.kernel_start);
	}
	return entry - out;
}

#endif /* _LINUX_BRANCH_FILTER_H */
