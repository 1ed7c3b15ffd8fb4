/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cycles that branch stacks give to the blocks of a function.
 *
 * An entry's cycles are those since the previous entry: they belong to the
 * block from the previous entry's target to this entry's source.
 */
#ifndef __PERF_BRANCH_STACK_ANNOTATE_CYCLES_H
#define __PERF_BRANCH_STACK_ANNOTATE_CYCLES_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include "util/spark.h"

#define CYC_BLOCK__NO_START	((u64)-1)

/**
 * struct cyc_block - one way of reaching a branch
 * @next: another block that ends at the same branch
 * @start: its offset in the function, or CYC_BLOCK__NO_START if that is not known
 * @cycles: the sum over the times that it ran
 * @num: how many times that was
 * @cycles_spark: the cycles of the first few
 * @br_cntr_nr: the length of @br_cntr
 * @br_cntr: the sum of each branch counter
 */
struct cyc_block {
	struct cyc_block	*next;
	u64			start;
	u64			cycles;
	u32			num;
	s64			cycles_spark[NUM_SPARKS];
	unsigned int		br_cntr_nr;
	u64			br_cntr[];
};

/**
 * struct cyc_hist - the blocks that end at one address
 * @blocks: a list of them
 * @cycles_aggr: the cycles of them all
 * @cycles_max: the most that one entry had
 * @cycles_min: the fewest
 * @num_aggr: how many entries there were
 */
struct cyc_hist {
	struct cyc_block	*blocks;
	u64			cycles_aggr;
	u64			cycles_max;
	u64			cycles_min;
	u32			num_aggr;
};

static inline bool cyc_block__has_start(const struct cyc_block *block)
{
	return block->start != CYC_BLOCK__NO_START;
}

struct cyc_block *cyc_hist__findnew_block(struct cyc_hist *ch, u64 start,
					  unsigned int br_cntr_nr);
void cyc_block__add(struct cyc_block *block, unsigned int cycles);

/* Moves @block's figures to the block without a start. Returns 0 or -ENOMEM. */
int cyc_hist__forget_start(struct cyc_hist *ch, struct cyc_block *block);

/* These take a function's whole array of @nr cyc_hists. */
void cyc_hists__zero(struct cyc_hist *hists, size_t nr);
void cyc_hists__delete(struct cyc_hist *hists, size_t nr);

#endif /* __PERF_BRANCH_STACK_ANNOTATE_CYCLES_H */
