// SPDX-License-Identifier: GPL-2.0
/*
 * The instructions of SVE that cannot run natively: those that touch memory or
 * the stack pointer, and movprfx. First-fault and non-fault loads are refused.
 */
#include <linux/kernel.h>

#include "cpu.h"

/* A gather's elements are at least words. */
#define MAX_GATHERED	(ARM64_MAX_SVE_BYTES / sizeof(u32))

/**
 * struct elements - what a load or a store moves
 * @size: the bytes of an element in a register
 * @memory_size: the bytes of an element in memory
 * @is_signed: a load extends its sign
 * @members: how many consecutive registers make up a structure in memory
 * @bytes: how much of each register is covered
 * @base: the address of the first structure
 * @stride: from one structure to the next
 * @offsets: if not NULL, what is added to each element's address
 */
struct elements {
	unsigned int	size;
	unsigned int	memory_size;
	bool		is_signed;
	unsigned int	members;
	unsigned int	bytes;
	u64		base;
	u64		stride;
	const u64	*offsets;
};

static unsigned int vector_bytes(const struct ra_cpu *cpu)
{
	return cpu->vectors.sve_bytes;
}

static u8 *predicate(struct ra_cpu *cpu, unsigned int reg)
{
	return cpu->vectors.p + reg * vector_bytes(cpu) / 8;
}

/* Does the instruction's predicate select the element that starts at byte @at? */
static bool is_active(struct ra_cpu *cpu, u32 insn, unsigned int at)
{
	return predicate(cpu, insn_bits(insn, 12, 10))[at / 8] >> at % 8 & 1;
}

static bool is_store(u32 insn)
{
	return insn_bits(insn, 31, 29) == 7;
}

static bool move_element(struct ra_cpu *cpu, u32 insn, const struct elements *what, u64 pointer,
			 u8 *element)
{
	void *memory = ra_cpu__operand(cpu, pointer, what->memory_size, is_store(insn));
	u64 value;

	if (!memory)
		return false;
	if (is_store(insn)) {
		ra_put(memory, what->memory_size, ra_get(element, what->size));
		return true;
	}

	value = ra_get(memory, what->memory_size);
	if (what->is_signed)
		value = sign_extend64(value, 8 * what->memory_size - 1);
	ra_put(element, what->size, value);
	return true;
}

static enum runahead_end move(struct ra_cpu *cpu, u32 insn, const struct elements *what)
{
	if (!vector_bytes(cpu))
		return RUNAHEAD_END_FAULT;
	if (what->memory_size > what->size)
		return RUNAHEAD_END_INSTRUCTION;

	for (unsigned int member = 0; member < what->members; member++) {
		u8 *vector = ra_cpu__vector(cpu, insn_rd(insn) + member);
		u64 start = what->base + member * what->memory_size;

		if (!is_store(insn))
			memset(vector, 0, vector_bytes(cpu));
		for (unsigned int i = 0, at = 0; at < what->bytes; i++, at += what->size) {
			u64 pointer = start + (what->offsets ? what->offsets[i] : i * what->stride);

			if (is_active(cpu, insn, at) &&
			    !move_element(cpu, insn, what, pointer, vector + at))
				return RUNAHEAD_END_MEMORY;
		}
	}
	return RUNAHEAD_RUNNING;
}

static enum runahead_end from_base(struct ra_cpu *cpu, u32 insn, struct elements *what, u64 offset)
{
	if (ra_cpu__has_bad_base(cpu, insn))
		return RUNAHEAD_END_FAULT;
	what->base = cpu->x[insn_rn(insn)] + offset;
	return move(cpu, insn, what);
}

static struct elements sized(const struct ra_cpu *cpu, unsigned int memory_log, unsigned int log)
{
	return (struct elements) {
		.size = 1 << log, .memory_size = 1 << memory_log, .members = 1,
		.bytes = vector_bytes(cpu),
	};
}

/*
 * Decode the two halves of a load's "dtype" field, which are the log2 sizes in memory
 * and in the register. If @low < @high, the load is signed and both are inverted.
 */
static struct elements typed(const struct ra_cpu *cpu, unsigned int high, unsigned int low)
{
	struct elements what = low < high ? sized(cpu, 3 - high, 3 - low) : sized(cpu, high, low);

	what.is_signed = low < high;
	return what;
}

/* The offset is an index in a register, or else a number of whole transfers. */
static enum runahead_end contiguous(struct ra_cpu *cpu, u32 insn, struct elements what)
{
	bool has_index = !insn_bit(insn, 13) || insn_bits(insn, 15, 13) == 3;
	u64 transfer;

	what.stride = what.members * what.memory_size;
	transfer = what.bytes / what.size * what.stride;
	if (!has_index)
		return from_base(cpu, insn, &what, insn_signed(insn, 19, 16) * transfer);
	if (insn_rm(insn) == REG_31)
		return RUNAHEAD_END_INSTRUCTION;
	return from_base(cpu, insn, &what, cpu->x[insn_rm(insn)] * what.memory_size);
}

static enum runahead_end ld1(struct ra_cpu *cpu, u32 insn)
{
	return contiguous(cpu, insn, typed(cpu, insn_bits(insn, 24, 23), insn_bits(insn, 22, 21)));
}

static enum runahead_end st1(struct ra_cpu *cpu, u32 insn)
{
	return contiguous(cpu, insn, sized(cpu, insn_bits(insn, 24, 23), insn_bits(insn, 22, 21)));
}

static enum runahead_end structures(struct ra_cpu *cpu, u32 insn)
{
	struct elements what = sized(cpu, insn_bits(insn, 24, 23), insn_bits(insn, 24, 23));

	what.members = 1 + insn_bits(insn, 22, 21);
	return contiguous(cpu, insn, what);
}

/* Load 16 bytes, and repeat them. */
static enum runahead_end ld1rq(struct ra_cpu *cpu, u32 insn)
{
	struct elements what = sized(cpu, insn_bits(insn, 24, 23), insn_bits(insn, 24, 23));
	u8 *vector = ra_cpu__vector(cpu, insn_rd(insn));
	enum runahead_end end;

	what.bytes = ARM64_NEON_BYTES;
	end = contiguous(cpu, insn, what);
	for (unsigned int at = what.bytes; at < vector_bytes(cpu); at += what.bytes)
		memcpy(vector + at, vector, what.bytes);
	return end;
}

/* Every element comes from the same address. */
static enum runahead_end ld1r(struct ra_cpu *cpu, u32 insn)
{
	struct elements what = typed(cpu, insn_bits(insn, 24, 23), insn_bits(insn, 14, 13));

	return from_base(cpu, insn, &what, insn_bits(insn, 21, 16) * what.memory_size);
}

static struct elements gathered(const struct ra_cpu *cpu, u32 insn, bool has_words)
{
	struct elements what = sized(cpu, insn_bits(insn, 24, 23), has_words ? 2 : 3);

	what.is_signed = !is_store(insn) && !insn_bit(insn, 14);
	/* A signed load must widen its elements. A size of 0 makes move() refuse it. */
	if (what.is_signed && what.memory_size == what.size)
		what.size = 0;
	return what;
}

/* Fill @offsets with the low @size bytes of each element of vector @reg, times @scale. */
static void read_offsets(struct ra_cpu *cpu, unsigned int reg, struct elements *what,
			 unsigned int size, bool is_signed, u64 scale, u64 *offsets)
{
	for (unsigned int i = 0; what->size && i < what->bytes / what->size; i++) {
		u64 offset = ra_get(ra_cpu__vector(cpu, reg) + i * what->size, size);

		offsets[i] = (is_signed ? (u64)(s32)offset : offset) * scale;
	}
	what->offsets = offsets;
}

/* A gather or scatter with a base in a general register, and offsets of @size bytes. */
static enum runahead_end gather(struct ra_cpu *cpu, u32 insn, bool has_words, unsigned int size,
				bool is_signed)
{
	struct elements what = gathered(cpu, insn, has_words);
	bool is_scaled = insn_bit(insn, 21);
	u64 offsets[MAX_GATHERED];

	if (is_scaled && what.memory_size == 1)
		return RUNAHEAD_END_INSTRUCTION;
	read_offsets(cpu, insn_rm(insn), &what, size, is_signed, is_scaled ? what.memory_size : 1,
		     offsets);
	return from_base(cpu, insn, &what, 0);
}

static enum runahead_end gather_by_words(struct ra_cpu *cpu, u32 insn)
{
	if (is_store(insn))
		return gather(cpu, insn, insn_bit(insn, 22), sizeof(u32), insn_bit(insn, 14));
	return gather(cpu, insn, !insn_bit(insn, 30), sizeof(u32), insn_bit(insn, 22));
}

static enum runahead_end gather_by_doublewords(struct ra_cpu *cpu, u32 insn)
{
	return gather(cpu, insn, false, sizeof(u64), false);
}

static enum runahead_end gather_by_pointers(struct ra_cpu *cpu, u32 insn)
{
	bool has_words = is_store(insn) ? insn_bit(insn, 21) : !insn_bit(insn, 30);
	struct elements what = gathered(cpu, insn, has_words);
	u64 pointers[MAX_GATHERED];

	read_offsets(cpu, insn_rn(insn), &what, what.size, false, 1, pointers);
	what.base = insn_rm(insn) * what.memory_size;
	return move(cpu, insn, &what);
}

/* ldr and str, of a vector or of a predicate */
static enum runahead_end whole_register(struct ra_cpu *cpu, u32 insn)
{
	bool is_vector = insn_bit(insn, 14);
	size_t size = is_vector ? vector_bytes(cpu) : vector_bytes(cpu) / 8;
	u8 *reg = is_vector ? ra_cpu__vector(cpu, insn_rd(insn)) : predicate(cpu, insn_rd(insn));
	s64 index = insn_signed(insn, 21, 16) * 8 + insn_bits(insn, 12, 10);
	u64 addr = ra_untagged(cpu->x[insn_rn(insn)] + index * size);
	size_t moved;

	if (!size || ra_cpu__has_bad_base(cpu, insn))
		return RUNAHEAD_END_FAULT;
	moved = is_store(insn) ? ra_shadow__write(&cpu->shadow, addr, reg, size) :
				 ra_shadow__read(&cpu->shadow, addr, reg, size);
	return moved == size ? RUNAHEAD_RUNNING : RUNAHEAD_END_MEMORY;
}

static enum runahead_end needs_sve(struct ra_cpu *cpu, u32 insn __maybe_unused)
{
	return vector_bytes(cpu) ? RUNAHEAD_RUNNING : RUNAHEAD_END_FAULT;
}

static enum runahead_end add_length(struct ra_cpu *cpu, u32 insn)
{
	s64 length = insn_bit(insn, 22) ? vector_bytes(cpu) / 8 : vector_bytes(cpu);

	cpu->x[insn_rd(insn)] = cpu->x[insn_rm(insn)] + insn_signed(insn, 10, 5) * length;
	return needs_sve(cpu, insn);
}

/* A CPU may fuse movprfx with the next instruction, to the same effect as this move. */
static enum runahead_end movprfx(struct ra_cpu *cpu, u32 insn)
{
	bool has_predicate = !insn_bit(insn, 21), merges = insn_bit(insn, 16);
	unsigned int size = 1 << insn_bits(insn, 23, 22);
	const u8 *from = ra_cpu__vector(cpu, insn_rn(insn));
	u8 *to = ra_cpu__vector(cpu, insn_rd(insn));

	for (unsigned int at = 0; at < vector_bytes(cpu); at++) {
		if (!has_predicate || is_active(cpu, insn, at & -size))
			to[at] = from[at];
		else if (!merges)
			to[at] = 0;
	}
	return needs_sve(cpu, insn);
}

/* The first match counts. Where a form comes twice, the second has an index in a register. */
const struct ra_form ra_sve_forms[] = {
	{ 0xffa0f800, 0x04205000, add_length },			/* addvl, addpl */
	{ 0xfffffc00, 0x0420bc00, movprfx },
	{ 0xff3ee000, 0x04102000, movprfx },			/* with a predicate */
	{ 0xffc0e000, 0x85804000, whole_register },		/* ldr of a vector */
	{ 0xffc0e010, 0x85800000, whole_register },		/* of a predicate */
	{ 0xffc0e000, 0xe5804000, whole_register },		/* str of a vector */
	{ 0xffc0e010, 0xe5800000, whole_register },		/* of a predicate */
	{ 0xffc08010, 0x85c00000, needs_sve },			/* prefetches */
	{ 0xfe10e000, 0xa400a000, ld1 },
	{ 0xfe00e000, 0xa4004000, ld1 },
	{ 0xfe10e000, 0xe400e000, st1 },
	{ 0xfe00e000, 0xe4004000, st1 },
	{ 0xfe10e000, 0xa400e000, structures },			/* ldnt1, ld2 to ld4 */
	{ 0xfe00e000, 0xa400c000, structures },
	{ 0xfe10e000, 0xe410e000, structures },			/* stnt1, st2 to st4 */
	{ 0xfe00e000, 0xe4006000, structures },
	{ 0xfe70e000, 0xa4002000, ld1rq },
	{ 0xfe60e000, 0xa4000000, ld1rq },
	{ 0xfe408000, 0x84408000, ld1r },
	{ 0xbe00a000, 0x84000000, gather_by_words },
	{ 0xfe40a000, 0xc4408000, gather_by_doublewords },
	{ 0xbe60a000, 0x84208000, gather_by_pointers },
	{ 0xfe00a000, 0xe4008000, gather_by_words },		/* scatters */
	{ 0xfe40e000, 0xe400a000, gather_by_doublewords },
	{ 0xfe40e000, 0xe440a000, gather_by_pointers },
	{}
};
