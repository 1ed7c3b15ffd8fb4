// SPDX-License-Identifier: GPL-2.0
/*
 * Connects the x86 branch stack drivers to the filter core. It fetches and classifies
 * the instruction that an entry points at, and detects what the instruction cannot
 * show, such as an interrupt or a transaction abort.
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

/* The bytes to fetch for a fused pair: the recorded instruction and the branch after it. */
#define FUSED_WINDOW		(2 * MAX_INSN_SIZE - 1)

/* What call-stack mode records. belongs_in_call_stack() narrows it further. */
#define CALL_STACK_KINDS	(PERF_SAMPLE_BRANCH_CALL | PERF_SAMPLE_BRANCH_IND_CALL |	\
				 PERF_SAMPLE_BRANCH_ANY_RETURN)

/* The drivers keep an event's filter in hw.branch_reg.reg. */
static_assert(PERF_SAMPLE_BRANCH_MAX_SHIFT <=
	      BITS_PER_BYTE * sizeof_field(struct hw_perf_event_extra, reg));

struct x86_describer {
	struct branch_describer		source;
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

static bool enters_kernel(const struct perf_branch_entry *entry)
{
	return kernel_ip(entry->to) && !kernel_ip(entry->from);
}

static bool leads_elsewhere(const struct perf_branch_entry *entry, const struct branch_desc *desc)
{
	return branch_desc_is_direct(desc) && desc->target != entry->to;
}

/*
 * An interrupt or a fault can make an entry at any instruction. From user mode, it
 * shows as an entry into the kernel that is no system call. Within the kernel, it
 * shows only at a direct branch whose target is not the entry's, and the kind is then
 * left unknown.
 */
static void detect_interrupt(const struct perf_branch_entry *entry, struct branch_desc *desc)
{
	if (enters_kernel(entry) && desc->kind != BRANCH_KIND_SYSCALL)
		*desc = (struct branch_desc){ .kind = BRANCH_KIND_IRQ };
	else if (kernel_ip(entry->from) && leads_elsewhere(entry, desc))
		*desc = (struct branch_desc){};
}

static bool belongs_in_call_stack(u64 filter, const struct perf_branch_entry *entry,
				  const struct branch_desc *desc)
{
	/* A call of the next instruction only fetches its address, and never returns. */
	if (desc->kind == BRANCH_KIND_CALL && desc->target == entry->from + desc->len)
		return filter & PERF_SAMPLE_BRANCH_CALL;

	return desc->kind != BRANCH_KIND_SYSRET && desc->kind != BRANCH_KIND_ERET;
}

static struct x86_describer *to_x86(struct branch_describer *source)
{
	return container_of(source, struct x86_describer, source);
}

static bool describe_decoded(struct branch_describer *source, unsigned int index,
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

static inline bool describe_typed(struct branch_describer *source, unsigned int index,
				  struct perf_branch_entry *entry, struct branch_desc *desc)
{
	struct x86_describer *x86 = to_x86(source);
	struct branch_desc decoded;
	bool keep;

	if (likely(entry->type < x86->nr_types)) {
		*desc = x86->types[entry->type];
		return true;
	}

	/* A separate variable, so that @desc can stay in registers on the likely path. */
	decoded = *desc;
	keep = describe_decoded(source, index, entry, &decoded);
	*desc = decoded;
	return keep;
}

/*
 * LBRv2 may record the address of an instruction that was fused with the branch
 * after it. Move the source to that branch, unless it cannot have made the entry:
 * an interrupt also leaves an entry at an instruction that is no branch.
 */
static bool describe_fused(struct branch_describer *source, unsigned int index,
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

	if (offset && (enters_kernel(entry) || leads_elsewhere(entry, desc)))
		*desc = (struct branch_desc){};
	if (branch_desc_is_branch(desc))
		entry->from += offset;
	detect_interrupt(entry, desc);
	return true;
}

/* Always inlined, so that each caller's describe() becomes a direct call. */
static __always_inline unsigned int
filter_entries(u64 filter, struct x86_describer *x86, const struct perf_branch_entry *in,
	       unsigned int nr, struct perf_branch_entry *out)
{
	x86->source.kernel_start = KERNEL_IP_START;
	x86->filter = filter;
	if (filter & PERF_SAMPLE_BRANCH_CALL_STACK)
		filter |= CALL_STACK_KINDS;

	return branch_filter_apply(filter, &x86->source, in, nr, out);
}

/* An x86_branch_filter_t. It decodes instructions only if the filter depends on their kind. */
unsigned int x86_branch_filter(u64 filter, const struct perf_branch_entry *in, unsigned int nr,
			       struct perf_branch_entry *out)
{
	struct x86_describer x86 = { .source.describe = describe_decoded };

	return filter_entries(filter, &x86, in, nr, out);
}

/* An x86_branch_filter_t that also corrects the source of every fused branch. */
unsigned int x86_branch_filter_fused(u64 filter, const struct perf_branch_entry *in,
				     unsigned int nr, struct perf_branch_entry *out)
{
	struct x86_describer x86 = { .source.describe = describe_fused };

	nr = filter_entries(filter, &x86, in, nr, out);
	if (branch_filter_needs_desc(filter))
		return nr;

	for (unsigned int i = 0; i < nr; i++) {
		struct branch_desc desc = {};

		describe_fused(&x86.source, i, &out[i], &desc);
	}
	return nr;
}

/**
 * x86_branch_filter_typed - filter entries whose types the hardware gave
 * @filter: from branch_filter_from_attr(), with PERF_SAMPLE_BRANCH_TYPE_SAVE
 * @in: the entries, with the hardware's own values in their type fields
 * @nr: how many there are
 * @out: room for @nr entries
 * @types: what the values from 0 up mean
 * @nr_types: how many there are; an entry with a higher value is decoded
 *
 * Return: the number of entries in @out.
 */
unsigned int x86_branch_filter_typed(u64 filter, const struct perf_branch_entry *in,
				     unsigned int nr, struct perf_branch_entry *out,
				     const struct branch_desc *types, unsigned int nr_types)
{
	struct x86_describer x86 = {
		.source.describe	= describe_typed,
		.types			= types,
		.nr_types		= nr_types,
	};

	return filter_entries(filter, &x86, in, nr, out);
}

/**
 * x86_branch_stack - take one event's part of a CPU's branch stack
 * @cpuc: the CPU
 * @filter: the event's filter
 * @apply: the driver's filter function
 *
 * Return: a stack that is valid until the next call on this CPU.
 */
struct perf_branch_stack *x86_branch_stack(struct cpu_hw_events *cpuc, u64 filter,
					   x86_branch_filter_t *apply)
{
	cpuc->lbr_sample.hw_idx = cpuc->lbr_stack.hw_idx;
	cpuc->lbr_sample.nr = apply(filter, cpuc->lbr_entries, cpuc->lbr_stack.nr,
				    cpuc->lbr_sample_entries);
	return &cpuc->lbr_sample;
}

/**
 * x86_branch_save - give a sample its branches, from hardware that only has addresses
 * @data: the sample
 * @cpuc: the CPU
 * @event: an event with a branch stack
 */
void x86_branch_save(struct perf_sample_data *data, struct cpu_hw_events *cpuc,
		     struct perf_event *event)
{
	u64 filter = event->hw.branch_reg.reg;

	perf_sample_save_brstack(data, event, x86_branch_stack(cpuc, filter, x86_branch_filter),
				 NULL);
}

/**
 * x86_branch_snapshot - copy a CPU's branch stack for perf_snapshot_branch_stack()
 * @cpuc: the CPU
 * @apply: the driver's filter function
 * @entries: filled with the entries that pass, and then with zeroes
 * @cnt: the size of @entries
 *
 * A snapshot belongs to no event, and takes the filter of the one that was added
 * last. It may be taken while a sample is being made, so it does not use lbr_sample.
 */
void x86_branch_snapshot(struct cpu_hw_events *cpuc, x86_branch_filter_t *apply,
			 struct perf_branch_entry *entries, unsigned int cnt)
{
	unsigned int done = 0, kept = 0;
	u64 filter = 0;

	for (int i = cpuc->n_events - 1; i >= 0 && !filter; i--)
		filter = cpuc->event_list[i]->hw.branch_reg.reg;

	while (done < cpuc->lbr_stack.nr && kept < cnt) {
		unsigned int nr = min_t(unsigned int, cpuc->lbr_stack.nr - done, cnt - kept);

		kept += apply(filter, cpuc->lbr_entries + done, nr, entries + kept);
		done += nr;
	}
	memset(entries + kept, 0, (cnt - kept) * sizeof(*entries));
}
