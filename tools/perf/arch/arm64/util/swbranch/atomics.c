// SPDX-License-Identifier: GPL-2.0
/*
 * Exclusive, ordered and atomic accesses. No other thread shares the copy's
 * memory, so each is an ordinary access, and nothing takes a reservation away.
 */
#include "cpu.h"

static unsigned int size_of(u32 insn)
{
	return 1 << insn_bits(insn, 31, 30);
}

/* Point *@memory at our copy of the @size bytes that the base register addresses. */
static enum runahead_end locate(struct ra_cpu *cpu, u32 insn, unsigned int size, bool write,
				u8 **memory)
{
	u64 pointer = cpu->x[insn_rn(insn)];

	if (ra_cpu__has_bad_base(cpu, insn))
		return RUNAHEAD_END_FAULT;
	/* Whether a misaligned access faults depends on the CPU, so refuse it. */
	if (pointer % size)
		return RUNAHEAD_END_INSTRUCTION;

	*memory = ra_cpu__operand(cpu, pointer, size, write);
	return *memory ? RUNAHEAD_RUNNING : RUNAHEAD_END_MEMORY;
}

/* ldxp or stxp */
static bool is_pair(u32 insn)
{
	return (insn & 0xbfa00000) == 0x88200000;
}

static enum runahead_end load(struct ra_cpu *cpu, u32 insn)
{
	unsigned int size = size_of(insn);
	enum runahead_end end;
	u8 *memory;

	end = locate(cpu, insn, size << is_pair(insn), false, &memory);
	if (end)
		return end;

	ra_cpu__set(cpu, insn_rd(insn), ra_get(memory, size));
	if (is_pair(insn))
		ra_cpu__set(cpu, insn_ra(insn), ra_get(memory + size, size));
	ra_order_loads();
	return RUNAHEAD_RUNNING;
}

static enum runahead_end store(struct ra_cpu *cpu, u32 insn)
{
	unsigned int size = size_of(insn);
	enum runahead_end end;
	u8 *memory;

	end = locate(cpu, insn, size << is_pair(insn), true, &memory);
	if (end)
		return end;

	ra_put(memory, size, ra_cpu__get(cpu, insn_rd(insn)));
	if (is_pair(insn))
		ra_put(memory + size, size, ra_cpu__get(cpu, insn_ra(insn)));
	return RUNAHEAD_RUNNING;
}

static enum runahead_end load_exclusive(struct ra_cpu *cpu, u32 insn)
{
	if (is_pair(insn) && insn_rd(insn) == insn_ra(insn))
		return RUNAHEAD_END_INSTRUCTION;
	cpu->exclusive = ra_untagged(cpu->x[insn_rn(insn)]);
	return load(cpu, insn);
}

/*
 * If the exclusive load came before the thread's stop, the store fails, as it will in
 * the thread: the stop has cleared the reservation.
 */
static enum runahead_end store_exclusive(struct ra_cpu *cpu, u32 insn)
{
	bool fails = !cpu->exclusive || cpu->exclusive != ra_untagged(cpu->x[insn_rn(insn)]);
	unsigned int status = insn_rm(insn);
	enum runahead_end end;
	u8 *memory;

	/* CPUs differ in what they do if the status register is also an operand. */
	if (status == insn_rd(insn) || status == insn_rn(insn) ||
	    (is_pair(insn) && status == insn_ra(insn)))
		return RUNAHEAD_END_INSTRUCTION;

	/* CPUs also differ in whether a failing store to a bad address faults. */
	if (fails && locate(cpu, insn, size_of(insn) << is_pair(insn), true, &memory))
		return RUNAHEAD_END_INSTRUCTION;

	end = fails ? RUNAHEAD_RUNNING : store(cpu, insn);
	ra_cpu__set(cpu, status, fails);
	cpu->exclusive = 0;
	return end;
}

static u64 low_bytes(u64 value, unsigned int size)
{
	return ra_get(&value, size);
}

/* Compare and swap @nr consecutive registers of @size bytes each. */
static enum runahead_end compare_and_swap(struct ra_cpu *cpu, u32 insn, unsigned int size,
					  unsigned int nr)
{
	enum runahead_end end;
	bool is_equal = true;
	u64 old[2];
	u8 *memory;

	end = locate(cpu, insn, size * nr, true, &memory);
	if (end)
		return end;

	for (unsigned int i = 0; i < nr; i++) {
		old[i] = ra_get(memory + i * size, size);
		is_equal &= old[i] == low_bytes(ra_cpu__get(cpu, insn_rm(insn) + i), size);
	}
	for (unsigned int i = 0; i < nr && is_equal; i++)
		ra_put(memory + i * size, size, ra_cpu__get(cpu, insn_rd(insn) + i));
	for (unsigned int i = 0; i < nr; i++)
		ra_cpu__set(cpu, insn_rm(insn) + i, old[i]);
	return RUNAHEAD_RUNNING;
}

static enum runahead_end cas(struct ra_cpu *cpu, u32 insn)
{
	return compare_and_swap(cpu, insn, size_of(insn), 1);
}

static enum runahead_end casp(struct ra_cpu *cpu, u32 insn)
{
	return compare_and_swap(cpu, insn, sizeof(u32) << insn_bit(insn, 30), 2);
}

enum operation { OP_ADD, OP_CLR, OP_EOR, OP_SET, OP_SMAX, OP_SMIN, OP_UMAX, OP_UMIN, OP_SWP };

static u64 combine(enum operation operation, u64 old, u64 operand, unsigned int size)
{
	bool is_less = sign_extend64(old, 8 * size - 1) < sign_extend64(operand, 8 * size - 1);
	const u64 results[] = {
		[OP_ADD]	= old + operand,
		[OP_CLR]	= old & ~operand,
		[OP_EOR]	= old ^ operand,
		[OP_SET]	= old | operand,
		[OP_SMAX]	= is_less ? operand : old,
		[OP_SMIN]	= is_less ? old : operand,
		[OP_UMAX]	= old < operand ? operand : old,
		[OP_UMIN]	= old < operand ? old : operand,
		[OP_SWP]	= operand,
	};

	return results[operation];
}

static enum runahead_end modify(struct ra_cpu *cpu, u32 insn)
{
	unsigned int size = size_of(insn);
	u64 old, operand = low_bytes(ra_cpu__get(cpu, insn_rm(insn)), size);
	enum runahead_end end;
	u8 *memory;

	end = locate(cpu, insn, size, true, &memory);
	if (end)
		return end;

	old = ra_get(memory, size);
	ra_put(memory, size, combine(insn_bits(insn, 15, 12), old, operand, size));
	ra_cpu__set(cpu, insn_rd(insn), old);
	return RUNAHEAD_RUNNING;
}

const struct ra_form ra_atomic_forms[] = {
	{ 0x3fff7c00, 0x08df7c00, load },		/* ldar */
	{ 0x3ffffc00, 0x38bfc000, load },		/* ldapr */
	{ 0x3fff7c00, 0x089f7c00, store },		/* stlr */
	{ 0x3fff7c00, 0x085f7c00, load_exclusive },	/* ldxr */
	{ 0xbfff0000, 0x887f0000, load_exclusive },	/* ldxp */
	{ 0x3fe07c00, 0x08007c00, store_exclusive },	/* stxr */
	{ 0xbfe00000, 0x88200000, store_exclusive },	/* stxp */
	{ 0x3fa07c00, 0x08a07c00, cas },
	{ 0xbfa17c01, 0x08207c00, casp },
	{ 0x3f208c00, 0x38200000, modify },		/* ldadd and its kin */
	{ 0x3f20fc00, 0x38208000, modify },		/* swp */
	{}
};
