// SPDX-License-Identifier: GPL-2.0
/*
 * The encodings on which Intel and AMD differ. Compilers emit none of them, so
 * they are refused on every CPU.
 */
#include <string.h>

#include "vendors.h"

enum prefix {
	PREFIX_ES		= 0x26,
	PREFIX_CS		= 0x2e,
	PREFIX_SS		= 0x36,
	PREFIX_DS		= 0x3e,
	PREFIX_FS		= 0x64,
	PREFIX_GS		= 0x65,
	PREFIX_OPERAND_SIZE	= 0x66,
	PREFIX_REPNE		= 0xf2,
	PREFIX_REP		= 0xf3,
};

static bool has_prefix(const struct ra_insn *insn, enum prefix prefix)
{
	return memchr(insn->bytes, prefix, insn->info.raw.prefix_count);
}

static bool has_rep_prefix(const struct ra_insn *insn)
{
	return has_prefix(insn, PREFIX_REP) || has_prefix(insn, PREFIX_REPNE);
}

/* Neither manual says which of two prefixes of one group wins. */
static bool has_rival_prefixes(const struct ra_insn *insn)
{
	bool fs = has_prefix(insn, PREFIX_FS), gs = has_prefix(insn, PREFIX_GS);
	bool flat = has_prefix(insn, PREFIX_ES) || has_prefix(insn, PREFIX_CS) ||
		    has_prefix(insn, PREFIX_SS) || has_prefix(insn, PREFIX_DS);

	return fs + gs + flat > 1 ||
	       (has_prefix(insn, PREFIX_REP) && has_prefix(insn, PREFIX_REPNE));
}

/* Where f2 or f3 has no meaning it is reserved, and each vendor has made instructions of it. */
static bool has_reserved_rep_prefix(const struct ra_insn *insn)
{
	const ZydisDecodedInstruction *info = &insn->info;

	if (info->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
				ZYDIS_ATTRIB_HAS_XACQUIRE | ZYDIS_ATTRIB_HAS_XRELEASE))
		return false;
	/* Zydis also accepts repne on movs, stos and lods, which compare nothing. */
	if (info->attributes & ZYDIS_ATTRIB_HAS_REPNE)
		return !(info->attributes & ZYDIS_ATTRIB_ACCEPTS_REPE);

	for (int i = 0; i < info->raw.prefix_count; i++) {
		if ((insn->bytes[i] == PREFIX_REP || insn->bytes[i] == PREFIX_REPNE) &&
		    info->raw.prefixes[i].type == ZYDIS_PREFIX_TYPE_MANDATORY)
			return false;
	}
	return has_rep_prefix(insn);
}

static bool is_loop_or_jrcxz(const ZydisDecodedInstruction *info)
{
	return info->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && (info->opcode & 0xfc) == 0xe0;
}

static bool branch_differs(const struct ra_insn *insn)
{
	const ZydisDecodedInstruction *info = &insn->info;
	bool rex_w = info->attributes & ZYDIS_ATTRIB_HAS_REX && info->raw.rex.W;

	/* Intel ignores 66. AMD makes the offset, rip and the stack slot 16 bits wide. */
	if (has_prefix(insn, PREFIX_OPERAND_SIZE) && !rex_w)
		return true;
	/*
	 * On AMD, f2 and f3 replace the condition of loope and loopne. Other branches
	 * ignore them, which "rep ret" and "bnd jmp" rely on.
	 */
	return is_loop_or_jrcxz(info) && has_rep_prefix(insn);
}

static bool opcode_differs(const ZydisDecodedInstruction *info)
{
	switch ((int)info->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		/* A prefetch of a register: AMD faults. */
		return info->opcode_map == ZYDIS_OPCODE_MAP_0F && info->opcode == 0x0d &&
		       info->raw.modrm.mod == 3;
	case ZYDIS_MNEMONIC_PAUSE:
		/* With REX.B, the same opcode is also an exchange with r8. */
		return info->attributes & ZYDIS_ATTRIB_HAS_REX && info->raw.rex.B;
	case ZYDIS_MNEMONIC_LFENCE:
	case ZYDIS_MNEMONIC_MFENCE:
	case ZYDIS_MNEMONIC_SFENCE:
		/* Intel defines eight encodings of each, and AMD only the first. */
		return info->raw.modrm.rm;
	case ZYDIS_MNEMONIC_MOVSXD:
		/* Intel reads two bytes, and AMD four. */
		return info->operand_width == 16;
	case ZYDIS_MNEMONIC_SYSENTER:
		/* AMD has none in long mode. */
		return true;
	default:
		return false;
	}
}

bool ra_insn__depends_on_vendor(const struct ra_insn *insn)
{
	if (has_rival_prefixes(insn))
		return true;
	if (insn->info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
		return branch_differs(insn);
	return has_reserved_rep_prefix(insn) || opcode_differs(&insn->info);
}
