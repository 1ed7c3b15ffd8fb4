// SPDX-License-Identifier: GPL-2.0
/*
 * Whether a branch is taken, and where to. The classifier has said what kind it is.
 */
#include "cpu.h"

static bool condition_holds(unsigned int condition, u64 nzcv)
{
	bool n = nzcv & RA_FLAG_N, z = nzcv & RA_FLAG_Z, c = nzcv & RA_FLAG_C, v = nzcv & RA_FLAG_V;
	/* eq, cs, mi, vs, hi, ge and gt. The odd condition after each is its opposite. */
	const bool holds[] = { z, c, n, v, c && !z, n == v, n == v && !z };

	return condition >= 14 || holds[condition / 2] != (condition & 1);
}

static bool tests_flags(u32 insn)
{
	return insn_bits(insn, 31, 24) == 0x54;
}

/* cbz, cbnz, tbz or tbnz */
static bool tests_register(u32 insn)
{
	return insn_bits(insn, 30, 26) == 0x0d;
}

static bool register_test_holds(const struct ra_cpu *cpu, u32 insn)
{
	bool is_64bit = insn_bit(insn, 31), wants_set_bits = insn_bit(insn, 24);
	u64 bits = is_64bit ? ~0ULL : ~0U;

	if (insn_bit(insn, 25))
		bits = BIT_ULL(is_64bit << 5 | insn_bits(insn, 23, 19));
	return !!(ra_cpu__get(cpu, insn_rd(insn)) & bits) == wants_set_bits;
}

/* The target of a br, a blr or a ret, or of their forms that authenticate it. */
static u64 target_in_register(const struct ra_cpu *cpu, u32 insn, const struct branch_desc *desc)
{
	bool is_return = desc->kind == BRANCH_KIND_RETURN;

	if (!insn_bit(insn, 11))
		return ra_cpu__get(cpu, insn_rn(insn));
	return ra_cpu__authenticate(cpu, ra_cpu__get(cpu, is_return ? REG_LR : insn_rn(insn)));
}

enum runahead_end ra_cpu__branch(struct ra_cpu *cpu, u32 insn, const struct branch_desc *desc,
				 bool *is_taken)
{
	u64 next = cpu->pc + ARCH_INSN_BYTES, target = cpu->pc + desc->target;

	*is_taken = false;
	if (tests_flags(insn)) {
		*is_taken = condition_holds(insn_bits(insn, 3, 0), cpu->nzcv);
	} else if (tests_register(insn)) {
		*is_taken = register_test_holds(cpu, insn);
	} else if (branch_desc_is_direct(desc) && !desc->conditional) {
		*is_taken = true;
	} else if (insn_bits(insn, 31, 25) == 0x6b && desc->kind != BRANCH_KIND_ERET) {
		*is_taken = true;
		target = ra_untagged(target_in_register(cpu, insn, desc));
	} else if (!insn_is_svc(insn)) {
		return RUNAHEAD_END_INSTRUCTION;
	}

	if (desc->kind == BRANCH_KIND_CALL)
		cpu->x[REG_LR] = next;
	cpu->pc = *is_taken ? target : next;
	return desc->kind == BRANCH_KIND_SYSCALL ? RUNAHEAD_END_SYSCALL : RUNAHEAD_RUNNING;
}
