/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Just enough of the kernel for parts of the branch stack drivers to run
 * in a process, where old and new can be linked side by side and timed.
 *
 * Low addresses stand for user space. The rest, the stack included, is "kernel".
 */
#ifndef X86_LBR_KERNEL_H
#define X86_LBR_KERNEL_H

#include <assert.h>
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

/* Hardware that is not there, or features that no program here uses. */
#define PERF_X86_EVENT_LBR_SELECT	0
#define MSR_AMD64_LBR_SELECT		machine.lbr_select
#define MSR_IA32_DEBUGCTLMSR		machine.other_msr
#define MSR_AMD_DBG_EXTN_CFG		machine.other_msr
#define DEBUGCTLMSR_FREEZE_LBRS_ON_PMI	0
#define DBG_EXTN_CFG_LBRV2EN		0
#define rdmsrl(msr, value)		((value) = (msr))
#define wrmsrl(msr, value)		((msr) = (value))
#define cpu_feature_enabled(feature)	false
#define vlbr_exclude_host()		false
#define is_branch_counters_group(event)	false
#define intel_pmu_lbr_counters_reorder(...)
#define intel_pmu_lbr_reset()		((void)0)
#define amd_pmu_lbr_reset()		((void)(machine.lbr_select = 0, machine.resets++))
#define perf_sched_cb_inc(pmu)
#define perf_sched_cb_dec(pmu)
#define WARN_ON_ONCE(condition)		assert(!(condition))

#define has_branch_stack(event)		true
#define task_context_opt(task)		(task)
#define perf_sample_save_brstack(data, event, stack, counters)	((data)->br_stack = (stack))

#define x86_pmu_has_lbr_callstack() \
	(x86_pmu.lbr_sel_map && x86_pmu.lbr_sel_map[PERF_SAMPLE_BRANCH_CALL_STACK_SHIFT] > 0)

struct hw_perf_event_extra {
	u64		config;
	unsigned int	reg;
	int		idx;
};

struct task_context {
	int lbr_callstack_users;
};

struct perf_event {
	struct perf_event_attr	attr;
	struct perf_event	*group_leader;
	u64			total_time_running;
	struct {
		struct task_context *task_ctx_data;
	} *pmu_ctx;
	struct {
		int flags;
		struct hw_perf_event_extra branch_reg;
	} hw;
};

struct perf_branch_stack {
	u64				nr;
	u64				hw_idx;
	struct perf_branch_entry	entries[];
};

struct perf_sample_data {
	struct perf_branch_stack *br_stack;
};

extern struct cpu_hw_events {
	int				n_events;
	struct perf_event		*event_list[2];
	int				lbr_users;
	int				lbr_pebs_users;
	int				lbr_select;
	struct hw_perf_event_extra	*lbr_sel;
	struct perf_branch_stack	lbr_stack;
	struct perf_branch_entry	lbr_entries[MAX_LBR_ENTRIES];
	struct perf_branch_stack	lbr_sample;
	struct perf_branch_entry	lbr_sample_entries[MAX_LBR_ENTRIES];
	u64				lbr_counters[MAX_LBR_ENTRIES];
	u64				br_sel;
} cpu_hw_events;

extern struct x86_pmu {
	int		lbr_nr;
	bool		lbr_has_info;
	u64		lbr_sel_mask;
	const int	*lbr_sel_map;
	struct {
		bool pebs_baseline;
	} intel_cap;
} x86_pmu;

extern struct machine {
	bool		mm;
	bool		arch_lbr;
	bool		task_is_32bit;
	unsigned long	user_end;	/* what lies beyond cannot be read */
	unsigned long	reads;		/* of user text */
	unsigned long	resets;		/* of AMD's stack */
	u64		lbr_select;
	u64		other_msr;
} machine;

int kernel_text_address(unsigned long addr);
unsigned long copy_from_user_nmi(void *to, const void *from, unsigned long n);

#endif /* X86_LBR_KERNEL_H */
