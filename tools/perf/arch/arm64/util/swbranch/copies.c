// SPDX-License-Identifier: GPL-2.0
/*
 * The instructions that copy or fill many bytes: dc zva, and those of FEAT_MOPS.
 *
 * A FEAT_MOPS operation is three instructions: a prologue, a main part and an
 * epilogue. The thread may have stopped at any of them, so the first one that
 * the engine meets does all the remaining work.
 */
#include <linux/kernel.h>

#include "cpu.h"

#define CHUNK	256

/* Copy @size bytes from address *@from to @to or, if @from is NULL, fill them with @byte. */
static enum runahead_end write_bytes(struct ra_cpu *cpu, u64 to, const u64 *from, u8 byte, u64 size,
				     bool backwards)
{
	u8 buffer[CHUNK];

	if (size > cpu->bulk_budget)
		return RUNAHEAD_END_LIMIT;
	cpu->bulk_budget -= size;

	memset(buffer, byte, sizeof(buffer));
	for (u64 done = 0; done < size; done += CHUNK) {
		size_t chunk = min_t(u64, size - done, CHUNK);
		u64 at = backwards ? size - done - chunk : done;

		if (from &&
		    ra_shadow__read(&cpu->shadow, ra_untagged(*from) + at, buffer, chunk) < chunk)
			return RUNAHEAD_END_MEMORY;
		if (ra_shadow__write(&cpu->shadow, ra_untagged(to) + at, buffer, chunk) < chunk)
			return RUNAHEAD_END_MEMORY;
	}
	return RUNAHEAD_RUNNING;
}

static enum runahead_end zero_block(struct ra_cpu *cpu, u32 insn)
{
	u64 dczid, size;

	asm("mrs %0, dczid_el0" : "=r" (dczid));
	size = sizeof(u32) << (dczid & 15);
	return write_bytes(cpu, ra_cpu__get(cpu, insn_rd(insn)) & -size, NULL, 0, size, false);
}

/**
 * struct progress - what is left of a copy or a fill
 * @size: its bytes
 * @backwards: it goes from high addresses to low ones
 * @at_end: the pointers in the registers are to the end of those bytes, not to their start
 */
struct progress {
	u64	size;
	bool	backwards;
	bool	at_end;
};

/* A prologue has left the registers in one of two formats, and the carry flag says which. */
static struct progress after_prologue(const struct ra_cpu *cpu, s64 count, bool may_overlap)
{
	bool backwards;

	if (cpu->nzcv & RA_FLAG_C) {
		backwards = may_overlap && cpu->nzcv & RA_FLAG_N;
		return (struct progress) { count, backwards, backwards };
	}
	backwards = may_overlap && count > 0;
	return (struct progress) { backwards ? (u64)count : -(u64)count, backwards, !backwards };
}

static enum runahead_end copy_or_fill(struct ra_cpu *cpu, u32 insn)
{
	unsigned int rd = insn_rd(insn), rs = insn_rm(insn), rn = insn_rn(insn);
	bool is_fill = insn_bits(insn, 23, 22) == 3, may_overlap = insn_bit(insn, 26);
	unsigned int stage = is_fill ? insn_bits(insn, 15, 14) : insn_bits(insn, 23, 22);
	u64 to = cpu->x[rd], from = ra_cpu__get(cpu, rs), advance;
	struct progress left = { .size = cpu->x[rn] };
	u8 byte = from;

	/* Refuse unpredictable encodings, and a fill with bit 26 set, which sets memory tags. */
	if (rd == rs || rd == rn || rs == rn || rd == REG_31 || rn == REG_31 || stage == 3 ||
	    (is_fill ? may_overlap : rs == REG_31))
		return RUNAHEAD_END_INSTRUCTION;

	if (stage) {
		left = after_prologue(cpu, cpu->x[rn], may_overlap);
	} else {
		left.backwards = may_overlap && ra_untagged(to) > ra_untagged(from) &&
				 ra_untagged(to) - ra_untagged(from) < left.size;
		cpu->nzcv = 0;
	}
	if (left.at_end) {
		to -= left.size;
		from -= left.size;
	}

	advance = left.backwards ? 0 : left.size;
	cpu->x[rd] = to + advance;
	cpu->x[rn] = 0;
	if (!is_fill)
		cpu->x[rs] = from + advance;
	return write_bytes(cpu, to, is_fill ? NULL : &from, byte, left.size, left.backwards);
}

const struct ra_form ra_copy_forms[] = {
	{ 0xffffffe0, 0xd50b7420, zero_block },		/* dc zva */
	{ 0xfb200c00, 0x19000400, copy_or_fill },	/* cpy, cpyf, set */
	{}
};
