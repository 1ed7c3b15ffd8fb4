// SPDX-License-Identifier: GPL-2.0
/*
 * The arm64 branch classifier. It reads no memory, and perf builds it too.
 */
#include <linux/bitops.h>
#include <linux/kernel.h>

/* Included by path: in perf, <asm/...> may belong to another architecture. */
#include "../include/asm/insn-branch.h"

#define INSN_SIZE	4

/* Branches, exception generation and system instructions. */
#define GROUP_MASK	0x1c000000
#define GROUP_BRANCH	0x14000000

/**
 * struct branch_form - a set of encodings
 * @mask: the bits that identify it
 * @value: the value of those bits
 * @kind: an &enum branch_kind
 * @offset_bits: the width of a direct branch's offset, which counts instructions
 * @conditional: the branch is conditional, so its offset starts at bit 5, not at bit 0
 * @indirect: see &struct branch_desc
 */
struct branch_form {
	u32	mask;
	u32	value;
	u8	kind;
	u8	offset_bits;
	bool	conditional;
	bool	indirect;
};

#define KIND(how)	.kind = BRANCH_KIND_##how
#define DIRECT(how)	.kind = BRANCH_KIND_##how, .offset_bits = 26
#define INDIRECT(how)	.kind = BRANCH_KIND_##how, .indirect = true
#define COND(bits)	.kind = BRANCH_KIND_JUMP, .offset_bits = (bits), .conditional = true

/* The first match counts. A mnemonic with "aa" also stands for its B-key form, "ab". */
static const struct branch_form forms[] = {
	{ 0xff000000, 0x54000000, COND(19) },			/* b.cond, bc.cond */
	{ 0x7e000000, 0x34000000, COND(19) },			/* cbz, cbnz */
	{ 0x7e000000, 0x36000000, COND(14) },			/* tbz, tbnz */
	{ 0xfc000000, 0x14000000, DIRECT(JUMP) },		/* b */
	{ 0xfc000000, 0x94000000, DIRECT(CALL) },		/* bl */
	{ 0xfffffc1f, 0xd65f0000, KIND(RETURN) },		/* ret */
	{ 0xfffffbe0, 0xd65f0be0, KIND(RETURN) },		/* retaa, retaasppcr */
	{ 0xffc0001f, 0x5500001f, KIND(RETURN) },		/* retaasppc */
	{ 0xfffffc1f, 0xd61f0000, INDIRECT(JUMP) },		/* br */
	{ 0xfffff81f, 0xd61f081f, INDIRECT(JUMP) },		/* braaz */
	{ 0xfffff800, 0xd71f0800, INDIRECT(JUMP) },		/* braa */
	{ 0xfffffc1f, 0xd63f0000, INDIRECT(CALL) },		/* blr */
	{ 0xfffff81f, 0xd63f081f, INDIRECT(CALL) },		/* blraaz */
	{ 0xfffff800, 0xd73f0800, INDIRECT(CALL) },		/* blraa */
	{ 0x7ec00000, 0x74800000, KIND(NONE) },			/* cb<cc> with no such <cc> */
	{ 0x7f00c000, 0x74000000, COND(9) },			/* cb<cc> of registers */
	{ 0xff008000, 0x74008000, COND(9) },			/* cbb<cc>, cbh<cc> */
	{ 0x7f004000, 0x75000000, COND(9) },			/* cb<cc> of an immediate */
	{ 0xffe0001f, 0xd4000001, KIND(SYSCALL) },		/* svc */
	{ 0xffe0001e, 0xd4000002, KIND(SYSCALL) },		/* hvc, smc */
	{ 0xffffffff, 0xd69f03e0, KIND(ERET) },			/* eret */
	{ 0xfffffbff, 0xd69f0bff, KIND(ERET) },			/* eretaa */
};

static const struct branch_form *find_form(u32 insn)
{
	if ((insn & GROUP_MASK) != GROUP_BRANCH)
		return NULL;

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if ((insn & forms[i].mask) == forms[i].value)
			return &forms[i];
	}
	return NULL;
}

/**
 * arm64_branch_classify - describe an A64 instruction
 * @insn: the instruction, in this machine's byte order
 * @addr: its address
 * @desc: the description, of which every field is written
 *
 * Every b.cond is conditional, even one whose condition is "always".
 */
void arm64_branch_classify(u32 insn, u64 addr, struct branch_desc *desc)
{
	const struct branch_form *form = find_form(insn);
	u32 offset;

	*desc = (struct branch_desc) { .kind = BRANCH_KIND_NONE, .len = INSN_SIZE };
	if (!form)
		return;

	desc->kind = form->kind;
	desc->conditional = form->conditional;
	desc->indirect = form->indirect;
	offset = form->conditional ? insn >> 5 : insn;
	if (form->offset_bits)
		desc->target = addr + sign_extend64(offset, form->offset_bits - 1) * INSN_SIZE;
}
