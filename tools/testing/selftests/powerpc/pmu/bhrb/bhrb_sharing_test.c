// SPDX-License-Identifier: GPL-2.0
/*
 * Events share one buffer and one hardware filter for each CPU.
 */
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../../../../arch/powerpc/include/uapi/asm/perf_regs.h"
#include "bhrb.h"

#define MMCRA_IFM(mmcra)	((mmcra) >> 30 & 3)

static bool open_filter(struct branch_event *event, __u64 filter, int cpu)
{
	branch_event_init(event, filter);
	return branch_event_open(event, 0, cpu);
}

static bool two_events(__u64 first, __u64 second)
{
	struct branch_event events[2];
	bool good = open_filter(&events[0], first, -1);

	good &= open_filter(&events[1], second, -1);
	good = good && branch_events_exact(events, 2);
	branch_event_close(&events[0]);
	branch_event_close(&events[1]);
	return good;
}

/* Each event is bound to a CPU, and both stay enabled as we move. */
static void test_two_cpus(void)
{
	int cpus[2] = { move_to_cpu(0), move_to_cpu(1) }, i;
	struct branch_event events[2];
	bool good;

	if (cpus[1] < 0) {
		ksft_test_result_skip("two events on two CPUs: there is only one\n");
		return;
	}
	good = open_filter(&events[0], BR(ANY_CALL), cpus[0]);
	good &= open_filter(&events[1], BR(ANY_RETURN) | BR(TYPE_SAVE), cpus[1]);
	for (i = 0; good && i < 4; i++) {
		ioctl(events[!(i % 2)].fd, PERF_EVENT_IOC_ENABLE, 0);
		move_to_cpu(i % 2);
		branch_event_restart(&events[i % 2]);
		good = branch_events_exact(&events[i % 2], 1);
	}
	branch_event_close(&events[0]);
	branch_event_close(&events[1]);
	move_to_cpu(0);
	ksft_test_result(good, "two events on two CPUs\n");
}

extern const char sparse_call[], sparse_cond[];
static bool saw_two_passes;

static void look_for_two_passes(struct branch_event *event, const struct perf_branch_entry *entry)
{
	static struct perf_branch_entry last;
	static unsigned long last_sample;

	if (entry->from == (unsigned long)sparse_call || entry->from == (unsigned long)sparse_cond)
		saw_two_passes |= event->samples == last_sample && entry->from == last.from;
	last_sample = event->samples;
	last = *entry;
}

static bool has_seen_two_passes(struct branch_event *event)
{
	return saw_two_passes;
}

static void run_sparse(void)
{
	sparse_loop(10000);
}

/* One pass of the loop overfills the buffer. A stack spans two only if the hardware filters. */
static bool hardware_filters(struct branch_event *event)
{
	branch_event_restart(event);
	saw_two_passes = false;
	event->inspect = look_for_two_passes;
	event->satisfied = has_seen_two_passes;
	return branch_events_sample(event, 1, run_sparse);
}

static bool reaches_further_back(__u64 filter)
{
	struct branch_event event;
	bool good = open_filter(&event, filter, -1) && hardware_filters(&event);

	branch_event_close(&event);
	return good;
}

static void run_labelled(void)
{
	labelled_loop(5000);
}

/* The first event stays on the PMU while the second comes and goes. */
static bool filter_follows_the_events(void)
{
	struct branch_event calls, all;
	bool good = open_filter(&calls, BR(ANY_CALL), -1);

	good &= open_filter(&all, BR(ANY), -1);
	if (good) {
		ioctl(calls.fd, PERF_EVENT_IOC_ENABLE, 0);
		good = branch_events_exact(&all, 1);
		branch_event_drain(&calls);
		good = good && hardware_filters(&calls);
	}
	branch_event_close(&calls);
	branch_event_close(&all);
	return good;
}

static bool opening_disturbs_nothing(void)
{
	struct branch_event running, idle;
	bool good;

	if (!open_filter(&running, BR(ANY), -1))
		return false;
	ioctl(running.fd, PERF_EVENT_IOC_ENABLE, 0);
	good = open_filter(&idle, BR(ANY_CALL), -1);

	/* This stops and starts the PMU, and adds no event. */
	ioctl(running.fd, PERF_EVENT_IOC_PERIOD, &running.attr.sample_period);
	good = good && branch_events_exact(&running, 1);
	branch_event_close(&idle);
	branch_event_close(&running);
	return good;
}

/* Enable a branch event while pinned events hold all six counters. */
static bool fail_to_add(__u64 filter)
{
	static const __u64 codes[] = { 0x1001e, 0x2001e, 0x3001e, 0x4001e, 0x500fa, 0x600f4 };
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_RAW, .pinned = 1,
		.exclude_kernel = 1, .exclude_hv = 1,
	};
	int fds[ARRAY_SIZE(codes)];
	struct branch_event event;
	bool failed;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(codes); i++) {
		attr.config = codes[i];
		fds[i] = syscall(__NR_perf_event_open, &attr, 0, -1, -1, 0);
	}
	failed = open_filter(&event, filter, -1);
	if (failed) {
		ioctl(event.fd, PERF_EVENT_IOC_ENABLE, 0);
		run_labelled();
		branch_event_drain(&event);
		failed = !event.samples;
	}
	branch_event_close(&event);
	for (i = 0; i < ARRAY_SIZE(codes); i++)
		close(fds[i]);
	return failed;
}

static unsigned long with_registers;

static void check_no_filter(struct branch_event *event, const __u64 *sample)
{
	/* A sample that was taken in the kernel may have no registers. */
	if (sample[0] == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	with_registers++;
	if (MMCRA_IFM(sample[1]))
		branch_event_complain(event, NULL, "MMCRA has a filter");
}

static bool saw_registers(struct branch_event *event)
{
	return with_registers;
}

/* If a failed add still counted as a BHRB user, the driver would keep a filter in MMCRA. */
static void test_failed_add(void)
{
	const char *name = "an event that gets no counter leaves no filter behind";
	struct branch_event plain;
	bool good;

	if (!(getauxval(AT_HWCAP2) & PPC_FEATURE2_ARCH_3_00)) {
		ksft_test_result_skip("%s: POWER8 cannot sample MMCRA\n", name);
		return;
	}

	branch_event_init(&plain, 0);
	plain.attr.sample_type = PERF_SAMPLE_REGS_INTR;
	plain.attr.sample_regs_intr = 1ULL << PERF_REG_POWERPC_MMCRA;
	plain.inspect_sample = check_no_filter;
	plain.satisfied = saw_registers;

	good = fail_to_add(BR(ANY_CALL)) && branch_event_open(&plain, 0, -1) &&
	       branch_events_sample(&plain, 1, run_labelled);
	branch_event_close(&plain);
	ksft_test_result(good, "%s\n", name);
}

static void check_untyped(struct branch_event *event, const struct perf_branch_entry *entry)
{
	if (entry->type)
		branch_event_complain(event, entry, "another event's type");
}

static bool fields_do_not_carry_over(void)
{
	struct branch_event events[2];
	bool good = open_filter(&events[0], BR(ANY) | BR(TYPE_SAVE) | BR(PRIV_SAVE), -1);

	good &= open_filter(&events[1], BR(ANY), -1);
	events[1].inspect = check_untyped;
	good = good && branch_events_exact(events, 2);
	branch_event_close(&events[0]);
	branch_event_close(&events[1]);
	return good;
}

/* Both events overflow at once, and each is stopped after that one sample. */
static void sample_once_each(struct branch_event *events)
{
	int i;

	branch_event_init(&events[0], BR(ANY));
	branch_event_init(&events[1], BR(ANY));
	if (!branch_event_open(&events[0], 0, -1))
		return;
	events[1].group_fd = events[0].fd;
	if (branch_event_open(&events[1], 0, -1)) {
		ioctl(events[1].fd, PERF_EVENT_IOC_REFRESH, 1);
		ioctl(events[0].fd, PERF_EVENT_IOC_REFRESH, 1);
		run_labelled();
		for (i = 0; i < 2; i++)
			branch_event_drain(&events[i]);
	}
	branch_event_close(&events[1]);
	branch_event_close(&events[0]);
}

/*
 * Stopping the first event restarts the buffer, so the second must get the same
 * reading. Retry, since real counters may be a little apart and interrupt one by one.
 */
static bool one_reading_serves_all(void)
{
	struct branch_event events[2];
	int round;

	for (round = 0; round < 200; round++) {
		sample_once_each(events);
		if (events[0].errors || events[1].errors)
			return false;
		if (events[0].seen && events[0].seen == events[1].seen)
			return true;
	}
	return false;
}

int main(void)
{
	bhrb_tests_begin(10);

	ksft_test_result(two_events(BR(ANY), BR(ANY_CALL)) && two_events(BR(ANY_CALL), BR(ANY)),
			 "any and any_call on one CPU, in either order\n");
	ksft_test_result(two_events(BR(COND) | BR(TYPE_SAVE), BR(IND_CALL)),
			 "cond and ind_call on one CPU\n");
	ksft_test_result(two_events(BR(CALL), BR(IND_CALL)), "call and ind_call on one CPU\n");
	test_two_cpus();
	ksft_test_result(fields_do_not_carry_over(), "one event's types do not reach another\n");
	ksft_test_result(reaches_further_back(BR(ANY_CALL)) &&
			 (!is_isa_3_1() || reaches_further_back(BR(COND))),
			 "the hardware filter deepens the stack\n");
	ksft_test_result(filter_follows_the_events(),
			 "the hardware filter widens and narrows as events come and go\n");
	ksft_test_result(opening_disturbs_nothing(), "opening an event disturbs no other\n");
	ksft_test_result(one_reading_serves_all(), "events that overflow together get one stack\n");
	test_failed_add();
	ksft_finished();
}
