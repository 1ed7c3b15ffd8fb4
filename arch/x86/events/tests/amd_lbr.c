// SPDX-License-Identifier: GPL-2.0
/*
 * The KUnit suite of AMD's LBRv2. Included by amd/lbr.c.
 */
#include "fixture.h"

static const struct branch_test_driver lbr_test_driver = {
	.setup		= amd_pmu_lbr_hw_config,
	.add		= amd_pmu_lbr_add,
	.del		= amd_pmu_lbr_del,
	.save		= amd_pmu_lbr_save_brstack,
	.snapshot	= amd_pmu_lbr_snapshot,
	.fused		= true,
};

static int lbr_test_init(struct kunit *test)
{
	return branch_test_init(test, &lbr_test_driver);
}

static void lbr_test_setup(struct kunit *test)
{
	static const u64 lacking[] = {
		BR(ABORT_TX), BR(IN_TX), BR(NO_TX), BR(CALL_STACK), BR(COUNTERS),
	};
	const u64 cond = BR(COND) | BR(USER);
	struct branch_test *t = test->priv;

	/* In LBR_SELECT, a set bit suppresses a kind of branch or a privilege level. */
	KUNIT_EXPECT_EQ(test, branch_test_setup(test, cond | BR(NO_FLAGS) | BR(NO_CYCLES)), 0);
	KUNIT_EXPECT_EQ(test, t->event.hw.branch_reg.config, 0x1f9);
	KUNIT_EXPECT_EQ(test, branch_test_setup(test, BR(HV) | BR(TYPE_SAVE)), 0);
	KUNIT_EXPECT_EQ(test, t->event.hw.branch_reg.config, 0);

	for (int i = 0; i < ARRAY_SIZE(lacking); i++)
		KUNIT_EXPECT_EQ(test, branch_test_setup(test, cond | lacking[i]), -EOPNOTSUPP);
}

static void lbr_test_fused_without_filter(struct kunit *test)
{
	struct branch_test *t = test->priv;

	/* A NOP precedes each labelled instruction. */
	branch_test_add(test, t->user[TEST_JCC] - 1, t->user[TEST_JCC]);
	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(ANY) | BR_BOTH), 1);
	KUNIT_EXPECT_EQ(test, t->out[0].from, t->user[TEST_JCC]);
}

static void lbr_test_union(struct kunit *test)
{
	struct branch_test *t = test->priv;
	u64 for_both, for_first;

	KUNIT_ASSERT_EQ(test, branch_test_open(test, &t->event, BR(COND) | BR(USER)), 0);
	KUNIT_ASSERT_EQ(test, branch_test_open(test, &t->other, BR(CALL) | BR(KERNEL)), 0);

	local_irq_disable();
	branch_test_join(test, &t->event);
	branch_test_join(test, &t->other);
	for_both = amd_pmu_lbr_select(this_cpu_ptr(&cpu_hw_events));
	branch_test_leave(test);
	for_first = amd_pmu_lbr_select(this_cpu_ptr(&cpu_hw_events));
	branch_test_leave(test);
	local_irq_enable();

	KUNIT_EXPECT_EQ(test, for_both, 0x1f0);
	KUNIT_EXPECT_EQ(test, for_first, 0x1f9);
}

static struct kunit_case lbr_test_cases[] =
	BRANCH_TEST_CASES(KUNIT_CASE_SLOW(branch_test_snapshot),
			  KUNIT_CASE(lbr_test_union),
			  KUNIT_CASE(branch_test_fused),
			  KUNIT_CASE(lbr_test_fused_without_filter),
			  KUNIT_CASE(lbr_test_setup));

static struct kunit_suite lbr_test_suite = {
	.name		= "x86_branch_amd_lbr",
	.init		= lbr_test_init,
	.test_cases	= lbr_test_cases,
};

kunit_test_suite(lbr_test_suite);
