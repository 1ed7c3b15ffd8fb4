// SPDX-License-Identifier: GPL-2.0
#include <linux/bits.h>
#include <linux/kernel.h>
#include <stddef.h>

#include "allowlist.h"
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

/* The block's return address lies between rsp and the struct ra_cpu. */
static struct address field(size_t offset)
{
	return based_on(RA_RSP, offset + sizeof(u64));
}

void ra_emit__field(struct ra_emitter *e, int reg, size_t offset)
{
	emit_modrm(e, reg, field(offset));
}

void ra_emit__load(struct ra_emitter *e, int reg, int slot)
{
	emit_op(e, OPCODE_LOAD, 64, reg, field(slot * sizeof(u64)));
	if (reg == slot)
		e->loaded |= BIT(reg);
}

void ra_emit__store(struct ra_emitter *e, int slot, int reg)
{
	emit_op(e, OPCODE_STORE, 64, reg, field(slot * sizeof(u64)));
	e->loaded &= ~BIT(slot);
	if (reg == slot)
		e->loaded |= BIT(reg);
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

void ra_emit__vector(struct ra_emitter *e, ZydisRegister reg, bool legacy, bool store)
{
	ZydisRegisterClass class = ZydisRegisterGetClass(reg);
	int id = ZydisRegisterGetId(reg);
	u8 not_r = id & 8 ? 0 : 0x80;

	if (class == ZYDIS_REGCLASS_MASK) {
		/* kmovq */
		ra_emit__bytes(e, "\xc4\xe1\xf8", 3);
		ra_emit__byte(e, 0x90 | store);
		ra_emit__field(e, id, offsetof(struct ra_cpu, mask) + id * sizeof(u64));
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
	/* Too far for an 8-bit displacement, which EVEX would scale. */
	ra_emit__field(e, id, offsetof(struct ra_cpu, vector) + id * 64);
}

void ra_emit__call(struct ra_emitter *e, int stub)
{
	s32 distance = e->stubs + stub * RA_STUB_SIZE - (e->at + 5);

	ra_emit__byte(e, 0xe8);
	ra_emit__bytes(e, &distance, sizeof(distance));
	e->loaded &= ~BIT(RA_RSI);
}

int ra_emit__scratch(struct ra_emitter *e)
{
	u32 free = (BIT(RA_RAX) | BIT(RA_RCX) | BIT(RA_RDX) | BIT(RA_RBX) | BIT(RA_RDI)) & ~e->busy;
	int reg = __builtin_ctz(free & ~e->loaded ?: free);

	e->busy |= BIT(reg);
	e->loaded &= ~BIT(reg);
	return reg;
}

int ra_emit__use(struct ra_emitter *e, int slot)
{
	int reg = slot == RA_RSP || slot > RA_R15 ? ra_emit__scratch(e) : slot;

	if (!(e->loaded & BIT(reg)))
		ra_emit__load(e, reg, slot);
	e->busy |= BIT(reg);
	return reg;
}

void ra_emit__offset(struct ra_emitter *e, int reg, unsigned int width,
		     const ZydisDecodedInstruction *info, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *mem = &operand->mem;
	struct address a = {
		.base = ra_general_register(mem->base),
		/* A gather's vector of indices is left to the interpreter. */
		.index = ra_general_register(mem->index),
		.scale = mem->scale,
		.disp = mem->disp.value,
	};
	u32 busy = e->busy;

	if (info->address_width == 32 && width == 64)
		width = 32;

	if (a.disp != mem->disp.value && width == 64) {
		/* movabs */
		ra_emit__byte(e, 0x48 | (reg >= 8));
		ra_emit__byte(e, 0xb8 | (reg & 7));
		ra_emit__bytes(e, &mem->disp.value, sizeof(u64));
		e->loaded &= ~BIT(reg);
		return;
	}

	if (a.index != RA_NO_REG)
		ra_emit__use(e, a.index);
	if (mem->base == ZYDIS_REGISTER_RIP || mem->base == ZYDIS_REGISTER_EIP) {
		a.base = ra_emit__use(e, RA_BLOCK_IP);
		if (__builtin_add_overflow(mem->disp.value, e->next_ip, &a.disp)) {
			ra_emit__sum(e, a.base, a.base, e->next_ip);
			a.disp = mem->disp.value;
		}
	} else if (a.base != RA_NO_REG) {
		a.base = ra_emit__use(e, a.base);
	}
	emit_op(e, OPCODE_LEA, width, reg, a);
	e->busy = busy;
}

void ra_emit__address(struct ra_emitter *e, const ZydisDecodedInstruction *info,
		      const ZydisDecodedOperand *operand)
{
	ZydisRegister segment = operand->mem.segment;
	struct address sum = { .base = RA_RSI, .scale = 1 };
	u32 busy = e->busy;

	ra_emit__offset(e, RA_RSI, 64, info, operand);
	if (segment != ZYDIS_REGISTER_FS && segment != ZYDIS_REGISTER_GS)
		return;
	sum.index = ra_emit__use(e, segment == ZYDIS_REGISTER_FS ? RA_FS_BASE : RA_GS_BASE);
	emit_op(e, OPCODE_LEA, 64, RA_RSI, sum);
	e->busy = busy;
}

void ra_emit__access(struct ra_emitter *e, const ZydisDecodedInstruction *info,
		     const ZydisDecodedOperand *operand)
{
	bool write = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

	ra_emit__address(e, info, operand);
	ra_emit__call(e, RA_STUB_ACCESS + 2 * ra_access_index(operand->size) + write);
}
