// SPDX-License-Identifier: GPL-2.0
/*
 * An instruction is native only if its extension, its category and every one of
 * its operands, the hidden ones too, are known to be harmless. Whatever a newer
 * Zydis adds is therefore refused.
 */
#include <linux/kernel.h>

#include "allowlist.h"
#include "cpu.h"
#include "vendors.h"

static const bool native_extensions[ZYDIS_ISA_EXT_MAX_VALUE + 1] = {
	[ZYDIS_ISA_EXT_ADOX_ADCX] = true, [ZYDIS_ISA_EXT_AES] = true,
	[ZYDIS_ISA_EXT_AVX] = true, [ZYDIS_ISA_EXT_AVX2] = true,
	[ZYDIS_ISA_EXT_AVX512EVEX] = true, [ZYDIS_ISA_EXT_AVX512VEX] = true,
	[ZYDIS_ISA_EXT_AVXAES] = true, [ZYDIS_ISA_EXT_AVX_VNNI] = true,
	[ZYDIS_ISA_EXT_BASE] = true, [ZYDIS_ISA_EXT_BMI1] = true,
	[ZYDIS_ISA_EXT_BMI2] = true, [ZYDIS_ISA_EXT_F16C] = true,
	[ZYDIS_ISA_EXT_FMA] = true, [ZYDIS_ISA_EXT_GFNI] = true,
	[ZYDIS_ISA_EXT_LONGMODE] = true, [ZYDIS_ISA_EXT_LZCNT] = true,
	[ZYDIS_ISA_EXT_MMX] = true, [ZYDIS_ISA_EXT_MOVBE] = true,
	[ZYDIS_ISA_EXT_PCLMULQDQ] = true, [ZYDIS_ISA_EXT_SHA] = true,
	[ZYDIS_ISA_EXT_SSE] = true, [ZYDIS_ISA_EXT_SSE2] = true,
	[ZYDIS_ISA_EXT_SSE3] = true, [ZYDIS_ISA_EXT_SSE4] = true,
	[ZYDIS_ISA_EXT_SSSE3] = true, [ZYDIS_ISA_EXT_VAES] = true,
	[ZYDIS_ISA_EXT_VPCLMULQDQ] = true, [ZYDIS_ISA_EXT_X87] = true,
};

static const bool native_categories[ZYDIS_CATEGORY_MAX_VALUE + 1] = {
	[ZYDIS_CATEGORY_ADOX_ADCX] = true, [ZYDIS_CATEGORY_AES] = true,
	[ZYDIS_CATEGORY_AVX] = true, [ZYDIS_CATEGORY_AVX2] = true,
	[ZYDIS_CATEGORY_AVX512] = true, [ZYDIS_CATEGORY_AVX512_BITALG] = true,
	[ZYDIS_CATEGORY_AVX512_VBMI] = true, [ZYDIS_CATEGORY_BINARY] = true,
	[ZYDIS_CATEGORY_BITBYTE] = true, [ZYDIS_CATEGORY_BLEND] = true,
	[ZYDIS_CATEGORY_BMI1] = true, [ZYDIS_CATEGORY_BMI2] = true,
	[ZYDIS_CATEGORY_BROADCAST] = true, [ZYDIS_CATEGORY_CMOV] = true,
	[ZYDIS_CATEGORY_COMPRESS] = true, [ZYDIS_CATEGORY_CONFLICT] = true,
	[ZYDIS_CATEGORY_CONVERT] = true, [ZYDIS_CATEGORY_DATAXFER] = true,
	[ZYDIS_CATEGORY_EXPAND] = true, [ZYDIS_CATEGORY_FCMOV] = true,
	[ZYDIS_CATEGORY_FLAGOP] = true, [ZYDIS_CATEGORY_FP16] = true,
	[ZYDIS_CATEGORY_GFNI] = true, [ZYDIS_CATEGORY_IFMA] = true,
	[ZYDIS_CATEGORY_KMASK] = true, [ZYDIS_CATEGORY_LOGICAL] = true,
	[ZYDIS_CATEGORY_LOGICAL_FP] = true, [ZYDIS_CATEGORY_LZCNT] = true,
	[ZYDIS_CATEGORY_MMX] = true, [ZYDIS_CATEGORY_PCLMULQDQ] = true,
	[ZYDIS_CATEGORY_ROTATE] = true, [ZYDIS_CATEGORY_SEMAPHORE] = true,
	[ZYDIS_CATEGORY_SETCC] = true, [ZYDIS_CATEGORY_SHA] = true,
	[ZYDIS_CATEGORY_SHIFT] = true, [ZYDIS_CATEGORY_SSE] = true,
	[ZYDIS_CATEGORY_STTNI] = true, [ZYDIS_CATEGORY_VAES] = true,
	[ZYDIS_CATEGORY_VBMI2] = true, [ZYDIS_CATEGORY_VEX] = true,
	[ZYDIS_CATEGORY_VFMA] = true, [ZYDIS_CATEGORY_VPCLMULQDQ] = true,
	[ZYDIS_CATEGORY_X87_ALU] = true,
};

ZyanStatus ra_insn__decode(struct ra_insn *insn, const u8 *bytes, size_t size)
{
	static ZydisDecoder decoder;
	static bool ready;
	ZydisDecoderContext context;
	ZyanStatus status;

	if (!ready) {
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
		/* Linux does not enable MPX, so its instructions are NOPs. */
		ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
		ready = true;
	}

	insn->bytes = bytes;
	status = ZydisDecoderDecodeInstruction(&decoder, &context, bytes, size, &insn->info);
	insn->end = insn->operands + insn->info.operand_count;
	if (!ZYAN_SUCCESS(status) || !insn->info.operand_count)
		return status;
	return ZydisDecoderDecodeOperands(&decoder, &context, &insn->info, insn->operands,
					  insn->info.operand_count);
}

int ra_access_index(unsigned int bits)
{
	for (int i = 0; ra_access_sizes[i]; i++) {
		if (ra_access_sizes[i] * 8U == bits)
			return i;
	}
	return -1;
}

static bool is_native_register(const ZydisDecodedOperand *operand)
{
	ZydisRegister reg = operand->reg.value;
	int general = ra_general_register(reg), class = ZydisRegisterGetClass(reg);

	/* The translator replaces rsp with another register, so a field must encode it. */
	if (general == RA_RSP)
		return operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG ||
		       operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM ||
		       operand->encoding == ZYDIS_OPERAND_ENCODING_OPCODE;
	if (general >= 0)
		return true;

	switch (class) {
	case ZYDIS_REGCLASS_FLAGS:
	case ZYDIS_REGCLASS_X87:
	case ZYDIS_REGCLASS_MMX:
	case ZYDIS_REGCLASS_XMM:
	case ZYDIS_REGCLASS_YMM:
	case ZYDIS_REGCLASS_ZMM:
	case ZYDIS_REGCLASS_MASK:
		return true;
	default:
		return reg == ZYDIS_REGISTER_MXCSR || reg == ZYDIS_REGISTER_X87CONTROL ||
		       reg == ZYDIS_REGISTER_X87STATUS || reg == ZYDIS_REGISTER_X87TAG;
	}
}

static bool is_native_memory(const struct ra_insn *insn, const ZydisDecodedOperand *operand)
{
	return operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && ra_access_index(operand->size) >= 0 &&
	       operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
	       (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM ||
		insn->info.mnemonic == ZYDIS_MNEMONIC_MOV);
}

static bool is_native(const struct ra_insn *insn)
{
	const ZydisDecodedInstruction *info = &insn->info;
	const ZydisAccessedFlags *flags = info->cpu_flags;

	if (info->meta.isa_ext > ZYDIS_ISA_EXT_MAX_VALUE ||
	    info->meta.category > ZYDIS_CATEGORY_MAX_VALUE ||
	    !native_extensions[info->meta.isa_ext] || !native_categories[info->meta.category] ||
	    info->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED)
		return false;
	if (flags && (flags->tested | flags->modified | flags->set_0 | flags->set_1 |
		      flags->undefined) & ~RA_FLAGS_STATUS)
		return false;

	for (int i = 0; i < info->operand_count; i++) {
		const ZydisDecodedOperand *operand = &insn->operands[i];

		switch ((int)operand->type) {
		case ZYDIS_OPERAND_TYPE_REGISTER:
			if (!is_native_register(operand) ||
			    operand->attributes & ZYDIS_OATTRIB_IS_MULTISOURCE4)
				return false;
			break;
		case ZYDIS_OPERAND_TYPE_MEMORY:
			if (!is_native_memory(insn, operand))
				return false;
			break;
		case ZYDIS_OPERAND_TYPE_IMMEDIATE:
			break;
		default:
			return false;
		}
	}
	return true;
}

static enum ra_treatment interpret(struct ra_op *op, enum ra_op_kind kind)
{
	op->kind = kind;
	return RA_INTERPRET;
}

static bool has_plain_addresses(const struct ra_insn *insn)
{
	u64 segments = ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS;

	return insn->info.address_width == 64 && !(insn->info.attributes & segments);
}

static enum ra_treatment treat_string(const struct ra_insn *insn, struct ra_op *op)
{
	static const u8 kinds[] = {
		[0x4] = RA_OP_MOVS, [0x6] = RA_OP_CMPS, [0xa] = RA_OP_STOS, [0xc] = RA_OP_LODS,
		[0xe] = RA_OP_SCAS,
	};
	u8 kind = kinds[insn->info.opcode & 0xe], prefix = 0;

	for (int i = 0; i < insn->info.raw.prefix_count; i++) {
		if ((insn->bytes[i] & 0xfe) == 0xf2)
			prefix = insn->bytes[i];
	}
	if (!prefix)
		op->repeat = RA_ONCE;
	else if (kind != RA_OP_CMPS && kind != RA_OP_SCAS)
		op->repeat = RA_REPEAT;
	else
		op->repeat = prefix == 0xf3 ? RA_REPEAT_WHILE_EQUAL : RA_REPEAT_UNTIL_EQUAL;
	op->size = insn->operands[0].size / 8;
	return has_plain_addresses(insn) ? interpret(op, kind) : RA_REFUSE;
}

static enum ra_treatment treat_gather(const struct ra_insn *insn, struct ra_op *op)
{
	if (insn->info.address_width != 64)
		return RA_REFUSE;
	op->size = insn->info.raw.vex.W ? 8 : 4;
	op->index_size = insn->info.opcode & 1 ? 8 : 4;
	op->lanes = (insn->info.raw.vex.L ? 32 : 16) / max(op->size, op->index_size);
	op->reg = ZydisRegisterGetId(insn->operands[0].reg.value);
	op->index = ZydisRegisterGetId(insn->operands[1].mem.index);
	op->scale = insn->operands[1].mem.scale;
	op->mask = ZydisRegisterGetId(insn->operands[2].reg.value);
	return interpret(op, RA_OP_GATHER);
}

/* With a bit number in a register, bt, bts, btr and btc can reach far outside the operand. */
static enum ra_treatment treat_bit_test(const struct ra_insn *insn, struct ra_op *op,
					enum ra_op_kind kind)
{
	if (insn->operands[0].type != ZYDIS_OPERAND_TYPE_MEMORY ||
	    insn->operands[1].type != ZYDIS_OPERAND_TYPE_REGISTER)
		return is_native(insn) ? RA_NATIVE : RA_REFUSE;
	op->size = insn->info.operand_width / 8;
	op->reg = ra_general_register(insn->operands[1].reg.value);
	return insn->info.address_width == 64 ? interpret(op, kind) : RA_REFUSE;
}

static enum ra_treatment treat_base_read(const struct ra_insn *insn, struct ra_op *op,
					 enum ra_op_kind kind)
{
	op->size = insn->operands[0].size / 8;
	op->reg = ra_general_register(insn->operands[0].reg.value);
	return interpret(op, kind);
}

static enum ra_treatment treat_stack(const struct ra_insn *insn, enum ra_treatment treatment)
{
	const ZydisDecodedOperand *operand = &insn->operands[0];

	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    ra_general_register(operand->reg.value) < 0)
		return RA_REFUSE;
	return insn->info.operand_width == 64 ? treatment : RA_REFUSE;
}

static enum ra_treatment treat_branch(const struct ra_insn *insn)
{
	const ZydisDecodedInstruction *info = &insn->info;

	if (info->meta.isa_ext != ZYDIS_ISA_EXT_BASE &&
	    info->meta.isa_ext != ZYDIS_ISA_EXT_LONGMODE)
		return RA_REFUSE;
	if (info->meta.branch_type != ZYDIS_BRANCH_TYPE_SHORT &&
	    info->meta.branch_type != ZYDIS_BRANCH_TYPE_NEAR)
		return RA_REFUSE;
	return RA_BRANCH;
}

static enum ra_treatment treat_by_category(const struct ra_insn *insn, struct ra_op *op)
{
	switch ((int)insn->info.meta.category) {
	case ZYDIS_CATEGORY_CALL:
	case ZYDIS_CATEGORY_COND_BR:
	case ZYDIS_CATEGORY_UNCOND_BR:
	case ZYDIS_CATEGORY_RET:
		return treat_branch(insn);
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
	case ZYDIS_CATEGORY_PREFETCH:
	case ZYDIS_CATEGORY_CLDEMOTE:
		/* Zydis also decodes the prefetches of Knights Corner, which fault elsewhere. */
		return insn->info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY ?
		       RA_SKIP : RA_REFUSE;
	case ZYDIS_CATEGORY_STRINGOP:
		return treat_string(insn, op);
	case ZYDIS_CATEGORY_AVX2GATHER:
		return treat_gather(insn, op);
	case ZYDIS_CATEGORY_SYSCALL:
		return RA_SYSCALL;
	default:
		return is_native(insn) ? RA_NATIVE : RA_REFUSE;
	}
}

/* A 32-bit address with mod 0 and SIB base 5 has no base, but Zydis 4.0 can report r13d. */
static bool is_misdecoded(const ZydisDecodedInstruction *info)
{
	return info->address_width == 32 && info->attributes & ZYDIS_ATTRIB_HAS_SIB &&
	       info->raw.modrm.mod == 0 && info->raw.sib.base == RA_RBP;
}

enum ra_treatment ra_insn__treatment(const struct ra_insn *insn, struct ra_op *op)
{
	bool wide = insn->info.operand_width == 64;

	if (is_misdecoded(&insn->info) || ra_insn__depends_on_vendor(insn))
		return RA_REFUSE;

	switch ((int)insn->info.mnemonic) {
	case ZYDIS_MNEMONIC_LEA:
		return RA_LEA;
	case ZYDIS_MNEMONIC_PUSH:
		return treat_stack(insn, RA_PUSH);
	case ZYDIS_MNEMONIC_POP:
		return treat_stack(insn, RA_POP);
	case ZYDIS_MNEMONIC_LEAVE:
		return wide ? RA_LEAVE : RA_REFUSE;
	case ZYDIS_MNEMONIC_ENDBR32:
	case ZYDIS_MNEMONIC_ENDBR64:
	case ZYDIS_MNEMONIC_LFENCE:
	case ZYDIS_MNEMONIC_MFENCE:
	case ZYDIS_MNEMONIC_SFENCE:
	case ZYDIS_MNEMONIC_PAUSE:
		return RA_SKIP;
	case ZYDIS_MNEMONIC_INT:
		return insn->operands[0].imm.value.u == 0x80 ? RA_SYSCALL : RA_REFUSE;
	case ZYDIS_MNEMONIC_BT:
		return treat_bit_test(insn, op, RA_OP_BT);
	case ZYDIS_MNEMONIC_BTS:
		return treat_bit_test(insn, op, RA_OP_BTS);
	case ZYDIS_MNEMONIC_BTR:
		return treat_bit_test(insn, op, RA_OP_BTR);
	case ZYDIS_MNEMONIC_BTC:
		return treat_bit_test(insn, op, RA_OP_BTC);
	case ZYDIS_MNEMONIC_CLD:
		return interpret(op, RA_OP_CLD);
	case ZYDIS_MNEMONIC_STD:
		return interpret(op, RA_OP_STD);
	case ZYDIS_MNEMONIC_PUSHFQ:
		return interpret(op, RA_OP_PUSHF);
	case ZYDIS_MNEMONIC_POPFQ:
		return interpret(op, RA_OP_POPF);
	case ZYDIS_MNEMONIC_XLAT:
		return has_plain_addresses(insn) ? interpret(op, RA_OP_XLAT) : RA_REFUSE;
	case ZYDIS_MNEMONIC_RDFSBASE:
		return treat_base_read(insn, op, RA_OP_RDFSBASE);
	case ZYDIS_MNEMONIC_RDGSBASE:
		return treat_base_read(insn, op, RA_OP_RDGSBASE);
	case ZYDIS_MNEMONIC_RDSSPD:
	case ZYDIS_MNEMONIC_RDSSPQ:
		return interpret(op, RA_OP_RDSSP);
	case ZYDIS_MNEMONIC_XGETBV:
		return interpret(op, RA_OP_XGETBV);
	case ZYDIS_MNEMONIC_RDTSC:
		return interpret(op, RA_OP_RDTSC);
	case ZYDIS_MNEMONIC_RDTSCP:
		return interpret(op, RA_OP_RDTSCP);
	case ZYDIS_MNEMONIC_RDPID:
		return treat_base_read(insn, op, RA_OP_RDPID);
	case ZYDIS_MNEMONIC_CPUID:
		return interpret(op, RA_OP_CPUID);
	case ZYDIS_MNEMONIC_VZEROUPPER:
		return interpret(op, RA_OP_VZEROUPPER);
	case ZYDIS_MNEMONIC_VZEROALL:
		return interpret(op, RA_OP_VZEROALL);
	case ZYDIS_MNEMONIC_FXSAVE:
	case ZYDIS_MNEMONIC_FXSAVE64:
		return interpret(op, RA_OP_FXSAVE);
	case ZYDIS_MNEMONIC_FXRSTOR:
	case ZYDIS_MNEMONIC_FXRSTOR64:
		return interpret(op, RA_OP_FXRSTOR);
	case ZYDIS_MNEMONIC_XSAVE:
	case ZYDIS_MNEMONIC_XSAVE64:
		return interpret(op, RA_OP_XSAVE);
	case ZYDIS_MNEMONIC_XSAVEC:
	case ZYDIS_MNEMONIC_XSAVEC64:
		return interpret(op, RA_OP_XSAVEC);
	case ZYDIS_MNEMONIC_XRSTOR:
	case ZYDIS_MNEMONIC_XRSTOR64:
		return interpret(op, RA_OP_XRSTOR);
	default:
		return treat_by_category(insn, op);
	}
}
