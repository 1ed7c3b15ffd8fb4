/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The copy of a thread's registers, and the assembly that runs code on it.
 *
 * Translated code runs with rsp at the &struct ra_cpu, so it reaches the copy
 * without reserving a register, and has a stack for calls and signals. It keeps
 * the thread's flags and most general registers in the real ones. The exceptions
 * are rsp, and rsi and r11, which it needs for itself.
 */
#ifndef __PERF_RUNAHEAD_CPU_H
#define __PERF_RUNAHEAD_CPU_H

#include "../../../../util/swbranch/memory/tlb.h"

/*
 * Stubs are the routines that translated code calls. They lie RA_STUB_SIZE apart in
 * ra_stubs, and all may change rsi and r11.
 *
 * The access stubs turn the thread's address in rsi into a pointer to our copy of
 * that memory, or abandon the run. PUSH and POP take the address from the copy's rsp,
 * which they move. From ACCESS on there is a read stub and a write stub for each of
 * ra_access_sizes. All clobber the flags: add KEEPING_FLAGS to a stub's number for a
 * version that does not.
 */
#define RA_STUB_SIZE		128
#define RA_STUB_PUSH		0
#define RA_STUB_POP		1
#define RA_STUB_ACCESS		2
#define RA_STUB_KEEPING_FLAGS	20
/* Load the copy's x87 state into the CPU, unless it is there already. */
#define RA_STUB_LEND_X87	40
/* End the run. A &struct ra_exit follows the call. */
#define RA_STUB_EXIT		41
/* Log the branch whose &struct ra_site is in r11, and whose target is in this page. */
#define RA_STUB_NEAR		42
/* Log a branch to the address in rsi, and then go on as RA_STUB_FIND. */
#define RA_STUB_FAR		43
/* Point r11 at the translation of the code at rsi, or end the run. */
#define RA_STUB_FIND		44

/* Offsets in &struct ra_cpu. */
#define RA_CPU_INSTRUCTIONS	0
#define RA_CPU_PAGE		8
#define RA_CPU_REGS		16
#define RA_CPU_RSP		48
#define RA_CPU_IP		144
#define RA_CPU_AH_OF		176
#define RA_CPU_X87_IS_LENT	178
#define RA_CPU_HOST_RSP		184
#define RA_CPU_MISS		192
#define RA_CPU_LIMIT		200
#define RA_CPU_BRANCHES_LEFT	208
#define RA_CPU_LOG		216
#define RA_CPU_CODE		224
#define RA_CPU_FX		2368
#define RA_CPU_MXCSR		2392
#define RA_CPU_TLB		2880
#define RA_CPU_CODE_TLB		19264

/* Offsets in &struct runahead_branch, and its size. */
#define RA_BRANCH_FROM		0
#define RA_BRANCH_TO		8
#define RA_BRANCH_INSTRUCTIONS	16
#define RA_BRANCH_SIZE		24

#define RA_CODE_TLB_ENTRIES	512
/*
 * A page of code has a hash table of its blocks, with a slot for each four bytes. The
 * block at an offset is in one of the RA_PROBES slots from offset / 4 on. A slot
 * holds the translation's offset in the cache, shifted left by RA_TAG_BITS, and below
 * that the low bits of the block's address as a tag.
 */
#define RA_PROBES		8
#define RA_TAG_BITS		7

/* What ra_cpu__run() returns, if not the address of a &struct ra_exit. */
#define RA_RUN_LOG_FULL		0
#define RA_RUN_NOT_FOUND	1
#define RA_RUN_MEMORY		2
#define RA_RUN_FAULT		3

#ifndef __ASSEMBLER__

#include <linux/compiler.h>
#include <linux/types.h>
#include <stdbool.h>
#include <sys/user.h>

/* The general registers in encoding order, then what else an address can be based on. */
enum ra_reg {
	RA_RAX, RA_RCX, RA_RDX, RA_RBX, RA_RSP, RA_RBP, RA_RSI, RA_RDI,
	RA_R8, RA_R9, RA_R10, RA_R11, RA_R12, RA_R13, RA_R14, RA_R15,
	RA_IP,
	RA_FS_BASE,
	RA_GS_BASE,
	/* A temporary, such as a value being pushed, or an address for the interpreter. */
	RA_RESULT,
	RA_NR_REGS,
};

#define RA_FLAG_CF	0x1
#define RA_FLAG_ZF	0x40
#define RA_FLAG_TF	0x100
#define RA_FLAG_DF	0x400
#define RA_FLAG_OF	0x800
#define RA_FLAG_RF	0x10000
/* CF, PF, AF, ZF, SF and OF: the only flags that translated code sees. */
#define RA_FLAGS_STATUS	0x8d5

struct runahead_branch;

/**
 * struct ra_site - a branch, laid out like the last 8 bytes of a &struct runahead_branch
 * @from: its offset in its page
 * @to: for RA_STUB_NEAR, its target's offset in the same page
 * @kind: with the next three, see &struct branch_desc
 * @len: see @kind
 * @conditional: see @kind
 * @indirect: see @kind
 */
struct ra_site {
	u16	from;
	u16	to;
	u8	kind;
	u8	len;
	bool	conditional;
	bool	indirect;
};

/**
 * struct ra_code_tlb_entry - a page of code that this burst has looked at
 * @page: its address. All ones if the entry is empty.
 * @blocks: its table of blocks
 */
struct ra_code_tlb_entry {
	u64	page;
	u32	*blocks;
};

/**
 * struct ra_cpu - the registers of the copy, and the state of a run
 * @instructions: how many the burst has executed. A block adds its own as it starts.
 * @page: the address of the page whose code is running
 * @regs: indexed by &enum ra_reg. RA_IP means nothing during a run.
 * @ah_of: the status flags, as "lahf; seto %al" leaves them in ax
 * @x87_is_lent: the CPU holds the x87 state of @fx
 * @has_shadow_stack: the thread runs with a shadow stack
 * @other_flags: the rest of the flags
 * @host_rsp: our own stack, during a run
 * @miss: called on a miss in @tlb. Returns a pointer to @size bytes, or NULL
 * @limit: RA_STUB_FIND ends the run once @instructions has reached this
 * @branches_left: how many more branches may be logged before the run ends
 * @log: where the next branch is logged
 * @code: the start of the translations, to which a table of blocks holds offsets
 * @mask: the AVX-512 mask registers
 * @vector: the xmm, ymm and zmm registers
 * @fx: the x87 state and MXCSR. Its xmm registers mean nothing.
 * @tlb: the pages of data last used, indexed by the low bits of the page number
 * @code_tlb: the same for pages of code
 */
struct ra_cpu {
	u64	instructions;
	u64	page;
	u64	regs[RA_NR_REGS];
	u16	ah_of;
	bool	x87_is_lent;
	bool	has_shadow_stack;
	u32	other_flags;
	u64	host_rsp;
	void	*(*miss)(struct ra_cpu *cpu, u64 addr, unsigned int size, bool write);
	u64	limit;
	u64	branches_left;
	struct runahead_branch *log;
	const u8 *code;
	u64	mask[8];
	u8	vector[32][64] __aligned(64);
	struct user_fpregs_struct fx;
	struct ra_tlb_entry tlb[RA_TLB_ENTRIES];
	struct ra_code_tlb_entry code_tlb[RA_CODE_TLB_ENTRIES];
};

static inline u64 ra_cpu__flags(const struct ra_cpu *cpu)
{
	return cpu->other_flags | (cpu->ah_of >> 8 & RA_FLAGS_STATUS) |
	       (cpu->ah_of & 1 ? RA_FLAG_OF : 0);
}

static inline void ra_cpu__set_flags(struct ra_cpu *cpu, u64 flags)
{
	cpu->ah_of = (flags & 0xff) << 8 | !!(flags & RA_FLAG_OF);
	cpu->other_flags = flags & ~RA_FLAGS_STATUS;
}

/* The stubs. The cache copies them next to its translations, within reach of a near call. */
extern const u8 ra_stubs[], ra_stubs_end[];
/* The sizes, in bytes, that a memory operand can have. Ends with 0. */
extern const u8 ra_access_sizes[];

/* Run translated code from @code on. Returns an RA_RUN_* value, or the exit that it took. */
unsigned long ra_cpu__run(struct ra_cpu *cpu, const void *code);
/* Where the signal handler resumes after a fault in translated code. */
extern const u8 ra_cpu__run_fault[];

#endif /* __ASSEMBLER__ */
#endif /* __PERF_RUNAHEAD_CPU_H */
