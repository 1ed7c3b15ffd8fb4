// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests for the powerpc branch classifier.
 */
#include <kunit/test.h>
#include <asm/kprobes.h>	/* branch_target() */

#define ADDR		0x10000000ULL
#define CONDITIONAL	1
#define INDIRECT	2

static const struct example {
	const char *text;
	u32 insn;
	u8 kind;
	u8 flags;
	u64 target;
} examples[] = {
	{ "b .+8",		0x48000008, BRANCH_KIND_JUMP,	0,		ADDR + 8 },
	{ "b .-4",		0x4bfffffc, BRANCH_KIND_JUMP,	0,		ADDR - 4 },
	{ "ba 0x100",		0x48000102, BRANCH_KIND_JUMP,	0,		0x100 },
	{ "bl .+0x1fffffc",	0x49fffffd, BRANCH_KIND_CALL,	0,		ADDR + 0x1fffffc },
	{ "bla -4",		0x4bffffff, BRANCH_KIND_CALL,	0,		-4ULL },
	{ "beq .+8",		0x41820008, BRANCH_KIND_JUMP,	CONDITIONAL,	ADDR + 8 },
	{ "bdnz .-0x8000",	0x42008000, BRANCH_KIND_JUMP,	CONDITIONAL,	ADDR - 0x8000 },
	{ "bc 20,0,.+8",	0x42800008, BRANCH_KIND_JUMP,	0,		ADDR + 8 },
	{ "beqla 0x40",		0x41820043, BRANCH_KIND_CALL,	CONDITIONAL,	0x40 },
	{ "bcl 20,31,.+4",	0x429f0005, BRANCH_KIND_CALL,	0,		ADDR + 4 },
	{ "blr",		0x4e800020, BRANCH_KIND_RETURN },
	{ "bnelr",		0x4c820020, BRANCH_KIND_RETURN,	CONDITIONAL },
	{ "bdzlr",		0x4e400020, BRANCH_KIND_RETURN,	CONDITIONAL },
	{ "blrl",		0x4e800021, BRANCH_KIND_CALL,	INDIRECT },
	{ "beqlrl",		0x4d820021, BRANCH_KIND_CALL,	CONDITIONAL | INDIRECT },
	{ "bctr",		0x4e800420, BRANCH_KIND_JUMP,	INDIRECT },
	{ "beqctr",		0x4d820420, BRANCH_KIND_JUMP,	CONDITIONAL | INDIRECT },
	{ "bctrl",		0x4e800421, BRANCH_KIND_CALL,	INDIRECT },
	{ "bctar 20,0",		0x4e800460, BRANCH_KIND_JUMP,	INDIRECT },
	{ "bctarl 12,2",	0x4d820461, BRANCH_KIND_CALL,	CONDITIONAL | INDIRECT },
	{ "sc",			0x44000002, BRANCH_KIND_SYSCALL },
	{ "sc 1",		0x44000022, BRANCH_KIND_SYSCALL },
	{ "scv 0",		0x44000001, BRANCH_KIND_SYSCALL },
	{ "rfscv",		0x4c0000a4, BRANCH_KIND_SYSRET },
	{ "rfid",		0x4c000024, BRANCH_KIND_ERET },
	{ "hrfid",		0x4c000224, BRANCH_KIND_ERET },
	{ "rfebb 1",		0x4c000924, BRANCH_KIND_ERET },
	{ "rfi",		0x4c000064, BRANCH_KIND_ERET },
	{ "isync",		0x4c00012c, BRANCH_KIND_NONE },
	{ "crxor 6,6,6",	0x4cc63182, BRANCH_KIND_NONE },
	{ "trap",		0x7fe00008, BRANCH_KIND_NONE },
	{ "nop",		0x60000000, BRANCH_KIND_NONE },
};

static void test_examples(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(examples); i++) {
		const struct example *want = &examples[i];
		struct branch_desc desc;

		memset(&desc, 1, sizeof(desc));
		ppc_branch_classify(want->insn, ADDR, &desc);
		KUNIT_EXPECT_EQ_MSG(test, desc.kind, want->kind, "%s", want->text);
		KUNIT_EXPECT_EQ_MSG(test, desc.conditional * CONDITIONAL + desc.indirect * INDIRECT,
				    want->flags, "%s", want->text);
		KUNIT_EXPECT_EQ_MSG(test, desc.target, want->target, "%s", want->text);
		KUNIT_EXPECT_EQ_MSG(test, desc.len, 4, "%s", want->text);
	}
}

static void test_prefix_is_no_branch(struct kunit *test)
{
	struct branch_desc desc;

	for (u32 type = 0; type < 4; type++) {
		ppc_branch_classify(OP_PREFIX << 26 | type << 24, ADDR, &desc);
		KUNIT_EXPECT_EQ(test, desc.kind, BRANCH_KIND_NONE);
		KUNIT_EXPECT_EQ(test, desc.len, 8);
	}
}

/* Sample the encodings with a stride that reaches both offset signs and every BO, AA and LK. */
static void test_agrees_with_branch_target(struct kunit *test)
{
	u32 text[2] = {};
	struct branch_desc desc;

	for (u64 insn = 0; insn <= U32_MAX; insn += 4099) {
		text[0] = insn;
		ppc_branch_classify(insn, (unsigned long)text, &desc);
		if ((unsigned long)desc.target != branch_target(text)) {
			KUNIT_FAIL(test, "%#010llx: %#llx, not %#lx", insn, desc.target,
				   branch_target(text));
			return;
		}
	}
}

static struct kunit_case insn_branch_cases[] = {
	KUNIT_CASE(test_examples),
	KUNIT_CASE(test_prefix_is_no_branch),
	KUNIT_CASE(test_agrees_with_branch_target),
	{}
};

static struct kunit_suite insn_branch_suite = {
	.name = "ppc_insn_branch",
	.test_cases = insn_branch_cases,
};

kunit_test_suite(insn_branch_suite);
