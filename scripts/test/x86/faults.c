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
	const struct perf_branch_stack *stack;
	struct perf_event event;

	machine.user_end = from + size;
	if (lbr_open(age, model, filter | BR(TYPE_SAVE), &event))
		return DROPPED;
	stack = lbr_sample(&entry, 1);
	return stack->nr ? stack->entries[0].type : DROPPED;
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

/* In 32-bit code 0x41 is INC %ecx. Decoded as 64-bit, it would be a prefix of the RET. */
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

/* Counts the instructions that drop all @nr entries. Unlike a time, this ignores machine load. */
static long steps_to_drop(enum age age, enum model model, unsigned int nr)
{
	u64 from = (u64)text_from_bytes(CODE("\xc3"), true).start;
	struct perf_branch_entry entries[MAX_LBR_ENTRIES];
	struct perf_event event;

	for (unsigned int i = 0; i < nr; i++)
		entries[i] = (struct perf_branch_entry){ .from = from, .to = from };
	lbr_open(age, model, BR(COND) | BR(KERNEL), &event);
	lbr_sample(entries, nr);

	signal(SIGTRAP, count_step);
	steps = 0;
	toggle_single_step();
	lbr_sample(entries, nr);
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

/* An interrupt at a CMP, whose JNE leads elsewhere. */
static bool interrupt_before_branch(enum age age)
{
	return type_of(age, LBR_V2, BR(COND) | BR(USER), CODE("\x39\xc3\x75\x10")) == DROPPED &&
	       type_of(age, LBR_V2, TYPED, CODE("\x39\xc3\x75\xfc")) == PERF_BR_COND;
}

static bool fills_in(enum age age, enum model model, u64 request, u64 meaning)
{
	struct perf_event short_form, long_form;

	return !lbr_open(age, model, request, &short_form) &&
	       !lbr_open(age, model, meaning, &long_form) &&
	       short_form.hw.branch_reg.config == long_form.hw.branch_reg.config;
}

static bool hv_alone(enum age age)
{
	return fills_in(age, SKYLAKE, BR(COND) | BR(HV), BR(COND) | BOTH_LEVELS) &&
	       fills_in(age, LBR_V2, BR(COND) | BR(HV), BR(COND) | BOTH_LEVELS);
}

static bool no_kind(enum age age)
{
	return fills_in(age, ARCH_LBR, TYPED & ~BR(ANY), TYPED) &&
	       fills_in(age, LBR_V2, TYPED & ~BR(ANY), TYPED);
}

/* The first event, which is user-only, must get a user-mode return but not a SYSRET. */
static bool sees_only_its_own(void)
{
	u64 kernel = (u64)text_from_bytes(CODE("\x48\x0f\x07"), true).start;
	u64 user = (u64)text_from_bytes(CODE("\xc3"), false).start;
	struct perf_branch_entry entries[] = { { kernel, user }, { user, user } };
	const struct perf_branch_stack *stack;

	machine.user_end = user + 1;
	stack = lbr_sample(entries, ARRAY_SIZE(entries));
	return stack->nr == 1 && stack->entries[0].from == user;
}

static bool leak_beside_root(enum age age)
{
	struct perf_event user, root;

	lbr_open(age, LBR_V2, BR(ANY) | BR(USER), &user);
	lbr_join(BR(ANY) | BOTH_LEVELS, &root);
	return sees_only_its_own();
}

static bool leak_after_rejection(enum age age)
{
	struct perf_event user, root;

	lbr_open(age, SKYLAKE, BR(ANY) | BR(USER), &user);
	lbr_join(BR(ANY) | BOTH_LEVELS, &root);
	lbr_leave();
	return sees_only_its_own();
}

static bool call_stack_users(enum age age)
{
	struct perf_event stack, rejected;
	int before;

	lbr_open(age, SKYLAKE, BR(CALL_STACK) | BR(USER), &stack);
	before = stack.pmu_ctx->task_ctx_data->lbr_callstack_users;
	lbr_join(BR(ANY) | BR(USER), &rejected);
	lbr_leave();
	lbr_leave();
	return stack.pmu_ctx->task_ctx_data->lbr_callstack_users == before - 1;
}

/* In LBR_SELECT a set bit suppresses: bit 0 the kernel, 2 conditional branches, 3 calls. */
static bool amd_union(enum age age)
{
	struct perf_event cond, call;
	bool good;

	lbr_open(age, LBR_V2, BR(COND) | BR(USER), &cond);
	machine.resets = 0;
	lbr_join(BR(CALL) | BR(USER), &call);
	good = machine.lbr_select == 0x1f1 && machine.resets == 1;
	lbr_leave();
	return good && machine.lbr_select == 0x1f9 && machine.resets == 1;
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
	{ interrupt_before_branch, "an interrupt is not taken for the fused branch after it" },
	{ hv_alone,		"with hv alone, the hardware is told the event's levels" },
	{ no_kind,		"with no kind, the hardware is told every kind" },
	{ leak_beside_root,	"on LBRv2, root's event gives another no kernel address" },
	{ leak_after_rejection,	"on Intel, a rejected event gives another no kernel address" },
	{ call_stack_users,	"a rejected event does not upset the count of call-stack users" },
	{ amd_union,		"LBRv2 records the union of the filters of the events it has" },
};

static bool reads_text(enum model model, u64 filter)
{
	struct perf_branch_entry entry = { .from = 4096, .to = 4096 };
	struct perf_event event;

	machine.user_end = 0;
	machine.reads = 0;
	lbr_open(NEW, model, filter, &event);
	lbr_sample(&entry, 1);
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

	good = leak_beside_root(STABLE) && leak_after_rejection(STABLE);
	printf("%sok x86: the patch for stable kernels stops the leak by itself\n",
	       good ? "" : "not ");

	good = reads_text(SKYLAKE, BR(COND) | BR(USER)) &&
	       !reads_text(SKYLAKE, BR(ANY) | BOTH_LEVELS) &&
	       !reads_text(SKYLAKE, BR(ANY) | BR(USER)) &&
	       !reads_text(ARCH_LBR, BR(COND) | BR(USER));
	printf("%sok x86: nothing is decoded where the hardware suffices\n", good ? "" : "not ");
	return 0;
}
