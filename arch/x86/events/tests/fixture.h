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

#define KIND_WORDS	(BR(ANY) | BR(COND) | BR(ANY_CALL) | BR(CALL) | BR(IND_CALL) | \
			 BR(ANY_RETURN) | BR(IND_JUMP))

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
 * struct branch_test_label - what a labelled instruction is
 * @type: its PERF_BR_* type
 * @words: the PERF_SAMPLE_BRANCH_* kinds, other than ANY, that select it
 */
struct branch_test_label {
	u8	type;
	u64	words;
};

extern const struct branch_test_label branch_test_labels[TEST_NR_INSNS];

/**
 * struct branch_test_driver - the driver under test
 * @setup: accepts or refuses an event
 * @add: puts it on the CPU
 * @del: takes it off
 * @read: if set, the driver's read step, run once the raw entries are in lbr_entries
 * @save: gives an event's sample its stack
 * @snapshot: if set, serves perf_snapshot_branch_stack()
 * @fused: whether it looks past a non-branch for a fused branch
 */
struct branch_test_driver {
	int	(*setup)(struct perf_event *event);
	void	(*add)(struct perf_event *event);
	void	(*del)(struct perf_event *event);
	void	(*read)(struct cpu_hw_events *cpuc);
	void	(*save)(struct perf_sample_data *data, struct cpu_hw_events *cpuc,
			struct perf_event *event);
	void	(*snapshot)(struct cpu_hw_events *cpuc, struct perf_branch_entry *entries,
			    unsigned int cnt);
	bool	fused;
};

/**
 * struct branch_test - the state of one case, in &kunit.priv
 * @driver: the driver under test
 * @event: the event last set up
 * @other: a second event
 * @dummy: a real event, whose PMU the other two borrow
 * @kernel: the address of each labelled instruction in kernel text
 * @user: the address of each in user space
 * @user_end: the end of the user mapping that can be read
 * @user_cs: the code segment of the interrupted task
 * @in: the raw entries
 * @nr_in: how many there are
 * @out: the entries that passed
 * @hw_idx: the index that the driver reported
 */
struct branch_test {
	const struct branch_test_driver	*driver;
	struct perf_event		event;
	struct perf_event		other;
	struct perf_event		*dummy;
	u64				kernel[TEST_NR_INSNS];
	u64				user[TEST_NR_INSNS];
	u64				user_end;
	u16				user_cs;
	struct perf_branch_entry	in[32];
	unsigned int			nr_in;
	struct perf_branch_entry	out[32];
	u64				hw_idx;
};

/* Skips the test if the machine has a PMU. Otherwise the test may change x86_pmu. */
int branch_test_init(struct kunit *test, const struct branch_test_driver *driver);

/* Appends a raw entry. */
struct perf_branch_entry *branch_test_add(struct kunit *test, u64 from, u64 to);

/* Appends the entry that labelled instruction @insn makes. @text is t->kernel or t->user. */
struct perf_branch_entry *branch_test_add_insn(struct kunit *test, const u64 *text,
					       enum branch_test_insn insn);

/* Initialises @event with @filter, and returns the result of the driver's setup function. */
int branch_test_open(struct kunit *test, struct perf_event *event, u64 filter);

/* With interrupts off: an event joins the CPU, or the last to have joined leaves. */
void branch_test_join(struct kunit *test, struct perf_event *event);
void branch_test_leave(struct kunit *test);

/* With interrupts off: the driver reads the raw entries, as at the start of an NMI. */
void branch_test_read(struct kunit *test);

/* With interrupts off: @event takes a sample. Returns how many entries passed. */
unsigned int branch_test_save(struct kunit *test, struct perf_event *event);

/* branch_test_open() on the test's first event. */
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
void branch_test_pairs(struct kunit *test);
void branch_test_rejected_group(struct kunit *test);

/* Initializes a suite's cases: those that all drivers share, then the given ones. */
#define BRANCH_TEST_CASES(...) {			\
	KUNIT_CASE(branch_test_kinds),			\
	KUNIT_CASE(branch_test_levels),			\
	KUNIT_CASE(branch_test_interrupt),		\
	KUNIT_CASE(branch_test_unreadable),		\
	KUNIT_CASE(branch_test_32bit_task),		\
	KUNIT_CASE(branch_test_modifiers),		\
	KUNIT_CASE(branch_test_compiled_call),		\
	KUNIT_CASE_SLOW(branch_test_pairs),		\
	KUNIT_CASE_SLOW(branch_test_rejected_group),	\
	__VA_ARGS__,					\
	{}						\
}

/* For Intel's LBR and LBRv2. */
void branch_test_snapshot(struct kunit *test);

/* For LBRv2. */
void branch_test_fused(struct kunit *test);

#endif /* _X86_EVENTS_TESTS_FIXTURE_H */
