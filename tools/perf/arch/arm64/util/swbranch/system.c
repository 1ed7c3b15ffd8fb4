// SPDX-License-Identifier: GPL-2.0
/*
 * What depends on where the code runs, or on which thread runs it: addresses
 * from the pc, the thread's own system registers, signed pointers and hints.
 */
#include <linux/bits.h>
#include <sys/auxv.h>

#include "cpu.h"

#ifndef HWCAP_GCS
#define HWCAP_GCS	BIT_ULL(32)
#endif

static enum runahead_end nothing(struct ra_cpu *cpu __maybe_unused, u32 insn __maybe_unused)
{
	return RUNAHEAD_RUNNING;
}

static enum runahead_end adr(struct ra_cpu *cpu, u32 insn)
{
	s64 offset = insn_signed(insn, 23, 5) * 4 + insn_bits(insn, 30, 29);
	s64 unit = insn_bit(insn, 31) ? 4096 : 1;

	ra_cpu__set(cpu, insn_rd(insn), (cpu->pc & -unit) + offset * unit);
	return RUNAHEAD_RUNNING;
}

static enum runahead_end authenticate(struct ra_cpu *cpu, unsigned int reg)
{
	ra_cpu__set(cpu, reg, ra_cpu__authenticate(cpu, cpu->x[reg]));
	return RUNAHEAD_RUNNING;
}

static enum runahead_end authenticate_rd(struct ra_cpu *cpu, u32 insn)
{
	return authenticate(cpu, insn_rd(insn));
}

static enum runahead_end authenticate_x17(struct ra_cpu *cpu, u32 insn __maybe_unused)
{
	return authenticate(cpu, 17);
}

static enum runahead_end authenticate_lr(struct ra_cpu *cpu, u32 insn __maybe_unused)
{
	return authenticate(cpu, REG_LR);
}

/*
 * chkfeat tells whether the thread has a guarded control stack. The engine does not
 * know, so it refuses the instruction on a system that supports them.
 */
static enum runahead_end chkfeat(struct ra_cpu *cpu __maybe_unused, u32 insn __maybe_unused)
{
	return getauxval(AT_HWCAP) & HWCAP_GCS ? RUNAHEAD_END_INSTRUCTION : RUNAHEAD_RUNNING;
}

static enum runahead_end clrex(struct ra_cpu *cpu, u32 insn __maybe_unused)
{
	cpu->exclusive = 0;
	return RUNAHEAD_RUNNING;
}

static enum runahead_end barrier_for_data(struct ra_cpu *cpu __maybe_unused,
					  u32 insn __maybe_unused)
{
	ra_order_loads();
	return RUNAHEAD_RUNNING;
}

/* Issue a real isb: the vDSO relies on it to keep the counter from being read early. */
static enum runahead_end barrier_for_code(struct ra_cpu *cpu __maybe_unused,
					  u32 insn __maybe_unused)
{
	asm volatile("isb" : : : "memory");
	return RUNAHEAD_RUNNING;
}

/* Move between a general register and @reg, of which only the bits in @writable can be set. */
static enum runahead_end move(struct ra_cpu *cpu, u32 insn, u64 *reg, u64 writable)
{
	if (insn_bit(insn, 21))
		ra_cpu__set(cpu, insn_rd(insn), *reg);
	else
		*reg = ra_cpu__get(cpu, insn_rd(insn)) & writable;
	return RUNAHEAD_RUNNING;
}

static enum runahead_end tpidr(struct ra_cpu *cpu, u32 insn)
{
	return move(cpu, insn, &cpu->tls[0], ~0ULL);
}

static enum runahead_end tpidr2(struct ra_cpu *cpu, u32 insn)
{
	return move(cpu, insn, &cpu->tls[1], ~0ULL);
}

/*
 * The writable bits of fpcr and fpsr depend on the CPU. To find those that stick,
 * write the value to the real register and read it back.
 */

static enum runahead_end move_fpcr(struct ra_cpu *cpu, u32 insn)
{
	u64 kept = ra_cpu__get(cpu, insn_rd(insn)), ours;

	if (!insn_bit(insn, 21))
		asm volatile("mrs %1, fpcr; msr fpcr, %0; mrs %0, fpcr; msr fpcr, %1"
			     : "+r" (kept), "=&r" (ours));
	return move(cpu, insn, &cpu->vectors.fpcr, kept);
}

static enum runahead_end move_fpsr(struct ra_cpu *cpu, u32 insn)
{
	u64 kept = ra_cpu__get(cpu, insn_rd(insn));

	if (!insn_bit(insn, 21))
		asm volatile("msr fpsr, %0; mrs %0, fpsr" : "+r" (kept));
	return move(cpu, insn, &cpu->vectors.fpsr, kept);
}

/* The first match counts. */
const struct ra_form ra_system_forms[] = {
	{ 0x1f000000, 0x10000000, adr },		/* adr, adrp */

	{ 0xfffff000, 0xdac10000, nothing },		/* pacia and its kin */
	{ 0xfffff3e0, 0xdac123e0, nothing },		/* paciza */
	{ 0xfffff000, 0xdac11000, authenticate_rd },	/* autia */
	{ 0xfffff3e0, 0xdac133e0, authenticate_rd },	/* autiza */
	{ 0xfffffbe0, 0xdac143e0, authenticate_rd },	/* xpaci, xpacd */
	{ 0xffffffbf, 0xd503219f, authenticate_x17 },	/* autia1716, autib1716 */
	{ 0xffffff9f, 0xd503239f, authenticate_lr },	/* autiasp and its kin */
	{ 0xffffffff, 0xd50320ff, authenticate_lr },	/* xpaclri */
	{ 0xffffffff, 0xd503251f, chkfeat },
	{ 0xfffff01f, 0xd503201f, nothing },		/* other hints: nop, bti, paciasp */

	{ 0xfffff0ff, 0xd503305f, clrex },
	{ 0xfffff0df, 0xd503309f, barrier_for_data },	/* dsb, dmb */
	{ 0xfffff0ff, 0xd50330df, barrier_for_code },	/* isb */
	{ 0xffffffff, 0xd50330ff, barrier_for_code },	/* sb */

	/* The copy has no caches: each instruction is fetched from its memory. */
	{ 0xfffffee0, 0xd50b7a20, nothing },		/* dc cvac, dc cvau */
	{ 0xffffffe0, 0xd50b7e20, nothing },		/* dc civac */
	{ 0xffffffe0, 0xd50b7520, nothing },		/* ic ivau */

	{ 0xffdfffe0, 0xd51bd040, tpidr },
	{ 0xffffffe0, 0xd53bd0a0, tpidr2 },
	{ 0xffdfffe0, 0xd51b4400, move_fpcr },
	{ 0xffdfffe0, 0xd51b4420, move_fpsr },
	{}
};
