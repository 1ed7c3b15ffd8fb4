// SPDX-License-Identifier: GPL-2.0
/*
 * On Intel LBR and AMD LBRv2, each filter gives exactly the branches of the
 * labelled program that it names.
 *
 * "lbr_test labels" prints the labels and runs the loop, for other samplers.
 */
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../kselftest.h"
#include "branch_check.h"

#define KINDS	(BR(COND) | BR(ANY_CALL) | BR(CALL) | BR(IND_CALL) | BR(ANY_RETURN) | BR(IND_JUMP))

/* Each is tried with and without types. */
static const __u64 filters[] = {
	BR(ANY), BR(COND), BR(ANY_CALL), BR(CALL), BR(IND_CALL), BR(ANY_RETURN), BR(IND_JUMP),
	BR(ANY) | BR(PRIV_SAVE), BR(ANY) | BR(NO_FLAGS) | BR(NO_CYCLES), BR(ANY) | BR(HW_INDEX),
};

static int open_error(__u64 filter)
{
	struct branch_event event;
	int err;

	branch_event_init(&event, filter);
	err = branch_event_try_open(&event, 0, -1);
	branch_event_close(&event);
	return -err;
}

/* Older LBRs lack some of the filters. */
static void test_filter(__u64 filter)
{
	bool exact;

	if (open_error(filter) == EOPNOTSUPP) {
		ksft_test_result_skip("this LBR refuses %s\n", branch_filter_name(filter));
		return;
	}
	exact = branch_filter_exact(filter);
	ksft_test_result(exact, "%s is exact\n", branch_filter_name(filter));
}

static bool every_combination(void)
{
	__u64 kinds;

	for (kinds = KINDS; kinds; kinds = (kinds - 1) & KINDS) {
		if (open_error(kinds) != EOPNOTSUPP && !branch_filter_exact(kinds | BR(TYPE_SAVE)))
			return false;
	}
	return true;
}

static void enter_and_leave_kernel(void)
{
	int i;

	for (i = 0; i < 500; i++) {
		syscall(SYS_getppid);
		labelled_loop(1);
	}
}

/* Neither of two events may see the other's branches. On Intel the two take turns. */
static bool each_gets_its_own(__u64 first, __u64 second)
{
	struct branch_event events[2];
	bool good;

	branch_event_init(&events[0], first);
	branch_event_init(&events[1], second);
	good = branch_event_open(&events[0], 0, -1) && branch_event_open(&events[1], 0, -1) &&
	       branch_events_sample(events, 2, enter_and_leave_kernel) &&
	       branch_events_exact(events, 2);
	branch_event_close(&events[0]);
	branch_event_close(&events[1]);
	return good;
}

static void test_pair(__u64 one, __u64 other, const char *name)
{
	if (open_error(other))
		ksft_test_result_skip("%s: the second is not permitted\n", name);
	else
		ksft_test_result(each_gets_its_own(one, other) && each_gets_its_own(other, one),
				 "%s, in either order\n", name);
}

static int print_labels_and_loop(void)
{
	const struct branch_label *label;

	for (label = __start_branch_labels; label < __stop_branch_labels; label++)
		printf("%#lx %#lx %u\n", label->from, label->to, branch_class_type(label->class));
	labelled_loop(3000000);
	return 0;
}

/* A hybrid CPU has a PMU for each type of core, and generic events use that of CPU 0. */
static void move_to_first_cpu(void)
{
	cpu_set_t first = {};

	CPU_SET(0, &first);
	sched_setaffinity(0, sizeof(first), &first);
}

int main(int argc, char **argv)
{
	size_t i;
	int err;

	if (argc == 2 && !strcmp(argv[1], "labels"))
		return print_labels_and_loop();

	ksft_print_header();
	err = open_error(BR(ANY));
	if (err)
		ksft_exit_skip("no LBR can be opened: %s\n", strerror(err));
	move_to_first_cpu();
	ksft_set_plan(2 * ARRAY_SIZE(filters) + 3);

	for (i = 0; i < ARRAY_SIZE(filters); i++) {
		test_filter(filters[i]);
		test_filter(filters[i] | BR(TYPE_SAVE));
	}
	ksft_test_result(every_combination(), "every accepted combination of kinds is exact\n");
	test_pair(BR(COND), BR(ANY_CALL), "cond beside any_call");
	test_pair(BR(ANY), BR(ANY) | BR(USER) | BR(KERNEL), "any,u beside any,u,k");
	ksft_finished();
}
