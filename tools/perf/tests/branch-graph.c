// SPDX-License-Identifier: GPL-2.0
/*
 * The loops of random flow graphs, most of them irreducible, against their definition.
 */
#include <stdlib.h>
#include <linux/bitops.h>
#include <linux/kernel.h>

#include "tests/tests.h"
#include "util/branch-stack/profile/graph.h"
#include "util/debug.h"

#define NR_GRAPHS	3000
#define MAX_BLOCKS	24
#define MAX_OUT		3
#define NR_STATES	200000

/* Finds loops by brute force. A set of blocks is a u32, with a bit for each block. */
struct oracle {
	const struct flow_graph	*graph;
	/* The blocks in the order in which a search from the first reaches them. */
	unsigned int		order[MAX_BLOCKS];
	unsigned int		nr_reached;
	size_t			nr_loops;
};

static u32 bit_of(const struct flow_graph *graph, const struct flow_block *block)
{
	return block ? 1U << (block - graph->blocks) : 0;
}

static u32 search(struct oracle *oracle, const struct flow_block *block, u32 reached)
{
	const struct flow_arc *arc;

	reached |= bit_of(oracle->graph, block);
	oracle->order[oracle->nr_reached++] = block - oracle->graph->blocks;
	flow_block__for_each_arc(block, arc) {
		if (bit_of(oracle->graph, arc->to) & ~reached)
			reached = search(oracle, arc->to, reached);
	}
	return reached;
}

/* What @start leads to or, if @backward, what leads to it, by arcs within @set. */
static u32 closure(const struct flow_graph *graph, u32 start, u32 set, bool backward)
{
	u32 found = 0;

	for (size_t pass = 0; pass < graph->nr_blocks; pass++) {
		for (size_t i = 0; i < graph->nr_arcs; i++) {
			u32 from = bit_of(graph, graph->arcs[i].from);
			u32 to = bit_of(graph, graph->arcs[i].to);

			if ((start | found) & (backward ? to : from))
				found |= set & (backward ? from : to);
		}
	}
	return found;
}

static int check_loop(const struct flow_graph *graph, const struct flow_block *header, u32 body)
{
	const struct flow_loop *loop = header->loop;
	u64 exits = 0, rounds = 0;

	TEST_ASSERT_VAL("header", loop && loop->header == header);
	TEST_ASSERT_VAL("size", loop->nr_blocks == hweight32(body));
	for (size_t i = 0; i < graph->nr_blocks; i++)
		TEST_ASSERT_VAL("body",
				flow_loop__holds(loop, &graph->blocks[i]) == (body >> i & 1));

	for (const struct flow_arc *arc = graph->arcs; arc < graph->arcs + graph->nr_arcs; arc++) {
		if (!(bit_of(graph, arc->from) & body))
			continue;
		exits += bit_of(graph, arc->to) & body ? 0 : arc->count;
		rounds += arc->to == header ? arc->count : 0;
	}
	TEST_ASSERT_VAL("counts", loop->exits == exits && loop->rounds == rounds);
	return TEST_OK;
}

static int check_loops(struct oracle *oracle, u32 set, const struct flow_loop *parent)
{
	const struct flow_graph *graph = oracle->graph;

	for (unsigned int i = 0; i < oracle->nr_reached; i++) {
		const struct flow_block *block = &graph->blocks[oracle->order[i]];
		u32 bit = bit_of(graph, block) & set;
		u32 body = closure(graph, bit, set, false) & closure(graph, bit, set, true);

		if (!body)
			continue;
		oracle->nr_loops++;
		if (check_loop(graph, block, body) || check_loops(oracle, body & ~bit, block->loop))
			return TEST_FAIL;
		TEST_ASSERT_VAL("parent", block->loop->parent == parent);
		set &= ~body;
	}
	return TEST_OK;
}

/* Each block leads to the next, so that all are reached. A target of @nr is outside. */
static int make_graph(struct flow_graph *graph, size_t nr, unsigned int seed)
{
	if (flow_graph__init(graph, nr, nr * MAX_OUT))
		return -1;

	graph->nr_blocks = nr;
	graph->blocks->rank = 1;
	for (size_t i = 0; i < nr; i++) {
		for (int left = 1 + rand_r(&seed) % MAX_OUT; left--;) {
			size_t to = left ? rand_r(&seed) % (nr + 1) : i + 1;

			flow_graph__add_arc(graph, (struct flow_arc) {
				.from	= &graph->blocks[i],
				.to	= to < nr ? &graph->blocks[to] : NULL,
				.count	= rand_r(&seed) % 1000,
			});
		}
	}
	return flow_graph__find_loops(graph);
}

static int test__random_graphs(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (unsigned int seed = 0; seed < NR_GRAPHS; seed++) {
		struct flow_graph graph;
		struct oracle oracle = { .graph = &graph };
		bool failed = make_graph(&graph, 1 + seed % MAX_BLOCKS, seed) ||
			      check_loops(&oracle, search(&oracle, graph.blocks, 0), NULL) ||
			      oracle.nr_loops != graph.nr_loops;

		flow_graph__exit(&graph);
		if (failed) {
			pr_debug("seed %u\n", seed);
			return TEST_FAIL;
		}
	}
	return TEST_OK;
}

/* The graph is so deep that a recursive search would overflow the stack. */
static int test__large_graph(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct flow_graph graph;
	bool right = !make_graph(&graph, NR_STATES, 1) && graph.nr_loops > NR_STATES / 100;

	for (size_t i = 0; right && i < graph.nr_arcs; i++) {
		const struct flow_arc *arc = &graph.arcs[i];

		right = !arc->loop || (flow_loop__holds(arc->loop, arc->from) &&
				       flow_loop__holds(arc->loop, arc->to));
	}
	flow_graph__exit(&graph);
	return right ? TEST_OK : TEST_FAIL;
}

static struct test_case tests__branch_graph[] = {
	TEST_CASE("The loops of random graphs are those of the definition", random_graphs),
	TEST_CASE("A graph of 200,000 blocks has loops that hold their arcs", large_graph),
	{}
};

struct test_suite suite__branch_graph = {
	.desc		= "Branch stacks: the loops of a flow graph",
	.test_cases	= tests__branch_graph,
};
