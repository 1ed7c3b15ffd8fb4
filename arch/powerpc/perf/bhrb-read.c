// SPDX-License-Identifier: GPL-2.0
/*
 * Read the BHRB in the sampling interrupt.
 */
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/uaccess.h>
#include <asm/reg.h>

#include "bhrb.h"

/* Per CPU, since an NMI has little stack. One is enough: sampling interrupts do not nest. */
static DEFINE_PER_CPU(struct bhrb_decoder, bhrb_decoder);

/**
 * bhrb_read - read this CPU's buffer, once for all events
 * @pmu: the PMU, whose interrupt has frozen the buffer
 * @hw_filter: the BHRB_IFM_* mode in which the buffer was recording
 *
 * Call it before any event is handled: stopping an event restarts the buffer.
 */
void bhrb_read(const struct power_pmu *pmu, u64 hw_filter)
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
	decoder->hw_filter = hw_filter;

	/* Take the byte order from the MSR, not the ELF header: a task can switch it. */
	decoder->user_swapped = (user_msr ^ MSR_KERNEL) & MSR_LE;
	decoder->user_32bit = !(user_msr & MSR_SF);
}

/**
 * bhrb_stack - take an event's branch stack from what bhrb_read() has read
 * @event: the event that overflowed
 * @out: room for BHRB_MAX_ENTRIES
 *
 * Return: the number of entries in @out.
 */
unsigned int bhrb_stack(const struct perf_event *event, struct perf_branch_entry *out)
{
	unsigned int nr;

	pagefault_disable();
	nr = bhrb_decode(this_cpu_ptr(&bhrb_decoder), branch_filter_from_attr(&event->attr), out);
	pagefault_enable();
	return nr;
}
