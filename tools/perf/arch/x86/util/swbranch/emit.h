/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Emits the few instructions that translated code adds to the thread's own. None of
 * them changes the flags, unless the flags are dead.
 *
 * Each of the thread's registers has a slot in ra_cpu::regs, and each general one a
 * namesake: the real register of the same name. A pinned register is in its namesake
 * between blocks, and within a block may be spilled to its slot. The others live in
 * their slots, and are loaded when they are needed.
 */
#ifndef __PERF_RUNAHEAD_EMIT_H
#define __PERF_RUNAHEAD_EMIT_H

#include <linux/bits.h>
#include <string.h>

#include "form.h"

#define RA_PINNED	(0xffff & ~(BIT(RA_RSP) | BIT(RA_RSI) | BIT(RA_R11)))

/**
 * struct ra_emitter - a block's translation, as it is written
 * @at: where the next byte goes
 * @stubs: the copy of ra_stubs to call
 * @loaded: the real registers that hold their namesakes
 * @dirty: the registers whose slots are out of date
 * @busy: the real registers that the current instruction needs
 * @bytes: the current instruction
 * @next: where it ends, from the start of its page
 * @flags_are_dead: nothing will read the flags as they are before it
 */
struct ra_emitter {
	u8		*at;
	const u8	*stubs;
	u32		loaded;
	u32		dirty;
	u32		busy;
	const u8	*bytes;
	u32		next;
	bool		flags_are_dead;
};

static inline void ra_emit__byte(struct ra_emitter *e, u8 byte)
{
	*e->at++ = byte;
}

static inline void ra_emit__bytes(struct ra_emitter *e, const void *bytes, size_t size)
{
	e->at = mempcpy(e->at, bytes, size);
}

/* Copy @slot, an &enum ra_reg, to real register @reg. */
void ra_emit__load(struct ra_emitter *e, int reg, int slot);
/* Give @slot the value in real register @reg. If @slot is pinned, @reg must be its namesake. */
void ra_emit__set(struct ra_emitter *e, int slot, int reg);
/* Copy the low 16 bits of rsi to @slot, and leave its other bits alone. */
void ra_emit__set_low(struct ra_emitter *e, int slot);
/* Returns a real register with the value of @slot: its namesake, or else @spare. */
int ra_emit__use(struct ra_emitter *e, int slot, int spare);
/* Take a register that is not busy, needs no REX prefix, is not rsi, and can be a bare base. */
int ra_emit__scratch(struct ra_emitter *e);
/* Bring back the pinned registers, for the end of the block. */
void ra_emit__repin(struct ra_emitter *e);

/* Load or store real register @reg at the address in rsi. */
void ra_emit__read(struct ra_emitter *e, int reg);
void ra_emit__write(struct ra_emitter *e, int reg);
/* @reg = @base + @disp, where @base is a real register or RA_NO_REG. */
void ra_emit__sum(struct ra_emitter *e, int reg, int base, s32 disp);
/* @reg = the thread's address @distance bytes from the end of the current instruction. */
void ra_emit__relative(struct ra_emitter *e, int reg, s32 distance);
/* Load or store an xmm, ymm, zmm or mask register. @legacy leaves the upper bits alone. */
void ra_emit__vector(struct ra_emitter *e, ZydisRegister reg, bool legacy, bool store);
/* Add @nr, at most 127, to the count of instructions. */
void ra_emit__count(struct ra_emitter *e, unsigned int nr);

void ra_emit__call(struct ra_emitter *e, int stub);
/* Call access stub @stub or, if the flags are live, the version of it that keeps them. */
void ra_emit__check(struct ra_emitter *e, int stub);

/* Compute the thread's address for @memory in @reg, without the segment's base. */
void ra_emit__offset(struct ra_emitter *e, int reg, unsigned int width,
		     const struct ra_memory *memory);
/* Compute the thread's address for @memory in rsi, with the segment's base. */
void ra_emit__address(struct ra_emitter *e, const struct ra_memory *memory);
/* Point rsi at our copy of @memory. */
void ra_emit__access(struct ra_emitter *e, const struct ra_memory *memory);

#endif /* __PERF_RUNAHEAD_EMIT_H */
