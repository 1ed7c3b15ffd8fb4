// SPDX-License-Identifier: GPL-2.0
/*
 * Code that changes under the engine, and code that it must not run.
 */
#include <cpuid.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../util/swbranch/cache.h"
#include "debug.h"
#include "tests/runahead/changes.h"

SNIPPET(jumper, ASM_JUMPER);
/* Call the jumper at r8, patch the one at rdi to jump further, and call r8 again. */
SNIPPET(patch_between_calls, "call *%r8; incb 33(%rdi); call *%r8; ret");
/* Patch the jumper that the test puts right after this snippet, in the same block. */
SNIPPET(patch_own_block, "incb 1f + 33(%rip); 1:");

SNIPPET(patch_in_place, "mov %rdi, %r8; jmp patch_between_calls");
SNIPPET(patch_through_alias, "lea 4096(%rdi), %r8; jmp patch_between_calls");

static void rewritten_within_a_burst(void)
{
	u8 *code = scenario__map(NULL, 2 * PAGE, PROT_RWX, MAP_PRIVATE, -1);
	int fd = jumper_file(0);

	memcpy(code, jumper, jumper_size);
	EXPECT_RETURN(patch_in_place, code);

	/* The jump has one byte in each page. */
	memcpy(code + PAGE - DISTANCE, jumper, jumper_size);
	EXPECT_RETURN(patch_in_place, code + PAGE - DISTANCE);

	memcpy(mempcpy(code, patch_own_block, patch_own_block_size), jumper, jumper_size);
	EXPECT_END(code, NULL, INSTRUCTION);

	/* As a JIT does it: written at one address, and run at another. */
	scenario__map(code, PAGE, PROT_RW, MAP_SHARED | MAP_POPULATE, fd);
	scenario__map(code + PAGE, PAGE, PROT_RX, MAP_SHARED | MAP_POPULATE, fd);
	EXPECT_RETURN(patch_through_alias, code);
	EXPECT_RETURN(patch_through_alias, code);
}

static int test__self_modifying(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return scenario__run(rewritten_within_a_burst);
}

/* These are exit(1), which would end the test if the engine made the call. */
SNIPPET(exit_syscall, "mov $60, %eax; mov $1, %edi; syscall; ret");
SNIPPET(exit_int80, "mov $1, %eax; mov $1, %ebx; int $0x80; ret");
SNIPPET(exit_sysenter, "mov $1, %eax; mov $1, %ebx; sysenter; ret");
SNIPPET(divide_by_zero, "xor %ecx, %ecx; div %ecx; ret");
SNIPPET(misaligned, "or $1, %rsp; movaps (%rsp), %xmm0; ret");
SNIPPET(bad_mxcsr, "push $-1; ldmxcsr (%rsp); pop %rax; ret");
SNIPPET(sse_exception, "push $0; ldmxcsr (%rsp); xorps %xmm0, %xmm0; divss %xmm0, %xmm0; ret");
SNIPPET(x87_exception, "push $0; fldcw (%rsp); fldz; fdiv %st, %st; jmp 1f; 1: fwait; ret");
SNIPPET(trap_flag, "push $0x100; popf; ret");
SNIPPET(far_return, "push $0x23; push %rdi; lretq");
SNIPPET(wild_stack, "mov %rdi, %rsp; push %rax; ret");
SNIPPET(endless_fill, "mov %rsp, %rdi; mov $-1, %rcx; rep stosb; ret");
SNIPPET(long_loop, "mov $100000, %ecx; 1: .fill 1000, 1, 0x90; dec %ecx; jnz 1b; ret");

static void troublesome(void)
{
	EXPECT_END(exit_syscall, NULL, SYSCALL);
	EXPECT_END(exit_int80, NULL, SYSCALL);
	EXPECT_END(exit_sysenter, NULL, INSTRUCTION);
	EXPECT_END(divide_by_zero, NULL, FAULT);
	EXPECT_END(misaligned, NULL, FAULT);
	EXPECT_END(bad_mxcsr, NULL, FAULT);
	EXPECT_END(sse_exception, NULL, FAULT);
	EXPECT_END(trap_flag, NULL, INSTRUCTION);
	EXPECT_END(far_return, NULL, INSTRUCTION);
	EXPECT_END(wild_stack, NULL, MEMORY);
	EXPECT_END(wild_stack, (void *)-PAGE, MEMORY);
	EXPECT_END(endless_fill, NULL, LIMIT);
	EXPECT_END(long_loop, NULL, LIMIT);
	EXPECT_END(x87_exception, NULL, FAULT);
}

static int test__troublesome(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	u16 x87_before, x87_after;
	u32 sse_before, sse_after;
	int result;

	asm volatile("fnstcw %0; stmxcsr %1" : "=m" (x87_before), "=m" (sse_before));
	result = scenario__run(troublesome);
	asm volatile("fwait; fnstcw %0; stmxcsr %1" : "=m" (x87_after), "=m" (sse_after));
	TEST_ASSERT_VAL("our floating point was changed",
			x87_before == x87_after && sse_before == sse_after);
	return result;
}

/* Each compares its answer with the one at rdi, and halts if that is wrong. */
SNIPPET(same_cpuid, "xor %eax, %eax; cpuid; cmp (%rdi), %ecx; jne 1f; syscall; 1: hlt");
SNIPPET(later_rdtsc, "rdtsc; shl $32, %rdx; or %rdx, %rax; sub (%rdi), %rax; shr $40, %rax;"
		     "jnz 1f; syscall; 1: hlt");

static void questions(void)
{
	u32 eax, ebx, ecx, edx;
	u64 now = __builtin_ia32_rdtsc();

	EXPECT_END(later_rdtsc, &now, SYSCALL);
	now += 1ULL << 39;
	EXPECT_END(later_rdtsc, &now, INSTRUCTION);

	__cpuid(0, eax, ebx, ecx, edx);
	EXPECT_END(same_cpuid, &ecx, SYSCALL);
	ecx++;
	EXPECT_END(same_cpuid, &ecx, INSTRUCTION);
}

static int test__questions(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return scenario__run(questions);
}

/*
 * Overflow the cache with distinct blocks of "mov $..., %eax; cld". The cld ends a
 * block, so few instructions make much translated code.
 */
static void endless_variety(void)
{
	u8 *code = scenario__map(NULL, 8 * PAGE, PROT_RWX, MAP_PRIVATE, -1);

	for (u32 value = 0; value < RA_CACHE_CODE_SIZE / 24;) {
		u8 *at = code;

		for (; at < code + 7 * PAGE; value++) {
			*at++ = 0xb8;
			at = mempcpy(at, &value, sizeof(value));
			*at++ = 0xfc;
		}
		/* hlt */
		*at = 0xf4;
		EXPECT_END(code, NULL, INSTRUCTION);
		call_twice(jumper);
	}

	/* Then overflow the cache's table of pages, with many versions of one page. */
	memcpy(code, jumper, jumper_size);
	for (u32 version = 0; version <= RA_CACHE_PAGES; version++) {
		memcpy(code + PAGE / 2, &version, sizeof(version));
		code[DISTANCE] = version % 4;
		EXPECT_RETURN(code, NULL);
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
	TEST_CASE("Run-ahead: rdtsc and cpuid are answered", questions),
	TEST_CASE("Run-ahead: more code than the cache holds", full_cache),
	{ .name = NULL }
};

struct test_suite suite__runahead_code = {
	.desc = "Branch stacks: run-ahead on awkward code",
	.test_cases = cases,
};
