// SPDX-License-Identifier: GPL-2.0
/*
 * The interrupt reads instructions from the sampled task, whose text may be
 * gone by then, or in the other byte order.
 */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bhrb.h"

#define SHORT_PERIOD	5003

/* Where the stub is mapped */
static unsigned long stub;
static unsigned long known, unknown;

/* Only two branches are taken, so even a buffer of four entries still holds the beql. */
static const __u32 stub_text[] = {
	0x41820009,	/* beql .+8 */
	0x7fe00008,	/* trap */
	0x4e800420,	/* bctr */
};

static void *map_stub(void)
{
	void *page = mmap((void *)stub, getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | (stub ? MAP_FIXED : 0), -1, 0);

	if (page == MAP_FAILED)
		ksft_exit_fail_msg("cannot map text: %s\n", strerror(errno));
	stub = (unsigned long)page;
	memcpy(page, stub_text, sizeof(stub_text));
	asm volatile("dcbst 0,%0; sync; icbi 0,%0; sync; isync" : : "r"(page) : "memory");
	return page;
}

/* First the page stays, then it is unmapped while the buffer still points at it. */
static void run_stubs(void)
{
	call_and_linger(map_stub());
	call_unmap_and_linger((void *)stub, getpagesize());
}

static void check_stub(struct branch_event *event, const struct perf_branch_entry *entry)
{
	if (entry->from != stub)
		return;
	if (entry->to == stub + 8 && entry->type == PERF_BR_COND_CALL)
		known++;
	else if (!entry->to && entry->type == PERF_BR_UNKNOWN)
		unknown++;
	else
		branch_event_complain(event, entry, "neither right nor unknown");
}

static bool saw_stub_both_ways(struct branch_event *event)
{
	return known && unknown;
}

static bool unmapped_text(__u64 kind)
{
	struct branch_event event;
	bool good;

	known = 0;
	unknown = 0;
	branch_event_init(&event, kind | BR(TYPE_SAVE));
	event.attr.sample_period = SHORT_PERIOD;
	event.inspect = check_stub;
	event.satisfied = saw_stub_both_ways;
	good = branch_event_open(&event, 0, -1) && branch_events_sample(&event, 1, run_stubs);
	branch_event_close(&event);
	return good;
}

/* Sample a child to its very end, in the kernel too if that is permitted. */
static bool sample_exiting_child(unsigned long loops, __u64 *seen)
{
	struct branch_event event;
	int go[2], status;
	bool opened;
	pid_t child;

	if (pipe(go))
		return false;
	child = fork();
	if (child < 0)
		return false;
	if (!child) {
		close(go[1]);
		if (read(go[0], &status, 1) == 0)
			labelled_loop(loops);
		_exit(0);
	}

	branch_event_init(&event, BR(ANY) | BR(TYPE_SAVE));
	event.attr.disabled = 0;
	event.attr.exclude_kernel = 0;
	opened = !branch_event_try_open(&event, child, -1);
	if (!opened) {
		event.attr.exclude_kernel = 1;
		opened = branch_event_open(&event, child, -1);
	}
	close(go[0]);
	close(go[1]);
	waitpid(child, &status, 0);
	if (opened)
		branch_event_drain(&event);
	branch_event_close(&event);
	*seen |= event.seen;
	return !status && !event.errors;
}

static bool exiting_task(void)
{
	unsigned long loops;
	__u64 seen = 0;

	for (loops = 3000; loops < 3050; loops++) {
		if (!sample_exiting_child(loops, &seen))
			return false;
	}
	return seen;
}

#ifdef __LP64__
extern const char other_endian_start[];

static void check_other_endian(struct branch_event *event, const struct perf_branch_entry *entry)
{
	unsigned long start = (unsigned long)other_endian_start;

	if (entry->from != start && entry->from != start + 8)
		return;
	if (entry->from == start ? entry->to == start + 8 && entry->type == PERF_BR_UNCOND :
				   entry->to == start && entry->type == PERF_BR_COND)
		known++;
	else
		unknown++;
}

static void run_other_endian(void)
{
	other_endian_loop(200000);
}

/*
 * Allow a few unknown entries: a sample just after the switch back reads the loop's
 * text in the wrong byte order.
 */
static bool mostly_known(struct branch_event *event)
{
	return known > 10 * unknown;
}

static bool other_byte_order(void)
{
	struct branch_event event;
	bool good;

	known = 0;
	unknown = 0;
	branch_event_init(&event, BR(ANY) | BR(TYPE_SAVE));
	event.inspect = check_other_endian;
	event.satisfied = mostly_known;
	good = branch_event_open(&event, 0, -1) &&
	       branch_events_sample(&event, 1, run_other_endian);
	branch_event_close(&event);
	return good;
}
#endif

int main(void)
{
	bhrb_tests_begin(2 + is_isa_3_1() + (sizeof(long) == 8));

	if (is_isa_3_1()) {
		ksft_test_result(unmapped_text(BR(ANY)), "unmapped text is unknown\n");
		ksft_test_result(unmapped_text(BR(ANY_CALL)) && unmapped_text(BR(COND)),
				 "what the hardware has filtered stays, though it is unmapped\n");
	} else {
		ksft_test_result_skip("unmapped text: munmap()'s own branches fill the buffer\n");
	}
	ksft_test_result(exiting_task(), "a task exits while sampled\n");
#ifdef __LP64__
	ksft_test_result(other_byte_order(), "a task in the other byte order\n");
#endif
	ksft_finished();
}
