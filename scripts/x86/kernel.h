/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Just enough of the kernel for the LBR drivers' setup and filter code to run
 * in a process, where old and new can be linked side by side and timed.
 *
 * Low addresses stand for user space. The rest, the stack included, is "kernel".
 */
#ifndef X86_LBR_KERNEL_H
#define X86_LBR_KERNEL_H

#include <errno.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/build_bug.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <linux/types.h>

#include <asm/insn.h>
#include <asm/insn-branch.h>

#define CONFIG_X86_64		1
#define IS_ENABLED(option)	option
#define MAX_LBR_ENTRIES		32
#define EXTRA_REG_LBR		2
#define PAGE_SIZE		4096UL
#define KERNEL_IP_START		(1ULL << 40)

#define sizeof_field(type, f)	sizeof(((type *)0)->f)
#define offset_in_page(addr)	((addr) % PAGE_SIZE)
#define kernel_ip(addr)		((addr) >= KERNEL_IP_START)
#define in_gate_area_no_mm(a)	false
#define this_cpu_ptr(ptr)	(ptr)
#define static_cpu_has(feature)	machine.arch_lbr
#define static_branch_likely(k)	machine.arch_lbr
#define any_64bit_mode(regs)	(!machine.task_is_32bit)
#define current			(&machine)

#define x86_pmu_has_lbr_callstack() \
	(x86_pmu.lbr_sel_map && x86_pmu.lbr_sel_map[PERF_SAMPLE_BRANCH_CALL_STACK_SHIFT] > 0)

struct hw_perf_event_extra {
	u64		config;
	unsigned int	reg;
	int		idx;
};

struct perf_event {
	struct perf_event_attr attr;
	struct {
		struct hw_perf_event_extra branch_reg;
	} hw;
};

extern struct cpu_hw_events {
	int				lbr_users;
	struct { u64 nr; }		lbr_stack;
	struct perf_branch_entry	lbr_entries[MAX_LBR_ENTRIES];
	u64				lbr_counters[MAX_LBR_ENTRIES];
	u64				br_sel;
} cpu_hw_events;

extern struct x86_pmu {
	int		lbr_nr;
	bool		lbr_has_info;
	u64		lbr_sel_mask;
	const int	*lbr_sel_map;
} x86_pmu;

extern struct machine {
	bool		mm;
	bool		arch_lbr;
	bool		task_is_32bit;
	unsigned long	user_end;	/* what lies beyond cannot be read */
	unsigned long	reads;		/* of user text */
} machine;

int kernel_text_address(unsigned long addr);
unsigned long copy_from_user_nmi(void *to, const void *from, unsigned long n);

#endif /* X86_LBR_KERNEL_H */
