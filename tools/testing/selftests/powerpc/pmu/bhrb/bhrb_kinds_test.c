// SPDX-License-Identifier: GPL-2.0
/*
 * Each filter gives exactly the branches of the labelled program that it names.
 */
#include "bhrb.h"

#define KINDS	(BR(COND) | BR(ANY_CALL) | BR(CALL) | BR(IND_CALL) | BR(ANY_RETURN) | BR(IND_JUMP))

/* Each is tried with and without types. */
static const __u64 filters[] = {
	BR(ANY),
	BR(CALL),
	BR(IND_JUMP),
	BR(ANY_CALL),
	BR(COND),
	BR(ANY_RETURN),
	BR(IND_CALL),
	BR(ANY_CALL) | BR(ANY_RETURN),
	BR(ANY_CALL) | BR(IND_CALL),
	BR(COND) | BR(ANY_RETURN),
	BR(COND) | BR(IND_CALL),
	BR(ANY_CALL) | BR(ANY_RETURN) | BR(IND_CALL) | BR(COND),
};

static const __u64 with_modifiers[] = {
	BR(TYPE_SAVE),
	BR(ANY) | BR(COND),
	BR(ANY) | BR(PRIV_SAVE),
	BR(ANY) | BR(NO_FLAGS) | BR(NO_CYCLES),
	BR(ANY_RETURN) | BR(HW_INDEX),
};

static const __u64 refused[] = {
	BR(ABORT_TX), BR(IN_TX), BR(NO_TX), BR(CALL_STACK), BR(COUNTERS),
};

static void test_filter(__u64 filter)
{
	bool exact = branch_filter_exact(filter);

	ksft_test_result(exact, "%s is exact\n", branch_filter_name(filter));
}

static bool every_combination(void)
{
	__u64 kinds;

	for (kinds = KINDS; kinds; kinds = (kinds - 1) & KINDS) {
		if (!branch_filter_exact(kinds | BR(TYPE_SAVE)))
			return false;
	}
	return true;
}

static bool is_refused(__u64 filter)
{
	struct branch_event event;
	int err;

	branch_event_init(&event, filter);
	err = branch_event_try_open(&event, 0, -1);
	branch_event_close(&event);
	return err == -EOPNOTSUPP;
}

int main(void)
{
	size_t i;

	bhrb_tests_begin(2 * ARRAY_SIZE(filters) + ARRAY_SIZE(with_modifiers) + 1 +
			 ARRAY_SIZE(refused));

	for (i = 0; i < ARRAY_SIZE(filters); i++) {
		test_filter(filters[i]);
		test_filter(filters[i] | BR(TYPE_SAVE));
	}
	for (i = 0; i < ARRAY_SIZE(with_modifiers); i++)
		test_filter(with_modifiers[i]);
	ksft_test_result(every_combination(), "every combination of kinds is exact\n");

	for (i = 0; i < ARRAY_SIZE(refused); i++)
		ksft_test_result(is_refused(refused[i]) && is_refused(refused[i] | BR(ANY)),
				 "%s is refused\n", branch_filter_name(refused[i]));
	ksft_finished();
}
