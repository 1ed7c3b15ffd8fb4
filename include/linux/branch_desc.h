/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an instruction does to the flow of control, on any architecture.
 *
 * Each architecture has one classifier: a pure function from instruction
 * bytes to this description. The kernel and perf compile the same ones.
 */
#ifndef _LINUX_BRANCH_DESC_H
#define _LINUX_BRANCH_DESC_H

#include <linux/types.h>

/**
 * enum branch_kind - how an instruction transfers control
 * @BRANCH_KIND_UNKNOWN: it could not be read in full, or not decoded
 * @BRANCH_KIND_NONE: it is not a branch
 * @BRANCH_KIND_JUMP: a jump
 * @BRANCH_KIND_CALL: a call, even of the next instruction
 * @BRANCH_KIND_RETURN: a return from a call
 * @BRANCH_KIND_SYSCALL: a system call or hypercall
 * @BRANCH_KIND_SYSRET: a return from a system call
 * @BRANCH_KIND_IRQ: entry to an interrupt or exception
 * @BRANCH_KIND_ERET: a return from an interrupt or exception
 * @BRANCH_KIND_ABORT: a transaction abort, which a source reports and no classifier can
 */
enum branch_kind {
	BRANCH_KIND_UNKNOWN,
	BRANCH_KIND_NONE,
	BRANCH_KIND_JUMP,
	BRANCH_KIND_CALL,
	BRANCH_KIND_RETURN,
	BRANCH_KIND_SYSCALL,
	BRANCH_KIND_SYSRET,
	BRANCH_KIND_IRQ,
	BRANCH_KIND_ERET,
	BRANCH_KIND_ABORT,
};

/**
 * struct branch_desc - the description of one instruction
 * @target: where a direct jump or call goes, otherwise 0
 * @kind: an &enum branch_kind
 * @len: its length in bytes, 0 if unknown
 * @conditional: a jump, call or return that is not always taken
 * @indirect: a jump or call whose target is in a register or in memory
 *
 * All zeroes describes an instruction that could not be read.
 */
struct branch_desc {
	u64	target;
	u8	kind;
	u8	len;
	bool	conditional;
	bool	indirect;
};

/* Does the instruction transfer control, at least sometimes? */
static inline bool branch_desc_is_branch(const struct branch_desc *desc)
{
	return desc->kind != BRANCH_KIND_UNKNOWN && desc->kind != BRANCH_KIND_NONE;
}

/* Does the instruction itself hold its target? */
static inline bool branch_desc_is_direct(const struct branch_desc *desc)
{
	return (desc->kind == BRANCH_KIND_JUMP || desc->kind == BRANCH_KIND_CALL) &&
	       !desc->indirect;
}

#endif /* _LINUX_BRANCH_DESC_H */
