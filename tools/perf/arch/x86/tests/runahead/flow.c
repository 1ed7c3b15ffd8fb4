// SPDX-License-Identifier: GPL-2.0
/*
 * Write random programs with loops, calls and flags that outlive their blocks,
 * and step them through what the engine predicts. Each takes the place of the
 * last, and is then patched here and there, as a JIT compiler would do it.
 */
#include <linux/kernel.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>

#include "../../util/swbranch/cpu.h"
#include "debug.h"
#include "encodings.h"
#include "tests/runahead/stepper.h"
#include "tests/tests.h"
#include "util/swbranch/memory/shadow.h"

#define PROGRAMS	60
#define VERSIONS	3
#define PAGE		RA_PAGE_SIZE
#define MAX_FUNCTIONS	64
#define MAX_CONDITIONS	1024
#define MAX_NESTING	3

/* Shared with the child, at the same address. */
static struct arena {
	u8	code[8 * PAGE];
	u8	data[2 * PAGE];
	u8	stack[2 * PAGE];
} *arena;

/**
 * struct program - a program, as it is written
 * @at: where the next byte goes
 * @base: the register that points to the data
 * @nr_functions: how many are complete. A function calls only earlier ones.
 * @functions: where each of them starts
 * @nr_conditions: how many of @conditions there are
 * @conditions: bytes whose low four bits are a condition that may be changed
 */
struct program {
	u8		*at;
	int		base;
	unsigned int	nr_functions;
	u8		*functions[MAX_FUNCTIONS];
	unsigned int	nr_conditions;
	u8		*conditions[MAX_CONDITIONS];
};

static void put(struct program *p, u64 value, size_t size)
{
	p->at = mempcpy(p->at, &value, size);
}

static void put_text(struct program *p, const char *bytes)
{
	p->at = mempcpy(p->at, bytes, strlen(bytes));
}

/* The displacement that ends an instruction. */
static void put_distance(struct program *p, const u8 *target)
{
	put(p, target - (p->at + 4), 4);
}

/* An instruction with 64-bit operands, up to its ModRM byte. */
static void put_op(struct program *p, const char *opcode, int mod, int reg, int rm)
{
	put(p, 0x48 | (reg >= 8) << 2 | (rm >= 8), 1);
	put_text(p, opcode);
	put(p, mod << 6 | (reg & 7) << 3 | (rm & 7), 1);
}

/* As put_op(), with a memory operand anywhere in the data. */
static void put_data_op(struct program *p, const char *opcode, int reg)
{
	put_op(p, opcode, 2, reg, p->base);
	if (p->base == RA_R12)
		put(p, 0x24, 1);
	put(p, random_below(8) ? random_below(2 * PAGE - 8) : PAGE - random_below(8), 4);
}

static int free_register(const struct program *p)
{
	int reg;

	do {
		reg = random_below(16);
	} while (reg == RA_RSP || reg == p->base);
	return reg;
}

static void put_arithmetic(struct program *p)
{
	/* add, or, adc, sbb, sub, xor, cmp, test, xchg, mov, cmovb, cmovg and imul */
	static const char * const opcodes[] = {
		"\x01", "\x03", "\x09", "\x11", "\x13", "\x1b", "\x29", "\x31", "\x33", "\x39",
		"\x85", "\x87", "\x89", "\x8b", "\x0f\x42", "\x0f\x4f", "\x0f\xaf",
	};
	const char *opcode = opcodes[random_below(ARRAY_SIZE(opcodes))];
	int reg = free_register(p);

	switch (random_below(12)) {
	case 0:
		/* movabs, which is long enough to lie in two pages now and then */
		put(p, 0x48 | (reg >= 8) | (0xb8 | (reg & 7)) << 8, 2);
		put(p, random_u64(), 8);
		break;
	case 1:
		/* rol, ror, rcl or rcr */
		put_op(p, "\xd1", 3, random_below(4), reg);
		break;
	case 2:
		/* cvtsi2sd, mulsd %xmm1, %xmm0, and movq back */
		put(p, 0xf2, 1);
		put_op(p, "\x0f\x2a", 3, random_below(2), reg);
		put_text(p, "\xf2\x0f\x59\xc1\x66");
		put_op(p, "\x0f\x7e", 3, 0, free_register(p));
		break;
	case 3:
		/* cld, which is interpreted */
		put(p, 0xfc, 1);
		break;
	case 4 ... 7:
		put_data_op(p, opcode, reg);
		break;
	default:
		put_op(p, opcode, 3, reg, free_register(p));
	}
}

static void put_statements(struct program *p, int nesting);

static void put_if(struct program *p, int nesting)
{
	u8 *after;

	put(p, 0x0f, 1);
	if (p->nr_conditions < MAX_CONDITIONS)
		p->conditions[p->nr_conditions++] = p->at;
	put(p, 0x80 | random_below(16), 5);
	after = p->at;
	put_statements(p, nesting);
	memcpy(after - 4, &(s32) { p->at - after }, 4);
}

static void put_loop(struct program *p, int nesting)
{
	int reg = free_register(p);
	u8 *top;

	/* push $TRIPS; ...; decl (%rsp); jnz; pop */
	put(p, 0x6a | (1 + random_below(4)) << 8, 2);
	top = p->at;
	put_statements(p, nesting);
	put_text(p, "\xff\x0c\x24\x0f\x85");
	put_distance(p, top);
	put(p, 0x48 | (reg >= 8) | (0x58 | (reg & 7)) << 8, 2);
}

static void put_call(struct program *p)
{
	u8 *function = p->functions[random_below(p->nr_functions)];
	int reg = free_register(p);

	if (random_below(2)) {
		put(p, 0xe8, 1);
		put_distance(p, function);
		return;
	}
	/* lea function(%rip), %reg; call *%reg */
	put_op(p, "\x8d", 0, reg, RA_RBP & 7);
	put_distance(p, function);
	put_op(p, "\xff", 3, 2, reg);
}

static void put_statements(struct program *p, int nesting)
{
	for (int left = 1 + random_below(5); left--;) {
		int choice = random_below(nesting < MAX_NESTING ? 12 : 7);

		if (choice == 0 && p->nr_functions) {
			put_call(p);
		} else if (choice < 7) {
			put_arithmetic(p);
		} else if (choice < 10) {
			put_if(p, nesting + 1);
		} else if (choice == 10) {
			put_loop(p, nesting + 1);
		} else {
			/* fildq and fistpq, with the x87 stack in use across some blocks */
			put_data_op(p, "\xdf", 5);
			put_statements(p, MAX_NESTING);
			put_data_op(p, "\xdf", 7);
		}
	}
}

/* Write a program that loops for ever, and return its entry point. */
static u64 write_program(struct program *p)
{
	static const int bases[] = { RA_RAX, RA_RBP, RA_RSI, RA_R11, RA_R12 };
	u8 *start;

	*p = (struct program) {
		.at	= arena->code + random_below(PAGE),
		.base	= bases[random_below(ARRAY_SIZE(bases))],
	};
	while (p->nr_functions < MAX_FUNCTIONS && p->at < arena->code + 3 * PAGE) {
		/* Many start just before the end of a page. */
		if (ra_left_in_page((u64)p->at) < PAGE / 2 && !random_below(8))
			p->at += ra_left_in_page((u64)p->at) * 63 / 64;
		start = p->at;
		put_statements(p, 0);
		put(p, 0xc3, 1);
		p->functions[p->nr_functions++] = start;
	}

	start = p->at;
	for (int i = 0; i < 8; i++)
		put_call(p);
	put(p, 0xe9, 1);
	put_distance(p, start);
	return (u64)start;
}

static bool start_program(struct stepper *s, struct program *p)
{
	struct user_regs_struct *regs = &s->regs;

	random_fill(arena->data, sizeof(arena->data));
	regs->rip = write_program(p);
	regs->rsp = (u64)(arena + 1);
	/* Point every register that write_program() may choose as the base at the data. */
	regs->rax = (u64)arena->data;
	regs->rbp = regs->rax;
	regs->rsi = regs->rax;
	regs->r11 = regs->rax;
	regs->r12 = regs->rax;
	return !ptrace(PTRACE_SETREGS, s->pid, NULL, regs);
}

static int check_programs(struct stepper *s)
{
	static struct program p;

	for (int i = 0; i < PROGRAMS * VERSIONS; i++) {
		if (!(i % VERSIONS))
			TEST_ASSERT_VAL("no child", start_program(s, &p));
		for (int patches = 8; p.nr_conditions && patches--;)
			*p.conditions[random_below(p.nr_conditions)] ^= 1;

		s->batch = 1 + random_below(STEPPER_MAX_BATCH);
		TEST_ASSERT_VAL("mismatch", stepper__check(s, STEPPER_MAX_BRANCHES));
		TEST_ASSERT_EQUAL("the burst ended early", s->exact, STEPPER_MAX_BRANCHES);
	}
	return TEST_OK;
}

static void child(const void *arg __maybe_unused)
{
	memset(arena, 0, sizeof(*arena));
	machine__pause();
}

static int test__random_programs(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	int result = TEST_FAIL;
	struct stepper s;

	arena = mmap(NULL, sizeof(*arena), PROT_READ | PROT_WRITE | PROT_EXEC,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	TEST_ASSERT_VAL("no memory", arena != MAP_FAILED);
	if (stepper__init(&s, child, NULL))
		result = check_programs(&s);
	stepper__exit(&s);
	munmap(arena, sizeof(*arena));
	return result;
}

static struct test_case cases[] = {
	TEST_CASE("Run-ahead: random programs", random_programs),
	{ .name = NULL }
};

struct test_suite suite__runahead_flow = {
	.desc = "Branch stacks: run-ahead on random programs",
	.test_cases = cases,
};
