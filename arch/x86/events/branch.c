// SPDX-License-Identifier: GPL-2.0
/*
 * Between the x86 branch recorders and the filter core: fetches the instruction
 * that an entry points at, and adds what only the entry can tell.
 *
 * All of this runs in the PMU's NMI.
 */
#include <linux/mm.h>
#include <linux/uaccess.h>

#include <asm/insn.h>
#include <asm/insn-branch.h>

#include "branch.h"
#include "perf_event.h"

/* The lowest address for which kernel_ip() holds. */
#define KERNEL_IP_START		(IS_ENABLED(CONFIG_X86_64) ? BIT_ULL(63) : PAGE_OFFSET + 1)

/* A fused branch starts within one instruction's length of the recorded address. */
#define FUSED_WINDOW		(2 * MAX_INSN_SIZE - 1)

/* What call-stack mode records. belongs_in_call_stack() narrows it further. */
#define CALL_STACK_KINDS	(PERF_SAMPLE_BRANCH_CALL | PERF_SAMPLE_BRANCH_IND_CALL |	\
				 PERF_SAMPLE_BRANCH_ANY_RETURN)

#define ADDING_WORDS		(PERF_SAMPLE_BRANCH_TYPE_SAVE | PERF_SAMPLE_BRANCH_PRIV_SAVE)
#define OMITTING_WORDS		(PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES)
#define TRANSACTION_WORDS	(PERF_SAMPLE_BRANCH_IN_TX | PERF_SAMPLE_BRANCH_NO_TX)

#define EVERY_BRANCH		(PERF_SAMPLE_BRANCH_ANY | BRANCH_FILTER_LEVELS)
#define NO_WORK_PER_ENTRY	(PERF_SAMPLE_BRANCH_HV | PERF_SAMPLE_BRANCH_HW_INDEX |	\
				 PERF_SAMPLE_BRANCH_COUNTERS)

/* The drivers keep an event's filter in hw.branch_reg.reg. */
static_assert(PERF_SAMPLE_BRANCH_MAX_SHIFT <=
	      BITS_PER_BYTE * sizeof_field(struct hw_perf_event_extra, reg));

struct x86_branch_source {
	struct branch_source		source;
	u64				filter;
	const struct branch_desc	*types;
	unsigned int			nr_types;
};

struct branch_text {
	const u8	*bytes;
	unsigned int	size;
	bool		is_64bit;
	u8		copy[FUSED_WINDOW];
};

/*
 * The hardware logs addresses that merely faulted, so user space can put any
 * address into an entry. Read only what is known to be text.
 */
static bool is_safe_kernel_text(unsigned long addr)
{
	return kernel_text_address(addr) && !in_gate_area_no_mm(addr);
}

static bool fetch_kernel_text(struct branch_text *text, unsigned long addr, unsigned int size)
{
	unsigned int in_page = PAGE_SIZE - offset_in_page(addr);

	if (!is_safe_kernel_text(addr))
		return false;
	if (size > in_page && !is_safe_kernel_text(addr + in_page))
		size = in_page;

	text->bytes = (const u8 *)addr;
	text->size = size;
	text->is_64bit = IS_ENABLED(CONFIG_X86_64);
	return true;
}

static bool fetch_user_text(struct branch_text *text, unsigned long addr, unsigned int size)
{
	/* A kernel thread can find user entries left from before it ran. */
	if (!current->mm)
		return false;

	text->bytes = text->copy;
	text->size = size - copy_from_user_nmi(text->copy, (const void __user *)addr, size);
	text->is_64bit = any_64bit_mode(current_pt_regs());
	return text->size;
}

static bool fetch_text(struct branch_text *text, u64 addr, unsigned int size)
{
	return kernel_ip(addr) ? fetch_kernel_text(text, addr, size) :
				 fetch_user_text(text, addr, size);
}

/*
 * An interrupt or a fault can strike at any instruction, and shows only in the
 * change of level. One that strikes in the kernel cannot be told at all.
 */
static void detect_interrupt(const struct perf_branch_entry *entry, struct branch_desc *desc)
{
	if (kernel_ip(entry->to) && !kernel_ip(entry->from) && desc->kind != BRANCH_KIND_SYSCALL)
		*desc = (struct branch_desc){ .kind = BRANCH_KIND_IRQ };
}

static bool belongs_in_call_stack(u64 filter, const struct perf_branch_entry *entry,
				  const struct branch_desc *desc)
{
	/* A call of the next instruction only fetches its address, and never returns. */
	if (desc->kind == BRANCH_KIND_CALL && desc->target == entry->from + desc->len)
		return filter & PERF_SAMPLE_BRANCH_CALL;

	return desc->kind != BRANCH_KIND_SYSRET && desc->kind != BRANCH_KIND_ERET;
}

static struct x86_branch_source *to_x86(struct branch_source *source)
{
	return container_of(source, struct x86_branch_source, source);
}

static bool describe_decoded(struct branch_source *source, unsigned int index,
			     struct perf_branch_entry *entry, struct branch_desc *desc)
{
	u64 filter = to_x86(source)->filter;
	struct branch_text text;

	if (entry->abort) {
		desc->kind = BRANCH_KIND_ABORT;
	} else if (fetch_text(&text, entry->from, MAX_INSN_SIZE)) {
		x86_branch_classify(text.bytes, text.size, entry->from, text.is_64bit, desc);
		detect_interrupt(entry, desc);
	}

	return !(filter & PERF_SAMPLE_BRANCH_CALL_STACK) ||
	       belongs_in_call_stack(filter, entry, desc);
}

static inline bool describe_typed(struct branch_source *source, unsigned int index,
				  struct perf_branch_entry *entry, struct branch_desc *desc)
{
	struct x86_branch_source *x86 = to_x86(source);
	struct branch_desc decoded;
	bool keep;

	if (likely(entry->type < x86->nr_types)) {
		*desc = x86->types[entry->type];
		return true;
	}

	/* Apart from @desc, which can then stay in registers. */
	decoded = *desc;
	keep = describe_decoded(source, index, entry, &decoded);
	*desc = decoded;
	return keep;
}

/*
 * AMD processors fuse a branch with the instruction before it, and may record
 * the address of that instruction. Move the source to the branch.
 */
static bool describe_fused(struct branch_source *source, unsigned int index,
			   struct perf_branch_entry *entry, struct branch_desc *desc)
{
	struct branch_text text;
	unsigned int offset = 0;

	if (!fetch_text(&text, entry->from, FUSED_WINDOW))
		return true;

	do {
		x86_branch_classify(text.bytes + offset, text.size - offset, entry->from + offset,
				    text.is_64bit, desc);
		if (desc->kind != BRANCH_KIND_NONE)
			break;
		offset += desc->len;
	} while (offset < MAX_INSN_SIZE);

	if (branch_desc_is_branch(desc))
		entry->from += offset;
	detect_interrupt(entry, desc);
	return true;
}

/* Does everything pass untouched? Unused slots do not, and they are the oldest. */
static bool nothing_to_do(const struct cpu_hw_events *cpuc, u64 filter)
{
	unsigned int nr = cpuc->lbr_stack.nr;

	return !nr ||
	       ((filter & ~NO_WORK_PER_ENTRY) == EVERY_BRANCH && cpuc->lbr_entries[nr - 1].from);
}

/* Inline, so that each caller's describe() is called directly. */
static __always_inline void filter_stack(struct cpu_hw_events *cpuc, u64 filter,
					 struct x86_branch_source *x86)
{
	struct perf_branch_entry *entries = cpuc->lbr_entries;
	unsigned int kept, nr = cpuc->lbr_stack.nr;

	x86->source.kernel_start = KERNEL_IP_START;
	x86->filter = filter;
	if (filter & PERF_SAMPLE_BRANCH_CALL_STACK)
		filter |= CALL_STACK_KINDS;

	kept = branch_filter_apply(filter, &x86->source, entries, nr, entries);
	cpuc->lbr_stack.nr = kept;

	/* perf_snapshot_branch_stack() copies the whole array, whatever the count. */
	memset(entries + kept, 0, (nr - kept) * sizeof(*entries));
}

/**
 * x86_branch_add - set a CPU's software filter, as an event joins it
 * @cpuc: the CPU, whose lbr_users does not count the event yet
 * @filter: the event's, from branch_filter_from_attr()
 *
 * All events on a CPU are given one stack, and the filter stays when an event
 * leaves. So it must not take from the others what they asked for.
 */
void x86_branch_add(struct cpu_hw_events *cpuc, u64 filter)
{
	if (cpuc->lbr_users) {
		u64 differing = filter ^ cpuc->br_sel;

		filter |= cpuc->br_sel & ADDING_WORDS;
		filter &= ~(differing & OMITTING_WORDS);
		if (differing & TRANSACTION_WORDS)
			filter &= ~TRANSACTION_WORDS;
	}
	cpuc->br_sel = filter;
}

/**
 * x86_branch_filter - filter the branch stack that a driver has just read
 * @cpuc: holds the stack
 * @filter: from branch_filter_from_attr()
 *
 * Instructions are decoded only if the filter depends on their kind.
 */
void x86_branch_filter(struct cpu_hw_events *cpuc, u64 filter)
{
	if (!nothing_to_do(cpuc, filter)) {
		struct x86_branch_source x86 = { .source.describe = describe_decoded };

		filter_stack(cpuc, filter, &x86);
	}
}

/**
 * x86_branch_filter_typed - filter a branch stack whose types the hardware gave
 * @cpuc: holds the stack, with the hardware's own values in the type fields
 * @filter: from branch_filter_from_attr()
 * @types: what the values from 0 up mean
 * @nr_types: how many there are; an entry with a higher value is decoded
 */
void x86_branch_filter_typed(struct cpu_hw_events *cpuc, u64 filter,
			     const struct branch_desc *types, unsigned int nr_types)
{
	struct x86_branch_source x86 = {
		.source.describe	= describe_typed,
		.types			= types,
		.nr_types		= nr_types,
	};

	filter_stack(cpuc, filter, &x86);
}

/**
 * x86_branch_filter_fused - filter a branch stack, and correct every fused source
 * @cpuc: holds the stack
 * @filter: from branch_filter_from_attr()
 */
void x86_branch_filter_fused(struct cpu_hw_events *cpuc, u64 filter)
{
	struct x86_branch_source x86 = { .source.describe = describe_fused };

	if (!nothing_to_do(cpuc, filter))
		filter_stack(cpuc, filter, &x86);
	if (branch_filter_needs_desc(filter))
		return;

	for (unsigned int i = 0; i < cpuc->lbr_stack.nr; i++) {
		struct branch_desc desc = {};

		describe_fused(&x86.source, i, &cpuc->lbr_entries[i], &desc);
	}
}
