/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A form is all that the translator needs to know of an instruction, but for
 * the values of its displacement and its immediate.
 */
#ifndef __PERF_RUNAHEAD_FORM_H
#define __PERF_RUNAHEAD_FORM_H

#include <linux/bitops.h>
#include <linux/branch_desc.h>

#include "allowlist.h"
#include "cpu.h"

#define RA_NO_REG	(-1)

/* What an instruction does with the status flags that it finds. */
enum ra_flags_use { RA_FLAGS_READ, RA_FLAGS_IGNORED, RA_FLAGS_REPLACED };

/* The block must load the x87 state at its start, or run vzeroupper at its end. */
#define RA_NEEDS_X87		0x1
#define RA_NEEDS_VZEROUPPER	0x2

/* The place of a displacement or an immediate among an instruction's bytes. */
struct ra_field {
	u8	offset;
	u8	size;
};

/**
 * struct ra_memory - a memory operand
 * @is_there: the instruction has one
 * @is_32bit: addresses have 32 bits, and so has the count of a loop instruction
 * @base: an &enum ra_reg, or RA_NO_REG
 * @index: likewise
 * @segment: likewise
 * @scale: of @index
 * @stub: the RA_STUB_* that checks an access to it
 * @disp_scale: what EVEX multiplies a short displacement by, or 1
 * @disp: the displacement
 */
struct ra_memory {
	bool		is_there;
	bool		is_32bit;
	s8		base;
	s8		index;
	s8		segment;
	u8		scale;
	u8		stub;
	u8		disp_scale;
	struct ra_field	disp;
};

/**
 * struct ra_native - how to run an instruction on the CPU
 * @used: the general registers that it names, as a mask
 * @read: those whose value it may need
 * @written: those that it may change
 * @vectors: its vector and mask registers, the narrow ones first
 * @written_vectors: which of @vectors it may change, as a mask
 * @nr_vectors: how many there are
 * @is_legacy: it has neither VEX nor EVEX
 * @stack_fields: where @head's last byte names rsp: 1 for bits 0-2, 8 for bits 3-5, 9 for
 *	both, or 0. Multiply by a register's number to put that register there.
 * @tail: the offset of the bytes, such as an immediate, that follow @head unchanged
 * @head_size: the length of @head
 * @head: its bytes before @tail, with (%rax) as the memory operand and rax for rsp
 */
struct ra_native {
	u16	used;
	u16	read;
	u16	written;
	u16	vectors[ZYDIS_MAX_OPERAND_COUNT];
	u16	written_vectors;
	u8	nr_vectors;
	bool	is_legacy;
	u8	stack_fields;
	u8	tail;
	u8	head_size;
	u8	head[RA_MAX_INSN_SIZE];
};

/**
 * struct ra_form - the form of an instruction
 * @length: in bytes
 * @treatment: an &enum ra_treatment
 * @flags_use: an &enum ra_flags_use
 * @needs: RA_NEEDS_* bits
 * @opcode: the last byte of its opcode
 * @width: of its operands, in bits
 * @first: its first operand, if that is a general register, or RA_NO_REG
 * @imm: its first immediate
 * @memory: its explicit memory operand
 * @native: for RA_NATIVE
 * @op: for RA_INTERPRET
 * @site: for RA_BRANCH, without the offsets
 */
struct ra_form {
	u8			length;
	u8			treatment;
	u8			flags_use;
	u8			needs;
	u8			opcode;
	u8			width;
	s8			first;
	struct ra_field		imm;
	struct ra_memory	memory;
	union {
		struct ra_native	native;
		struct ra_op		op;
		struct ra_site		site;
	};
};

void ra_form__describe(struct ra_form *form, const struct ra_insn *insn);
/* How many of @insn's first bytes decide its @form, or 0 if the rest may matter too. */
unsigned int ra_form__key_size(const struct ra_form *form, const struct ra_insn *insn);

/* The number in @field of the instruction at @bytes, sign-extended. */
static inline s64 ra_field__value(struct ra_field field, const u8 *bytes)
{
	s64 value = 0;

	for (int i = field.size; i--;)
		value = (u64)value << 8 | bytes[field.offset + i];
	return field.size ? sign_extend64(value, 8 * field.size - 1) : 0;
}

#endif /* __PERF_RUNAHEAD_FORM_H */
