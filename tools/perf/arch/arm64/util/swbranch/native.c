// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "insn.h"
#include "native.h"

/* The fields of an instruction that name general registers. */
enum {
	RD	= 1 << 0,
	RN	= 1 << 1,
	RM	= 1 << 2,
	RA	= 1 << 3,
	/* As RD and RN, but register 31 is the stack pointer, not the zero register. */
	RD_SP	= 1 << 4 | RD,
	RN_SP	= 1 << 5 | RN,
};

struct native_form {
	u32	mask;
	u32	value;
	u8	how;
	u8	fields;
};

#define INTEGER	RA_NATIVE_INTEGER

/* The first match counts. An unallocated encoding faults in its stub, as in the thread. */
static const struct native_form forms[] = {
	{ 0x3f800000, 0x11000000, INTEGER, RD_SP | RN_SP },	/* add, sub of an immediate */
	{ 0x3f800000, 0x31000000, INTEGER, RD | RN_SP },	/* adds, subs */
	{ 0x7ff00000, 0x11c00000, INTEGER, RD | RN },		/* min, max */
	{ 0x7f800000, 0x72000000, INTEGER, RD | RN },		/* ands */
	{ 0x1f800000, 0x12000000, INTEGER, RD_SP | RN },	/* and, orr, eor */
	{ 0x1f800000, 0x12800000, INTEGER, RD },		/* movz, movn, movk */
	{ 0x1f800000, 0x13000000, INTEGER, RD | RN },		/* bit fields */
	{ 0x7f800000, 0x13800000, INTEGER, RD | RN | RM },	/* extr */

	{ 0x1f000000, 0x0a000000, INTEGER, RD | RN | RM },	/* logic on registers */
	{ 0x1f200000, 0x0b000000, INTEGER, RD | RN | RM },	/* add, sub with a shift */
	{ 0x3fe00000, 0x0b200000, INTEGER, RD_SP | RN_SP | RM }, /* with an extension */
	{ 0x3fe00000, 0x2b200000, INTEGER, RD | RN_SP | RM },	/* the same, setting flags */
	{ 0x1fe0fc00, 0x1a000000, INTEGER, RD | RN | RM },	/* adc, sbc */
	{ 0xffe07c10, 0xba000400, INTEGER, RN },		/* rmif */
	{ 0xffffbc1f, 0x3a00080d, INTEGER, RN },		/* setf8, setf16 */
	{ 0x3fe00c10, 0x3a400000, INTEGER, RN | RM },		/* ccmp, ccmn */
	{ 0x3fe00c10, 0x3a400800, INTEGER, RN },		/* with an immediate */
	{ 0x3fe00800, 0x1a800000, INTEGER, RD | RN | RM },	/* csel and its kin */
	{ 0x7fe0f800, 0x1ac00800, INTEGER, RD | RN | RM },	/* udiv, sdiv */
	{ 0x7fe0b000, 0x1ac02000, INTEGER, RD | RN | RM },	/* shifts, min, max */
	{ 0x7fe0e000, 0x1ac04000, INTEGER, RD | RN | RM },	/* crc32 */
	{ 0x7fffc000, 0x5ac00000, INTEGER, RD | RN },		/* rev, clz and their kin */
	{ 0x7f600000, 0x1b400000, INTEGER, RD | RN | RM },	/* smulh, umulh */
	{ 0x7f000000, 0x1b000000, INTEGER, RD | RN | RM | RA },	/* other multiplication */

	{ 0xffffffdf, 0xd500401f, INTEGER, 0 },			/* cfinv, xaflag */
	{ 0xffffffff, 0xd500405f, INTEGER, 0 },			/* axflag */
	{ 0xffffffe0, 0xd53b4200, INTEGER, RD },		/* mrs nzcv */
	{ 0xffffffe0, 0xd51b4200, INTEGER, RD },		/* msr nzcv */
	{ 0xffffffe0, 0xd53b0020, INTEGER, RD },		/* mrs ctr_el0 */
	{ 0xffffffe0, 0xd53b00e0, INTEGER, RD },		/* mrs dczid_el0 */
	{ 0xffffffe0, 0xd53be000, INTEGER, RD },		/* mrs cntfrq_el0 */
	{ 0xffffff60, 0xd53be040, RA_NATIVE_GUESS, RD },	/* mrs cntvct_el0, cntvctss_el0 */
	{ 0xfffff800, 0xd5380000, RA_NATIVE_GUESS, RD },	/* mrs of an ID register */

	/* These SVE instructions use sp, or are a prefix to the next instruction. */
	{ 0xffa0f000, 0x04205000, RA_NOT_NATIVE, 0 },		/* addvl and its kin */
	{ 0xff3fffe0, 0x05203be0, RA_NOT_NATIVE, 0 },		/* dup of sp */
	{ 0xff3fe3e0, 0x0528a3e0, RA_NOT_NATIVE, 0 },		/* cpy of sp */
	{ 0xfffffc00, 0x0420bc00, RA_NOT_NATIVE, 0 },		/* movprfx */
	{ 0xff3ee000, 0x04102000, RA_NOT_NATIVE, 0 },		/* with a predicate */
	{ 0x9e000000, 0x04000000, RA_NATIVE_VECTOR, 0 },	/* SVE, but for memory */
	{ 0x0e000000, 0x0e000000, RA_NATIVE_VECTOR, 0 },	/* floating point and Neon */
};

#define INSN_LDR	0xf9400000
#define INSN_STR	0xf9000000
#define INSN_MOV_ZERO	0xd2800000
#define INSN_MRS_NZCV	0xd53b4200
#define INSN_MSR_NZCV	0xd51b4200
#define INSN_RET	0xd65f03c0

/* An integer stub has the &struct ra_cpu in x0, operands in x1 to x4, and the flags in x5. */
#define REG_CPU		0
#define REG_RESULT	1
#define REG_FLAGS	5

static u32 transfer(u32 opcode, unsigned int reg, unsigned int base, unsigned int offset)
{
	return opcode | offset / sizeof(u64) << 10 | base << 5 | reg;
}

static bool is_zero_register(const struct native_form *form, u8 field, unsigned int reg)
{
	return reg == REG_31 && !(field == RD && (form->fields & RD_SP) == RD_SP) &&
	       !(field == RN && (form->fields & RN_SP) == RN_SP);
}

/* Each register that the instruction names is replaced with one that the stub loads. */
static void write_integer_stub(const struct native_form *form, u32 insn, u32 *at)
{
	static const u8 shifts[] = { 0, 5, 16, 10 };
	unsigned int rd = insn_rd(insn);

	for (unsigned int i = 0; i < ARRAY_SIZE(shifts); i++) {
		unsigned int reg = insn >> shifts[i] & REG_31, ours = REG_RESULT + i;

		if (!(form->fields & 1 << i))
			continue;
		if (is_zero_register(form, 1 << i, reg))
			*at++ = INSN_MOV_ZERO | ours;
		else
			*at++ = transfer(INSN_LDR, ours, REG_CPU, reg * sizeof(u64));
		insn ^= (reg ^ ours) << shifts[i];
	}

	*at++ = transfer(INSN_LDR, REG_FLAGS, REG_CPU, RA_CPU_NZCV);
	*at++ = INSN_MSR_NZCV | REG_FLAGS;
	*at++ = insn;
	*at++ = INSN_MRS_NZCV | REG_FLAGS;
	*at++ = transfer(INSN_STR, REG_FLAGS, REG_CPU, RA_CPU_NZCV);
	if (form->fields & RD && !is_zero_register(form, RD, rd))
		*at++ = transfer(INSN_STR, REG_RESULT, REG_CPU, rd * sizeof(u64));
	*at++ = INSN_MOV_ZERO | REG_CPU;
	*at = INSN_RET;
}

/*
 * The stub is entered with all the copy's registers loaded but sp and x30, which
 * holds the return address. It swaps the copy's x30 in around the instruction.
 */
static void write_vector_stub(u32 insn, u32 *at)
{
	*at++ = transfer(INSN_STR, REG_LR, REG_31, RA_FRAME_RETURN);
	*at++ = transfer(INSN_LDR, REG_LR, REG_31, RA_FRAME_X30);
	*at++ = insn;
	*at++ = transfer(INSN_STR, REG_LR, REG_31, RA_FRAME_X30);
	*at++ = transfer(INSN_LDR, REG_LR, REG_31, RA_FRAME_RETURN);
	*at = INSN_RET;
}

enum ra_native ra_native__write_stub(u32 insn, u32 *stub)
{
	for (const struct native_form *form = forms; form < forms + ARRAY_SIZE(forms); form++) {
		if ((insn & form->mask) != form->value)
			continue;
		if (form->how == RA_NATIVE_VECTOR)
			write_vector_stub(insn, stub);
		else if (form->how != RA_NOT_NATIVE)
			write_integer_stub(form, insn, stub);
		return form->how;
	}
	return RA_NOT_NATIVE;
}
