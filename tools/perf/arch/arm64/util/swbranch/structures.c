// SPDX-License-Identifier: GPL-2.0
/*
 * Neon's ld1 to ld4 and st1 to st4. In memory, a structure has one element of
 * each of up to four consecutive registers.
 */
#include "cpu.h"

/**
 * struct shape - which elements an instruction moves
 * @registers: how many registers have some
 * @members: how many of those make up a structure: 1, or all
 * @size: the bytes in an element
 * @first: the offset in each register of the first byte that moves
 * @bytes: how many bytes of each register move
 * @kept: after a load, the bytes of each register that are not cleared
 * @replicates: a load repeats its element through all the @kept bytes
 */
struct shape {
	unsigned int	registers;
	unsigned int	members;
	unsigned int	size;
	unsigned int	first;
	unsigned int	bytes;
	unsigned int	kept;
	bool		replicates;
};

static bool is_load(u32 insn)
{
	return insn_bit(insn, 22);
}

static unsigned int register_bytes(u32 insn)
{
	return insn_bit(insn, 30) ? ARM64_NEON_BYTES : ARM64_NEON_BYTES / 2;
}

static void move_register(struct ra_cpu *cpu, u32 insn, const struct shape *shape,
			  unsigned int nr, u8 *memory)
{
	u8 *vector = ra_cpu__vector(cpu, insn_rd(insn) + nr);
	unsigned int step = shape->members == 1 ? shape->bytes : shape->size;

	for (unsigned int at = 0; at < shape->bytes; at += step) {
		u8 *element = memory + nr * step + at * shape->members;

		if (is_load(insn))
			memcpy(vector + shape->first + at, element, step);
		else
			memcpy(element, vector + shape->first + at, step);
	}

	for (unsigned int at = shape->size; shape->replicates && at < shape->kept; at++)
		vector[at] = vector[at - shape->size];
	if (is_load(insn))
		ra_cpu__set_vector(cpu, insn_rd(insn) + nr, vector, shape->kept);
}

static enum runahead_end move(struct ra_cpu *cpu, u32 insn, const struct shape *shape)
{
	unsigned int total = shape->registers * shape->bytes;
	bool writes_back = insn_bit(insn, 23);
	u64 *base = &cpu->x[insn_rn(insn)];
	u8 *memory;

	if (ra_cpu__has_bad_base(cpu, insn))
		return RUNAHEAD_END_FAULT;
	memory = ra_cpu__operand(cpu, *base, total, !is_load(insn));
	if (!memory)
		return RUNAHEAD_END_MEMORY;

	for (unsigned int nr = 0; nr < shape->registers; nr++)
		move_register(cpu, insn, shape, nr, memory);
	if (writes_back)
		*base += insn_rm(insn) == REG_31 ? total : cpu->x[insn_rm(insn)];
	return RUNAHEAD_RUNNING;
}

static enum runahead_end whole_registers(struct ra_cpu *cpu, u32 insn)
{
	static const u8 registers[16] = {
		[7] = 1, [10] = 2, [6] = 3, [2] = 4,	/* ld1 */
		[8] = 2, [4] = 3, [0] = 4,		/* ld2, ld3, ld4 */
	};
	unsigned int opcode = insn_bits(insn, 15, 12);
	struct shape shape = { .registers = registers[opcode] };

	shape.members = opcode % 4 ? 1 : shape.registers;
	shape.size = 1 << insn_bits(insn, 11, 10);
	shape.bytes = register_bytes(insn);
	shape.kept = shape.bytes;
	if (!shape.registers || (shape.members > 1 && shape.size == shape.bytes))
		return RUNAHEAD_END_INSTRUCTION;
	return move(cpu, insn, &shape);
}

static enum runahead_end one_structure(struct ra_cpu *cpu, u32 insn)
{
	unsigned int members = 1 + (insn_bit(insn, 13) << 1 | insn_bit(insn, 21));
	unsigned int scale = insn_bits(insn, 15, 14);
	struct shape shape = {
		.registers	= members,
		.members	= members,
		.first		= insn_bit(insn, 30) << 3 | insn_bits(insn, 12, 10),
		.kept		= ARM64_NEON_BYTES,
		.replicates	= scale == 3,
	};

	if (shape.replicates) {
		if (!is_load(insn) || insn_bit(insn, 12))
			return RUNAHEAD_END_INSTRUCTION;
		scale = insn_bits(insn, 11, 10);
		shape.first = 0;
		shape.kept = register_bytes(insn);
	} else if (scale == 2 && shape.first & 1) {
		/* The lowest bit of the lane's offset tells a doubleword from a word. */
		scale = 3;
		shape.first--;
	}

	shape.size = 1 << scale;
	shape.bytes = shape.size;
	return shape.first % shape.size ? RUNAHEAD_END_INSTRUCTION : move(cpu, insn, &shape);
}

const struct ra_form ra_structure_forms[] = {
	{ 0xbfbf0000, 0x0c000000, whole_registers },
	{ 0xbfa00000, 0x0c800000, whole_registers },	/* with writeback */
	{ 0xbf9f0000, 0x0d000000, one_structure },
	{ 0xbf800000, 0x0d800000, one_structure },	/* with writeback */
	{}
};
