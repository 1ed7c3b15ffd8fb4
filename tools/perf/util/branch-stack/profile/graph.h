/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A control-flow graph, and its loops.
 *
 * A loop is a set of blocks that can all reach each other. Its header is the
 * one that is reached first, and what still goes round without the header is a
 * loop inside it. That holds too for a loop with several ways in.
 */
#ifndef __PERF_BRANCH_STACK_PROFILE_GRAPH_H
#define __PERF_BRANCH_STACK_PROFILE_GRAPH_H

#include <linux/types.h>

struct branch_edge;
struct branch_site;
struct flow_block;
struct flow_loop;

/**
 * struct flow_arc - a way out of a block
 * @from: the block
 * @to: the next one; NULL if it is not in the graph
 * @edge: in a profile, the branch that was taken; NULL for falling through
 * @count: how many times control went this way
 * @loop: the innermost loop that holds both ends, or NULL
 * @direct: it is a taken jump that has no other target
 * @conditional: that jump is not always taken
 * @marked: scratch space for the graph's user
 */
struct flow_arc {
	struct flow_block		*from;
	struct flow_block		*to;
	const struct branch_edge	*edge;
	u64				count;
	struct flow_loop		*loop;
	bool				direct;
	bool				conditional;
	bool				marked;
};

/**
 * struct flow_block - code that is entered at its start and left at its end
 * @start: its offset
 * @end: the offset after it
 * @count: how many times it ran
 * @sites: in a profile, its calls, and the branch that ends it if there is one
 * @nr_sites: how many
 * @out: the ways out
 * @nr_out: how many
 * @rank: from 1, the order in which a search from the entry reaches it; 0 if unknown
 * @loop: the innermost loop that holds it, or NULL
 * @mark: scratch space for the graph's user
 */
struct flow_block {
	u64				start;
	u64				end;
	u64				count;
	const struct branch_site	*sites;
	size_t				nr_sites;
	struct flow_arc			*out;
	size_t				nr_out;
	size_t				rank;
	struct flow_loop		*loop;
	size_t				mark;
};

/**
 * struct flow_loop - a loop
 * @header: its header
 * @parent: the loop around it, or NULL
 * @latch: the direct jump back that closes it, or NULL if it has none of its own
 * @rounds: how often it came back to its header
 * @exits: how often it was left, by any way
 * @nr_blocks: how many blocks it has, including those of inner loops
 * @number: its preorder number in the tree of loops: its inner loops follow it
 * @nr_inner: how many inner loops it has, at any depth
 */
struct flow_loop {
	struct flow_block	*header;
	struct flow_loop	*parent;
	const struct flow_arc	*latch;
	u64			rounds;
	u64			exits;
	size_t			nr_blocks;
	size_t			number;
	size_t			nr_inner;
};

/* Blocks are in the order of their offsets, and arcs in the order of their blocks. */
struct flow_graph {
	struct flow_block	*blocks;
	size_t			nr_blocks;
	struct flow_arc		*arcs;
	size_t			nr_arcs;
	struct flow_loop	*loops;
	size_t			nr_loops;
};

#define flow_block__for_each_arc(block, arc) \
	for (arc = (block)->out; arc < (block)->out + (block)->nr_out; arc++)

/* Makes an empty graph with room for @blocks blocks and @arcs arcs. Returns 0 or -ENOMEM. */
int flow_graph__init(struct flow_graph *graph, size_t blocks, size_t arcs);
void flow_graph__exit(struct flow_graph *graph);

/* The block that holds @offset, or NULL. */
struct flow_block *flow_graph__block(const struct flow_graph *graph, u64 offset);

/* Adds a copy of @arc. All the arcs out of one block must be added consecutively. */
void flow_graph__add_arc(struct flow_graph *graph, struct flow_arc arc);

/* Fills in the loops, inner ones first, in nearly linear time. Returns 0 or -ENOMEM. */
int flow_graph__find_loops(struct flow_graph *graph);

static inline bool flow_loop__holds(const struct flow_loop *loop, const struct flow_block *block)
{
	return block && block->loop && block->loop->number - loop->number <= loop->nr_inner;
}

/* May the header be a test before the body, so that leaving from the header is not a trip? */
static inline bool flow_loop__may_test_first(const struct flow_loop *loop)
{
	return !loop->latch->conditional ||
	       (loop->latch->from == loop->header && loop->nr_blocks > 1);
}

#endif /* __PERF_BRANCH_STACK_PROFILE_GRAPH_H */
