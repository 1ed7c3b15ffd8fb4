// SPDX-License-Identifier: GPL-2.0
/*
 * A test for each fault of the old LBR drivers, which the old code must fail
 * and the new must pass, and tests of what must not have changed. Prints TAP.
 */
#include <signal.h>
#include <stdio.h>

#include "lbr.h"

#define DROPPED		(-1)
#define TYPED		(BR(ANY) | BR(USER) | BR(TYPE_SAVE))
#define EFLAGS_TF	0x100

#define CODE(bytes)	bytes, sizeof(bytes) - 1

/* The type that an entry for this user code is given. Nothing after it can be read. */
static int type_of(enum age age, enum model model, u64 filter, const char *code, size_t size)
{
	u64 from = (u64)text_from_bytes(code, size, false).start;
	struct perf_branch_entry entry = { .from = from, .to = from };
	struct perf_event event;

	machine.user_end = from + size;
	if (lbr_open(age, model, filter | BR(TYPE_SAVE), &event) || !lbr_filter(&entry, 1))
		return DROPPED;
	return cpu_hw_events.lbr_entries[0].type;
}

static bool vector(enum age age)
{
	const u64 kinds = BR(COND) | BR(ANY_CALL) | BR(ANY_RETURN) | BR(USER);

	return type_of(age, SKYLAKE, kinds, CODE("\xc5\xf8\x77")) == DROPPED &&
	       type_of(age, SKYLAKE, kinds, CODE("\xc5\xfc\xc2\xc1\x00")) == DROPPED &&
	       type_of(age, SKYLAKE, kinds, CODE("\xd5\x90\xc3\x00")) == DROPPED;
}

static bool vector_before_fused(enum age age)
{
	return type_of(age, LBR_V2, TYPED, CODE("\xc5\xf8\x77\xc3")) == PERF_BR_RET;
}

static bool new_instructions(enum age age)
{
	return type_of(age, SKYLAKE, TYPED, CODE("\xf3\x0f\x01\xca")) == PERF_BR_ERET &&
	       type_of(age, SKYLAKE, TYPED, CODE("\xf2\x0f\x01\xca")) == PERF_BR_ERET &&
	       type_of(age, SKYLAKE, TYPED, CODE("\xf3\x0f\x01\xec")) == PERF_BR_ERET &&
	       type_of(age, SKYLAKE, TYPED, CODE("\xf1")) == PERF_BR_IRQ &&
	       type_of(age, SKYLAKE, TYPED, CODE("\xd5\x00\xa1\0\0\0\0\0\0\0\1")) ==
		PERF_BR_UNCOND &&
	       type_of(age, SKYLAKE, TYPED, CODE("\x0f\x01\xc1")) == PERF_BR_SYSCALL;
}

static bool cut_short_abort(enum age age)
{
	return type_of(age, SKYLAKE, BR(ABORT_TX) | BR(USER), CODE("\xff")) == DROPPED;
}

static bool cut_short_call(enum age age)
{
	return type_of(age, SKYLAKE, BR(CALL) | BR(USER), CODE("\xe8\x01")) == DROPPED;
}

/* INC %ecx, which in 64-bit code is a prefix of the RET. */
static bool task_32bit(enum age age)
{
	int type;

	machine.task_is_32bit = true;
	type = type_of(age, SKYLAKE, BR(ANY_RETURN) | BR(USER), CODE("\x41\xc3"));
	machine.task_is_32bit = false;
	return type == DROPPED;
}

static bool transaction_type(enum age age)
{
	return type_of(age, SKYLAKE, TYPED | BR(NO_TX), CODE("\xff\xe0")) == PERF_BR_IND &&
	       type_of(age, SKYLAKE, TYPED | BR(NO_TX), CODE("\xe8\0\0\0\0")) == PERF_BR_CALL;
}

static unsigned long steps;

static void count_step(int sig)
{
	steps++;
}

static noinline void toggle_single_step(void)
{
	asm volatile("pushf; xorl %0, (%%rsp); popf" : : "i" (EFLAGS_TF) : "memory");
}

/* The instructions executed in dropping all of @nr entries, which no load can disturb. */
static long steps_to_drop(enum age age, enum model model, unsigned int nr)
{
	u64 from = (u64)text_from_bytes(CODE("\xc3"), true).start;
	struct perf_branch_entry entries[MAX_LBR_ENTRIES];
	struct perf_event event;

	for (unsigned int i = 0; i < nr; i++)
		entries[i] = (struct perf_branch_entry){ .from = from, .to = from };
	lbr_open(age, model, BR(COND) | BR(KERNEL), &event);
	lbr_filter(entries, nr);

	signal(SIGTRAP, count_step);
	steps = 0;
	toggle_single_step();
	lbr_filter(entries, nr);
	toggle_single_step();
	return steps;
}

/* If the work is linear, the last 16 entries cost twice what the 8 before them do. */
static bool linear(enum age age, enum model model)
{
	long at8 = steps_to_drop(age, model, 8), at16 = steps_to_drop(age, model, 16),
	     at32 = steps_to_drop(age, model, 32);

	printf("# %s %s: %ld, %ld and %ld instructions to drop 8, 16 and 32 entries\n",
	       age == OLD ? "old" : "new", model_names[model], at8, at16, at32);
	return at16 > at8 && at32 - at16 < 2.2 * (at16 - at8);
}

static bool linear_intel(enum age age)
{
	return linear(age, SKYLAKE);
}

static bool linear_amd(enum age age)
{
	return linear(age, LBR_V2);
}

static bool amd_asks_for_less(enum age age)
{
	return type_of(age, LBR_V2, TYPED | BR(NO_FLAGS), CODE("\xc3")) == PERF_BR_RET &&
	       type_of(age, LBR_V2, TYPED | BR(NO_CYCLES), CODE("\xc3")) == PERF_BR_RET;
}

static const struct {
	bool		(*passes)(enum age age);
	const char	*name;
} faults[] = {
	{ vector,		"a vector or REX2 instruction is not a branch" },
	{ vector_before_fused,	"a vector instruction does not end the search for a fused branch" },
	{ new_instructions,	"ERETU, ERETS, UIRET, INT1, JMPABS and VMCALL are known" },
	{ cut_short_abort,	"an instruction cut short is not an abort" },
	{ cut_short_call,	"an instruction cut short is not a call" },
	{ task_32bit,		"a 32-bit task is decoded as 32-bit" },
	{ transaction_type,	"no_tx does not spoil the type" },
	{ linear_intel,		"Intel drops entries in linear time" },
	{ linear_amd,		"AMD drops entries in linear time" },
	{ amd_asks_for_less,	"LBRv2 accepts no_flags and no_cycles" },
};

static bool same_answer(enum model model, u64 request)
{
	const u64 less = model == LBR_V2 ? BR(NO_FLAGS) | BR(NO_CYCLES) : 0;
	struct perf_event old, new;
	int old_ret = lbr_open(OLD, model, request & ~less, &old);
	int new_ret = lbr_open(NEW, model, request, &new);

	/* LBRv2 has no counters, and used to ignore the request. */
	if (model == LBR_V2 && (request & BR(COUNTERS)))
		return new_ret == -EOPNOTSUPP;

	return old_ret == new_ret && old.hw.branch_reg.config == new.hw.branch_reg.config &&
	       old.hw.branch_reg.idx == new.hw.branch_reg.idx;
}

static void check_hardware_filter(enum model model)
{
	u64 request = 0;

	while (request < PERF_SAMPLE_BRANCH_MAX && same_answer(model, request))
		request++;
	if (request < PERF_SAMPLE_BRANCH_MAX)
		printf("# the request %#lx differs\nnot ", request);
	printf("ok x86 old against new: %s hardware is told the same for every request\n",
	       model_names[model]);
}

static bool reads_text(enum model model, u64 filter)
{
	struct perf_branch_entry entry = { .from = 4096, .to = 4096 };
	struct perf_event event;

	machine.user_end = 0;
	machine.reads = 0;
	lbr_open(NEW, model, filter, &event);
	lbr_filter(&entry, 1);
	return machine.reads;
}

int main(void)
{
	bool good;

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		bool old = faults[i].passes(OLD), new = faults[i].passes(NEW);

		if (old || !new)
			printf("# old passes: %d, new passes: %d\nnot ", old, new);
		printf("ok x86 fixed, and fails on the old code: %s\n", faults[i].name);
	}

	for (enum model model = 0; model < NR_MODELS; model++)
		check_hardware_filter(model);

	good = reads_text(SKYLAKE, BR(COND) | BR(USER)) &&
	       !reads_text(SKYLAKE, BR(ANY) | BOTH_LEVELS) &&
	       !reads_text(SKYLAKE, BR(ANY) | BR(USER)) &&
	       !reads_text(ARCH_LBR, BR(COND) | BR(USER));
	printf("%sok x86: nothing is decoded where the hardware suffices\n", good ? "" : "not ");
	return 0;
}
