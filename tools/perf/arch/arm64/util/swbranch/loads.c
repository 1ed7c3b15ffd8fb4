// SPDX-License-Identifier: GPL-2.0
/*
 * Loads and stores of one register, or of a pair.
 */
#include "cpu.h"

/**
 * struct transfer - what an instruction moves. All zeroes is an encoding that we refuse.
 * @size: the bytes of each register that are in memory
 * @signed_size: the bytes to which a load extends the sign, or 0
 * @is_vector: the registers are floating-point or vector ones
 * @is_store: it is a store
 * @is_pair: there is a second register
 * @is_prefetch: nothing moves
 */
struct transfer {
	u8	size;
	u8	signed_size;
	bool	is_vector;
	bool	is_store;
	bool	is_pair;
	bool	is_prefetch;
};

/* The values match the indexing field of pairs, and of instructions with a 9-bit offset. */
enum indexing { NO_WRITEBACK = 0, POST_INDEX = 1, PRE_INDEX = 3 };

static __always_inline void move(struct ra_cpu *cpu, struct transfer what, unsigned int reg,
				 void *memory)
{
	u64 value;

	if (what.is_vector && what.is_store) {
		memcpy(memory, ra_cpu__vector(cpu, reg), what.size);
	} else if (what.is_vector) {
		ra_cpu__set_vector(cpu, reg, memory, what.size);
	} else if (what.is_store) {
		ra_put(memory, what.size, ra_cpu__get(cpu, reg));
	} else {
		value = ra_get(memory, what.size);
		if (what.signed_size)
			value = sign_extend64(value, 8 * what.size - 1);
		ra_cpu__set(cpu, reg, what.signed_size == sizeof(u32) ? (u32)value : value);
	}
}

static __always_inline enum runahead_end move_all(struct ra_cpu *cpu, u32 insn,
						  struct transfer what, u64 pointer)
{
	u8 *memory;

	if (!what.size)
		return RUNAHEAD_END_INSTRUCTION;
	if (what.is_prefetch)
		return RUNAHEAD_RUNNING;

	memory = ra_cpu__operand(cpu, pointer, what.size << what.is_pair, what.is_store);
	if (!memory)
		return RUNAHEAD_END_MEMORY;
	move(cpu, what, insn_rd(insn), memory);
	if (what.is_pair)
		move(cpu, what, insn_ra(insn), memory + what.size);
	return RUNAHEAD_RUNNING;
}

/* Is the base register also loaded or stored? With writeback, CPUs differ on the result. */
static bool moves_base(u32 insn, struct transfer what)
{
	unsigned int base = insn_rn(insn);

	return !what.is_vector && base != REG_31 &&
	       (base == insn_rd(insn) || (what.is_pair && base == insn_ra(insn)));
}

static __always_inline enum runahead_end from_base(struct ra_cpu *cpu, u32 insn,
						   struct transfer what, u64 offset,
						   enum indexing indexing)
{
	bool writes_back = indexing == PRE_INDEX || indexing == POST_INDEX;
	u64 base = cpu->x[insn_rn(insn)];

	if (writes_back && (what.is_prefetch || moves_base(insn, what)))
		return RUNAHEAD_END_INSTRUCTION;
	if (ra_cpu__has_bad_base(cpu, insn) && !what.is_prefetch)
		return RUNAHEAD_END_FAULT;

	if (writes_back)
		cpu->x[insn_rn(insn)] = base + offset;
	return move_all(cpu, insn, what, indexing == POST_INDEX ? base : base + offset);
}

/* Decode the fields "size", "V" and "opc", which most forms with one register share. */
static __always_inline struct transfer single(u32 insn)
{
	unsigned int size = insn_bits(insn, 31, 30), opc = insn_bits(insn, 23, 22);
	struct transfer what = { .size = 1 << size, .is_vector = insn_bit(insn, 26) };

	if (what.is_vector) {
		what.is_store = !(opc & 1);
		if (opc & 2)
			what.size = size ? 0 : ARM64_NEON_BYTES;
	} else if (opc < 2) {
		what.is_store = !opc;
	} else if (opc == 2) {
		what.signed_size = sizeof(u64);
		what.is_prefetch = what.size == sizeof(u64);
	} else {
		what.signed_size = sizeof(u32);
		what.size = what.size < sizeof(u32) ? what.size : 0;
	}
	return what;
}

static enum runahead_end scaled_offset(struct ra_cpu *cpu, u32 insn)
{
	struct transfer what = single(insn);

	return from_base(cpu, insn, what, insn_bits(insn, 21, 10) * what.size, NO_WRITEBACK);
}

static enum runahead_end unscaled_offset(struct ra_cpu *cpu, u32 insn)
{
	return from_base(cpu, insn, single(insn), insn_signed(insn, 20, 12),
			 insn_bits(insn, 11, 10));
}

static enum runahead_end ordered_offset(struct ra_cpu *cpu, u32 insn)
{
	struct transfer what = single(insn);
	u64 offset = insn_signed(insn, 20, 12);
	enum runahead_end end;

	/* Whether a misaligned access faults depends on the CPU, so refuse it. */
	if (what.is_prefetch || (cpu->x[insn_rn(insn)] + offset) & (what.size - 1))
		return RUNAHEAD_END_INSTRUCTION;
	end = from_base(cpu, insn, what, offset, NO_WRITEBACK);
	ra_order_loads();
	return end;
}

static enum runahead_end register_offset(struct ra_cpu *cpu, u32 insn)
{
	bool is_32bit = !insn_bit(insn, 13), is_signed = insn_bit(insn, 15);
	u64 index = ra_cpu__get(cpu, insn_rm(insn));
	struct transfer what = single(insn);

	if (is_32bit)
		index = is_signed ? (u64)(s32)index : (u32)index;
	return from_base(cpu, insn, what, insn_bit(insn, 12) ? index * what.size : index,
			 NO_WRITEBACK);
}

static enum runahead_end pair(struct ra_cpu *cpu, u32 insn)
{
	unsigned int opc = insn_bits(insn, 31, 30), indexing = insn_bits(insn, 24, 23);
	struct transfer what = {
		.is_vector = insn_bit(insn, 26), .is_store = !insn_bit(insn, 22), .is_pair = true,
	};

	if (opc == 3 || (!what.is_store && insn_rd(insn) == insn_ra(insn)))
		return RUNAHEAD_END_INSTRUCTION;

	what.size = sizeof(u32) << (what.is_vector ? opc : opc / 2);
	if (opc == 1 && !what.is_vector) {
		/* ldpsw. The store with this encoding sets memory tags. */
		if (what.is_store || !indexing)
			return RUNAHEAD_END_INSTRUCTION;
		what.signed_size = sizeof(u64);
	}
	return from_base(cpu, insn, what, insn_signed(insn, 21, 15) * what.size, indexing);
}

static enum runahead_end literal(struct ra_cpu *cpu, u32 insn)
{
	static const struct transfer by_v_and_opc[2][4] = {
		{ { .size = 4 }, { .size = 8 }, { .size = 4, .signed_size = 8 },
		  { .size = 8, .is_prefetch = true } },
		{ { .size = 4, .is_vector = true }, { .size = 8, .is_vector = true },
		  { .size = 16, .is_vector = true } },
	};

	return move_all(cpu, insn, by_v_and_opc[insn_bit(insn, 26)][insn_bits(insn, 31, 30)],
			cpu->pc + insn_signed(insn, 23, 5) * ARCH_INSN_BYTES);
}

static enum runahead_end signed_base(struct ra_cpu *cpu, u32 insn)
{
	s64 words = insn_signed(insn, 22, 22) * 512 + insn_bits(insn, 20, 12);
	u64 base = cpu->x[insn_rn(insn)], code = base - ra_cpu__authenticate(cpu, base);
	struct transfer what = { .size = sizeof(u64) };

	return from_base(cpu, insn, what, words * sizeof(u64) - code,
			 insn_bit(insn, 11) ? PRE_INDEX : NO_WRITEBACK);
}

const struct ra_form ra_load_forms[] = {
	{ 0x3b000000, 0x39000000, scaled_offset },	/* ldr, str */
	{ 0x3a000000, 0x28000000, pair },		/* ldp, stp */
	{ 0x3b200c00, 0x38000000, unscaled_offset },	/* ldur, stur */
	{ 0x3b200400, 0x38000400, unscaled_offset },	/* ldr, str with writeback */
	{ 0x3b204c00, 0x38204800, register_offset },
	{ 0x3b000000, 0x18000000, literal },
	{ 0x3f200c00, 0x19000000, ordered_offset },	/* ldapur, stlur */
	{ 0xff200400, 0xf8200400, signed_base },	/* ldraa, ldrab */
	{}
};
