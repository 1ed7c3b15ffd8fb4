// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests for the arm64 branch classifier.
 */
#include <kunit/test.h>
#include <linux/branch_filter.h>
#include <asm/insn.h>
#include <asm/insn-branch.h>

#define ADDR	0xffff800010000000ULL

/* The types are those that a BRBE records. */
static const struct example {
	const char *text;
	u32 insn;
	u8 type;
	s32 offset;
} examples[] = {
	{ "b .-4",			0x17ffffff, PERF_BR_UNCOND,	-4 },
	{ "bl .+0x7fffffc",		0x95ffffff, PERF_BR_CALL,	0x7fffffc },
	{ "b.ne .-0x100000",		0x54800001, PERF_BR_COND,	-0x100000 },
	{ "b.al .+8",			0x5400004e, PERF_BR_COND,	8 },
	{ "bc.eq .+8",			0x54000050, PERF_BR_COND,	8 },
	{ "cbz w1, .+8",		0x34000041, PERF_BR_COND,	8 },
	{ "cbnz x1, .-4",		0xb5ffffe1, PERF_BR_COND,	-4 },
	{ "tbz w1, #31, .+0x7ffc",	0x36fbffe1, PERF_BR_COND,	0x7ffc },
	{ "tbnz x1, #32, .-0x8000",	0xb7040001, PERF_BR_COND,	-0x8000 },
	{ "cbgt x1, x2, .+8",		0xf4020041, PERF_BR_COND,	8 },
	{ "cbheq w1, w2, .-4",		0x74c2ffe1, PERF_BR_COND,	-4 },
	{ "cbne w1, #63, .-0x400",	0x75ffa001, PERF_BR_COND,	-0x400 },
	{ "br x30",			0xd61f03c0, PERF_BR_IND },
	{ "braaz x1",			0xd61f083f, PERF_BR_IND },
	{ "brab x1, sp",		0xd71f0c3f, PERF_BR_IND },
	{ "blr x1",			0xd63f0020, PERF_BR_IND_CALL },
	{ "blrabz x1",			0xd63f0c3f, PERF_BR_IND_CALL },
	{ "blraa x1, x2",		0xd73f0822, PERF_BR_IND_CALL },
	{ "ret",			0xd65f03c0, PERF_BR_RET },
	{ "ret x1",			0xd65f0020, PERF_BR_RET },
	{ "retab",			0xd65f0fff, PERF_BR_RET },
	{ "retaasppc .-4",		0x5500003f, PERF_BR_RET },
	{ "svc #0",			0xd4000001, PERF_BR_SYSCALL },
	{ "hvc #1",			0xd4000022, PERF_BR_SYSCALL },
	{ "smc #0",			0xd4000003, PERF_BR_SYSCALL },
	{ "eret",			0xd69f03e0, PERF_BR_ERET },
	{ "eretab",			0xd69f0fff, PERF_BR_ERET },
	{ "brk #0",			0xd4200000, PERF_BR_UNKNOWN },
	{ "bti c",			0xd503245f, PERF_BR_UNKNOWN },
	{ "adr x0, .+8",		0x10000040, PERF_BR_UNKNOWN },
};

static void test_examples(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(examples); i++) {
		const struct example *want = &examples[i];
		struct branch_desc desc;

		memset(&desc, 1, sizeof(desc));
		arm64_branch_classify(want->insn, ADDR, &desc);
		KUNIT_EXPECT_EQ_MSG(test, branch_desc_perf_type(&desc), want->type,
				    "%s", want->text);
		KUNIT_EXPECT_EQ_MSG(test, desc.target, want->offset ? ADDR + want->offset : 0,
				    "%s", want->text);
		KUNIT_EXPECT_EQ_MSG(test, desc.len, AARCH64_INSN_SIZE, "%s", want->text);
	}
}

/* Sample the encodings with a stride that reaches every direct form and both offset signs. */
static void test_agrees_with_branch_offset(struct kunit *test)
{
	struct branch_desc desc;

	for (u64 insn = 0; insn <= U32_MAX; insn += 4099) {
		if (!aarch64_insn_is_branch_imm(insn))
			continue;

		arm64_branch_classify(insn, ADDR, &desc);
		KUNIT_ASSERT_EQ_MSG(test, desc.target, ADDR + aarch64_get_branch_offset(insn),
				    "%#010llx", insn);
	}
}

static struct kunit_case insn_branch_cases[] = {
	KUNIT_CASE(test_examples),
	KUNIT_CASE(test_agrees_with_branch_offset),
	{}
};

static struct kunit_suite insn_branch_suite = {
	.name = "arm64_insn_branch",
	.test_cases = insn_branch_cases,
};

kunit_test_suite(insn_branch_suite);
