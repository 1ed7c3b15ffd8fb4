/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A block is a run of instructions that ends at the first branch, at an
 * instruction that is interpreted or refused, or at the end of a page. Its
 * translation depends on its bytes and its offset in the page alone: not on
 * the page's address or its process.
 */
#ifndef __PERF_RUNAHEAD_BLOCK_H
#define __PERF_RUNAHEAD_BLOCK_H

#include <linux/compiler.h>
#include <linux/types.h>

#define RA_MAX_INSN_SIZE	15
#define RA_MAX_BLOCK_INSNS	64
/* The most bytes that one instruction translates to, or that a block's entry and exit take. */
#define RA_MAX_INSN_CODE	256
#define RA_MAX_BLOCK_CODE	((RA_MAX_BLOCK_INSNS + 1) * RA_MAX_INSN_CODE)

enum ra_op_kind {
	RA_OP_NONE,
	RA_OP_MOVS, RA_OP_STOS, RA_OP_LODS, RA_OP_CMPS, RA_OP_SCAS,
	RA_OP_BT, RA_OP_BTS, RA_OP_BTR, RA_OP_BTC,
	RA_OP_CLD, RA_OP_STD, RA_OP_PUSHF, RA_OP_POPF,
	RA_OP_XLAT, RA_OP_RDFSBASE, RA_OP_RDGSBASE, RA_OP_RDSSP, RA_OP_XGETBV,
	/*
	 * Guesses: these read the clock or the CPU's identity, so the thread's
	 * results may differ.
	 */
	RA_OP_RDTSC, RA_OP_RDTSCP, RA_OP_RDPID, RA_OP_CPUID,
	RA_OP_VZEROUPPER, RA_OP_VZEROALL, RA_OP_GATHER,
	RA_OP_FXSAVE, RA_OP_FXRSTOR, RA_OP_XSAVE, RA_OP_XSAVEC, RA_OP_XRSTOR,
};

static inline bool ra_op_is_guess(enum ra_op_kind kind)
{
	return kind >= RA_OP_RDTSC && kind <= RA_OP_CPUID;
}

enum ra_repeat { RA_ONCE, RA_REPEAT, RA_REPEAT_WHILE_EQUAL, RA_REPEAT_UNTIL_EQUAL };

/**
 * struct ra_op - an instruction for the interpreter
 * @kind: an &enum ra_op_kind
 * @size: of its operand or of one element, in bytes
 * @repeat: an &enum ra_repeat
 * @reg: its register operand
 * @index: a gather's index register
 * @index_size: the size of each index
 * @scale: what each index is multiplied by
 * @mask: a gather's mask register
 * @lanes: how many elements a gather loads
 *
 * The address of an explicit memory operand is in RA_RESULT.
 */
struct ra_op {
	u8	kind;
	u8	size;
	u8	repeat;
	u8	reg;
	u8	index;
	u8	index_size;
	u8	scale;
	u8	mask;
	u8	lanes;
};

/**
 * enum ra_exit_kind - why translated code hands back to C
 * @RA_EXIT_LINK: the next block is in this page, so the exit may be patched into a jump to it
 * @RA_EXIT_STRADDLE: the next instruction reaches into the next page
 * @RA_EXIT_INTERPRET: the block's last instruction is for the interpreter
 * @RA_EXIT_SYSCALL: the block's last instruction is a system call
 * @RA_EXIT_SYSCALL_32: likewise, but in the 32-bit ABI
 * @RA_EXIT_REFUSED: the next instruction is refused
 */
enum ra_exit_kind {
	RA_EXIT_LINK, RA_EXIT_STRADDLE, RA_EXIT_INTERPRET, RA_EXIT_SYSCALL, RA_EXIT_SYSCALL_32,
	RA_EXIT_REFUSED,
};

/**
 * struct ra_exit - the bytes after a call of RA_STUB_EXIT
 * @kind: an &enum ra_exit_kind
 * @next: the next instruction, counted from the start of the page
 * @op: is there only for RA_EXIT_INTERPRET
 */
struct ra_exit {
	u8		kind;
	u16		next;
	struct ra_op	op[];
} __packed;

/* The size of a call of RA_STUB_EXIT, and of the jump that may replace it. */
#define RA_CALL_SIZE	5

struct ra_memo;

/**
 * ra_block__translate() - translate the block that starts at @bytes
 * @memo: the instructions that have been decoded before
 * @bytes: the thread's code
 * @size: how much of it there is. Only the first instruction may leave the page.
 * @offset: of @bytes in their page
 * @code: where to write up to RA_MAX_BLOCK_CODE bytes, which may be run from elsewhere
 * @stubs: a copy of ra_stubs, within 2 GB of @code
 *
 * Return: the size of the translation.
 */
size_t ra_block__translate(struct ra_memo *memo, const u8 *bytes, size_t size, u32 offset,
			   u8 *code, const u8 *stubs);

#endif /* __PERF_RUNAHEAD_BLOCK_H */
