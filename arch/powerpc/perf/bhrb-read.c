// SPDX-License-Identifier: GPL-2.0
/*
 * Read the BHRB in the sampling interrupt.
 */
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/uaccess.h>
#include <asm/reg.h>

#include "bhrb.h"

/* Off the stack, which is short in an NMI. The sampling interrupt does not nest. */
static DEFINE_PER_CPU(struct bhrb_decoder, bhrb_decoder);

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

	/* A task can switch its byte order, so its ELF header does not tell. */
	decoder->user_swapped = (user_msr ^ MSR_KERNEL) & MSR_LE;
	decoder->user_32bit = !(user_msr & MSR_SF);

	pagefault_disable();
	nr = bhrb_decode(decoder, branch_filter_from_attr(&event->attr), out);
	pagefault_enable();
	return nr;
}
