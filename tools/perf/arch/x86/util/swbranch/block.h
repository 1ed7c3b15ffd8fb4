/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A block is a run of instructions that ends at the first branch, at an
 * instruction that is interpreted or refused, or at the end of a page. Its
 * translation depends on its bytes alone: not on its address or its process.
 */
#ifndef __PERF_RUNAHEAD_BLOCK_H
#define __PERF_RUNAHEAD_BLOCK_H

#include <linux/branch_desc.h>
#include <linux/types.h>

#define RA_MAX_INSN_SIZE	15
#define RA_MAX_BLOCK_SIZE	255
#define RA_MAX_BLOCK_INSNS	64
/* No instruction's translation is longer than this. */
#define RA_MAX_INSN_CODE	256
#define RA_MAX_BLOCK_CODE	(RA_MAX_BLOCK_INSNS * RA_MAX_INSN_CODE)

enum ra_block_end {
	RA_BLOCK_CONTINUES,
	RA_BLOCK_BRANCHES,
	RA_BLOCK_INTERPRETS,
	RA_BLOCK_SYSCALL,
	RA_BLOCK_REFUSED,
};

/* What a block needs besides the general registers. */
#define RA_NEEDS_VECTORS	0x1
#define RA_NEEDS_MXCSR		0x2
#define RA_NEEDS_X87		0x4
#define RA_NEEDS_VZEROUPPER	0x8

enum ra_op_kind {
	RA_OP_NONE,
	RA_OP_MOVS, RA_OP_STOS, RA_OP_LODS, RA_OP_CMPS, RA_OP_SCAS,
	RA_OP_BT, RA_OP_BTS, RA_OP_BTR, RA_OP_BTC,
	RA_OP_CLD, RA_OP_STD, RA_OP_PUSHF, RA_OP_POPF,
	RA_OP_XLAT, RA_OP_RDFSBASE, RA_OP_RDGSBASE, RA_OP_RDSSP, RA_OP_XGETBV,
	/* These give the thread other answers than they give us. */
	RA_OP_RDTSC, RA_OP_RDTSCP, RA_OP_RDPID, RA_OP_CPUID,
	/* The rest need the vector registers. */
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
 * @scale: what they are multiplied by
 * @mask: a gather's mask register
 * @lanes: how many elements it loads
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
 * struct ra_block - a translated block
 * @ip: where @bytes were last found
 * @code_version: and when
 * @next: the blocks that last followed it, by falling through and by branching
 * @code: the translation
 * @branch: its last instruction, with the target counted from the block's start
 * @op: or that instruction for the interpreter
 * @chain: the next block in its hash bucket
 * @size: of @bytes
 * @nr_insns: how many instructions they are
 * @end: an &enum ra_block_end
 * @needs: RA_NEEDS_* flags
 * @bytes: what was translated
 */
struct ra_block {
	u64		ip;
	u64		code_version;
	struct ra_block	*next[2];
	const u8	*code;
	union {
		struct branch_desc	branch;
		struct ra_op		op;
	};
	u32		chain;
	u8		size;
	u8		nr_insns;
	u8		end;
	u8		needs;
	u8		bytes[];
};

/**
 * ra_block__translate() - translate the block that starts at @bytes
 * @block: filled in, with room for RA_MAX_BLOCK_SIZE bytes after it
 * @bytes: the thread's code
 * @size: how much of it there is
 * @code: where to write up to RA_MAX_BLOCK_CODE bytes, which may be run from elsewhere
 * @stubs: a copy of ra_stubs, within 2 GB of @code
 *
 * Return: the size of the translation, or 0 if the first instruction is cut short.
 */
size_t ra_block__translate(struct ra_block *block, const u8 *bytes, size_t size, u8 *code,
			   const u8 *stubs);

#endif /* __PERF_RUNAHEAD_BLOCK_H */
