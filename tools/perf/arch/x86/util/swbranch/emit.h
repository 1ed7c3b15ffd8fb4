/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing the few instructions that translated code adds to the thread's own.
 * None of them changes the flags.
 *
 * A general register is loaded into the real register of the same name when a
 * block first needs it, and stored each time that it changes. So any real
 * register that the instruction in hand does not use is free for the taking.
 */
#ifndef __PERF_RUNAHEAD_EMIT_H
#define __PERF_RUNAHEAD_EMIT_H

#include <Zydis/Zydis.h>
#include <string.h>

#include "cpu.h"

/**
 * struct ra_emitter - a block's translation, as it is written
 * @at: where the next byte goes
 * @stubs: the copy of ra_stubs to call
 * @loaded: the real registers that hold their namesakes
 * @busy: those that the instruction in hand needs
 * @next_ip: where that instruction ends, from the start of the block
 */
struct ra_emitter {
	u8		*at;
	const u8	*stubs;
	u32		loaded;
	u32		busy;
	u32		next_ip;
};

#define RA_NO_REG	(-1)

static inline void ra_emit__byte(struct ra_emitter *e, u8 byte)
{
	*e->at++ = byte;
}

static inline void ra_emit__bytes(struct ra_emitter *e, const void *bytes, size_t size)
{
	e->at = mempcpy(e->at, bytes, size);
}

/* The ModRM byte and what follows it, for @reg and a field of the &struct ra_cpu. */
void ra_emit__field(struct ra_emitter *e, int reg, size_t offset);

/* Between real register @reg and the copy's @slot, an &enum ra_reg. */
void ra_emit__load(struct ra_emitter *e, int reg, int slot);
void ra_emit__store(struct ra_emitter *e, int slot, int reg);
/* Between real register @reg and the eight bytes at rsi. */
void ra_emit__read(struct ra_emitter *e, int reg);
void ra_emit__write(struct ra_emitter *e, int reg);
/* @reg = @base + @disp, where @base is a real register or RA_NO_REG. */
void ra_emit__sum(struct ra_emitter *e, int reg, int base, s32 disp);
/* Load or store an xmm, ymm, zmm or mask register. @legacy leaves the upper bits alone. */
void ra_emit__vector(struct ra_emitter *e, ZydisRegister reg, bool legacy, bool store);
void ra_emit__call(struct ra_emitter *e, int stub);

/* Take a free register that needs no REX prefix, is not rsi, and can be a bare base. */
int ra_emit__scratch(struct ra_emitter *e);
/* Returns a real register with the value of @slot: its namesake, if it has one. */
int ra_emit__use(struct ra_emitter *e, int slot);

/* Compute the thread's address for @operand in @reg, without the segment's base. */
void ra_emit__offset(struct ra_emitter *e, int reg, unsigned int width,
		     const ZydisDecodedInstruction *info, const ZydisDecodedOperand *operand);
/* Compute all of it in rsi. */
void ra_emit__address(struct ra_emitter *e, const ZydisDecodedInstruction *info,
		      const ZydisDecodedOperand *operand);
/* Point rsi at our copy of @operand. */
void ra_emit__access(struct ra_emitter *e, const ZydisDecodedInstruction *info,
		     const ZydisDecodedOperand *operand);

#endif /* __PERF_RUNAHEAD_EMIT_H */
