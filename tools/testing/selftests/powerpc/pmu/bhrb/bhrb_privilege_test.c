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
#define BOTH	(BR(USER) | BR(KERNEL))

static unsigned long long text_start, text_end;

/* Samples land in both modes, and soon after each change of mode. */
static void enter_and_leave_kernel(void)
{
	int i;

	for (i = 0; i < 500; i++) {
		syscall(SYS_getppid);
		labelled_loop(1 + i % 3);
	}
	/* Add time in user mode: on a debug kernel, the loop above spends hardly any there. */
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

/* A target in the kernel image's region must be below _etext. Modules lie in another region. */
static void check_kernel_target(struct branch_event *event, const struct perf_branch_entry *entry)
{
	if (text_end && entry->to >> 48 == text_start >> 48 && entry->to >= text_end)
		branch_event_complain(event, entry, "the target is not code");
}

static bool wants_kernel(const struct perf_event_attr *attr)
{
	return (attr->branch_sample_type & BR(KERNEL)) ||
	       (!attr->exclude_kernel && !(attr->branch_sample_type & BR(USER)));
}

static bool wants_user(const struct perf_event_attr *attr)
{
	return (attr->branch_sample_type & BR(USER)) ||
	       (!attr->exclude_user && !(attr->branch_sample_type & BR(KERNEL)));
}

/* Has each wanted level appeared? branch_check.c already rejects entries at the others. */
static bool saw_each_level(struct branch_event *event)
{
	return (event->kernel_entries || !wants_kernel(&event->attr) || is_isa_3_1()) &&
	       (event->seen || !wants_user(&event->attr));
}

/* @counted holds the levels at which the event itself counts, as opposed to @filter's. */
static bool levels_hold(__u64 filter, __u64 counted)
{
	struct branch_event event;
	bool good;

	branch_event_init(&event, filter);
	event.attr.exclude_user = !(counted & BR(USER));
	event.attr.exclude_kernel = !(counted & BR(KERNEL));
	event.inspect = check_kernel_target;
	event.satisfied = saw_each_level;

	if (is_isa_3_1() && !wants_user(&event.attr) && !event.attr.exclude_user)
		good = branch_event_try_open(&event, 0, -1) == -EOPNOTSUPP;
	else
		good = branch_event_open(&event, 0, -1) &&
		       branch_events_sample(&event, 1, enter_and_leave_kernel);
	branch_event_close(&event);
	return good;
}

static bool may_profile(bool kernel)
{
	struct branch_event event;
	int err;

	branch_event_init(&event, BR(ANY));
	event.attr.exclude_kernel = !kernel;
	err = branch_event_try_open(&event, 0, -1);
	branch_event_close(&event);
	return err != -EACCES && err != -EPERM;
}

static int be_unprivileged(void)
{
	if (!geteuid() && setuid(NOBODY))
		return KSFT_FAIL;
	if (!may_profile(false))
		return KSFT_SKIP;
	return levels_hold(BR(ANY), BR(USER)) && levels_hold(BR(ANY_CALL), BR(USER)) &&
	       levels_hold(BR(ANY_RETURN) | BR(TYPE_SAVE), BR(USER)) ? KSFT_PASS : KSFT_FAIL;
}

static void test_unprivileged(void)
{
	const char *name = "an unprivileged user sees no kernel address";
	int status = -1;

	fflush(stdout);
	if (!fork())
		exit(be_unprivileged());
	wait(&status);
	if (WIFEXITED(status) && WEXITSTATUS(status) == KSFT_SKIP)
		ksft_test_result_skip("%s: kernel.perf_event_paranoid is above 2\n", name);
	else
		ksft_test_result(!status, "%s\n", name);
}

int main(void)
{
	static const struct {
		__u64 filter;
		__u64 counted;
	} requests[] = {
		{ BR(ANY),					BOTH },
		{ BR(ANY),					BR(KERNEL) },
		{ BR(ANY) | BR(USER),				BOTH },
		{ BR(ANY) | BR(USER) | BR(HV),			BOTH },
		{ BR(ANY) | BR(HV),				BR(USER) },
		{ BR(ANY) | BR(KERNEL),				BOTH },
		{ BR(ANY) | BOTH,				BR(USER) },
		{ BR(ANY_RETURN) | BR(KERNEL) | BR(TYPE_SAVE),	BOTH },
		{ BR(ANY_CALL) | BOTH | BR(PRIV_SAVE),		BOTH },
	};
	size_t i;

	bhrb_tests_begin(1 + ARRAY_SIZE(requests));
	find_kernel_text();
	if (!text_end)
		ksft_print_msg("/proc/kallsyms gives no addresses to check kernel targets with\n");

	test_unprivileged();

	for (i = 0; i < ARRAY_SIZE(requests); i++) {
		bool good;

		if (!may_profile(true)) {
			ksft_test_result_skip("profiling the kernel is not permitted\n");
			continue;
		}
		good = levels_hold(requests[i].filter, requests[i].counted);
		ksft_test_result(good, "levels of %s, counting %s\n",
				 branch_filter_name(requests[i].filter),
				 requests[i].counted == BOTH ? "both modes" :
				 requests[i].counted == BR(USER) ? "user mode" : "the kernel");
	}
	ksft_finished();
}
