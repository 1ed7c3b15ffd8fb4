// SPDX-License-Identifier: GPL-2.0
/*
 * The KUnit suite of AMD's BRS. Included by amd/brs.c.
 */
#include "fixture.h"

static int brs_test_setup(struct perf_event *event)
{
	event->hw.config = AMD_FAM19H_BRS_EVENT;
	event->attr.sample_period = 100003;
	return amd_brs_hw_config(event);
}

static const struct branch_test_driver brs_test_driver = {
	.setup	= brs_test_setup,
	.add	= amd_pmu_brs_add,
	.del	= amd_pmu_brs_del,
	.save	= x86_branch_save,
};

static int brs_test_init(struct kunit *test)
{
	return branch_test_init(test, &brs_test_driver);
}

static void brs_test_refusals(struct kunit *test)
{
	static const u64 lacking[] = {
		BR(ABORT_TX), BR(IN_TX), BR(NO_TX), BR(CALL_STACK), BR(COUNTERS),
	};

	for (int i = 0; i < ARRAY_SIZE(lacking); i++)
		KUNIT_EXPECT_EQ(test, branch_test_setup(test, BR(ANY) | BR_BOTH | lacking[i]),
				-EINVAL);
}

static void brs_test_moves_no_source(struct kunit *test)
{
	struct branch_test *t = test->priv;

	/* The source is a NOP before a Jcc. LBRv2 would move it to the Jcc, but BRS must not. */
	branch_test_add(test, t->user[TEST_JCC] - 1, t->user[TEST_JCC]);
	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(ANY) | BR(USER) | BR(TYPE_SAVE)), 1);
	KUNIT_EXPECT_MEMEQ(test, t->out, t->in, sizeof(t->in[0]));
}

static struct kunit_case brs_test_cases[] =
	BRANCH_TEST_CASES(KUNIT_CASE(brs_test_moves_no_source),
			  KUNIT_CASE(brs_test_refusals));

static struct kunit_suite brs_test_suite = {
	.name		= "x86_branch_amd_brs",
	.init		= brs_test_init,
	.test_cases	= brs_test_cases,
};

kunit_test_suite(brs_test_suite);
