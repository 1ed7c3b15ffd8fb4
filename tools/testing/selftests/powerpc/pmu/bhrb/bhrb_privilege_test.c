// SPDX-License-Identifier: GPL-2.0
/*
 * The filter's privilege levels select branches, whatever the event counts.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bhrb.h"

#define NOBODY	65534

static unsigned long long text_start, text_end;

/* Samples land in both modes, and soon after each change of mode. */
static void enter_and_leave_kernel(void)
{
	int i;

	for (i = 0; i < 500; i++) {
		syscall(SYS_getppid);
		labelled_loop(1 + i % 3);
	}
	/* On a debug kernel, hardly any of that time is in user mode. */
	labelled_loop(5000);
}

static void find_kernel_text(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	unsigned long long addr;
	char name[512];

	if (!symbols)
		return;
	while (fscanf(symbols, "%llx %*c %511s%*[^\n]", &addr, name) == 2) {
		if (!strcmp(name, "_stext"))
			text_start = addr;
		else if (!strcmp(name, "_etext"))
			text_end = addr;
	}
	fclose(symbols);
}

/* Modules lie in another region. In the kernel's own, only its text is code. */
static void check_kernel_target(struct branch_event *event, const struct perf_branch_entry *entry)
{
	if (text_end && entry->to >> 48 == text_start >> 48 && entry->to >= text_end)
		branch_event_complain(event, entry, "the target is not code");
}

/* The checker itself refuses an entry at a level that the filter does not name. */
static bool levels_hold(__u64 filter, bool count_kernel)
{
	bool kernel = (filter & BR(KERNEL)) || (count_kernel && !(filter & BR(USER)));
	bool user = (filter & BR(USER)) || !(filter & BR(KERNEL));
	struct branch_event event;
	bool good;

	branch_event_init(&event, filter);
	event.attr.exclude_kernel = !count_kernel;
	event.inspect = check_kernel_target;

	if (is_isa_3_1() && !user) {
		good = branch_event_try_open(&event, 0, -1) == -EOPNOTSUPP;
	} else {
		good = branch_event_open(&event, 0, -1) &&
		       branch_events_sample(&event, 1, enter_and_leave_kernel) &&
		       !!event.kernel_entries == (kernel && !is_isa_3_1()) &&
		       !!event.seen == user;
	}
	branch_event_close(&event);
	return good;
}

static bool unprivileged_sees_no_kernel(void)
{
	int status;

	fflush(stdout);
	if (!fork()) {
		if (!geteuid() && setuid(NOBODY))
			exit(1);
		exit(!(levels_hold(BR(ANY), false) && levels_hold(BR(ANY_CALL), false) &&
		       levels_hold(BR(ANY_RETURN) | BR(TYPE_SAVE), false)));
	}
	return wait(&status) > 0 && !status;
}

static bool may_profile_kernel(void)
{
	struct branch_event event;
	int err;

	branch_event_init(&event, BR(ANY));
	event.attr.exclude_kernel = 0;
	err = branch_event_try_open(&event, 0, -1);
	branch_event_close(&event);
	return !err;
}

int main(void)
{
	static const struct {
		__u64 filter;
		bool count_kernel;
	} requests[] = {
		{ BR(ANY),						true },
		{ BR(ANY) | BR(USER),					true },
		{ BR(ANY) | BR(USER) | BR(HV),				true },
		{ BR(ANY) | BR(HV),					false },
		{ BR(ANY) | BR(KERNEL),					true },
		{ BR(ANY) | BR(USER) | BR(KERNEL),			false },
		{ BR(ANY_RETURN) | BR(KERNEL) | BR(TYPE_SAVE),		true },
		{ BR(ANY_CALL) | BR(USER) | BR(KERNEL) | BR(PRIV_SAVE),	true },
	};
	size_t i;

	bhrb_tests_begin(1 + ARRAY_SIZE(requests));
	find_kernel_text();
	if (!text_end)
		ksft_print_msg("/proc/kallsyms gives no addresses to check kernel targets with\n");

	ksft_test_result(unprivileged_sees_no_kernel(),
			 "an unprivileged user sees no kernel address\n");

	for (i = 0; i < ARRAY_SIZE(requests); i++) {
		bool good;

		if (!may_profile_kernel()) {
			ksft_test_result_skip("profiling the kernel is not permitted\n");
			continue;
		}
		good = levels_hold(requests[i].filter, requests[i].count_kernel);
		ksft_test_result(good, "levels of %s, counting %s\n",
				 branch_filter_name(requests[i].filter),
				 requests[i].count_kernel ? "both modes" : "user mode");
	}
	ksft_finished();
}
