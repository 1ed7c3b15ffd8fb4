// SPDX-License-Identifier: GPL-2.0
/*
 * The branch filter core. It knows no architecture, and perf builds it too.
 */
#include <linux/branch_filter.h>
#include <linux/build_bug.h>

#define BRANCH_FILTER_HANDLED	((BRANCH_FILTER_KINDS | BRANCH_FILTER_MODIFIERS |	\
				  PERF_SAMPLE_BRANCH_PLM_ALL) & ~BRANCH_FILTER_OPTIONAL)

static_assert((BRANCH_FILTER_HANDLED | BRANCH_FILTER_OPTIONAL) == PERF_SAMPLE_BRANCH_MAX - 1,
	      "every PERF_SAMPLE_BRANCH_* bit must be handled or refused");

/**
 * branch_filter_from_attr - the filter that an event asks for
 * @attr: the event's attributes
 *
 * With neither user nor kernel named, the event's own levels apply. That
 * covers "hv" alone, which adds nothing: a guest cannot see its hypervisor's
 * branches, and a kernel that is the hypervisor is selected as the kernel.
 *
 * Return: the filter.
 */
u64 branch_filter_from_attr(const struct perf_event_attr *attr)
{
	u64 filter = attr->branch_sample_type;

	if (!(filter & BRANCH_FILTER_LEVELS)) {
		if (!attr->exclude_user)
			filter |= PERF_SAMPLE_BRANCH_USER;
		if (!attr->exclude_kernel)
			filter |= PERF_SAMPLE_BRANCH_KERNEL;
	}
	return filter;
}

/**
 * branch_filter_refused - find what a source cannot honour
 * @filter: the request
 * @provided: the bits of BRANCH_FILTER_LEVELS and BRANCH_FILTER_OPTIONAL that
 *	the source provides
 *
 * A driver cannot tell levels that the user typed from levels that were filled
 * in, so they are permissions: refused only if none of them can be recorded.
 *
 * Return: the bits at fault, 0 if the request can be honoured.
 */
u64 branch_filter_refused(u64 filter, u64 provided)
{
	u64 refused = filter & ~(BRANCH_FILTER_HANDLED | provided);

	if (!(filter & provided & BRANCH_FILTER_LEVELS))
		refused |= filter & PERF_SAMPLE_BRANCH_PLM_ALL;
	return refused;
}

static const struct branch_kind_info {
	u32	words;		/* the words that always select this kind */
	u32	direct_words;	/* and those that do if it is direct */
	u32	indirect_words;	/* or indirect */
	u8	type;
	u8	indirect_type;
	u8	conditional_type;
} branch_kinds[] = {
	[BRANCH_KIND_JUMP] = {
		.indirect_words		= PERF_SAMPLE_BRANCH_IND_JUMP,
		.type			= PERF_BR_UNCOND,
		.indirect_type		= PERF_BR_IND,
		.conditional_type	= PERF_BR_COND,
	},
	[BRANCH_KIND_CALL] = {
		.words			= PERF_SAMPLE_BRANCH_ANY_CALL,
		.direct_words		= PERF_SAMPLE_BRANCH_CALL,
		.indirect_words		= PERF_SAMPLE_BRANCH_IND_CALL,
		.type			= PERF_BR_CALL,
		.indirect_type		= PERF_BR_IND_CALL,
		.conditional_type	= PERF_BR_COND_CALL,
	},
	[BRANCH_KIND_RETURN] = {
		.words			= PERF_SAMPLE_BRANCH_ANY_RETURN,
		.type			= PERF_BR_RET,
		.conditional_type	= PERF_BR_COND_RET,
	},
	[BRANCH_KIND_SYSCALL]	= { .words = PERF_SAMPLE_BRANCH_ANY_CALL, .type = PERF_BR_SYSCALL },
	[BRANCH_KIND_SYSRET]	= { .words = PERF_SAMPLE_BRANCH_ANY_RETURN,
				    .type = PERF_BR_SYSRET },
	[BRANCH_KIND_IRQ]	= { .words = PERF_SAMPLE_BRANCH_ANY_CALL, .type = PERF_BR_IRQ },
	[BRANCH_KIND_ERET]	= { .words = PERF_SAMPLE_BRANCH_ANY_RETURN, .type = PERF_BR_ERET },
	[BRANCH_KIND_ABORT]	= { .words = PERF_SAMPLE_BRANCH_ABORT_TX },
};

/**
 * branch_desc_perf_type - the type to record for a branch
 * @desc: its description
 *
 * The type cannot say both "conditional" and "indirect", and says the former.
 * That is why filters match on the description.
 *
 * Return: a PERF_BR_* value.
 */
u8 branch_desc_perf_type(const struct branch_desc *desc)
{
	const struct branch_kind_info *info = &branch_kinds[desc->kind];

	if (desc->conditional)
		return info->conditional_type;
	return desc->indirect ? info->indirect_type : info->type;
}

/**
 * branch_filter_passes - decide whether a branch is of a wanted kind
 * @filter: the filter, of which only the kinds are looked at
 * @desc: the branch's description
 *
 * Return: true if it is wanted. Only "any" wants what is not a known branch.
 */
bool branch_filter_passes(u64 filter, const struct branch_desc *desc)
{
	const struct branch_kind_info *info = &branch_kinds[desc->kind];
	u32 words = info->words | (desc->indirect ? info->indirect_words : info->direct_words);

	if (desc->conditional)
		words |= PERF_SAMPLE_BRANCH_COND;
	return branch_filter_is_any(filter) || (filter & words);
}

/* An unknown target is 0, and is taken to be at the level of the source. */
static bool lands_in_kernel(const struct perf_branch_entry *entry, u64 kernel_start)
{
	return (entry->to ?: entry->from) >= kernel_start;
}

static bool level_passes(u64 filter, const struct perf_branch_entry *entry, u64 kernel_start)
{
	if (lands_in_kernel(entry, kernel_start))
		return filter & PERF_SAMPLE_BRANCH_KERNEL;

	/* A return to user mode would show a kernel address. */
	if (entry->from >= kernel_start && !(filter & PERF_SAMPLE_BRANCH_KERNEL))
		return false;
	return filter & PERF_SAMPLE_BRANCH_USER;
}

static bool transaction_passes(u64 filter, const struct perf_branch_entry *entry)
{
	u64 wanted = filter & (PERF_SAMPLE_BRANCH_IN_TX | PERF_SAMPLE_BRANCH_NO_TX);

	return !wanted ||
	       (wanted & (entry->in_tx ? PERF_SAMPLE_BRANCH_IN_TX : PERF_SAMPLE_BRANCH_NO_TX));
}

static void apply_modifiers(u64 filter, struct perf_branch_entry *entry,
			    const struct branch_desc *desc, u64 kernel_start)
{
	if (filter & PERF_SAMPLE_BRANCH_TYPE_SAVE)
		entry->type = branch_desc_perf_type(desc);
	if (filter & PERF_SAMPLE_BRANCH_PRIV_SAVE)
		entry->priv = lands_in_kernel(entry, kernel_start) ? PERF_BR_PRIV_KERNEL :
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
 * Entries keep their order and move whole: only the fields that a modifier
 * names are changed. An entry with no source address is dropped.
 *
 * Return: the number of entries in @out.
 */
unsigned int branch_filter_apply(u64 filter, struct branch_source *source,
				 const struct perf_branch_entry *in, unsigned int nr,
				 struct perf_branch_entry *out)
{
	bool needs_desc = branch_filter_needs_desc(filter);
	u64 kernel_start = source->kernel_start;
	struct perf_branch_entry *entry = out;
	unsigned int i;

	for (i = 0; i < nr; i++) {
		struct branch_desc desc = {};

		if (!in[i].from || !level_passes(filter, &in[i], kernel_start) ||
		    !transaction_passes(filter, &in[i]))
			continue;

		*entry = in[i];
		if (needs_desc && !(source->describe(source, i, entry, &desc) &&
				    branch_filter_passes(filter, &desc)))
			continue;

		if (filter & BRANCH_FILTER_MODIFIERS)
			apply_modifiers(filter, entry, &desc, kernel_start);
		entry++;
	}
	return entry - out;
}
