// SPDX-License-Identifier: GPL-2.0
/*
 * A property test of the BHRB decoder. It draws a sequence of branches, writes
 * them as the hardware would, and damages the buffer at some point. The stack
 * must be the wanted branches that are newer than the damage, and no others.
 *
 * Boot with bhrb_random_test.seed=N for other buffers.
 */
#include <kunit/test.h>
#include <linux/moduleparam.h>
#include <linux/prandom.h>

#include "bhrb.h"

#define BR(word)	((u64)PERF_SAMPLE_BRANCH_##word)
#define BUFFERS		5000

static unsigned long long seed = 1;
module_param(seed, ullong, 0444);

/* The fake text is these instructions, over and over. Only direct ones have a displacement. */
static const struct label {
	u32	insn;
	int	displacement;
	u8	type;
	u64	words;
} labels[] = {
	{ 0x48000100, 0x100,	PERF_BR_UNCOND,		0 },
	{ 0x41820020, 0x20,	PERF_BR_COND,		BR(COND) },
	{ 0x4bffff01, -0x100,	PERF_BR_CALL,		BR(ANY_CALL) | BR(CALL) },
	{ 0x41820041, 0x40,	PERF_BR_COND_CALL,	BR(ANY_CALL) | BR(CALL) | BR(COND) },
	{ 0x4e800420, 0,	PERF_BR_IND,		BR(IND_JUMP) },
	{ 0x4e800421, 0,	PERF_BR_IND_CALL,	BR(ANY_CALL) | BR(IND_CALL) },
	{ 0x4e800020, 0,	PERF_BR_RET,		BR(ANY_RETURN) },
	{ 0x4d820020, 0,	PERF_BR_COND_RET,	BR(ANY_RETURN) | BR(COND) },
};

/* Each hardware mode: the branches that it records, and the requests that it serves. */
static const struct mode {
	u64	ifm;
	u64	records;
	u64	serves;
} modes[] = {
	{ BHRB_IFM_ALL,		0,		BRANCH_FILTER_KINDS & ~BR(ABORT_TX) },
	{ BHRB_IFM_ALL,		0,		BR(ANY) },
	{ BHRB_IFM_CALLS,	BR(ANY_CALL),	BR(ANY_CALL) | BR(CALL) | BR(IND_CALL) },
	{ BHRB_IFM_COND,	BR(COND),	BR(COND) },
};

/* Text at an address with this bit cannot be read. */
#define UNREADABLE	BIT(24)

enum damage { NO_DAMAGE, MARKER, EARLY_END, LOST_SOURCE, NR_DAMAGES };

struct branch {
	const struct label	*label;
	u64			from;
	u64			to;
	bool			mispredicted;
};

struct trial {
	struct rnd_state		random;
	const struct mode		*mode;
	u64				filter;
	struct bhrb_decoder		decoder;
	struct perf_branch_entry	want[BHRB_MAX_ENTRIES];
	unsigned int			nr_wanted;
	struct perf_branch_entry	got[BHRB_MAX_ENTRIES];
};

static u32 draw(struct trial *t, u32 below)
{
	return prandom_u32_state(&t->random) % below;
}

static const struct label *label_at(u64 addr)
{
	return &labels[addr / 4 % ARRAY_SIZE(labels)];
}

static bool fetch(u64 addr, u32 *insn)
{
	*insn = label_at(addr)->insn;
	return !(addr & UNREADABLE);
}

static u64 draw_address(struct trial *t)
{
	u64 addr = 0x1000 + 4 * draw(t, 0x1000);

	addr += draw(t, 4) ? 0 : PAGE_OFFSET;
	return addr + (draw(t, 8) ? 0 : UNREADABLE);
}

static struct branch draw_branch(struct trial *t)
{
	struct branch branch = { .mispredicted = !draw(t, 4) };

	do {
		branch.from = draw_address(t);
		branch.label = label_at(branch.from);
	} while (t->mode->records & ~branch.label->words);

	branch.to = branch.label->displacement ? branch.from + branch.label->displacement :
						 draw_address(t);
	return branch;
}

/* Returns false if the buffer is full. */
static bool put(struct trial *t, u64 raw)
{
	if (t->decoder.nr_raw == BHRB_MAX_ENTRIES)
		return false;
	t->decoder.raw[t->decoder.nr_raw++] = raw;
	return true;
}

/* Returns false unless all of the branch fits. */
static bool record(struct trial *t, const struct branch *branch)
{
	u64 flag = branch->mispredicted ? BHRB_MISPREDICTED : 0;

	if (branch->label->displacement)
		return put(t, branch->from | flag);
	return put(t, branch->to | BHRB_TARGET | flag) && put(t, branch->from | flag * draw(t, 2));
}

/* If the documented filter rules keep @branch, add its entry to the expected stack. */
static void expect(struct trial *t, const struct branch *branch)
{
	bool readable = !(branch->from & UNREADABLE), to_kernel = is_kernel_addr(branch->to);
	u64 known = branch->label->words & (readable ? ~0ULL :
					    t->mode->records ? t->mode->serves : 0);

	if (!(t->filter & (to_kernel ? BR(KERNEL) : BR(USER))) ||
	    (is_kernel_addr(branch->from) && !(t->filter & BR(KERNEL))) ||
	    !(t->filter & (BR(ANY) | known)))
		return;

	t->want[t->nr_wanted++] = (struct perf_branch_entry) {
		.from		= branch->from,
		.to		= readable || !branch->label->displacement ? branch->to : 0,
		.mispred	= branch->mispredicted,
		.predicted	= !branch->mispredicted,
		.type		= readable && (t->filter & BR(TYPE_SAVE)) ? branch->label->type : 0,
	};
}

static void put_target(struct trial *t)
{
	put(t, draw_address(t) | BHRB_TARGET);
}

/* Append the damage, perhaps between a target and its branch, and then random older entries. */
static void damage(struct trial *t, enum damage damage)
{
	if (damage == LOST_SOURCE || draw(t, 2))
		put_target(t);
	if (damage == LOST_SOURCE)
		put_target(t);
	else
		put(t, damage == MARKER ? 1 + draw(t, 3) : 0);

	while (draw(t, 16) && put(t, (draw(t, 8) ? draw_address(t) : 0) | draw(t, 4)))
		;
}

static void draw_request(struct trial *t)
{
	static const u64 levels[] = { BR(USER), BR(KERNEL), BR(USER) | BR(KERNEL) };

	t->mode = &modes[draw(t, ARRAY_SIZE(modes))];
	do {
		t->filter = t->mode->serves & draw(t, BR(MAX));
	} while (!t->filter);
	t->filter |= levels[draw(t, ARRAY_SIZE(levels))];
	t->filter |= draw(t, 2) ? BR(TYPE_SAVE) : 0;
}

static void draw_buffer(struct trial *t)
{
	enum damage kind = draw(t, NR_DAMAGES);

	t->decoder = (struct bhrb_decoder) { .fetch = fetch, .hw_filter = t->mode->ifm };
	t->nr_wanted = 0;
	for (u32 left = draw(t, BHRB_MAX_ENTRIES + 1); left; left--) {
		struct branch branch = draw_branch(t);

		if (record(t, &branch))
			expect(t, &branch);
	}
	if (kind != NO_DAMAGE)
		damage(t, kind);
}

static void test_stack_is_what_was_taken(struct kunit *test)
{
	struct trial *t = kunit_kzalloc(test, sizeof(*t), GFP_KERNEL);
	unsigned int compared = 0;

	KUNIT_ASSERT_NOT_NULL(test, t);
	prandom_seed_state(&t->random, seed);

	for (int i = 0; i < BUFFERS; i++) {
		unsigned int nr;

		draw_request(t);
		draw_buffer(t);
		nr = bhrb_decode(&t->decoder, t->filter, t->got);
		KUNIT_ASSERT_TRUE_MSG(test, nr == t->nr_wanted &&
				      !memcmp(t->got, t->want, nr * sizeof(*t->got)),
				      "seed %llu, buffer %d, filter %#llx: %u entries, %u wanted",
				      seed, i, t->filter, nr, t->nr_wanted);
		compared += nr;
	}
	KUNIT_EXPECT_GT(test, compared, BUFFERS);
}

static struct kunit_case bhrb_random_cases[] = {
	KUNIT_CASE(test_stack_is_what_was_taken),
	{}
};

static struct kunit_suite bhrb_random_suite = {
	.name = "ppc_branch_bhrb_random",
	.test_cases = bhrb_random_cases,
};

kunit_test_suite(bhrb_random_suite);
