// SPDX-License-Identifier: GPL-2.0
/*
 * What an x86 instruction does to the flow of control.
 */
#include <linux/kernel.h>
#include <linux/unaligned.h>

/* Included by path: in perf, <asm/...> may belong to another architecture. */
#include "../include/asm/insn.h"
#include "../include/asm/insn-branch.h"

#define PREFIX_REPNE	0xf2
#define PREFIX_REP	0xf3

#define PLAIN_MAX_LEN	6

static u64 relative_target(const struct insn *insn, u64 addr)
{
	u64 target = addr + insn->length + insn->immediate.value;

	if (insn->x86_64)
		return target;
	return insn->opnd_bytes == 2 ? (u16)target : (u32)target;
}

static u8 relative(struct insn *insn, u64 addr, u8 kind, bool conditional,
		   struct branch_desc *desc)
{
	/* REX2 is undefined on the opcode rows that hold the relative branches. */
	if (insn_is_rex2(insn))
		return BRANCH_KIND_UNKNOWN;

	desc->target = relative_target(insn, addr);
	desc->conditional = conditional;
	return kind;
}

/* A direct far call or jump. Segments are taken to be flat, so its offset is the target. */
static u8 far_direct(const struct insn *insn, u8 kind, struct branch_desc *desc)
{
	if (insn->x86_64)
		return BRANCH_KIND_UNKNOWN;

	desc->target = insn->opnd_bytes == 2 ? (u16)insn->immediate1.value :
					       (u32)insn->immediate1.value;
	return kind;
}

static u8 classify_group5(const struct insn *insn, struct branch_desc *desc)
{
	switch (X86_MODRM_REG(insn->modrm.bytes[0])) {
	case 2 ... 3:		/* near, far */
		desc->indirect = true;
		return BRANCH_KIND_CALL;
	case 4 ... 5:
		desc->indirect = true;
		return BRANCH_KIND_JUMP;
	default:
		return BRANCH_KIND_NONE;
	}
}

static u8 classify_group7(const struct insn *insn)
{
	u8 last_prefix = insn->prefixes.bytes[3];

	switch (insn->modrm.bytes[0]) {
	case 0xc1:		/* VMCALL */
	case 0xd9:		/* VMMCALL */
		return BRANCH_KIND_SYSCALL;
	case 0xca:		/* ERETU, ERETS, or with neither prefix CLAC */
		return last_prefix == PREFIX_REP || last_prefix == PREFIX_REPNE ?
		       BRANCH_KIND_ERET : BRANCH_KIND_NONE;
	case 0xec:		/* UIRET */
		return last_prefix == PREFIX_REP ? BRANCH_KIND_ERET : BRANCH_KIND_NONE;
	default:
		return BRANCH_KIND_NONE;
	}
}

/* The one-byte opcodes. */
static u8 classify_map0(struct insn *insn, u8 opcode, u64 addr, struct branch_desc *desc)
{
	switch (opcode) {
	case 0x70 ... 0x7f:	/* Jcc */
	case 0xe0 ... 0xe3:	/* LOOPNE, LOOPE, LOOP, JrCXZ */
		return relative(insn, addr, BRANCH_KIND_JUMP, true, desc);
	case 0xe9:
	case 0xeb:
		return relative(insn, addr, BRANCH_KIND_JUMP, false, desc);
	case 0xe8:
		return relative(insn, addr, BRANCH_KIND_CALL, false, desc);
	case 0xea:
		return far_direct(insn, BRANCH_KIND_JUMP, desc);
	case 0x9a:
		return far_direct(insn, BRANCH_KIND_CALL, desc);
	case 0xa1:		/* JMPABS, or without REX2 a MOV */
		if (!insn_is_rex2(insn))
			return BRANCH_KIND_NONE;
		desc->target = (u64)insn->moffset2.value << 32 | (u32)insn->moffset1.value;
		return BRANCH_KIND_JUMP;
	case 0xff:
		return classify_group5(insn, desc);
	case 0xc2 ... 0xc3:	/* near */
	case 0xca ... 0xcb:	/* far */
		return BRANCH_KIND_RETURN;
	case 0xcc:		/* INT3 */
	case 0xcd:		/* INT n */
	case 0xf1:		/* INT1 */
		return BRANCH_KIND_IRQ;
	case 0xce:		/* INTO */
		return insn->x86_64 ? BRANCH_KIND_UNKNOWN : BRANCH_KIND_IRQ;
	case 0xcf:		/* IRET */
		return BRANCH_KIND_ERET;
	case 0x8f:		/* POP, or AMD's XOP prefix, whose length the decoder gets wrong */
		return X86_MODRM_REG(insn->modrm.bytes[0]) ? BRANCH_KIND_UNKNOWN : BRANCH_KIND_NONE;
	default:
		return BRANCH_KIND_NONE;
	}
}

/* The opcodes that follow 0x0f, or a REX2 prefix that stands for it. */
static u8 classify_map1(struct insn *insn, u8 opcode, u64 addr, struct branch_desc *desc)
{
	switch (opcode) {
	case 0x80 ... 0x8f:	/* Jcc */
		return relative(insn, addr, BRANCH_KIND_JUMP, true, desc);
	case 0x05:		/* SYSCALL */
	case 0x34:		/* SYSENTER */
		return BRANCH_KIND_SYSCALL;
	case 0x07:		/* SYSRET */
	case 0x35:		/* SYSEXIT */
		return BRANCH_KIND_SYSRET;
	case 0x01:
		return classify_group7(insn);
	default:
		return BRANCH_KIND_NONE;
	}
}

static void classify_any(const u8 *code, unsigned int size, u64 addr, bool is_64bit,
			 struct branch_desc *desc)
{
	struct insn insn;
	u8 opcode;

	insn_init(&insn, code, size < MAX_INSN_SIZE ? size : MAX_INSN_SIZE, is_64bit);
	if (insn_get_length(&insn))
		return;

	/* An opcode means nothing without its map. VEX and EVEX maps hold no branch. */
	opcode = insn.opcode.bytes[0];
	if (insn.vex_prefix.nbytes)
		desc->kind = BRANCH_KIND_NONE;
	else if (insn_is_rex2(&insn) && insn_rex2_m_bit(&insn))
		desc->kind = classify_map1(&insn, opcode, addr, desc);
	else if (opcode == 0x0f)
		desc->kind = classify_map1(&insn, insn.opcode.bytes[1], addr, desc);
	else
		desc->kind = classify_map0(&insn, opcode, addr, desc);

	if (desc->kind != BRANCH_KIND_UNKNOWN)
		desc->len = insn.length;
}

/*
 * Fast path for a near return or a relative branch with no prefix, which nearly every
 * recorded branch is. It avoids the instruction decoder, which would be most of the
 * cost of filtering a stack. Returns false for anything else.
 */
static bool classify_plain(const u8 *code, u64 addr, bool is_64bit, struct branch_desc *desc)
{
	u8 kind = BRANCH_KIND_JUMP;
	s32 displacement;
	u8 len;

	if (code[0] == 0xc3) {
		desc->kind = BRANCH_KIND_RETURN;
		desc->len = 1;
		return true;
	}

	if ((code[0] & 0xf0) == 0x70 || code[0] == 0xeb) {
		desc->conditional = code[0] != 0xeb;
		displacement = (s8)code[1];
		len = 2;
	} else if (code[0] == 0xe8 || code[0] == 0xe9) {
		if (code[0] == 0xe8)
			kind = BRANCH_KIND_CALL;
		displacement = get_unaligned_le32(code + 1);
		len = 5;
	} else if (code[0] == 0x0f && (code[1] & 0xf0) == 0x80) {
		desc->conditional = true;
		displacement = get_unaligned_le32(code + 2);
		len = PLAIN_MAX_LEN;
	} else {
		return false;
	}

	addr += len + (s64)displacement;
	desc->target = is_64bit ? addr : (u32)addr;
	desc->kind = kind;
	desc->len = len;
	return true;
}

/**
 * x86_branch_classify - describe an instruction
 * @code: its bytes
 * @size: how many of them can be read
 * @addr: the address at which it runs
 * @is_64bit: whether it is 64-bit code, or else 32-bit
 * @desc: the result. Its length is set for non-branches too. It is all zeroes,
 *	BRANCH_KIND_UNKNOWN, if the instruction is cut short or cannot be decoded.
 *
 * Context: Any, NMI included. Reads nothing but @code.
 */
void x86_branch_classify(const u8 *code, unsigned int size, u64 addr, bool is_64bit,
			 struct branch_desc *desc)
{
	*desc = (struct branch_desc){};

	if (size < PLAIN_MAX_LEN || !classify_plain(code, addr, is_64bit, desc))
		classify_any(code, size, addr, is_64bit, desc);
}
