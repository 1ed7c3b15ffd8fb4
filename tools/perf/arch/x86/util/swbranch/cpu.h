/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The copy of a thread's registers, and the assembly that runs code on it.
 *
 * Translated code runs with rsp just below the &struct ra_cpu, so it reaches the
 * copy without reserving a register, and has a stack for calls and signals. The
 * thread's own rsp is never in the real one.
 */
#ifndef __PERF_RUNAHEAD_CPU_H
#define __PERF_RUNAHEAD_CPU_H

#include "../../../../util/swbranch/memory/tlb.h"

/* The distance between one routine and the next in ra_stubs. */
#define RA_STUB_SIZE	128

/* Offsets in &struct ra_cpu. */
#define RA_CPU_RSP	32
#define RA_CPU_AH_OF	160
#define RA_CPU_HOST_RSP	168
#define RA_CPU_MISS	176
#define RA_CPU_TLB	2816

/* What ra_cpu__run() returns. */
#define RA_RUN_DONE	0
#define RA_RUN_MEMORY	1
#define RA_RUN_FAULT	2

#ifndef __ASSEMBLER__

#include <linux/compiler.h>
#include <linux/types.h>
#include <stdbool.h>
#include <sys/user.h>

/* The general registers in encoding order, then what else an address can be based on. */
enum ra_reg {
	RA_RAX, RA_RCX, RA_RDX, RA_RBX, RA_RSP, RA_RBP, RA_RSI, RA_RDI,
	RA_R8, RA_R9, RA_R10, RA_R11, RA_R12, RA_R13, RA_R14, RA_R15,
	RA_BLOCK_IP,
	RA_FS_BASE,
	RA_GS_BASE,
	/* Left by a block: an indirect target, or an address for the interpreter. */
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

/**
 * struct ra_cpu - the registers of the copy
 * @regs: indexed by &enum ra_reg
 * @ah_of: the status flags, as "lahf; seto %al" leaves them in ax
 * @taken: left by a block that ends in a conditional branch
 * @has_shadow_stack: the thread runs with one
 * @other_flags: the rest of the flags
 * @host_rsp: our own stack, while a block runs
 * @miss: finds what @tlb lacks: returns a pointer to @size bytes, or NULL
 * @mask: the AVX-512 mask registers
 * @vector: the xmm, ymm and zmm registers
 * @fx: the x87 state and MXCSR. Its xmm registers mean nothing.
 * @tlb: indexed by the low bits of the page number
 */
struct ra_cpu {
	u64	regs[RA_NR_REGS];
	u16	ah_of;
	bool	taken;
	bool	has_shadow_stack;
	u32	other_flags;
	u64	host_rsp;
	void	*(*miss)(struct ra_cpu *cpu, u64 addr, unsigned int size, bool write);
	u64	mask[8];
	u8	vector[32][64] __aligned(64);
	struct user_fpregs_struct fx;
	struct ra_tlb_entry tlb[RA_TLB_ENTRIES];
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

/*
 * The routines that translated code calls, to be copied to within its reach.
 * Each turns the thread's address in rsi into ours and preserves the flags and
 * the other general registers, or abandons the block. RA_STUB_PUSH and
 * RA_STUB_POP take the address from the copy's rsp, which they move. After them
 * come one for reading and one for writing each of ra_access_sizes.
 */
extern const u8 ra_stubs[], ra_stubs_end[];
/* The sizes, in bytes, that a memory operand can have. Ends with 0. */
extern const u8 ra_access_sizes[];

enum { RA_STUB_PUSH, RA_STUB_POP, RA_STUB_ACCESS };

/* Run a translated block. Returns RA_RUN_DONE, or why it was abandoned. */
int ra_cpu__run(struct ra_cpu *cpu, const void *code);
/* Where a block that faults goes on. */
extern const u8 ra_cpu__run_fault[];

#endif /* __ASSEMBLER__ */
#endif /* __PERF_RUNAHEAD_CPU_H */
