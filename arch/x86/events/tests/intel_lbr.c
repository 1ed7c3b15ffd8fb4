// SPDX-License-Identifier: GPL-2.0
/*
 * The KUnit suite of Intel's LBR. Included by intel/lbr.c.
 */
#include "fixture.h"

/* Stands in for reading the MSRs: the fixture has already filled in lbr_entries. */
static void lbr_test_read_nothing(struct cpu_hw_events *cpuc)
{
}

static void lbr_test_read(struct cpu_hw_events *cpuc)
{
	intel_pmu_lbr_read();
}

static const struct branch_test_driver lbr_test_driver = {
	.setup		= intel_pmu_setup_lbr_filter,
	.add		= intel_pmu_lbr_add,
	.del		= intel_pmu_lbr_del,
	.read		= lbr_test_read,
	.save		= intel_pmu_lbr_save_brstack,
	.snapshot	= intel_pmu_lbr_snapshot,
};

static int lbr_test_init(struct kunit *test)
{
	int ret = branch_test_init(test, &lbr_test_driver);

	x86_pmu.lbr_read = lbr_test_read_nothing;
	x86_pmu.lbr_sel_mask = LBR_SEL_MASK;
	x86_pmu.lbr_sel_map = hsw_lbr_sel_map;
	return ret;
}

/* In MSR_LBR_SELECT a set bit suppresses branches, but bit 9 enables call-stack mode. */
static void lbr_test_select(struct kunit *test)
{
	static const u64 cases[][2] = {
		{ BR(ANY) | BR_BOTH,			0x000 },
		{ BR(COND) | BR(USER),			0x1f9 },
		{ BR(CALL) | BR(KERNEL),		0x1f6 },
		{ BR(IND_CALL) | BR(IND_JUMP) | BR_BOTH, 0x1ac },
		{ BR(ANY_CALL) | BR_BOTH,		0x0e4 },
		{ BR(ANY_RETURN) | BR_BOTH,		0x0dc },
		{ BR(CALL_STACK) | BR(USER),		0x3c5 },
		{ BR(COND) | BR(HV),			0x1f8 },
		{ BR(TYPE_SAVE) | BR(USER),		0x001 },
	};
	struct branch_test *t = test->priv;

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		KUNIT_EXPECT_EQ(test, branch_test_setup(test, cases[i][0]), 0);
		KUNIT_EXPECT_EQ(test, t->event.hw.branch_reg.config, cases[i][1]);
	}
}

static void lbr_test_call_stack(struct kunit *test)
{
	const u64 stack = BR(CALL_STACK) | BR(USER);
	struct branch_test *t = test->priv;

	for (int i = 0; i < TEST_NR_INSNS; i++)
		branch_test_add(test, t->user[i], t->user[0]);

	KUNIT_EXPECT_EQ(test, branch_test_run(test, stack), 4);
	KUNIT_EXPECT_EQ(test, t->out[0].from, t->user[TEST_CALL]);
	KUNIT_EXPECT_EQ(test, t->out[1].from, t->user[TEST_IND_CALL]);
	KUNIT_EXPECT_EQ(test, t->out[2].from, t->user[TEST_RET]);
	KUNIT_EXPECT_EQ(test, t->out[3].from, t->user[TEST_FAR_RET]);
	KUNIT_EXPECT_TRUE(test, branch_user_callstack(t->event.hw.branch_reg.reg));

	KUNIT_EXPECT_EQ(test, branch_test_setup(test, stack | BR(COND)), -EINVAL);
	x86_pmu.lbr_sel_map = snb_lbr_sel_map;
	KUNIT_EXPECT_EQ(test, branch_test_setup(test, stack), -EOPNOTSUPP);
}

static void lbr_test_transactions(struct kunit *test)
{
	const u64 typed = BR(ANY) | BR(USER) | BR(TYPE_SAVE);
	struct branch_test *t = test->priv;

	branch_test_add(test, t->user[TEST_IND_JMP], t->user[0]);
	branch_test_add(test, t->user[TEST_CALL_NEXT], t->user[0])->in_tx = 1;
	branch_test_add(test, t->user[TEST_JCC], t->user[0])->in_tx = 1;
	t->in[2].abort = 1;

	KUNIT_EXPECT_EQ(test, branch_test_run(test, typed | BR(NO_TX)), 1);
	KUNIT_EXPECT_EQ(test, (int)t->out[0].type, PERF_BR_IND);
	KUNIT_EXPECT_EQ(test, branch_test_run(test, typed | BR(IN_TX)), 2);
	KUNIT_EXPECT_EQ(test, (int)t->out[0].type, PERF_BR_CALL);
	KUNIT_EXPECT_EQ(test, (int)t->out[1].type, PERF_BR_UNKNOWN);
	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(ANY) | BR_BOTH | BR(IN_TX)), 2);

	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(COND) | BR(USER)), 0);
	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(ABORT_TX) | BR(USER)), 1);
	KUNIT_EXPECT_EQ(test, t->out[0].from, t->user[TEST_JCC]);
}

/* Hands the entries over as a PEBS record does, in the format of Arch LBR. */
static void lbr_test_read_pebs(struct cpu_hw_events *cpuc)
{
	static struct lbr_entry record[MAX_LBR_ENTRIES];

	memset(record, 0, sizeof(record));
	for (int i = 0; i < cpuc->lbr_stack.nr; i++) {
		const struct perf_branch_entry *entry = &cpuc->lbr_entries[i];

		record[i].from = entry->from;
		record[i].to = entry->to;
		record[i].info = (u64)entry->type << LBR_INFO_BR_TYPE_OFFSET |
				 (u64)entry->reserved << LBR_INFO_BR_CNTR_OFFSET | entry->cycles;
	}
	memset(cpuc->lbr_entries, 0, sizeof(cpuc->lbr_entries));
	intel_pmu_store_pebs_lbrs(record);
}

static const struct branch_test_driver lbr_test_pebs_driver = {
	.setup	= intel_pmu_setup_lbr_filter,
	.add	= intel_pmu_lbr_add,
	.del	= intel_pmu_lbr_del,
	.read	= lbr_test_read_pebs,
	.save	= intel_pmu_lbr_save_brstack,
};

static void lbr_test_pebs(struct kunit *test)
{
	struct branch_test *t = test->priv;

	t->driver = &lbr_test_pebs_driver;
	for (int i = 0; i < TEST_NR_INSNS; i++) {
		branch_test_add(test, t->user[i], t->user[0])->reserved = 0x80 + i;
		t->in[i].predicted = 1;
	}

	/* Branch counters travel with their entries. */
	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(COND) | BR(USER) | BR(COUNTERS)), 2);
	KUNIT_EXPECT_MEMEQ(test, t->out, &t->in[TEST_JCC], 2 * sizeof(t->in[0]));
	KUNIT_EXPECT_EQ(test, t->hw_idx, -1ULL);
}

static void lbr_test_pebs_pairs(struct kunit *test)
{
	struct branch_test *t = test->priv;

	t->driver = &lbr_test_pebs_driver;
	branch_test_pairs(test);
}

/* A group member that asks only for counters skips LBR setup, and uses its leader's filter. */
static void lbr_test_counters_group(struct kunit *test)
{
	struct branch_test *t = test->priv;
	struct perf_event *leader = &t->event, *member = &t->other;
	static struct pmu raw_pmu = { .type = PERF_TYPE_RAW };
	bool leader_is_right, member_is_right;
	const u64 *counters;

	/* Each counter has two bits, from counter 0 up. */
	branch_test_add_insn(test, t->user, TEST_JMP)->reserved = 0xff;
	branch_test_add_insn(test, t->kernel, TEST_JCC)->reserved = 3 << 4;
	branch_test_add_insn(test, t->user, TEST_JCC)->reserved = 1 << 4 | 2 << 2;

	KUNIT_ASSERT_EQ(test, branch_test_setup(test, BR(COND) | BR_BOTH | BR(COUNTERS)), 0);
	leader->hw.flags |= PERF_X86_EVENT_BRANCH_COUNTERS;
	leader->hw.idx = 2;
	leader->pmu = x86_get_pmu(0);
	/* is_x86_event() may go by the PMU's type, which an unregistered PMU lacks. */
	if (!is_x86_event(leader))
		leader->pmu = &raw_pmu;
	INIT_LIST_HEAD(&leader->sibling_list);
	member->attr = leader->attr;
	member->attr.branch_sample_type = BR(USER) | BR(COUNTERS);
	member->hw.idx = 1;
	member->group_leader = leader;
	list_add(&member->sibling_list, &leader->sibling_list);

	local_irq_disable();
	counters = this_cpu_ptr(&cpu_hw_events)->lbr_counters;
	branch_test_read(test);
	leader_is_right = branch_test_save(test, leader) == 2 &&
			  counters[0] == 3 && counters[1] == (1 | 2 << 2);
	member_is_right = branch_test_save(test, member) == 1 &&
			  counters[0] == (1 | 2 << 2) && !t->out[0].reserved;
	local_irq_enable();

	KUNIT_EXPECT_TRUE(test, leader_is_right);
	KUNIT_EXPECT_TRUE(test, member_is_right);
}

/* Cutting one event's stack down to its sample_max_stack must not shorten another's. */
static void lbr_test_short_neighbour(struct kunit *test)
{
	struct branch_test *t = test->priv;
	unsigned int nr;

	for (int i = 0; i < 3; i++)
		branch_test_add_insn(test, t->user, TEST_JMP);
	KUNIT_ASSERT_EQ(test, branch_test_open(test, &t->event, BR(ANY) | BR_BOTH), 0);
	KUNIT_ASSERT_EQ(test, branch_test_open(test, &t->other, BR(ANY) | BR_BOTH), 0);
	t->other.attr.sample_max_stack = 1;

	local_irq_disable();
	branch_test_read(test);
	branch_test_save(test, &t->other);
	nr = branch_test_save(test, &t->event);
	local_irq_enable();
	KUNIT_EXPECT_EQ(test, nr, 3);
}

static void lbr_test_disable_types(void *unused)
{
	static_branch_disable(&x86_lbr_type);
}

static void lbr_test_hardware_types(struct kunit *test)
{
	/* Indexed by the type field of IA32_LBR_x_INFO. From 8 up it is "other branch". */
	static const u8 types[] = {
		PERF_BR_COND, PERF_BR_IND, PERF_BR_UNCOND, PERF_BR_IND_CALL, PERF_BR_CALL,
		PERF_BR_RET,
	};
	struct branch_test *t = test->priv;

	t->driver = &lbr_test_pebs_driver;
	static_branch_enable(&x86_lbr_type);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, lbr_test_disable_types, NULL), 0);

	/* These sources are unreadable, so the types can only come from the hardware. */
	for (int i = 0; i < ARRAY_SIZE(types); i++)
		branch_test_add(test, t->user_end + i, t->user[0])->type = i;

	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(ANY) | BR_BOTH | BR(TYPE_SAVE)), 6);
	for (int i = 0; i < ARRAY_SIZE(types); i++)
		KUNIT_EXPECT_EQ(test, (int)t->out[i].type, types[i]);

	branch_test_add(test, t->user[TEST_SYSCALL], t->kernel[0])->type = 8;
	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(ANY_CALL) | BR_BOTH | BR(TYPE_SAVE)), 3);
	KUNIT_EXPECT_EQ(test, (int)t->out[0].type, PERF_BR_IND_CALL);
	KUNIT_EXPECT_EQ(test, (int)t->out[1].type, PERF_BR_CALL);
	KUNIT_EXPECT_EQ(test, (int)t->out[2].type, PERF_BR_SYSCALL);
}

static struct kunit_case lbr_test_cases[] =
	BRANCH_TEST_CASES(KUNIT_CASE_SLOW(branch_test_snapshot),
			  KUNIT_CASE(lbr_test_select),
			  KUNIT_CASE(lbr_test_call_stack),
			  KUNIT_CASE(lbr_test_transactions),
			  KUNIT_CASE(lbr_test_pebs),
			  KUNIT_CASE_SLOW(lbr_test_pebs_pairs),
			  KUNIT_CASE(lbr_test_counters_group),
			  KUNIT_CASE(lbr_test_short_neighbour),
			  KUNIT_CASE(lbr_test_hardware_types));

static struct kunit_suite lbr_test_suite = {
	.name		= "x86_branch_intel_lbr",
	.init		= lbr_test_init,
	.test_cases	= lbr_test_cases,
};

kunit_test_suite(lbr_test_suite);
