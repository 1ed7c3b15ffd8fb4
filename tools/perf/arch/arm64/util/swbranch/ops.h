/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How to run each instruction that has been met. They are filed under their own
 * 32 bits and not under an address, so there is nothing to invalidate when code
 * changes, and all processes share them.
 */
#ifndef __PERF_RUNAHEAD_OPS_H
#define __PERF_RUNAHEAD_OPS_H

#include <linux/hash.h>

#include "cpu.h"
#include "native.h"

#define RA_OP_BITS	16
/* The table is emptied when it holds this many instructions. */
#define RA_MAX_OPS	(1 << (RA_OP_BITS - 1))
#define RA_STUB_SIZE	(RA_STUB_INSNS * ARCH_INSN_BYTES)
#define RA_STUBS_SIZE	(RA_MAX_OPS * RA_STUB_SIZE)

/**
 * enum ra_op_type - how an instruction is run
 * @RA_OP_EMPTY: the slot is free
 * @RA_OP_CALL: by its function, which is C code or an integer stub
 * @RA_OP_GUESS: likewise, but it reads a counter or ID, so the thread's result may differ
 * @RA_OP_VECTOR: by ra_cpu__run_vector()
 * @RA_OP_BRANCH: by ra_cpu__branch()
 */
enum ra_op_type { RA_OP_EMPTY, RA_OP_CALL, RA_OP_GUESS, RA_OP_VECTOR, RA_OP_BRANCH };

/**
 * struct ra_op - an instruction
 * @insn: its encoding
 * @type: an &enum ra_op_type
 * @run: its function or its stub
 * @desc: for a branch, its description at address 0
 */
struct ra_op {
	u32			insn;
	u32			type;
	ra_run_fn		*run;
	struct branch_desc	desc;
};

/**
 * struct ra_ops - the instructions that have been met
 * @writable: the stubs, for writing
 * @runnable: the same memory, for running
 * @nr_stubs: how many there are
 * @nr: how many of @slots are in use
 * @slots: a hash table with linear probing
 */
struct ra_ops {
	u8		*writable;
	u8		*runnable;
	unsigned int	nr_stubs;
	unsigned int	nr;
	struct ra_op	slots[1 << RA_OP_BITS];
};

/* Add @insn, which is not there yet. */
const struct ra_op *ra_ops__add(struct ra_ops *ops, u32 insn);

/* The slot that has @insn, or the free one where it belongs. */
static inline struct ra_op *ra_ops__slot(struct ra_ops *ops, u32 insn)
{
	u32 at = hash_32(insn, RA_OP_BITS);

	while (ops->slots[at].insn != insn && ops->slots[at].type != RA_OP_EMPTY)
		at = (at + 1) % (1 << RA_OP_BITS);
	return &ops->slots[at];
}

/* Look @insn up, and add it if it is new. The result is valid until the next call. */
static inline const struct ra_op *ra_ops__find(struct ra_ops *ops, u32 insn)
{
	const struct ra_op *op = ra_ops__slot(ops, insn);

	return likely(op->type != RA_OP_EMPTY) ? op : ra_ops__add(ops, insn);
}

#endif /* __PERF_RUNAHEAD_OPS_H */
