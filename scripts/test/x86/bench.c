// SPDX-License-Identifier: GPL-2.0
/*
 * bench FILE: time the old and the new drivers' filters on full stacks, whose
 * entries point at branches picked from the 64-bit code in FILE.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <linux/branch_filter.h>

#include "lbr.h"

#define STACKS	64
#define REPEATS	8
#define ROUNDS	150

enum mix { ALL_KINDS, COND_ONLY, MOSTLY_KERNEL };

static const struct scenario {
	enum model	model;
	const char	*name;
	u64		filter;
	enum mix	mix;
} scenarios[] = {
	{ SKYLAKE,  "any,u,k",		BR(ANY) | BOTH_LEVELS,			ALL_KINDS },
	{ SKYLAKE,  "any,u",		BR(ANY) | BR(USER),			ALL_KINDS },
	{ SKYLAKE,  "any,u,save_type",	BR(ANY) | BR(USER) | BR(TYPE_SAVE),	ALL_KINDS },
	{ SKYLAKE,  "cond,u",		BR(COND) | BR(USER),			COND_ONLY },
	{ ARCH_LBR, "any,u,k",		BR(ANY) | BOTH_LEVELS,			ALL_KINDS },
	{ ARCH_LBR, "any,u",		BR(ANY) | BR(USER),			ALL_KINDS },
	{ ARCH_LBR, "cond,u",		BR(COND) | BR(USER),			COND_ONLY },
	{ LBR_V2,   "any,u,k",		BR(ANY) | BOTH_LEVELS,			ALL_KINDS },
	{ LBR_V2,   "any,u,save_type",	BR(ANY) | BR(USER) | BR(TYPE_SAVE),	ALL_KINDS },
	{ SKYLAKE,  "any_ret,u",	BR(ANY_RETURN) | BR(USER),		ALL_KINDS },
	{ SKYLAKE,  "any,u",		BR(ANY) | BR(USER),			MOSTLY_KERNEL },
	{ ARCH_LBR, "any_ret,u",	BR(ANY_RETURN) | BR(USER),		ALL_KINDS },
	{ LBR_V2,   "any_ret,u",	BR(ANY_RETURN) | BR(USER),		ALL_KINDS },
};

static struct perf_branch_entry stacks[STACKS][MAX_LBR_ENTRIES];
static struct text user, kernel;
static unsigned int *branches, nr_branches;

static struct branch_desc describe(unsigned int offset)
{
	struct branch_desc desc;

	x86_branch_classify(user.start + offset, MAX_INSN_SIZE, offset, true, &desc);
	return desc;
}

static void find_branches(void)
{
	branches = calloc(user.size, sizeof(*branches));
	if (!branches)
		err(1, "calloc");

	for (unsigned int offset = 0; offset < user.size; offset += describe(offset).len ?: 1) {
		u8 kind = describe(offset).kind;

		if (kind >= BRANCH_KIND_JUMP && kind <= BRANCH_KIND_RETURN &&
		    describe(offset).target < user.size)
			branches[nr_branches++] = offset;
	}
}

static struct perf_branch_entry pick_entry(const struct scenario *scenario)
{
	const struct text *text = scenario->mix == MOSTLY_KERNEL && rand() % 8 ? &kernel : &user;
	struct branch_desc desc;
	unsigned int offset;

	do {
		offset = branches[rand() % nr_branches];
		desc = describe(offset);
	} while (scenario->mix == COND_ONLY && !desc.conditional);

	return (struct perf_branch_entry){
		.from	= (u64)text->start + offset,
		.to	= (u64)text->start + desc.target,
		.type	= machine.arch_lbr ? arch_lbr_type(branch_desc_perf_type(&desc)) : 0,
	};
}

/* Returns nanoseconds per stack, including the copy that stands in for reading the hardware. */
static double time_round(enum age age, const struct scenario *scenario, unsigned int *kept)
{
	struct timespec start, end;
	struct perf_event event;

	lbr_open(age, scenario->model, scenario->filter, &event);
	*kept = 0;
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int i = 0; i < STACKS * REPEATS; i++)
		*kept += lbr_sample(stacks[i % STACKS], MAX_LBR_ENTRIES)->nr;
	clock_gettime(CLOCK_MONOTONIC, &end);
	return ((end.tv_sec - start.tv_sec) * 1e9 + end.tv_nsec - start.tv_nsec) / STACKS / REPEATS;
}

static void measure(const struct scenario *scenario)
{
	double best[2] = { 1e9, 1e9 };
	unsigned int kept[2];

	machine.arch_lbr = scenario->model == ARCH_LBR;
	for (int i = 0; i < STACKS; i++) {
		for (int j = 0; j < MAX_LBR_ENTRIES; j++)
			stacks[i][j] = pick_entry(scenario);
	}

	for (int round = 0; round < 2 * ROUNDS; round++) {
		enum age age = round % 2;
		double ns = time_round(age, scenario, &kept[age]);

		best[age] = min(best[age], ns);
	}
	if (kept[OLD] != kept[NEW])
		errx(1, "old and new keep different entries under %s", scenario->name);

	printf("%-9s %-16s %5.1f %8.0f %8.0f %8.2f\n", model_names[scenario->model], scenario->name,
	       (double)kept[NEW] / STACKS / REPEATS, best[OLD], best[NEW], best[OLD] / best[NEW]);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: bench FILE");
	user = text_from_file(argv[1], false);
	kernel = text_from_file(argv[1], true);
	find_branches();

	printf("The x86 drivers' filter on a stack of %d entries\n", MAX_LBR_ENTRIES);
	printf("%-9s %-16s %5s %8s %8s %8s\n", "driver", "filter", "kept", "old ns", "new ns",
	       "old/new");
	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++)
		measure(&scenarios[i]);
	return 0;
}
