// SPDX-License-Identifier: GPL-2.0
/*
 * Turn raw BHRB entries into a filtered branch stack. No register is read here.
 *
 * A branch that holds its own target takes one entry: its address. A branch
 * through a register takes two, which come out as the target, marked with
 * BHRB_TARGET, and then the address.
 */
#include <linux/container_of.h>
#include <linux/swab.h>
#include <asm/insn-branch.h>
#include <asm/page.h>

#include "bhrb.h"

/* Zero ends the list. Any other branch at address 0 says that entries were lost. */
static bool ends_stack(u64 raw)
{
	return !(raw & (BHRB_EA | BHRB_TARGET));
}

/* The core has the last word. This only saves fetching text that it would drop. */
static bool level_may_pass(u64 filter, u64 addr)
{
	return filter & (is_kernel_addr(addr) ? PERF_SAMPLE_BRANCH_KERNEL :
						PERF_SAMPLE_BRANCH_USER);
}

/*
 * The text may have been unmapped or rewritten since the branch was taken. An
 * instruction that cannot have made the entries that we hold is left unknown.
 */
static void describe_text(const struct bhrb_decoder *decoder, u64 from, bool paired,
			  struct branch_desc *desc)
{
	u32 insn;

	if (decoder->fetch(from, &insn)) {
		if (decoder->user_swapped && !is_kernel_addr(from))
			insn = swab32(insn);

		ppc_branch_classify(insn, from, desc);
		if (paired ? desc->indirect || desc->kind == BRANCH_KIND_RETURN :
			     branch_desc_is_direct(desc))
			return;
	}
	*desc = (struct branch_desc) {};
}

static bool describe_entry(struct branch_source *source, unsigned int index,
			   struct perf_branch_entry *entry, struct branch_desc *desc)
{
	*desc = container_of(source, struct bhrb_decoder, source)->descs[index];
	return true;
}

/**
 * bhrb_decode - make a branch stack of raw entries
 * @decoder: the entries, and the way to their text
 * @filter: from branch_filter_from_attr()
 * @out: room for BHRB_MAX_ENTRIES
 *
 * An instruction is fetched once at most, and not at all if the hardware gave
 * the target and the filter does not ask for the kind.
 *
 * Return: the number of entries in @out.
 */
unsigned int bhrb_decode(struct bhrb_decoder *decoder, u64 filter, struct perf_branch_entry *out)
{
	const u64 *raw = decoder->raw, *end = raw + decoder->nr_raw;
	bool needs_desc = branch_filter_needs_desc(filter);
	unsigned int nr = 0;

	while (raw < end && !ends_stack(*raw)) {
		struct branch_desc *desc = &decoder->descs[nr];
		u64 target = 0, branch, from, to;
		bool mispredicted;

		if (*raw & BHRB_TARGET) {
			target = *raw++;
			/* A target that has lost its branch is of no use. */
			if (raw == end || ends_stack(*raw) || (*raw & BHRB_TARGET))
				continue;
		}
		branch = *raw++;
		from = branch & BHRB_EA;
		to = target & BHRB_EA;

		if (!level_may_pass(filter, to ?: from))
			continue;
		if (!target || needs_desc)
			describe_text(decoder, from, target, desc);
		if (!target)
			to = desc->target;
		if (decoder->user_32bit && !is_kernel_addr(from))
			to = (u32)to;

		mispredicted = (branch | target) & BHRB_MISPREDICTED;
		out[nr++] = (struct perf_branch_entry) {
			.from		= from,
			.to		= to,
			.mispred	= mispredicted,
			.predicted	= !mispredicted,
		};
	}

	decoder->source.kernel_start = PAGE_OFFSET;
	decoder->source.describe = describe_entry;
	return branch_filter_apply(filter, &decoder->source, out, nr, out);
}
