// SPDX-License-Identifier: GPL-2.0
/*
 * Read the BHRB, and the text that it points at, in the sampling interrupt.
 */
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/uaccess.h>
#include <asm/reg.h>

#include "bhrb.h"

/* Too large for the stack. The sampling interrupt does not nest. */
static DEFINE_PER_CPU(struct bhrb_decoder, bhrb_decoder);

/* Page faults are disabled. A task without an mm only borrows its user mappings. */
static bool fetch_text(u64 addr, u32 *insn)
{
	if (is_kernel_addr(addr))
		return !copy_from_kernel_nofault(insn, (void *)addr, sizeof(*insn));

	return current->mm && !get_user(*insn, (u32 __user *)addr);
}

/**
 * bhrb_read - take this CPU's branch stack for an event
 * @pmu: the PMU, whose interrupt has frozen the buffer
 * @event: the event that overflowed
 * @out: room for BHRB_MAX_ENTRIES
 *
 * Return: the number of entries in @out.
 */
unsigned int bhrb_read(const struct power_pmu *pmu, const struct perf_event *event,
		       struct perf_branch_entry *out)
{
	struct bhrb_decoder *decoder = this_cpu_ptr(&bhrb_decoder);
	const struct pt_regs *user_regs = current->thread.regs;
	unsigned long user_msr = user_regs ? user_regs->msr : MSR_USER64;
	unsigned int nr, depth = pmu->bhrb_nr;

	for (nr = 0; nr < depth; nr++) {
		decoder->raw[nr] = read_bhrb(nr);
		if (!decoder->raw[nr])
			break;
	}
	decoder->nr_raw = nr;
	decoder->fetch = fetch_text;

	/* A task can switch its byte order, so its ELF header does not tell. */
	decoder->user_swapped = (user_msr ^ MSR_KERNEL) & MSR_LE;
	decoder->user_32bit = !(user_msr & MSR_SF);

	pagefault_disable();
	nr = bhrb_decode(decoder, branch_filter_from_attr(&event->attr), out);
	pagefault_enable();
	return nr;
}
