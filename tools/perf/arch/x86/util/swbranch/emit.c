// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <stddef.h>

#include "emit.h"
#include "xstate.h"

#define OPCODE_STORE	0x89
#define OPCODE_LOAD	0x8b
#define OPCODE_LEA	0x8d

/* A memory operand made of real registers. */
struct address {
	int	base;
	int	index;
	int	scale;
	s32	disp;
};

static void emit_modrm(struct ra_emitter *e, int reg, struct address a)
{
	int base = a.base == RA_NO_REG ? RA_RBP : a.base & 7;
	int mod = 2, disp_size = 4;

	if (a.base == RA_NO_REG) {
		mod = 0;
	} else if (!a.disp && base != RA_RBP) {
		mod = 0;
		disp_size = 0;
	} else if (a.disp == (s8)a.disp) {
		mod = 1;
		disp_size = 1;
	}

	if (a.index != RA_NO_REG) {
		ra_emit__byte(e, mod << 6 | (reg & 7) << 3 | RA_RSP);
		ra_emit__byte(e, __builtin_ctz(a.scale) << 6 | (a.index & 7) << 3 | base);
	} else if (a.base == RA_NO_REG || base == RA_RSP) {
		ra_emit__byte(e, mod << 6 | (reg & 7) << 3 | RA_RSP);
		ra_emit__byte(e, RA_RSP << 3 | base);
	} else {
		ra_emit__byte(e, mod << 6 | (reg & 7) << 3 | base);
	}
	memcpy(e->at, &a.disp, sizeof(a.disp));
	e->at += disp_size;
}

static void emit_op(struct ra_emitter *e, u8 opcode, unsigned int width, int reg, struct address a)
{
	u8 rex = (width == 64) << 3 | (reg >= 8) << 2 | (a.index >= 8) << 1 | (a.base >= 8);

	if (width == 16)
		ra_emit__byte(e, 0x66);
	if (rex)
		ra_emit__byte(e, 0x40 | rex);
	ra_emit__byte(e, opcode);
	emit_modrm(e, reg, a);
	if (opcode != OPCODE_STORE)
		e->loaded &= ~BIT(reg);
}

static struct address based_on(int base, s32 disp)
{
	return (struct address) { .base = base, .index = RA_NO_REG, .disp = disp };
}

static struct address field(size_t offset)
{
	return based_on(RA_RSP, offset);
}

static struct address slot_of(int slot)
{
	return field(RA_CPU_REGS + slot * sizeof(u64));
}

void ra_emit__load(struct ra_emitter *e, int reg, int slot)
{
	emit_op(e, OPCODE_LOAD, 64, reg, slot_of(slot));
	if (reg == slot)
		e->loaded |= BIT(reg);
}

void ra_emit__set(struct ra_emitter *e, int slot, int reg)
{
	if (RA_PINNED & BIT(slot))
		e->dirty |= BIT(slot);
	else
		emit_op(e, OPCODE_STORE, 64, reg, slot_of(slot));
	e->loaded &= ~BIT(slot);
	if (reg == slot)
		e->loaded |= BIT(reg);
}

static void spill(struct ra_emitter *e, int reg)
{
	if (e->dirty & BIT(reg))
		emit_op(e, OPCODE_STORE, 64, reg, slot_of(reg));
	e->dirty &= ~BIT(reg);
	e->loaded &= ~BIT(reg);
}

void ra_emit__set_low(struct ra_emitter *e, int slot)
{
	spill(e, slot);
	emit_op(e, OPCODE_STORE, 16, RA_RSI, slot_of(slot));
}

int ra_emit__use(struct ra_emitter *e, int slot, int spare)
{
	int reg = slot == RA_RSP || slot > RA_R15 ? spare : slot;

	if (!(e->loaded & BIT(slot)))
		ra_emit__load(e, reg, slot);
	return reg;
}

int ra_emit__scratch(struct ra_emitter *e)
{
	u32 free = (BIT(RA_RAX) | BIT(RA_RCX) | BIT(RA_RDX) | BIT(RA_RBX) | BIT(RA_RDI)) & ~e->busy;
	int reg = __builtin_ctz(free & ~e->dirty ?: free);

	e->busy |= BIT(reg);
	spill(e, reg);
	return reg;
}

void ra_emit__repin(struct ra_emitter *e)
{
	for (u32 away = RA_PINNED & ~e->loaded; away; away &= away - 1)
		ra_emit__load(e, __builtin_ctz(away), __builtin_ctz(away));
}

void ra_emit__read(struct ra_emitter *e, int reg)
{
	emit_op(e, OPCODE_LOAD, 64, reg, based_on(RA_RSI, 0));
}

void ra_emit__write(struct ra_emitter *e, int reg)
{
	emit_op(e, OPCODE_STORE, 64, reg, based_on(RA_RSI, 0));
}

void ra_emit__sum(struct ra_emitter *e, int reg, int base, s32 disp)
{
	emit_op(e, OPCODE_LEA, 64, reg, based_on(base, disp));
}

void ra_emit__relative(struct ra_emitter *e, int reg, s32 distance)
{
	s32 offset;

	emit_op(e, OPCODE_LOAD, 64, reg, field(RA_CPU_PAGE));
	if (__builtin_add_overflow(distance, e->next, &offset)) {
		ra_emit__sum(e, reg, reg, e->next);
		offset = distance;
	}
	ra_emit__sum(e, reg, reg, offset);
}

void ra_emit__vector(struct ra_emitter *e, ZydisRegister reg, bool legacy, bool store)
{
	ZydisRegisterClass class = ZydisRegisterGetClass(reg);
	int id = ZydisRegisterGetId(reg);
	u8 not_r = id & 8 ? 0 : 0x80;

	if (class == ZYDIS_REGCLASS_MASK) {
		/* kmovq */
		ra_emit__bytes(e, "\xc4\xe1\xf8", 3);
		ra_emit__byte(e, 0x90 | store);
		emit_modrm(e, id, field(offsetof(struct ra_cpu, mask) + id * sizeof(u64)));
		return;
	}

	/* movups. A store is of the whole register, as VEX and EVEX clear the upper bits. */
	if (legacy) {
		if (id & 8)
			ra_emit__byte(e, 0x44);
		ra_emit__byte(e, 0x0f);
	} else if (id >= 16 || class == ZYDIS_REGCLASS_ZMM || (store && ra_xstate__has_zmm())) {
		ra_emit__byte(e, 0x62);
		ra_emit__byte(e, not_r | 0x61 | (id & 16 ? 0 : 0x10));
		ra_emit__byte(e, 0x7c);
		ra_emit__byte(e, store || class == ZYDIS_REGCLASS_ZMM ? 0x48 :
				 class == ZYDIS_REGCLASS_YMM ? 0x28 : 0x08);
	} else {
		ra_emit__byte(e, 0xc5);
		ra_emit__byte(e, not_r | (store || class == ZYDIS_REGCLASS_YMM ? 0x7c : 0x78));
	}
	ra_emit__byte(e, 0x10 | store);
	/* The offset never fits an 8-bit displacement, so EVEX's scaling of those is no concern. */
	emit_modrm(e, id, field(offsetof(struct ra_cpu, vector) + id * 64));
}

void ra_emit__count(struct ra_emitter *e, unsigned int nr)
{
	struct address count = field(RA_CPU_INSTRUCTIONS);

	if (e->flags_are_dead) {
		/* addq $nr, ... */
		ra_emit__bytes(e, "\x48\x83", 2);
		emit_modrm(e, 0, count);
		ra_emit__byte(e, nr);
		return;
	}
	emit_op(e, OPCODE_LOAD, 64, RA_RSI, count);
	ra_emit__sum(e, RA_RSI, RA_RSI, nr);
	emit_op(e, OPCODE_STORE, 64, RA_RSI, count);
}

void ra_emit__call(struct ra_emitter *e, int stub)
{
	s32 distance = e->stubs + stub * RA_STUB_SIZE - (e->at + RA_CALL_SIZE);

	ra_emit__byte(e, 0xe8);
	ra_emit__bytes(e, &distance, sizeof(distance));
	e->loaded &= RA_PINNED;
}

void ra_emit__check(struct ra_emitter *e, int stub)
{
	ra_emit__call(e, e->flags_are_dead ? stub : stub + RA_STUB_KEEPING_FLAGS);
}

void ra_emit__offset(struct ra_emitter *e, int reg, unsigned int width,
		     const struct ra_memory *memory)
{
	s64 disp = ra_field__value(memory->disp, e->bytes) * memory->disp_scale;
	struct address a = { memory->base, memory->index, memory->scale, disp };

	if (memory->is_32bit)
		width = 32;

	if (a.disp != disp) {
		/* movabs */
		ra_emit__byte(e, 0x48 | (reg >= 8));
		ra_emit__byte(e, 0xb8 | (reg & 7));
		ra_emit__bytes(e, &disp, sizeof(disp));
		e->loaded &= ~BIT(reg);
		return;
	}

	if (a.base == RA_IP) {
		ra_emit__relative(e, reg, disp);
		if (width == 64)
			return;
		a = based_on(reg, 0);
	} else if (a.base != RA_NO_REG) {
		a.base = ra_emit__use(e, a.base, a.index == RA_RSI ? RA_R11 : RA_RSI);
	}
	if (a.index != RA_NO_REG)
		ra_emit__use(e, a.index, RA_NO_REG);
	emit_op(e, OPCODE_LEA, width, reg, a);
}

void ra_emit__address(struct ra_emitter *e, const struct ra_memory *memory)
{
	ra_emit__offset(e, RA_RSI, 64, memory);
	if (memory->segment == RA_NO_REG)
		return;
	ra_emit__load(e, RA_R11, memory->segment);
	emit_op(e, OPCODE_LEA, 64, RA_RSI, (struct address) { RA_RSI, RA_R11, 1, 0 });
}

void ra_emit__access(struct ra_emitter *e, const struct ra_memory *memory)
{
	ra_emit__address(e, memory);
	ra_emit__check(e, memory->stub);
}
