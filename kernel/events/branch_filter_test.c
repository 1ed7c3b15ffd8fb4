// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests for the branch filter core.
 */
#include <kunit/test.h>
#include <linux/branch_filter.h>
#include <linux/perf_event.h>

#define BR(word)	((u64)PERF_SAMPLE_BRANCH_##word)
#define BOTH_LEVELS	(BR(USER) | BR(KERNEL))
#define USER		0x1000ULL
#define KERNEL		0xffff000000000000ULL

#define DESC(k, c, i)	{ .kind = BRANCH_KIND_##k, .conditional = c, .indirect = i }

static const struct meaning {
	struct branch_desc desc;
	u8 type;
	u64 words;
} meanings[] = {
	{ DESC(UNKNOWN, 0, 0),	PERF_BR_UNKNOWN },
	{ DESC(NONE, 0, 0),	PERF_BR_UNKNOWN },
	{ DESC(JUMP, 0, 0),	PERF_BR_UNCOND },
	{ DESC(JUMP, 1, 0),	PERF_BR_COND,		BR(COND) },
	{ DESC(JUMP, 0, 1),	PERF_BR_IND,		BR(IND_JUMP) },
	{ DESC(JUMP, 1, 1),	PERF_BR_COND,		BR(COND) | BR(IND_JUMP) },
	{ DESC(CALL, 0, 0),	PERF_BR_CALL,		BR(ANY_CALL) | BR(CALL) },
	{ DESC(CALL, 1, 0),	PERF_BR_COND_CALL,	BR(COND) | BR(ANY_CALL) | BR(CALL) },
	{ DESC(CALL, 0, 1),	PERF_BR_IND_CALL,	BR(ANY_CALL) | BR(IND_CALL) },
	{ DESC(CALL, 1, 1),	PERF_BR_COND_CALL,	BR(COND) | BR(ANY_CALL) | BR(IND_CALL) },
	{ DESC(RETURN, 0, 0),	PERF_BR_RET,		BR(ANY_RETURN) },
	{ DESC(RETURN, 1, 0),	PERF_BR_COND_RET,	BR(COND) | BR(ANY_RETURN) },
	{ DESC(SYSCALL, 0, 0),	PERF_BR_SYSCALL,	BR(ANY_CALL) },
	{ DESC(IRQ, 0, 0),	PERF_BR_IRQ,		BR(ANY_CALL) },
	{ DESC(SYSRET, 0, 0),	PERF_BR_SYSRET,		BR(ANY_RETURN) },
	{ DESC(ERET, 0, 0),	PERF_BR_ERET,		BR(ANY_RETURN) },
	{ DESC(ABORT, 0, 0),	PERF_BR_UNKNOWN,	BR(ABORT_TX) },
};

/* A fake source, whose entries are calls at even indices and returns at odd ones. */
struct test_source {
	struct branch_describer source;
	unsigned int described;
	unsigned long vetoed;
};

static bool describe(struct branch_describer *source, unsigned int index,
		     struct perf_branch_entry *entry, struct branch_desc *desc)
{
	struct test_source *state = container_of(source, struct test_source, source);

	state->described++;
	desc->kind = index % 2 ? BRANCH_KIND_RETURN : BRANCH_KIND_CALL;
	return !(state->vetoed & BIT(index));
}

#define TEST_SOURCE	{ .source = { .kernel_start = KERNEL, .describe = describe } }

static bool keeps(u64 filter, struct perf_branch_entry *entry)
{
	struct test_source state = TEST_SOURCE;

	return branch_filter_apply(filter, &state.source, entry, 1, entry);
}

static void test_types(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(meanings); i++)
		KUNIT_EXPECT_EQ_MSG(test, branch_desc_perf_type(&meanings[i].desc),
				    meanings[i].type, "row %d", i);
}

static void test_every_combination_of_kinds(struct kunit *test)
{
	const u64 all = BR(COND) | BR(ANY_CALL) | BR(CALL) | BR(IND_CALL) | BR(ANY_RETURN) |
			BR(IND_JUMP) | BR(ABORT_TX);

	for (int i = 0; i < ARRAY_SIZE(meanings); i++) {
		const struct branch_desc *desc = &meanings[i].desc;

		for (u64 kinds = all; kinds; kinds = (kinds - 1) & all) {
			KUNIT_ASSERT_EQ_MSG(test, branch_filter_passes(kinds, desc),
					    !!(kinds & meanings[i].words), "row %d, %#llx",
					    i, kinds);
			KUNIT_ASSERT_TRUE(test, branch_filter_passes(kinds | BR(ANY), desc));
		}
		KUNIT_EXPECT_TRUE(test, branch_filter_passes(BR(USER) | BR(TYPE_SAVE), desc));
	}
}

static void test_levels(struct kunit *test)
{
	static const struct {
		u64 from, to;
		bool u, k, both;
		u8 priv;
	} rows[] = {
		{ USER,		USER,	true,	false,	true,	PERF_BR_PRIV_USER },
		{ USER,		KERNEL,	false,	true,	true,	PERF_BR_PRIV_KERNEL },
		{ KERNEL,	KERNEL,	false,	true,	true,	PERF_BR_PRIV_KERNEL },
		{ KERNEL,	USER,	false,	false,	true,	PERF_BR_PRIV_USER },
		{ USER,		0,	true,	false,	true,	PERF_BR_PRIV_USER },
		{ KERNEL,	0,	false,	true,	true,	PERF_BR_PRIV_KERNEL },
		{ 0,		USER,	false,	false,	false,	PERF_BR_PRIV_UNKNOWN },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct perf_branch_entry entry = { .from = rows[i].from, .to = rows[i].to };

		KUNIT_EXPECT_EQ_MSG(test, keeps(BR(USER), &entry), rows[i].u, "row %d", i);
		KUNIT_EXPECT_EQ_MSG(test, keeps(BR(USER) | BR(HV), &entry), rows[i].u, "row %d", i);
		KUNIT_EXPECT_EQ_MSG(test, keeps(BR(KERNEL), &entry), rows[i].k, "row %d", i);
		KUNIT_EXPECT_EQ_MSG(test, keeps(BOTH_LEVELS | BR(PRIV_SAVE), &entry), rows[i].both,
				    "row %d", i);
		KUNIT_EXPECT_EQ_MSG(test, (u8)entry.priv, rows[i].priv, "row %d", i);
	}
}

static void test_levels_of_the_event(struct kunit *test)
{
	struct perf_event_attr attr = { .branch_sample_type = BR(ANY) | BR(HV) };

	KUNIT_EXPECT_EQ(test, branch_filter_from_attr(&attr) & BOTH_LEVELS, BOTH_LEVELS);
	attr.exclude_kernel = 1;
	KUNIT_EXPECT_EQ(test, branch_filter_from_attr(&attr) & BOTH_LEVELS, BR(USER));
	attr.branch_sample_type |= BR(KERNEL);
	KUNIT_EXPECT_EQ(test, branch_filter_from_attr(&attr) & BOTH_LEVELS, BR(KERNEL));
}

static void test_no_kind_means_any(struct kunit *test)
{
	struct perf_event_attr attr = { .branch_sample_type = BR(USER) | BR(TYPE_SAVE) };

	KUNIT_EXPECT_EQ(test, branch_filter_from_attr(&attr), BR(ANY) | BR(USER) | BR(TYPE_SAVE));
	attr.branch_sample_type = BR(USER) | BR(CALL_STACK);
	KUNIT_EXPECT_EQ(test, branch_filter_from_attr(&attr), BR(USER) | BR(CALL_STACK));
}

static void test_own_levels_are_not_refused(struct kunit *test)
{
	struct perf_event_attr attr = { .branch_sample_type = BR(ANY) | BR(KERNEL) };

	KUNIT_EXPECT_FALSE(test, branch_filter_supported(&attr, BR(USER)));
	attr.exclude_user = 1;
	KUNIT_EXPECT_TRUE(test, branch_filter_supported(&attr, BR(USER)));
	attr.exclude_kernel = 1;
	attr.branch_sample_type = BR(ANY) | BR(HV);
	KUNIT_EXPECT_TRUE(test, branch_filter_supported(&attr, BR(USER)));
	attr.branch_sample_type |= BR(IN_TX);
	KUNIT_EXPECT_FALSE(test, branch_filter_supported(&attr, BR(USER)));
}

static void test_refusals(struct kunit *test)
{
	u64 optional = BR(ABORT_TX) | BR(IN_TX) | BR(NO_TX) | BR(CALL_STACK) | BR(COUNTERS);
	u64 everything = BR(MAX) - 1;

	KUNIT_EXPECT_EQ(test, branch_filter_refused(everything, BR(USER)), optional);
	KUNIT_EXPECT_EQ(test, branch_filter_refused(everything, BR(USER) | optional), 0);
	KUNIT_EXPECT_EQ(test, branch_filter_refused(BR(ANY) | BR(KERNEL), BR(USER)), BR(KERNEL));
	KUNIT_EXPECT_EQ(test, branch_filter_refused(BR(MAX) | BR(USER), BR(USER)), BR(MAX));
}

static void test_transactions(struct kunit *test)
{
	struct perf_branch_entry entry = { .from = USER, .to = USER };

	KUNIT_EXPECT_TRUE(test, keeps(BR(USER) | BR(NO_TX), &entry));
	KUNIT_EXPECT_FALSE(test, keeps(BR(USER) | BR(IN_TX), &entry));
	entry.in_tx = 1;
	KUNIT_EXPECT_FALSE(test, keeps(BR(USER) | BR(NO_TX), &entry));
	KUNIT_EXPECT_TRUE(test, keeps(BR(USER) | BR(IN_TX), &entry));
	KUNIT_EXPECT_TRUE(test, keeps(BR(USER) | BR(IN_TX) | BR(NO_TX), &entry));
}

static void test_modifiers_change_only_their_fields(struct kunit *test)
{
	struct perf_branch_entry entry = {
		.from = USER, .to = USER, .mispred = 1, .cycles = 7, .type = 9, .reserved = 5,
	};
	struct perf_branch_entry want = entry;

	KUNIT_EXPECT_TRUE(test, keeps(BR(USER) | BR(CALL), &entry));
	KUNIT_EXPECT_MEMEQ(test, &entry, &want, sizeof(want));

	want.type = PERF_BR_CALL;
	keeps(BR(USER) | BR(TYPE_SAVE), &entry);
	KUNIT_EXPECT_MEMEQ(test, &entry, &want, sizeof(want));

	want.mispred = 0;
	keeps(BR(USER) | BR(NO_FLAGS), &entry);
	KUNIT_EXPECT_MEMEQ(test, &entry, &want, sizeof(want));

	want.cycles = 0;
	keeps(BR(USER) | BR(NO_CYCLES), &entry);
	KUNIT_EXPECT_MEMEQ(test, &entry, &want, sizeof(want));
}

static void test_compacts_in_place(struct kunit *test)
{
	struct test_source state = TEST_SOURCE;
	struct perf_branch_entry stack[8];

	for (int i = 0; i < 8; i++)
		stack[i] = (struct perf_branch_entry) { .from = USER + i, .to = USER, .cycles = i };

	KUNIT_EXPECT_EQ(test, branch_filter_apply(BR(USER), &state.source, stack, 8, stack), 8);
	KUNIT_EXPECT_EQ(test, state.described, 0);

	stack[0].to = KERNEL;
	state.vetoed = BIT(3);
	KUNIT_ASSERT_EQ(test, branch_filter_apply(BR(USER) | BR(ANY_RETURN), &state.source,
						  stack, 8, stack), 3);
	KUNIT_EXPECT_EQ(test, state.described, 7);
	KUNIT_EXPECT_EQ(test, stack[0].from, USER + 1);
	KUNIT_EXPECT_EQ(test, stack[1].from, USER + 5);
	KUNIT_EXPECT_EQ(test, stack[2].from, USER + 7);
	KUNIT_EXPECT_EQ(test, (int)stack[2].cycles, 7);
}

static struct kunit_case branch_filter_cases[] = {
	KUNIT_CASE(test_types),
	KUNIT_CASE(test_every_combination_of_kinds),
	KUNIT_CASE(test_levels),
	KUNIT_CASE(test_levels_of_the_event),
	KUNIT_CASE(test_no_kind_means_any),
	KUNIT_CASE(test_own_levels_are_not_refused),
	KUNIT_CASE(test_refusals),
	KUNIT_CASE(test_transactions),
	KUNIT_CASE(test_modifiers_change_only_their_fields),
	KUNIT_CASE(test_compacts_in_place),
	{}
};

static struct kunit_suite branch_filter_suite = {
	.name = "branch_filter",
	.test_cases = branch_filter_cases,
};

kunit_test_suite(branch_filter_suite);
