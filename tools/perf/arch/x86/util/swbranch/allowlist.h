/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decides how each instruction is run, if at all. This is the first of two defences.
 * The second is the confinement of the engine's process, in which RA_NATIVE
 * instructions run.
 */
#ifndef __PERF_RUNAHEAD_ALLOWLIST_H
#define __PERF_RUNAHEAD_ALLOWLIST_H

#include <Zydis/Zydis.h>

#include "block.h"

enum ra_treatment {
	/* It changes nothing that a program can see. */
	RA_SKIP,
	/* The CPU runs it, with its memory operand pointed at the copy. */
	RA_NATIVE,
	/* These become other instructions, which do the same to the copy. */
	RA_LEA,
	RA_PUSH,
	RA_POP,
	RA_LEAVE,
	RA_BRANCH,
	/* C code does its work. */
	RA_INTERPRET,
	RA_SYSCALL,
	RA_REFUSE,
};

static inline bool ra_treatment__ends_block(enum ra_treatment treatment)
{
	return treatment >= RA_BRANCH;
}

struct ra_insn {
	const u8		*bytes;
	ZydisDecodedInstruction	info;
	ZydisDecodedOperand	operands[ZYDIS_MAX_OPERAND_COUNT];
	/* Past the last operand. */
	ZydisDecodedOperand	*end;
};

ZyanStatus ra_insn__decode(struct ra_insn *insn, const u8 *bytes, size_t size);
/* Fills in @op for RA_INTERPRET. */
enum ra_treatment ra_insn__treatment(const struct ra_insn *insn, struct ra_op *op);

/* The &enum ra_reg that @reg is or is part of, or -1. */
static inline int ra_general_register(ZydisRegister reg)
{
	if (reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15)
		return reg - ZYDIS_REGISTER_RAX;
	if (reg >= ZYDIS_REGISTER_EAX && reg <= ZYDIS_REGISTER_R15D)
		return reg - ZYDIS_REGISTER_EAX;
	if (reg >= ZYDIS_REGISTER_AX && reg <= ZYDIS_REGISTER_R15W)
		return reg - ZYDIS_REGISTER_AX;
	if (reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_R15B)
		return reg - ZYDIS_REGISTER_AH;
	if (reg >= ZYDIS_REGISTER_AL && reg <= ZYDIS_REGISTER_BL)
		return reg - ZYDIS_REGISTER_AL;
	return -1;
}

/* The index in ra_access_sizes of an operand of @bits bits, or -1. */
int ra_access_index(unsigned int bits);

#endif /* __PERF_RUNAHEAD_ALLOWLIST_H */
