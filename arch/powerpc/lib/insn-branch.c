// SPDX-License-Identifier: GPL-2.0
/*
 * The powerpc branch classifier. It reads no memory, and perf builds it too.
 */
#include <linux/bitops.h>

/* Included by path: in perf, <asm/...> may belong to another architecture. */
#include "../include/asm/insn-branch.h"

#define INSN_OPCODE(insn)	((insn) >> 26)
#define INSN_XL_OPCODE(insn)	(((insn) >> 1) & 0x3ff)
#define INSN_LI			0x03fffffc	/* I-form displacement */
#define INSN_BD			0x0000fffc	/* B-form displacement */
#define INSN_AA			0x00000002	/* the displacement is absolute */
#define INSN_LK			0x00000001	/* set the link register */
#define INSN_SC			0x00000002
#define INSN_SCV		0x00000001

/* BO = 1z1zz tests neither the condition register nor the count register. */
#define INSN_BO_ALWAYS		(0x14 << 21)

enum {
	OPCODE_PREFIX	= 1,
	OPCODE_BC	= 16,
	OPCODE_SC	= 17,
	OPCODE_B	= 18,
	OPCODE_XL	= 19,
};

enum {
	XL_BCLR		= 16,
	XL_RFID		= 18,
	XL_RFMCI	= 38,
	XL_RFDI		= 39,
	XL_RFI		= 50,
	XL_RFCI		= 51,
	XL_RFSCV	= 82,
	XL_RFGI		= 102,
	XL_RFEBB	= 146,
	XL_HRFID	= 274,
	XL_URFID	= 306,
	XL_BCCTR	= 528,
	XL_BCTAR	= 560,
};

static bool is_conditional(u32 insn)
{
	return (insn & INSN_BO_ALWAYS) != INSN_BO_ALWAYS;
}

static u8 call_or_jump(u32 insn)
{
	return insn & INSN_LK ? BRANCH_KIND_CALL : BRANCH_KIND_JUMP;
}

static void classify_direct(u32 insn, u64 addr, s64 displacement, struct branch_desc *desc)
{
	desc->kind = call_or_jump(insn);
	desc->target = (insn & INSN_AA ? 0 : addr) + displacement;
}

static void classify_xl_form(u32 insn, struct branch_desc *desc)
{
	switch (INSN_XL_OPCODE(insn)) {
	case XL_BCLR:
		/* With LK set, bclr is no return: it calls the address in the link register. */
		desc->kind = insn & INSN_LK ? BRANCH_KIND_CALL : BRANCH_KIND_RETURN;
		desc->indirect = insn & INSN_LK;
		desc->conditional = is_conditional(insn);
		break;
	case XL_BCCTR:
	case XL_BCTAR:
		desc->kind = call_or_jump(insn);
		desc->indirect = true;
		desc->conditional = is_conditional(insn);
		break;
	case XL_RFSCV:
		desc->kind = BRANCH_KIND_SYSRET;
		break;
	case XL_RFID:
	case XL_HRFID:
	case XL_URFID:
	case XL_RFEBB:
	case XL_RFI:
	case XL_RFCI:
	case XL_RFDI:
	case XL_RFGI:
	case XL_RFMCI:
		desc->kind = BRANCH_KIND_ERET;
		break;
	default:
		break;
	}
}

/**
 * ppc_branch_classify - describe an instruction
 * @insn: its first word, in this machine's byte order
 * @addr: its address
 * @desc: the description, of which every field is written
 *
 * One word is enough, because a prefixed instruction is never a branch. The
 * target is that of 64-bit mode: in 32-bit mode only its low half counts.
 */
void ppc_branch_classify(u32 insn, u64 addr, struct branch_desc *desc)
{
	*desc = (struct branch_desc) { .kind = BRANCH_KIND_NONE, .len = 4 };

	switch (INSN_OPCODE(insn)) {
	case OPCODE_B:
		classify_direct(insn, addr, sign_extend64(insn & INSN_LI, 25), desc);
		break;
	case OPCODE_BC:
		classify_direct(insn, addr, sign_extend64(insn & INSN_BD, 15), desc);
		desc->conditional = is_conditional(insn);
		break;
	case OPCODE_XL:
		classify_xl_form(insn, desc);
		break;
	case OPCODE_SC:
		if (insn & (INSN_SC | INSN_SCV))
			desc->kind = BRANCH_KIND_SYSCALL;
		break;
	case OPCODE_PREFIX:
		desc->len = 8;
		break;
	default:
		break;
	}
}
