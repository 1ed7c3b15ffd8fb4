// SPDX-License-Identifier: GPL-2.0
/*
 * Code that changes under the engine, code that it must not run, and the
 * sequences of instructions that mean something only together.
 */
#include <linux/kernel.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "../../util/swbranch/ops.h"
#include "debug.h"
#include "tests/runahead/changes.h"
#include "tests/runahead/confined.h"

#ifndef HWCAP2_MOPS
#define HWCAP2_MOPS	BIT_ULL(43)
#endif

#define TAGGED(pointer)	((void *)((u64)(pointer) | 0x5aULL << 56))

/* Written as hints, for assemblers that lack the mnemonics. */
#define PACIASP		"hint #25;"
#define AUTIASP		"hint #29;"
#define BTI_C		"hint #34;"

SNIPPET(jumper, ASM_JUMPER);
/* Call the jumper at x0, patch the one at x3 to jump further, and call x0 again. */
SNIPPET(patch_between_calls,
	"mov x4, x30; blr x0; ldrb w5, [x3, #33]; add w5, w5, #1; strb w5, [x3, #33];"
	"add x5, x3, #32; dc cvau, x5; dsb ish; add x5, x0, #32; ic ivau, x5; dsb ish; isb;"
	"blr x0; ret x4");
SNIPPET(patch_in_place, "mov x3, x0; b patch_between_calls");
SNIPPET(patch_through_alias, "ldp x0, x3, [x0]; b patch_between_calls");

static void rewritten_within_a_burst(void)
{
	u8 *code = scenario__map(NULL, PAGE, PROT_RWX, MAP_PRIVATE, -1), *aliases[2];
	int fd = jumper_file(0);

	call_twice(memcpy(code, jumper, jumper_size));
	EXPECT_RETURN(patch_in_place, code);

	/* As a JIT does it: written at one address, and run at another. */
	aliases[0] = scenario__map(NULL, PAGE, PROT_RX, MAP_SHARED | MAP_POPULATE, fd);
	aliases[1] = scenario__map(NULL, PAGE, PROT_RW, MAP_SHARED | MAP_POPULATE, fd);
	EXPECT_RETURN(patch_through_alias, aliases);
	EXPECT_RETURN(patch_through_alias, aliases);
}

static int test__self_modifying(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return scenario__run(rewritten_within_a_burst);
}

/* This is exit(1), which would end the test if the engine made the call. */
SNIPPET(exit_call, "mov x8, #93; mov x0, #1; svc #0; ret");
SNIPPET(hypercall, "hvc #0; ret");
SNIPPET(breakpoint, "brk #0; ret");
SNIPPET(kernel_register, "mrs x1, sctlr_el1; ret");
/* A 32-bit ubfm whose N bit is set, and an fadd of the reserved size. */
SNIPPET(unallocated_integer, ".inst 0x53400000; ret");
SNIPPET(unallocated_vector, ".inst 0x1ea02800; ret");
SNIPPET(misaligned_stack, "sub sp, sp, #8; ldr x1, [sp]; ret");
SNIPPET(wild_stack, "mov sp, x0; str x1, [sp, #-16]!; ret");
SNIPPET(long_loop, "mov x1, #10000; 1: .rept 1000; nop; .endr; subs x1, x1, #1; b.ne 1b; ret");
SNIPPET(round_to_zero, "mov x1, #0xc00000; msr fpcr, x1; fadd d0, d0, d0; udf #0");

static void troublesome(void)
{
	EXPECT_END(exit_call, NULL, SYSCALL);
	EXPECT_END(hypercall, NULL, INSTRUCTION);
	EXPECT_END(breakpoint, NULL, INSTRUCTION);
	EXPECT_END(kernel_register, NULL, INSTRUCTION);
	EXPECT_END(unallocated_integer, NULL, FAULT);
	EXPECT_END(unallocated_vector, NULL, FAULT);
	EXPECT_END(misaligned_stack, NULL, FAULT);
	EXPECT_END(exit_call + 2, NULL, FAULT);
	EXPECT_END(wild_stack, NULL, MEMORY);
	EXPECT_END(wild_stack, (void *)-4096, MEMORY);
	EXPECT_END(long_loop, NULL, LIMIT);
	EXPECT_END(round_to_zero, NULL, INSTRUCTION);
}

static int test__troublesome(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	u64 before, after;
	int result;

	asm volatile("mrs %0, fpcr" : "=r" (before));
	result = scenario__run(troublesome);
	asm volatile("mrs %0, fpcr" : "=r" (after));
	TEST_ASSERT_VAL("our floating point was changed", before == after);
	return result;
}

/* Makes a system call if the counter is a little past the value at x0, and otherwise halts. */
SNIPPET(later_counter, "isb; mrs x1, cntvct_el0; ldr x2, [x0]; sub x1, x1, x2; lsr x1, x1, #40;"
		       "cbnz x1, 1f; svc #0; 1: udf #0");
SNIPPET(own_registers, "mrs x1, tpidr_el0; mrs x2, fpcr; mrs x3, fpsr; mrs x4, dczid_el0;"
		       "mrs x5, cntfrq_el0; ret");

static void questions(void)
{
	u64 now;

	asm volatile("isb; mrs %0, cntvct_el0" : "=r" (now));
	EXPECT_END(later_counter, &now, SYSCALL);
	now += 1ULL << 39;
	EXPECT_END(later_counter, &now, INSTRUCTION);
	EXPECT_RETURN(own_registers, NULL);
}

static int test__questions(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return scenario__run(questions);
}

SNIPPET(increment, "1: ldaxr x1, [x0]; add x1, x1, #1; stlxr w2, x1, [x0]; cbnz w2, 1b;"
		   "ldr x3, [x0]; ret");
SNIPPET(swap_pair, "1: ldxp x1, x2, [x0]; stxp w3, x2, x1, [x0]; cbnz w3, 1b;"
		   "ldp x4, x5, [x0]; ret");
SNIPPET(lone_store, "stxr w2, x0, [x0]; ldr x3, [x0]; ret");
SNIPPET(zero_block, "dc zva, x0; ldp x1, x2, [x0]; ret");

static void sequences(void)
{
	u64 *words = scenario__map(NULL, PAGE, PROT_RW, MAP_PRIVATE | MAP_POPULATE, -1);

	EXPECT_RETURN(increment, words);
	EXPECT_RETURN(increment, TAGGED(words));
	EXPECT_RETURN(swap_pair, words);
	EXPECT_RETURN(lone_store, words);
	REQUIRE(words[0] == 0 && words[1] == 2);
	EXPECT_RETURN(zero_block, words + 1);
	EXPECT_RETURN(TAGGED(jumper), NULL);
}

static int test__sequences(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return scenario__run(sequences);
}

SNIPPET(protected, BTI_C PACIASP "stp x29, x30, [sp, #-16]!; b 1f; udf #0;"
		   "1: ldp x29, x30, [sp], #16;" AUTIASP "ret");
SNIPPET(returns_signed, PACIASP ".inst 0xd65f0bff /* retaa */");
/* x0 points to two pointers that the thread has signed: to code, and to data. */
SNIPPET(uses_signed, "mov x4, x30; ldp x1, x2, [x0]; .inst 0xd63f083f /* blraaz x1 */;"
		     ".inst 0xf8200443 /* ldraa x3, [x2] */; .inst 0xdac13be2 /* autdza x2 */;"
		     "ret x4");

static void signed_pointers(void)
{
	register const void *x1 asm("x1");
	register const void *x2 asm("x2");
	u8 *guarded = scenario__map(NULL, PAGE, PROT_RW, MAP_PRIVATE, -1);
	const void *pointers[2];

	memcpy(guarded, protected, protected_size);
	__builtin___clear_cache((char *)guarded, (char *)guarded + protected_size);
	REQUIRE(!mprotect(guarded, PAGE,
			  PROT_RX | (getauxval(AT_HWCAP2) & HWCAP2_BTI ? PROT_BTI : 0)));
	EXPECT_RETURN(guarded, NULL);
	EXPECT_RETURN(returns_signed, NULL);

	x1 = protected;
	x2 = jumper;
	asm(".inst 0xdac123e1 /* paciza x1 */; .inst 0xdac12be2 /* pacdza x2 */"
	    : "+r" (x1), "+r" (x2));
	pointers[0] = x1;
	pointers[1] = x2;
	EXPECT_RETURN(uses_signed, pointers);
}

/* A forked child inherits the engine's signing keys. Reset them, so that the two differ. */
static void with_other_keys(void)
{
	REQUIRE(!prctl(PR_PAC_RESET_KEYS, 0, 0, 0, 0));
	signed_pointers();
	scenario__finish(TEST_OK, __LINE__);
}

static int test__signing(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return getauxval(AT_HWCAP) & HWCAP_PACA ? scenario__run(with_other_keys) : TEST_SKIP;
}

/* x0 points to a destination, a source and a size. The sum of the bytes is left in x4. */
#define BULK(before, after)								\
	"ldp x1, x2, [x0]; ldr x3, [x0, #16];" before "b 2f; udf #0; 2:" after		\
	"ldr x1, [x0]; ldr x3, [x0, #16]; mov x2, #0; mov x4, #0;"			\
	"1: ldr x5, [x1], #64; add x4, x5, x4, lsl #1; subs x3, x3, #64; b.gt 1b; ret"

/* cpyp, cpym and cpye of [x1], [x2], x3; and setp, setm and sete of [x1], x3, x2 */
SNIPPET(move_bytes, BULK("", ".inst 0x1d020461, 0x1d420461, 0x1d820461;"));
SNIPPET(fill_bytes, BULK("", ".inst 0x19c20461, 0x19c24461, 0x19c28461;"));
/* The thread runs the prologue by itself, and the burst begins at the main part. */
SNIPPET(begin_move, "ldp x1, x2, [x0]; ldr x3, [x0, #16]; .inst 0x1d020461;"
		    "stp x1, x2, [x0, #24]; mrs x4, nzcv; stp x3, x4, [x0, #40]; ret");
SNIPPET(resume_move, BULK("ldp x1, x2, [x0, #24]; ldp x3, x4, [x0, #40]; msr nzcv, x4;",
			  ".inst 0x1d420461, 0x1d820461;"));

static void bulk(void)
{
	u8 *bytes = scenario__map(NULL, 4 * PAGE, PROT_RW, MAP_PRIVATE, -1);
	void (*begin)(u64 *job) = (void *)begin_move;

	for (int shift = -1001; shift <= 1001; shift += 2002) {
		u64 job[7] = { (u64)bytes + 2000 + shift, (u64)TAGGED(bytes + 2000), 9000 };

		for (int i = 0; i < 4 * PAGE; i++)
			bytes[i] = i * i / 7;
		EXPECT_RETURN(move_bytes, job);
		begin(job);
		EXPECT_RETURN(resume_move, job);
		EXPECT_RETURN(fill_bytes, job);
		job[2] = 1ULL << 40;
		EXPECT_END(fill_bytes, job, LIMIT);
	}
}

static int test__bulk(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return getauxval(AT_HWCAP2) & HWCAP2_MOPS ? scenario__run(bulk) : TEST_SKIP;
}

/* Overflow the cache with distinct instructions that each need a stub: mov w1 or w2, #... */
static void endless_variety(void)
{
	const unsigned int nr = RA_MAX_OPS / 4;
	u32 *code = scenario__map(NULL, (nr + 1) * sizeof(u32), PROT_RWX, MAP_PRIVATE, -1);

	for (u32 value = 0; value < 3 * RA_MAX_OPS;) {
		for (unsigned int i = 0; i < nr; i++, value++)
			code[i] = 0x52800001 + (value & 0xffff) * 32 + (value >> 16);
		EXPECT_END(code, NULL, INSTRUCTION);
		call_twice(jumper);
	}
}

static int test__full_cache(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return scenario__run(endless_variety);
}

static struct test_case cases[] = {
	TEST_CASE("Run-ahead: code rewritten between bursts", rewritten),
	TEST_CASE("Run-ahead: code rewritten within a burst", self_modifying),
	TEST_CASE("Run-ahead: unloaded code", unloaded),
	TEST_CASE("Run-ahead: system calls, faults and endless loops", troublesome),
	TEST_CASE("Run-ahead: the counter and the thread's registers", questions),
	TEST_CASE("Run-ahead: exclusives, dc zva and tags", sequences),
	TEST_CASE_REASON("Run-ahead: signed pointers and BTI", signing,
			 "the CPU has no pointer authentication"),
	TEST_CASE_REASON("Run-ahead: copies and fills", bulk, "the CPU has no FEAT_MOPS"),
	TEST_CASE("Run-ahead: more code than the cache holds", full_cache),
	TEST_CASE("Run-ahead: system calls fail in the engine's process", system_calls),
	{ .name = NULL }
};

struct test_suite suite__runahead_code = {
	.desc = "Branch stacks: run-ahead on awkward code",
	.test_cases = cases,
};
