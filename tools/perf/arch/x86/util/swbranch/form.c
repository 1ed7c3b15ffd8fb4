// SPDX-License-Identifier: GPL-2.0
#include <linux/bits.h>
#include <linux/kernel.h>
#include <string.h>

#include "../../../../../arch/x86/include/asm/insn-branch.h"
#include "form.h"

static int general_register(const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return RA_NO_REG;
	return ra_general_register(operand->reg.value);
}

static bool is_in_class(const ZydisDecodedOperand *operand, ZydisRegisterClass class)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       ZydisRegisterGetClass(operand->reg.value) == class;
}

static void describe_memory(struct ra_memory *memory, const struct ra_insn *insn,
			    const ZydisDecodedOperand *operand)
{
	bool write = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	const ZydisDecodedInstructionRaw *raw = &insn->info.raw;
	const ZydisDecodedOperandMem *mem = &operand->mem;
	bool is_relative = mem->base == ZYDIS_REGISTER_RIP || mem->base == ZYDIS_REGISTER_EIP;
	s8 short_disp = raw->disp.size == 8 ? insn->bytes[raw->disp.offset] : 0;

	*memory = (struct ra_memory) {
		.is_there	= true,
		.base		= is_relative ? RA_IP : ra_general_register(mem->base),
		/* A gather's vector of indices is left to the interpreter. */
		.index		= ra_general_register(mem->index),
		.segment	= mem->segment == ZYDIS_REGISTER_FS ? RA_FS_BASE :
				  mem->segment == ZYDIS_REGISTER_GS ? RA_GS_BASE : RA_NO_REG,
		.scale		= mem->scale,
		.stub		= RA_STUB_ACCESS + 2 * ra_access_index(operand->size) + write,
		.disp_scale	= short_disp ? mem->disp.value / short_disp : 1,
		.disp		= { raw->disp.offset, raw->disp.size / 8 },
	};
}

/*
 * Is @operand's old value irrelevant? Many registers that Zydis calls written keep
 * some or all of their value, so trust only plain moves of 32 bits or more.
 */
static bool is_overwritten(const struct ra_insn *insn, const ZydisDecodedOperand *operand)
{
	ZydisMnemonic mnemonic = insn->info.mnemonic;

	return operand == insn->operands && operand->size >= 32 &&
	       (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVZX ||
		mnemonic == ZYDIS_MNEMONIC_MOVSX || mnemonic == ZYDIS_MNEMONIC_MOVSXD);
}

static void list_general_registers(struct ra_native *native, const struct ra_insn *insn)
{
	const ZydisDecodedOperand *operand;

	for (operand = insn->operands; operand < insn->end; operand++) {
		int reg = general_register(operand);

		if (reg == RA_NO_REG)
			continue;
		native->used |= BIT(reg);
		if (!is_overwritten(insn, operand))
			native->read |= BIT(reg);
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			native->written |= BIT(reg);
		if (reg == RA_RSP)
			native->stack_fields |=
				operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG ? 8 : 1;
	}
}

/* Narrow ones first: loading xmm0 clears the rest of ymm0, which may be an operand too. */
static void list_vectors(struct ra_native *native, const struct ra_insn *insn)
{
	static const ZydisRegisterClass classes[] = {
		ZYDIS_REGCLASS_MASK, ZYDIS_REGCLASS_XMM, ZYDIS_REGCLASS_YMM, ZYDIS_REGCLASS_ZMM,
	};
	const ZydisDecodedOperand *operand;

	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		for (operand = insn->operands; operand < insn->end; operand++) {
			if (!is_in_class(operand, classes[i]))
				continue;
			if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
				native->written_vectors |= BIT(native->nr_vectors);
			native->vectors[native->nr_vectors++] = operand->reg.value;
		}
	}
}

static u8 needs_of(const struct ra_insn *insn, const struct ra_native *native)
{
	const ZydisDecodedInstructionMeta *meta = &insn->info.meta;
	const ZydisDecodedOperand *operand;

	if (meta->category == ZYDIS_CATEGORY_X87_ALU || meta->isa_ext == ZYDIS_ISA_EXT_X87 ||
	    meta->isa_ext == ZYDIS_ISA_EXT_MMX)
		return RA_NEEDS_X87;
	for (operand = insn->operands; operand < insn->end; operand++) {
		if (is_in_class(operand, ZYDIS_REGCLASS_MMX))
			return RA_NEEDS_X87;
	}
	return native->nr_vectors && !native->is_legacy ? RA_NEEDS_VZEROUPPER : 0;
}

/*
 * Copy the prefixes that select an operation. Drop segment and address-size prefixes,
 * which ra_emit__address() has already applied.
 */
static u8 *copy_prefixes(u8 *at, const struct ra_insn *insn, u8 rex_mask)
{
	const ZydisDecodedInstructionRaw *raw = &insn->info.raw;
	u8 operand_size = 0, mandatory = 0, last = 0;

	for (int i = 0; i < raw->prefix_count; i++) {
		last = raw->prefixes[i].value;
		if (last == 0x66)
			operand_size = last;
		else if (raw->prefixes[i].type == ZYDIS_PREFIX_TYPE_MANDATORY)
			mandatory = last;
	}
	if (operand_size)
		*at++ = operand_size;
	if (mandatory)
		*at++ = mandatory;
	if ((last & 0xf0) == 0x40)
		*at++ = last & rex_mask;
	return at;
}

static void write_head(struct ra_native *native, const struct ra_insn *insn, bool has_memory)
{
	const ZydisDecodedInstruction *info = &insn->info;
	bool has_modrm = info->attributes & ZYDIS_ATTRIB_HAS_MODRM;
	unsigned int start = info->raw.prefix_count;
	u8 *opcode, *end;

	/* REX.X and REX.B extend an address, and REX.R means nothing without a ModRM byte. */
	opcode = copy_prefixes(native->head, insn, !has_memory ? 0xff : has_modrm ? 0xfc : 0xf8);

	if (has_modrm) {
		native->tail = info->raw.modrm.offset + 1;
		end = mempcpy(opcode, insn->bytes + start, native->tail - start);
	} else if (!has_memory) {
		native->tail = info->raw.imm[0].size ? info->raw.imm[0].offset : info->length;
		end = mempcpy(opcode, insn->bytes + start, native->tail - start);
	} else {
		/* A move between the accumulator and an absolute address: use the ModRM form. */
		native->tail = info->raw.disp.offset;
		opcode[0] = 0x88 | ((info->opcode & 3) ^ 2);
		end = opcode + 2;
	}

	if (has_memory) {
		native->tail += !!(info->attributes & ZYDIS_ATTRIB_HAS_SIB) +
				info->raw.disp.size / 8;
		end[-1] = has_modrm ? info->raw.modrm.reg << 3 : 0;
		/* Three-byte VEX and EVEX have X and B, inverted. */
		if (opcode[0] == 0xc4 || opcode[0] == 0x62)
			opcode[1] |= 0x60;
	}
	end[-1] &= ~(7 * native->stack_fields);
	native->head_size = end - native->head;
}

static enum ra_flags_use flags_use_of(const ZydisDecodedInstruction *info)
{
	switch ((int)info->mnemonic) {
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_NEG:
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_TEST:
	case ZYDIS_MNEMONIC_XOR:
		return RA_FLAGS_REPLACED;
	default:
		return info->cpu_flags && info->cpu_flags->tested ? RA_FLAGS_READ :
								    RA_FLAGS_IGNORED;
	}
}

static void describe_native(struct ra_form *form, const struct ra_insn *insn)
{
	struct ra_native *native = &form->native;

	*native = (struct ra_native) {
		.is_legacy = insn->info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY,
	};
	list_general_registers(native, insn);
	if (insn->info.opcode_map != ZYDIS_OPCODE_MAP_DEFAULT)
		list_vectors(native, insn);
	write_head(native, insn, form->memory.is_there);
	form->needs = needs_of(insn, native);
}

static bool describe_branch(struct ra_site *site, const struct ra_insn *insn)
{
	struct branch_desc desc;

	x86_branch_classify(insn->bytes, insn->info.length, 0, true, &desc);
	*site = (struct ra_site) {
		.kind		= desc.kind,
		.len		= desc.len,
		.conditional	= desc.conditional,
		.indirect	= desc.indirect,
	};
	return desc.len == insn->info.length && desc.kind >= BRANCH_KIND_JUMP &&
	       desc.kind <= BRANCH_KIND_RETURN;
}

void ra_form__describe(struct ra_form *form, const struct ra_insn *insn)
{
	const ZydisDecodedInstruction *info = &insn->info;
	const ZydisDecodedOperand *operand;

	*form = (struct ra_form) {
		.length	= info->length,
		.opcode	= info->opcode,
		.width	= info->operand_width,
		.first	= info->operand_count ? general_register(insn->operands) : RA_NO_REG,
		.imm	= { info->raw.imm[0].offset, info->raw.imm[0].size / 8 },
	};
	form->treatment = ra_insn__treatment(insn, &form->op);

	for (operand = insn->operands; operand < insn->end; operand++) {
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN) {
			describe_memory(&form->memory, insn, operand);
			break;
		}
	}
	form->memory.is_32bit = info->address_width == 32;

	if (form->treatment == RA_NATIVE)
		describe_native(form, insn);
	if (form->treatment == RA_BRANCH && !describe_branch(&form->site, insn))
		form->treatment = RA_REFUSE;
	if (!ra_treatment__ends_block(form->treatment))
		form->flags_use = flags_use_of(info);
}

unsigned int ra_form__key_size(const struct ra_form *form, const struct ra_insn *insn)
{
	const ZydisDecodedInstructionRaw *raw = &insn->info.raw;
	const ZydisDecodedOperand *operand;

	/* Later bytes can matter: the vector of an "int", or a displacement that EVEX scales. */
	if (form->treatment == RA_REFUSE || form->treatment == RA_SYSCALL ||
	    (insn->info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
	     insn->info.encoding != ZYDIS_INSTRUCTION_ENCODING_VEX))
		return 0;
	/* An immediate can name a register. */
	for (operand = insn->operands; operand < insn->end; operand++) {
		if (operand->encoding == ZYDIS_OPERAND_ENCODING_IS4)
			return 0;
	}
	return raw->disp.size ? raw->disp.offset : form->imm.size ? form->imm.offset : form->length;
}
