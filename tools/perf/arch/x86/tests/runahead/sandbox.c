// SPDX-License-Identifier: GPL-2.0
/*
 * Decode what the translator writes, and check that it cannot leave its sandbox.
 * These rules apply to the output, and are independent of the allowlist, which
 * applies to the input. Then check that seccomp would still confine code that did
 * escape.
 */
#include <linux/kernel.h>
#include <string.h>

#include "../../util/swbranch/memo.h"
#include "../../util/swbranch/xstate.h"
#include "debug.h"
#include "encodings.h"
#include "tests/runahead/confined.h"

#define RANDOM_BLOCKS	40000
#define STUBS_SIZE	8192

/* Prefixes of mnemonics that are harmful or unpredictable, whatever their operands. */
static const char * const forbidden[] = {
	"bnd", "clac", "clf", "cli", "clr", "clw", "clz", "cpuid", "enc", "enq", "enter", "fnsave",
	"frstor", "fxr", "fxs", "getsec", "hlt", "hreset", "ins", "int", "inv", "iret", "ldtile",
	"llwp", "lwp", "maskmov", "mcommit", "monitor", "movdir", "mwait", "out", "pconfig",
	"pop", "ptwrite", "push", "rd", "senduipi", "stac", "std", "sti", "swapgs", "sys", "tile",
	"tpause", "ui", "umonitor", "umwait", "vgather", "vmaskmovdqu", "vmcall", "vmfunc",
	"vmmcall", "vpgather", "vpscatter", "vscatter", "wr", "xabort", "xbegin", "xend",
	"xlat", "xrstor", "xsave", "xsetbv",
};

static u8 code[STUBS_SIZE + RA_MAX_BLOCK_CODE];

/* For each real register, how many bytes of the copy's memory it may read and write. */
struct rights {
	u8	read;
	u8	write;
};

static bool is_forbidden(ZydisMnemonic mnemonic)
{
	if (mnemonic == ZYDIS_MNEMONIC_INSERTPS || mnemonic == ZYDIS_MNEMONIC_POPCNT)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(forbidden); i++) {
		if (!strncmp(ZydisMnemonicGetString(mnemonic), forbidden[i], strlen(forbidden[i])))
			return true;
	}
	return false;
}

static int register_number(ZydisRegister reg)
{
	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 ? ZydisRegisterGetId(reg) : -1;
}

/* Is this part of &struct ra_cpu the copy's own state, and not one of the engine's pointers? */
static bool is_in_registers(s64 offset, size_t size)
{
	return (offset >= 0 && offset + size <= offsetof(struct ra_cpu, ah_of)) ||
	       (offset >= (s64)offsetof(struct ra_cpu, mask) &&
		offset + size <= offsetof(struct ra_cpu, fx));
}

static bool memory_is_safe(const struct ra_insn *insn, const ZydisDecodedOperand *operand,
			   const struct rights *rights)
{
	const ZydisDecodedOperandMem *mem = &operand->mem;
	int base = register_number(mem->base);
	size_t size = operand->size / 8;

	if (insn->info.mnemonic == ZYDIS_MNEMONIC_LEA)
		return true;
	if (base < 0 || mem->index != ZYDIS_REGISTER_NONE || insn->info.address_width != 64 ||
	    mem->segment == ZYDIS_REGISTER_FS || mem->segment == ZYDIS_REGISTER_GS || !size)
		return false;
	if (insn->info.mnemonic >= ZYDIS_MNEMONIC_BT && insn->info.mnemonic <= ZYDIS_MNEMONIC_BTS &&
	    insn->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER)
		return false;
	if (base == RA_RSP)
		return is_in_registers(mem->disp.value, size);
	return !mem->disp.value && size <= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ?
					    rights[base].write : rights[base].read);
}

static bool register_is_safe(ZydisRegister reg, bool written)
{
	int class = ZydisRegisterGetClass(reg);

	if (register_number(reg) == RA_RSP)
		return false;
	return class != ZYDIS_REGCLASS_SEGMENT && class != ZYDIS_REGCLASS_CONTROL &&
	       class != ZYDIS_REGCLASS_DEBUG && class != ZYDIS_REGCLASS_TABLE &&
	       class != ZYDIS_REGCLASS_TMM && reg != ZYDIS_REGISTER_PKRU &&
	       (class != ZYDIS_REGCLASS_IP || !written);
}

static bool insn_is_safe(const struct ra_insn *insn, struct rights *rights)
{
	const ZydisDecodedOperand *operands = insn->operands, *operand;
	struct rights copied = {};

	if (is_forbidden(insn->info.mnemonic))
		return false;
	for (operand = operands; operand < insn->end; operand++) {
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    !memory_is_safe(insn, operand, rights))
			return false;
	}

	if (insn->info.mnemonic == ZYDIS_MNEMONIC_LEA && insn->info.operand_width == 64 &&
	    operands[1].mem.base == ZYDIS_REGISTER_RSI && !operands[1].mem.disp.value &&
	    operands[1].mem.index == ZYDIS_REGISTER_NONE)
		copied = rights[RA_RSI];

	for (operand = operands; operand < insn->end; operand++) {
		bool written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
			continue;
		if (!register_is_safe(operand->reg.value, written))
			return false;
		if (written && register_number(operand->reg.value) >= 0)
			rights[register_number(operand->reg.value)] = copied;
	}
	return true;
}

/* A call that returns must be to a stub. Those for an access leave a checked pointer in rsi. */
static bool call_is_safe(size_t stub, struct rights *rights)
{
	static const u8 sizes[] = { 8, 1, 2, 4, 8, 10, 16, 28, 32, 64 };
	size_t access = stub % RA_STUB_KEEPING_FLAGS;
	bool write = access < RA_STUB_ACCESS ? access == RA_STUB_PUSH : access % 2;

	memset(rights, 0, 16 * sizeof(*rights));
	if (stub >= 2 * RA_STUB_KEEPING_FLAGS)
		return stub == RA_STUB_LEND_X87 || stub == RA_STUB_NEAR;
	rights[RA_RSI] = (struct rights) { sizes[access / 2], write ? sizes[access / 2] : 0 };
	return true;
}

/* For a stub that does not simply return: the size of the bytes that end the block. Else 0. */
static size_t size_of_ending(size_t stub, size_t at)
{
	const struct ra_exit *exit = (void *)(code + at);

	if (stub == RA_STUB_EXIT)
		return sizeof(*exit) + (exit->kind == RA_EXIT_INTERPRET) * sizeof(struct ra_op);
	/* jmp *%r11 */
	if (stub == RA_STUB_FAR || stub == RA_STUB_FIND)
		return memcmp(code + at, "\x41\xff\xe3", 3) ? 0 : 3;
	return 0;
}

/* Follow every path from @at. Each must reach an ending before @end, and jump only forward. */
static bool code_is_safe(size_t at, size_t end)
{
	struct rights rights[16] = {};

	for (;;) {
		ZydisInstructionCategory category;
		struct ra_insn insn;
		size_t target;

		if (at >= end || !ZYAN_SUCCESS(ra_insn__decode(&insn, code + at, end - at)))
			return false;
		at += insn.info.length;
		category = insn.info.meta.category;
		target = at + insn.info.raw.imm[0].value.s;

		if (insn.bytes[0] == 0xe8) {
			size_t stub = target / RA_STUB_SIZE, ending = size_of_ending(stub, at);

			if (target % RA_STUB_SIZE || ending)
				return !(target % RA_STUB_SIZE) && at + ending <= end;
			if (!call_is_safe(stub, rights))
				return false;
		} else if (category == ZYDIS_CATEGORY_COND_BR || insn.bytes[0] == 0xeb) {
			if (target < at || !code_is_safe(target, end))
				return false;
			if (insn.bytes[0] == 0xeb)
				return true;
			memset(rights, 0, sizeof(rights));
		} else if (!insn_is_safe(&insn, rights)) {
			return false;
		}
	}
}

static bool translates_safely(const u8 *bytes, size_t size, size_t nr_insns)
{
	static struct ra_memo memo;
	/* Sometimes place the code so that the page ends within it, or just after it. */
	u32 offset = RA_PAGE_SIZE - 1 - random_below(random_below(4) ? RA_PAGE_SIZE : size);
	size_t length = ra_block__translate(&memo, bytes, size, offset, code + STUBS_SIZE, code);

	if (length <= nr_insns * RA_MAX_INSN_CODE && code_is_safe(STUBS_SIZE, STUBS_SIZE + length))
		return true;

	pr_debug("unsafe translation of");
	for (size_t i = 0; i < size; i++)
		pr_debug(" %02x", bytes[i]);
	pr_debug("\n");
	return false;
}

static bool met[ZYDIS_MNEMONIC_MAX_VALUE + 1];
static ZydisDecoder other_decoders[2];

/* Count as met the mnemonics that decode only in other modes, which the engine never sees. */
static void meet_in_other_modes(const struct encoding *encoding)
{
	ZydisDecodedInstruction info;

	for (size_t i = 0; i < ARRAY_SIZE(other_decoders); i++) {
		if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&other_decoders[i], NULL, encoding,
							       sizeof(*encoding), &info)))
			met[info.mnemonic] = true;
	}
}

static int count_unmet_mnemonics(void)
{
	int unmet = 0;

	ZydisDecoderInit(&other_decoders[0], ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	ZydisDecoderInit(&other_decoders[1], ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&other_decoders[1], ZYDIS_DECODER_MODE_KNC, ZYAN_TRUE);
	ZydisDecoderEnableMode(&other_decoders[1], ZYDIS_DECODER_MODE_WBNOINVD, ZYAN_TRUE);
	encodings__walk(meet_in_other_modes);

	for (int mnemonic = ZYDIS_MNEMONIC_INVALID + 1; mnemonic <= ZYDIS_MNEMONIC_MAX_VALUE;
	     mnemonic++) {
		if (!met[mnemonic]) {
			pr_debug("never met %s\n", ZydisMnemonicGetString(mnemonic));
			unmet++;
		}
	}
	return unmet;
}

static int test__every_instruction(struct test_suite *test __maybe_unused,
				   int subtest __maybe_unused)
{
	const struct encoding *forms;
	size_t nr = encodings__forms(&forms), refused = 0;

	ra_xstate__probe();
	for (size_t i = 0; i < nr; i++) {
		struct ra_insn insn;
		struct ra_op op;

		ra_insn__decode(&insn, forms[i].bytes, sizeof(forms[i].bytes));
		TEST_ASSERT_VAL("unsafe", translates_safely(insn.bytes, insn.info.length, 1));
		met[insn.info.mnemonic] = true;
		refused += ra_insn__treatment(&insn, &op) == RA_REFUSE;
	}
	pr_debug("%zu forms, of which %zu are refused\n", nr, refused);
	TEST_ASSERT_VAL("the walk misses instructions", !count_unmet_mnemonics());
	return TEST_OK;
}

static int test__random_blocks(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	ra_xstate__probe();
	for (int i = 0; i < RANDOM_BLOCKS; i++) {
		u8 bytes[4 * RA_MAX_INSN_SIZE];
		size_t size = 0, nr = 0;

		while (size + sizeof(struct encoding) <= sizeof(bytes)) {
			struct ra_insn insn;

			encodings__random((struct encoding *)(bytes + size));
			if (!ZYAN_SUCCESS(ra_insn__decode(&insn, bytes + size, RA_MAX_INSN_SIZE)))
				continue;
			size += insn.info.length;
			nr++;
		}
		TEST_ASSERT_VAL("unsafe", translates_safely(bytes, size, nr));
	}
	return TEST_OK;
}

static struct test_case cases[] = {
	TEST_CASE("Run-ahead: every instruction is refused or confined", every_instruction),
	TEST_CASE("Run-ahead: random blocks are confined", random_blocks),
	TEST_CASE("Run-ahead: system calls fail in the engine's process", system_calls),
	{ .name = NULL }
};

struct test_suite suite__runahead_sandbox = {
	.desc = "Branch stacks: run-ahead sandbox",
	.test_cases = cases,
};
