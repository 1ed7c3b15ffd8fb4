/* SPDX-License-Identifier: GPL-2.0 */
/*
 * KUnit cases that every x86 branch stack driver must pass, and the means to
 * write more. They run a driver's own setup and filter functions on entries
 * that point at instructions in kernel text and in a user mapping.
 *
 * Each driver includes its suite, which needs its static functions.
 */
#ifndef _X86_EVENTS_TESTS_FIXTURE_H
#define _X86_EVENTS_TESTS_FIXTURE_H

#include <kunit/test.h>
#include <linux/perf_event.h>

#define BR(word)	((u64)PERF_SAMPLE_BRANCH_##word)
#define BR_BOTH		(BR(USER) | BR(KERNEL))

struct cpu_hw_events;

/* The labelled instructions. The last few are not branches. */
enum branch_test_insn {
	TEST_JMP, TEST_JCC, TEST_LOOP, TEST_IND_JMP,
	TEST_CALL, TEST_CALL_NEXT, TEST_IND_CALL, TEST_RET, TEST_FAR_RET,
	TEST_SYSCALL, TEST_VMCALL, TEST_SYSRET, TEST_INT80, TEST_INT1,
	TEST_IRET, TEST_ERETU, TEST_ERETS, TEST_UIRET,
	TEST_NR_BRANCHES,
	TEST_VZEROUPPER = TEST_NR_BRANCHES, TEST_VPOR, TEST_VCMPPS, TEST_VPSUBSB,
	TEST_NR_INSNS
};

/**
 * struct branch_test_driver - the driver under test
 * @setup: accepts or refuses an event
 * @filter: filters the stack in @cpuc for that event
 * @fused: whether it looks past a non-branch for a fused branch
 */
struct branch_test_driver {
	int	(*setup)(struct perf_event *event);
	void	(*filter)(struct cpu_hw_events *cpuc, struct perf_event *event);
	bool	fused;
};

/**
 * struct branch_test - the state of one case, in &kunit.priv
 * @driver: the driver under test
 * @event: the event last set up
 * @kernel: the address of each labelled instruction in kernel text
 * @user: and in user space
 * @user_end: the end of the user mapping that can be read
 * @user_cs: the code segment of the interrupted task
 * @other: the filter of an event that was on the CPU first, or 0
 * @in: the raw entries
 * @nr_in: how many there are
 * @out: the entries that passed
 * @hw_idx: the index that the driver reported
 */
struct branch_test {
	const struct branch_test_driver	*driver;
	struct perf_event		event;
	u64				kernel[TEST_NR_INSNS];
	u64				user[TEST_NR_INSNS];
	u64				user_end;
	u16				user_cs;
	u64				other;
	struct perf_branch_entry	in[32];
	unsigned int			nr_in;
	struct perf_branch_entry	out[32];
	u64				hw_idx;
};

/* Skips the case where there is a PMU. Otherwise x86_pmu is the case's to change. */
int branch_test_init(struct kunit *test, const struct branch_test_driver *driver);

/* Appends a raw entry. */
struct perf_branch_entry *branch_test_add(struct kunit *test, u64 from, u64 to);

/* Returns what the driver's setup function says to @filter. */
int branch_test_setup(struct kunit *test, u64 filter);

/* Sets @filter up, runs the raw entries through it, and returns how many passed. */
unsigned int branch_test_run(struct kunit *test, u64 filter);

void branch_test_kinds(struct kunit *test);
void branch_test_levels(struct kunit *test);
void branch_test_interrupt(struct kunit *test);
void branch_test_unreadable(struct kunit *test);
void branch_test_32bit_task(struct kunit *test);
void branch_test_modifiers(struct kunit *test);
void branch_test_compiled_call(struct kunit *test);

#define BRANCH_TEST_COMMON_CASES		\
	KUNIT_CASE(branch_test_kinds),		\
	KUNIT_CASE(branch_test_levels),		\
	KUNIT_CASE(branch_test_interrupt),	\
	KUNIT_CASE(branch_test_unreadable),	\
	KUNIT_CASE(branch_test_32bit_task),	\
	KUNIT_CASE(branch_test_modifiers),	\
	KUNIT_CASE(branch_test_compiled_call)

/* For the drivers whose events share a stack. */
void branch_test_sharing(struct kunit *test);

/* For AMD's drivers. */
void branch_test_fused(struct kunit *test);

#endif /* _X86_EVENTS_TESTS_FIXTURE_H */
