// SPDX-License-Identifier: GPL-2.0
/*
 * Turn a block of the thread's instructions into code that does the same to the copy.
 */
#include <linux/bits.h>
#include <linux/kernel.h>
#include <stddef.h>

#include "../../../../../arch/x86/include/asm/insn-branch.h"
#include "allowlist.h"
#include "emit.h"

static int general_register(const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return RA_NO_REG;
	return ra_general_register(operand->reg.value);
}

static bool is_vector_register(const ZydisDecodedOperand *operand)
{
	ZydisRegister reg = operand->reg.value;

	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       ((reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_ZMM31) ||
		(reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7));
}

static const ZydisDecodedOperand *memory_operand(const struct ra_insn *insn)
{
	const ZydisDecodedOperand *operand;

	for (operand = insn->operands; operand < insn->end; operand++) {
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN)
			return operand;
	}
	return NULL;
}

static u8 needs_of(const struct ra_insn *insn)
{
	const ZydisDecodedInstruction *info = &insn->info;
	ZydisInstructionCategory category = info->meta.category;
	u8 needs = 0;
	const ZydisDecodedOperand *operand;

	if (category == ZYDIS_CATEGORY_X87_ALU || info->meta.isa_ext == ZYDIS_ISA_EXT_X87 ||
	    info->meta.isa_ext == ZYDIS_ISA_EXT_MMX)
		return RA_NEEDS_X87;
	if (info->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT)
		return 0;

	for (operand = insn->operands; operand < insn->end; operand++) {
		ZydisRegister reg = operand->reg.value;

		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
			continue;
		if (reg >= ZYDIS_REGISTER_MM0 && reg <= ZYDIS_REGISTER_MM7)
			needs |= RA_NEEDS_X87;
		else if (is_vector_register(operand) || reg == ZYDIS_REGISTER_MXCSR)
			needs |= RA_NEEDS_VECTORS;
	}
	if (needs && info->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		needs |= RA_NEEDS_VZEROUPPER;

	/* A conversion from memory to an integer rounds, yet has no vector operand. */
	if (category == ZYDIS_CATEGORY_CONVERT ||
	    (needs && category != ZYDIS_CATEGORY_DATAXFER && category != ZYDIS_CATEGORY_LOGICAL &&
	     category != ZYDIS_CATEGORY_LOGICAL_FP))
		needs |= RA_NEEDS_MXCSR;
	return needs;
}

/* Many "written" registers keep some or all of their value. Those of plain moves do not. */
static bool is_overwritten(const struct ra_insn *insn, const ZydisDecodedOperand *operand)
{
	ZydisMnemonic mnemonic = insn->info.mnemonic;

	return operand == insn->operands && operand->size >= 32 &&
	       (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVZX ||
		mnemonic == ZYDIS_MNEMONIC_MOVSX || mnemonic == ZYDIS_MNEMONIC_MOVSXD);
}

/* Keep the prefixes that select an operation. Segment and address size are dealt with. */
static void copy_prefixes(struct ra_emitter *e, const struct ra_insn *insn, u8 rex_mask)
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
		ra_emit__byte(e, operand_size);
	if (mandatory)
		ra_emit__byte(e, mandatory);
	if ((last & 0xf0) == 0x40)
		ra_emit__byte(e, last & rex_mask);
}

static void set_field(u8 *byte, int shift, int reg)
{
	*byte = (*byte & ~(7 << shift)) | reg << shift;
}

/* Copy the instruction, with (@pointer) as its memory operand and @stack in place of rsp. */
static void copy_insn(struct ra_emitter *e, const struct ra_insn *insn, int pointer, int stack)
{
	const ZydisDecodedInstruction *info = &insn->info;
	unsigned int start = info->raw.prefix_count, rest;
	bool has_modrm = info->attributes & ZYDIS_ATTRIB_HAS_MODRM;
	u8 *opcode, *modrm;
	const ZydisDecodedOperand *operand;

	/* REX.X and REX.B extend an address, and REX.R means nothing without a ModRM byte. */
	copy_prefixes(e, insn, pointer == RA_NO_REG ? 0xff : has_modrm ? 0xfc : 0xf8);
	opcode = e->at;

	if (pointer == RA_NO_REG) {
		ra_emit__bytes(e, insn->bytes + start, info->length - start);
	} else if (has_modrm) {
		rest = info->raw.modrm.offset + 1 + !!(info->attributes & ZYDIS_ATTRIB_HAS_SIB) +
		       info->raw.disp.size / 8;
		ra_emit__bytes(e, insn->bytes + start, info->raw.modrm.offset - start);
		ra_emit__byte(e, info->raw.modrm.reg << 3 | pointer);
		ra_emit__bytes(e, insn->bytes + rest, info->length - rest);
		/* Three-byte VEX and EVEX have X and B, inverted. */
		if (opcode[0] == 0xc4 || opcode[0] == 0x62)
			opcode[1] |= 0x60;
	} else {
		/* A move between the accumulator and an absolute address: use the ModRM form. */
		ra_emit__byte(e, 0x88 | ((info->opcode & 3) ^ 2));
		ra_emit__byte(e, RA_RAX << 3 | pointer);
	}

	if (stack == RA_NO_REG)
		return;
	modrm = opcode + info->raw.modrm.offset - start;
	for (operand = insn->operands; operand < insn->end; operand++) {
		if (general_register(operand) != RA_RSP)
			continue;
		if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG)
			set_field(modrm, 3, stack);
		else if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM)
			set_field(modrm, 0, stack);
		else
			set_field(opcode + (info->opcode_map == ZYDIS_OPCODE_MAP_0F), 0, stack);
	}
}

/* Narrow ones first: loading xmm0 clears the rest of ymm0, which may be an operand too. */
static void load_vectors(struct ra_emitter *e, const struct ra_insn *insn, bool legacy)
{
	static const ZydisRegisterClass classes[] = {
		ZYDIS_REGCLASS_MASK, ZYDIS_REGCLASS_XMM, ZYDIS_REGCLASS_YMM, ZYDIS_REGCLASS_ZMM,
	};
	const ZydisDecodedOperand *operand;

	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		for (operand = insn->operands; operand < insn->end; operand++) {
			if (is_vector_register(operand) &&
			    ZydisRegisterGetClass(operand->reg.value) == classes[i])
				ra_emit__vector(e, operand->reg.value, legacy, false);
		}
	}
}

static void translate_native(struct ra_emitter *e, const struct ra_insn *insn)
{
	bool legacy = insn->info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
	const ZydisDecodedOperand *memory = memory_operand(insn);
	int pointer = RA_NO_REG, stack = RA_NO_REG;
	u32 used = 0, read = 0, written = 0;
	const ZydisDecodedOperand *operand;

	for (operand = insn->operands; operand < insn->end; operand++) {
		int reg = general_register(operand);

		if (reg == RA_NO_REG)
			continue;
		used |= BIT(reg);
		if (!is_overwritten(insn, operand))
			read |= BIT(reg);
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			written |= BIT(reg);
	}

	if (memory) {
		ra_emit__access(e, &insn->info, memory);
		pointer = RA_RSI;
	}
	e->busy = used;
	if (memory && read & BIT(RA_RSI)) {
		pointer = ra_emit__scratch(e);
		ra_emit__sum(e, pointer, RA_RSI, 0);
	}
	if (used & BIT(RA_RSP))
		stack = ra_emit__use(e, RA_RSP);
	for (read &= ~BIT(RA_RSP); read; read &= read - 1)
		ra_emit__use(e, __builtin_ctz(read));
	load_vectors(e, insn, legacy);

	copy_insn(e, insn, pointer, stack);

	for (; written; written &= written - 1) {
		int reg = __builtin_ctz(written);

		ra_emit__store(e, reg, reg == RA_RSP ? stack : reg);
	}
	for (operand = insn->operands; operand < insn->end; operand++) {
		if (is_vector_register(operand) &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			ra_emit__vector(e, operand->reg.value, legacy, true);
	}
}

static void translate_lea(struct ra_emitter *e, const struct ra_insn *insn)
{
	int slot = general_register(&insn->operands[0]), reg = slot;
	unsigned int width = insn->info.operand_width;

	if (slot == RA_RSP || width == 16) {
		/* Not a register that the address may need. */
		reg = ra_general_register(insn->operands[1].mem.base);
		e->busy |= reg == RA_NO_REG ? 0 : BIT(reg);
		reg = ra_general_register(insn->operands[1].mem.index);
		e->busy |= reg == RA_NO_REG ? 0 : BIT(reg);
		reg = ra_emit__use(e, slot);
	}
	ra_emit__offset(e, reg, width, &insn->info, &insn->operands[1]);
	ra_emit__store(e, slot, reg);
}

/* Returns a real register, not rsi, with the value of the first operand. */
static int first_operand(struct ra_emitter *e, const struct ra_insn *insn)
{
	const ZydisDecodedOperand *operand = &insn->operands[0];
	int slot = general_register(operand), reg;

	if (slot != RA_NO_REG && slot != RA_RSI)
		return ra_emit__use(e, slot);

	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		ra_emit__access(e, &insn->info, operand);
	reg = ra_emit__scratch(e);
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		ra_emit__read(e, reg);
	else if (slot == RA_RSI)
		ra_emit__load(e, reg, slot);
	else
		ra_emit__sum(e, reg, RA_NO_REG, operand->imm.value.s);
	return reg;
}

static void push(struct ra_emitter *e, int reg)
{
	ra_emit__call(e, RA_STUB_PUSH);
	ra_emit__write(e, reg);
}

static void pop(struct ra_emitter *e, int slot)
{
	int reg = slot == RA_RSP || slot > RA_R15 ? RA_RSI : slot;

	ra_emit__call(e, RA_STUB_POP);
	ra_emit__read(e, reg);
	ra_emit__store(e, slot, reg);
}

static void translate_pop(struct ra_emitter *e, const struct ra_insn *insn)
{
	int slot = general_register(&insn->operands[0]);

	if (slot != RA_NO_REG) {
		pop(e, slot);
		return;
	}
	pop(e, RA_RESULT);
	ra_emit__access(e, &insn->info, &insn->operands[0]);
	ra_emit__write(e, ra_emit__use(e, RA_RESULT));
}

static void set_taken(struct ra_emitter *e, bool taken)
{
	ra_emit__byte(e, 0xc6);
	ra_emit__field(e, 0, offsetof(struct ra_cpu, taken));
	ra_emit__byte(e, taken);
}

static void translate_condition(struct ra_emitter *e, const ZydisDecodedInstruction *info)
{
	u8 *skip;

	if ((info->opcode & 0xf0) != 0xe0) {
		/* setcc, for jcc */
		ra_emit__byte(e, 0x0f);
		ra_emit__byte(e, 0x90 | (info->opcode & 0xf));
		ra_emit__field(e, 0, offsetof(struct ra_cpu, taken));
		return;
	}

	/* loop and jrcxz have no such twin. Let them jump over one instruction. */
	ra_emit__use(e, RA_RCX);
	set_taken(e, true);
	if (info->address_width == 32)
		ra_emit__byte(e, 0x67);
	ra_emit__byte(e, info->opcode);
	skip = e->at++;
	set_taken(e, false);
	*skip = e->at - (skip + 1);
	ra_emit__store(e, RA_RCX, RA_RCX);
}

static void translate_branch(struct ra_emitter *e, const struct ra_insn *insn,
			     const struct branch_desc *desc)
{
	int reg;

	if (desc->conditional)
		translate_condition(e, &insn->info);
	if (desc->indirect)
		ra_emit__store(e, RA_RESULT, first_operand(e, insn));

	if (desc->kind == BRANCH_KIND_CALL) {
		reg = ra_emit__use(e, RA_BLOCK_IP);
		ra_emit__sum(e, reg, reg, e->next_ip);
		push(e, reg);
	} else if (desc->kind == BRANCH_KIND_RETURN) {
		pop(e, RA_RESULT);
		if (!insn->info.operand_count_visible)
			return;
		reg = ra_emit__use(e, RA_RSP);
		ra_emit__sum(e, reg, reg, (u16)insn->operands[0].imm.value.u);
		ra_emit__store(e, RA_RSP, reg);
	}
}

static bool describe_branch(const struct ra_insn *insn, u64 offset, struct branch_desc *desc)
{
	x86_branch_classify(insn->bytes, insn->info.length, offset, true, desc);
	return desc->len == insn->info.length &&
	       (desc->kind == BRANCH_KIND_JUMP || desc->kind == BRANCH_KIND_CALL ||
		desc->kind == BRANCH_KIND_RETURN);
}

static enum ra_block_end translate_insn(struct ra_emitter *e, const struct ra_insn *insn,
					struct ra_block *block)
{
	switch (ra_insn__treatment(insn, &block->op)) {
	case RA_SKIP:
		break;
	case RA_NATIVE:
		block->needs |= needs_of(insn);
		translate_native(e, insn);
		break;
	case RA_LEA:
		translate_lea(e, insn);
		break;
	case RA_PUSH:
		push(e, first_operand(e, insn));
		break;
	case RA_POP:
		translate_pop(e, insn);
		break;
	case RA_LEAVE:
		ra_emit__store(e, RA_RSP, ra_emit__use(e, RA_RBP));
		pop(e, RA_RBP);
		break;
	case RA_BRANCH:
		if (!describe_branch(insn, e->next_ip - insn->info.length, &block->branch))
			return RA_BLOCK_REFUSED;
		translate_branch(e, insn, &block->branch);
		return RA_BLOCK_BRANCHES;
	case RA_INTERPRET:
		if (block->op.kind >= RA_OP_VZEROUPPER)
			block->needs |= RA_NEEDS_VECTORS;
		if (memory_operand(insn)) {
			ra_emit__address(e, &insn->info, memory_operand(insn));
			ra_emit__store(e, RA_RESULT, RA_RSI);
		}
		return RA_BLOCK_INTERPRETS;
	case RA_SYSCALL:
		return RA_BLOCK_SYSCALL;
	case RA_REFUSE:
	default:
		return RA_BLOCK_REFUSED;
	}
	return RA_BLOCK_CONTINUES;
}

size_t ra_block__translate(struct ra_block *block, const u8 *bytes, size_t size, u8 *code,
			   const u8 *stubs)
{
	struct ra_emitter e = { .at = code, .stubs = stubs };
	struct ra_insn insn;

	*block = (struct ra_block) { .code = code };
	size = min_t(size_t, size, RA_MAX_BLOCK_SIZE);

	while (block->end == RA_BLOCK_CONTINUES && block->nr_insns < RA_MAX_BLOCK_INSNS) {
		size_t left = min_t(size_t, size - e.next_ip, RA_MAX_INSN_SIZE);
		ZyanStatus status = ra_insn__decode(&insn, bytes + e.next_ip, left);

		if (status == ZYDIS_STATUS_NO_MORE_DATA && left < RA_MAX_INSN_SIZE) {
			if (!block->nr_insns)
				return 0;
			break;
		}
		block->nr_insns++;
		if (ZYAN_SUCCESS(status)) {
			e.next_ip += insn.info.length;
			e.busy = 0;
			block->end = translate_insn(&e, &insn, block);
		} else {
			e.next_ip += left;
			block->end = RA_BLOCK_REFUSED;
		}
	}

	block->size = e.next_ip;
	memcpy(block->bytes, bytes, block->size);
	/* ret */
	ra_emit__byte(&e, 0xc3);
	return e.at - code;
}
