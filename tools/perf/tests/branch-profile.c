// SPDX-License-Identifier: GPL-2.0
/*
 * A property test: whatever a random program does, its profile holds what was
 * counted while stepping through it, one instruction at a time.
 */
#include <elf.h>
#include <endian.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "tests/branch-fixture.h"
#include "tests/tests.h"
#include "util/branch-stack/profile/flow.h"
#include "util/branch-stack/profile/profile.h"
#include "util/debug.h"

#define NR_SEEDS	200
#define NR_INSNS	96
#define NR_SAMPLES	60
#define MAX_DEPTH	32

#define RECORD_ANY	(PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER)

enum op { OP_NOP, OP_COND, OP_JUMP, OP_INDIRECT };

struct insn {
	enum op		op;
	unsigned int	target;
	/* The counts that the profile should have for this instruction. */
	u64		ran;
	u64		entered;
	u64		count;
	u64		taken;
	u64		not_taken;
	u64		mispredicted;
};

struct program {
	unsigned short	random[3];
	struct insn	insns[NR_INSNS];
	u64		impossible;
	u64		empty;
};

static unsigned int pick(struct program *program, unsigned int choices)
{
	return nrand48(program->random) % choices;
}

static u64 offset_of(unsigned int pc)
{
	return FIXTURE_CODE + 4 * pc;
}

/* POWER code, whose instructions are all of one size. */
static void generate(struct program *program, u32 *code)
{
	static const enum op ops[] = {
		OP_NOP, OP_NOP, OP_NOP, OP_COND, OP_COND, OP_COND, OP_JUMP, OP_INDIRECT,
	};
	unsigned int pc;

	for (pc = 0; pc < NR_INSNS; pc++) {
		struct insn *insn = &program->insns[pc];
		u32 words[] = {
			[OP_NOP]	= 0x60000000,	/* nop */
			[OP_COND]	= 0x41820000,	/* beq */
			[OP_JUMP]	= 0x48000000,	/* b */
			[OP_INDIRECT]	= 0x4e800420,	/* bctr */
		};

		insn->op = pc == NR_INSNS - 1 ? OP_INDIRECT : ops[pick(program, ARRAY_SIZE(ops))];
		do {
			insn->target = pick(program, NR_INSNS);
		} while (insn->target == pc + 1);

		words[OP_COND] |= 4 * (insn->target - pc) & 0xfffc;
		words[OP_JUMP] |= 4 * (insn->target - pc) & 0x3fffffc;
		code[pc] = htole32(words[insn->op]);
	}
}

/* Steps to the next taken branch. @counted: the profile will see this run, so tally it. */
static unsigned int step(struct program *program, unsigned int pc, bool counted)
{
	program->insns[pc].entered += counted;
	for (;; pc++) {
		struct insn *insn = &program->insns[pc];

		insn->ran += counted;
		if (insn->op != OP_NOP && (insn->op != OP_COND || !pick(program, 3)))
			return pc;
		insn->not_taken += counted && insn->op == OP_COND;
	}
}

/* Could the code have run straight from @pc to @end? */
static bool reaches(const struct program *program, unsigned int pc, unsigned int end)
{
	while (pc < end && program->insns[pc].op <= OP_COND)
		pc++;
	return pc == end;
}

static int add_sample(struct program *program, struct branch_fixture *fixture, bool has_runs)
{
	u64 base = pick(program, 2) ? FIXTURE_BASE : FIXTURE_OTHER_BASE;
	unsigned int nr = pick(program, MAX_DEPTH + 1), i = nr, pc = pick(program, NR_INSNS);
	struct branch_entry entries[MAX_DEPTH] = {};
	bool follows = false;

	while (i--) {
		unsigned int end = step(program, pick(program, NR_INSNS), /*counted=*/false);
		bool counted = false;
		struct insn *insn;

		if (!pick(program, 20)) {
			program->empty++;
			follows = false;
			continue;
		}

		/* Now and then, as a signal would, carry on where no run could have led. */
		if (follows && !pick(program, 10) && !reaches(program, pc, end)) {
			program->impossible += has_runs;
		} else {
			counted = follows && has_runs;
			end = step(program, pc, counted);
		}

		insn = &program->insns[end];
		pc = insn->op == OP_INDIRECT ? pick(program, NR_INSNS) : insn->target;
		entries[i].from = base + offset_of(end);
		entries[i].to = base + offset_of(pc);
		entries[i].flags.mispred = !pick(program, 5);
		entries[i].flags.predicted = !entries[i].flags.mispred;

		insn->count++;
		insn->taken += counted || !has_runs;
		insn->mispredicted += entries[i].flags.mispred;
		follows = true;
	}
	return branch_fixture__add(fixture, entries, nr);
}

static int check_insn(const struct branch_fixture *fixture, const struct insn *insn, u64 offset,
		      u64 filter)
{
	static const u8 types[] = {
		[OP_COND] = PERF_BR_COND, [OP_JUMP] = PERF_BR_UNCOND, [OP_INDIRECT] = PERF_BR_IND,
	};
	const struct branch_profile *profile = fixture->profile;
	const struct branch_site *site = branch_profile__site(profile, fixture->dso, offset);
	bool wanted = (insn->count || insn->not_taken) && (!filter || insn->op == OP_COND);

	TEST_ASSERT_VAL("coverage",
			branch_profile__coverage(profile, fixture->dso, offset) == insn->ran);
	TEST_ASSERT_VAL("entries",
			branch_profile__entries(profile, fixture->dso, offset) == insn->entered);
	TEST_ASSERT_VAL("a site for each branch that ran", !!site == wanted);
	if (!site)
		return TEST_OK;

	TEST_ASSERT_VAL("type", site->type == types[insn->op]);
	TEST_ASSERT_VAL("count", site->count == insn->count);
	TEST_ASSERT_VAL("taken", site->taken == insn->taken);
	TEST_ASSERT_VAL("not taken", site->not_taken == insn->not_taken);
	TEST_ASSERT_VAL("mispredicted",
			branch_site__predictions(site).mispredicted == insn->mispredicted);
	return TEST_OK;
}

/* Every instruction of a block ran as often as the block, and left it by an arc. */
static int check_flow(const struct program *program, const struct flow_graph *flow)
{
	unsigned int pc;
	size_t i, j;

	for (pc = 0; pc < NR_INSNS; pc++) {
		const struct flow_block *block = flow_graph__block(flow, offset_of(pc));

		TEST_ASSERT_VAL("block count",
				(block ? block->count : 0) == program->insns[pc].ran);
	}
	for (i = 0; i < flow->nr_blocks; i++) {
		u64 left = 0;

		for (j = 0; j < flow->blocks[i].nr_out; j++)
			left += flow->blocks[i].out[j].count;
		TEST_ASSERT_VAL("arc counts", left == flow->blocks[i].count);
	}
	return TEST_OK;
}

static int run_and_check(struct program *program, struct branch_fixture *fixture, bool has_runs,
			 u64 filter)
{
	const struct branch_totals *totals = branch_profile__totals(fixture->profile);
	const struct flow_code code = {
		fixture->profile, fixture->dso, offset_of(0), offset_of(NR_INSNS), true
	};
	struct flow_graph flow;
	unsigned int i;
	int err;

	for (i = 0; i < NR_SAMPLES; i++)
		TEST_ASSERT_VAL("adding a sample", !add_sample(program, fixture, has_runs));
	TEST_ASSERT_VAL("finishing", !branch_profile__finish(fixture->profile));

	TEST_ASSERT_VAL("impossible runs", totals->impossible == program->impossible);
	TEST_ASSERT_VAL("empty slots", totals->empty == program->empty);
	for (i = 0; i < NR_INSNS; i++) {
		if (check_insn(fixture, &program->insns[i], offset_of(i), filter))
			return TEST_FAIL;
	}
	if (filter)
		return TEST_OK;

	TEST_ASSERT_VAL("making the graph", !flow_graph__from_profile(&flow, &code));
	err = check_flow(program, &flow);
	flow_graph__exit(&flow);
	return err;
}

static int try_seeds(u64 recorded, u64 filter)
{
	unsigned short seed;

	for (seed = 0; seed < NR_SEEDS; seed++) {
		struct program program = { .random = { 1, seed, 2 } };
		struct branch_fixture fixture;
		u32 code[NR_INSNS];
		int err;

		generate(&program, code);
		err = branch_fixture__init(&fixture, EM_PPC64, code, sizeof(code), recorded,
					   filter) ?:
		      run_and_check(&program, &fixture, recorded == RECORD_ANY, filter);
		branch_fixture__exit(&fixture);
		if (err) {
			pr_debug("with seed %u\n", seed);
			return TEST_FAIL;
		}
	}
	return TEST_OK;
}

static int test__any(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return try_seeds(RECORD_ANY, 0);
}

static int test__afterwards(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return try_seeds(RECORD_ANY, PERF_SAMPLE_BRANCH_COND);
}

static int test__no_runs(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return try_seeds(PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP, 0) ?:
	       try_seeds(PERF_SAMPLE_BRANCH_CALL_STACK, 0) ?:
	       try_seeds(RECORD_ANY | PERF_SAMPLE_BRANCH_NO_TX, 0);
}

static struct test_case branch_profile_tests[] = {
	TEST_CASE("A profile holds what random programs did", any),
	TEST_CASE("Filtering a profile keeps its runs", afterwards),
	TEST_CASE("A filtered recording's profile has no runs", no_runs),
	{ .name = NULL, }
};

struct test_suite suite__branch_profile = {
	.desc = "Branch stacks: profile of random programs",
	.test_cases = branch_profile_tests,
};
