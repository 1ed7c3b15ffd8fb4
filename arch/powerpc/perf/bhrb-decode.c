// SPDX-License-Identifier: GPL-2.0
/*
 * Turn raw BHRB entries into a filtered branch stack. No register is read here.
 *
 * A branch that holds its own target takes one entry: its address. A branch
 * through a register takes two, which come out as the target, marked with
 * BHRB_TARGET, and then the address.
 */
#include <linux/sched.h>
#include <linux/swab.h>
#include <linux/uaccess.h>
#include <asm/insn-branch.h>
#include <asm/page.h>

#include "bhrb.h"

/*
 * An entry with the address 0 is a marker: 0 ends the list, 1 and 3 say that entries
 * were lost, and 2 is reserved. Stop at any of them, since older entries may lie
 * beyond a gap.
 */
static bool ends_stack(u64 raw)
{
	return !(raw & BHRB_EA);
}

/* Returns 0, which is no branch, if the word cannot be read. Page faults are disabled. */
static __always_inline u32 fetch_text(const struct bhrb_decoder *decoder, u64 addr)
{
	u32 insn;

	if (IS_ENABLED(CONFIG_PPC_BHRB_KUNIT_TEST) && unlikely(decoder->fetch)) {
		u32 word;

		insn = decoder->fetch(addr, &word) ? word : 0;
	} else if (unlikely(is_kernel_addr(addr))) {
		u32 word;

		return copy_from_kernel_nofault(&word, (void *)addr, sizeof(word)) ? 0 : word;
	} else if (!current->mm || get_user(insn, (u32 __user *)addr)) {
		/* A kernel thread has no user text: its user mappings are another task's. */
		return 0;
	}
	return unlikely(decoder->user_swapped) && !is_kernel_addr(addr) ? swab32(insn) : insn;
}

/*
 * Classify the instruction at @from. @paired says that the BHRB gave its target too.
 * The text may have been unmapped or rewritten since the branch was taken, so an
 * instruction that cannot have made such an entry is left unknown.
 */
static __always_inline void describe_text(const struct bhrb_decoder *decoder, u64 from,
					  bool paired, struct branch_desc *desc)
{
	ppc_branch_classify(fetch_text(decoder, from), from, desc);
	if (unlikely(paired ? !desc->indirect && desc->kind != BRANCH_KIND_RETURN :
			      !branch_desc_is_direct(desc)))
		*desc = (struct branch_desc) {};
}

/* The filter bits that an unknown instruction must match, since the hardware recorded it. */
static u64 proven_kinds(const struct bhrb_decoder *decoder, bool paired)
{
	if (decoder->hw_filter == BHRB_IFM_CALLS)
		return PERF_SAMPLE_BRANCH_ANY_CALL |
		       (paired ? PERF_SAMPLE_BRANCH_IND_CALL : PERF_SAMPLE_BRANCH_CALL);
	return decoder->hw_filter == BHRB_IFM_COND ? PERF_SAMPLE_BRANCH_COND : 0;
}

static __always_inline bool is_wanted(const struct bhrb_decoder *decoder, u64 filter, bool paired,
				      const struct branch_desc *desc)
{
	return branch_filter_passes(filter, desc) ||
	       (unlikely(desc->kind == BRANCH_KIND_UNKNOWN) &&
		(filter & proven_kinds(decoder, paired)));
}

static __always_inline unsigned int decode(const struct bhrb_decoder *decoder, u64 filter,
					   struct perf_branch_entry *out)
{
	const u64 *raw = decoder->raw, *end = raw + decoder->nr_raw;
	bool needs_desc = branch_filter_needs_desc(filter);
	struct perf_branch_entry *next = out;
	struct branch_desc desc = {};

	while (raw < end && !ends_stack(*raw)) {
		u64 first = *raw++, flags = first;
		struct perf_branch_entry ends = { .from = first & BHRB_EA };

		if (first & BHRB_TARGET) {
			/* A target without its branch means that entries were lost, so stop. */
			if (raw == end || ends_stack(*raw) || (*raw & BHRB_TARGET))
				break;
			flags |= *raw;
			ends.to = ends.from;
			ends.from = *raw++ & BHRB_EA;
			if (!branch_filter_admits(filter, &ends, PAGE_OFFSET))
				continue;
			if (needs_desc)
				describe_text(decoder, ends.from, true, &desc);
		} else {
			/* Check the source now, to spare the fetch. The target is checked below. */
			if (!branch_filter_admits(filter, &ends, PAGE_OFFSET))
				continue;
			describe_text(decoder, ends.from, false, &desc);
			ends.to = desc.target;
		}
		if (unlikely(decoder->user_32bit) && !is_kernel_addr(ends.from))
			ends.to = (u32)ends.to;

		if (!branch_filter_admits(filter, &ends, PAGE_OFFSET) ||
		    !is_wanted(decoder, filter, first & BHRB_TARGET, &desc))
			continue;

		*next = (struct perf_branch_entry) {
			.from		= ends.from,
			.to		= ends.to,
			.mispred	= flags & BHRB_MISPREDICTED,
			.predicted	= !(flags & BHRB_MISPREDICTED),
		};
		branch_filter_modify(filter, next++, &desc, PAGE_OFFSET);
	}
	return next - out;
}

/**
 * bhrb_decode - make a branch stack of raw entries
 * @decoder: the entries, and how to read their text
 * @filter: from branch_filter_from_attr()
 * @out: room for BHRB_MAX_ENTRIES
 *
 * An instruction is fetched once at most, and not at all if the hardware gave
 * the target and the filter does not ask for the kind. Page faults must be
 * disabled.
 *
 * Return: the number of entries in @out.
 */
unsigned int bhrb_decode(const struct bhrb_decoder *decoder, u64 filter,
			 struct perf_branch_entry *out)
{
	const u64 plain = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
	const u64 by_kind = (BRANCH_FILTER_KINDS & ~BRANCH_FILTER_OPTIONAL) |
			    PERF_SAMPLE_BRANCH_TYPE_SAVE;

	/* Inline decode() with constant bits for the commonest filters, so that tests fold away. */
	filter &= ~PERF_SAMPLE_BRANCH_HV;
	if (filter == plain)
		return decode(decoder, plain, out);
	if ((filter & ~by_kind) == PERF_SAMPLE_BRANCH_USER)
		return decode(decoder, (filter & by_kind) | PERF_SAMPLE_BRANCH_USER, out);

	/* The BHRB has no transaction state, and an event that asks for it is refused. */
	return decode(decoder, filter & ~BRANCH_FILTER_OPTIONAL, out);
}
