// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a graph's loop-nesting forest, by Havlak's method with Ramalingam's
 * change that keeps it fast on irreducible graphs.
 *
 * One depth-first search does it. An arc waits at the deepest block that is an
 * ancestor of both its ends. When the search leaves a block, its waiting arcs
 * are handed to their targets. If one comes back to the block, that is a header,
 * and whatever leads there by handed arcs is merged into it.
 */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "util/branch-stack/profile/graph.h"

int flow_graph__init(struct flow_graph *graph, size_t blocks, size_t arcs)
{
	*graph = (struct flow_graph) {
		.blocks	= calloc(blocks + 1, sizeof(*graph->blocks)),
		.arcs	= calloc(arcs + 1, sizeof(*graph->arcs)),
	};
	if (graph->blocks && graph->arcs)
		return 0;
	flow_graph__exit(graph);
	return -ENOMEM;
}

void flow_graph__exit(struct flow_graph *graph)
{
	free(graph->blocks);
	free(graph->arcs);
	free(graph->loops);
	*graph = (struct flow_graph) {};
}

static int block_cmp(const void *key, const void *element)
{
	const struct flow_block *block = element;
	u64 offset = *(const u64 *)key;

	return offset < block->start ? -1 : offset >= block->end;
}

struct flow_block *flow_graph__block(const struct flow_graph *graph, u64 offset)
{
	return bsearch(&offset, graph->blocks, graph->nr_blocks, sizeof(*graph->blocks), block_cmp);
}

void flow_graph__add_arc(struct flow_graph *graph, struct flow_arc arc)
{
	if (!arc.from->nr_out++)
		arc.from->out = &graph->arcs[graph->nr_arcs];
	graph->arcs[graph->nr_arcs++] = arc;
}

/* The two union-find structures over the nodes. Each set is represented by its leader. */
enum {
	/* Led by the nearest ancestor that the search has not left. */
	BY_ANCESTOR,
	/* Led by the header of the outermost loop so far. */
	BY_LOOP,
	SET_KINDS
};

struct link {
	struct link	*next;
};

struct node {
	/* NULL in a leader. */
	struct node	*leader[SET_KINDS];
	struct node	*caller;
	struct link	*waiting;
	struct link	*handed;
	size_t		arcs_done;
	bool		reached;
	bool		has_way_in;
};

/* A node for each block, and a link for each arc. */
struct search {
	struct flow_graph	*graph;
	struct node		*nodes;
	struct link		*links;
};

static struct node *leader_of(struct node *node, int kind)
{
	while (node->leader[kind]) {
		node->leader[kind] = node->leader[kind]->leader[kind] ?: node->leader[kind];
		node = node->leader[kind];
	}
	return node;
}

static struct node *node_of(const struct search *search, const struct flow_block *block)
{
	return &search->nodes[block - search->graph->blocks];
}

static struct flow_block *block_of(const struct search *search, const struct node *node)
{
	return &search->graph->blocks[node - search->nodes];
}

static void push(struct link **list, struct link *link)
{
	link->next = *list;
	*list = link;
}

static struct link *pop(struct link **list)
{
	struct link *link = *list;

	if (link)
		*list = link->next;
	return link;
}

/* Makes a loop of the blocks that lead to @header. No arc is handled twice. */
static void merge_loop(struct search *search, struct node *header)
{
	struct flow_graph *graph = search->graph;
	struct flow_loop *loop = &graph->loops[graph->nr_loops++];
	struct link *link;

	loop->header = block_of(search, header);
	loop->header->loop = loop;
	while ((link = pop(&header->handed))) {
		struct flow_arc *arc = &graph->arcs[link - search->links];
		struct node *member = leader_of(node_of(search, arc->from), BY_LOOP);
		struct flow_block *block = block_of(search, member);

		arc->loop = loop;
		if (member == header)
			continue;

		member->leader[BY_LOOP] = header;
		if (block->loop)
			block->loop->parent = loop;
		else
			block->loop = loop;
		while ((link = pop(&member->handed)))
			push(&header->handed, link);
	}
}

static void leave(struct search *search, struct node *node)
{
	struct link *link;

	while ((link = pop(&node->waiting))) {
		const struct flow_arc *arc = &search->graph->arcs[link - search->links];

		push(&leader_of(node_of(search, arc->to), BY_LOOP)->handed, link);
	}
	if (node->handed)
		merge_loop(search, node);
	node->leader[BY_ANCESTOR] = node->caller;
}

static void search_from(struct search *search, const struct flow_block *root)
{
	struct node *node = node_of(search, root);

	if (node->reached)
		return;

	node->reached = true;
	while (node) {
		const struct flow_block *block = block_of(search, node);
		const struct flow_arc *arc;
		struct node *to;

		if (node->arcs_done == block->nr_out) {
			leave(search, node);
			node = node->caller;
			continue;
		}

		arc = &block->out[node->arcs_done++];
		if (!arc->to)
			continue;

		/* An arc into an earlier search's tree is never handed on: no loop holds it. */
		to = node_of(search, arc->to);
		push(&(to->reached ? leader_of(to, BY_ANCESTOR) : node)->waiting,
		     &search->links[arc - search->graph->arcs]);
		if (!to->reached) {
			to->reached = true;
			to->caller = node;
			node = to;
		}
	}
}

static bool jumps_back(const struct flow_arc *arc)
{
	return arc->direct && arc->to && arc->to <= arc->from;
}

static int rank_cmp(const void *pa, const void *pb)
{
	const struct flow_block *a = *(struct flow_block * const *)pa;
	const struct flow_block *b = *(struct flow_block * const *)pb;

	return (a->rank > b->rank) - (a->rank < b->rank);
}

/* Where a search starts decides the headers of the loops whose way in was not seen. */
static void search_all(struct search *search, struct flow_block **roots)
{
	struct flow_graph *graph = search->graph;
	struct flow_block *block, *end = graph->blocks + graph->nr_blocks, *top = end;
	const struct flow_arc *arc;
	size_t i, nr = 0;

	for (block = graph->blocks; block < end; block++) {
		if (block->rank)
			roots[nr++] = block;
	}
	qsort(roots, nr, sizeof(*roots), rank_cmp);
	for (i = 0; i < nr; i++)
		search_from(search, roots[i]);

	/* Then search from the blocks that no arc leads to, unless a jump back spans them. */
	for (arc = graph->arcs; arc < graph->arcs + graph->nr_arcs; arc++) {
		if (arc->to)
			node_of(search, arc->to)->has_way_in = true;
	}
	for (nr = 0, block = end; block-- > graph->blocks;) {
		flow_block__for_each_arc(block, arc) {
			if (jumps_back(arc) && arc->to < top)
				top = arc->to;
		}
		if (block < top && !node_of(search, block)->has_way_in)
			roots[nr++] = block;
	}
	while (nr--)
		search_from(search, roots[nr]);

	/* Then from targets of jumps back. The last most likely closes the outermost loop. */
	for (i = graph->nr_arcs; i--;) {
		if (jumps_back(&graph->arcs[i]))
			search_from(search, graph->arcs[i].to);
	}
	for (block = graph->blocks; block < end; block++)
		search_from(search, block);
}

/*
 * Should @arc replace the loop's latch? The last jump back wins, but one that only rejoins
 * the body, after the header, does not replace one that goes to the header or before it.
 */
static bool closes_better(const struct flow_arc *arc, const struct flow_loop *loop)
{
	return jumps_back(arc) &&
	       (!loop->latch || arc->to <= loop->header || loop->latch->to > loop->header);
}

static void measure_loops(struct flow_graph *graph)
{
	struct flow_loop *loop, *end = graph->loops + graph->nr_loops;
	size_t i, outermost = 0;

	for (i = 0; i < graph->nr_blocks; i++) {
		if (graph->blocks[i].loop)
			graph->blocks[i].loop->nr_blocks++;
	}

	/*
	 * An arc exits each loop around its source that does not also hold its target. Count
	 * it in the innermost and cancel it in arc->loop: the sums are passed outwards below.
	 */
	for (i = 0; i < graph->nr_arcs; i++) {
		const struct flow_arc *arc = &graph->arcs[i];

		if (arc->from->loop)
			arc->from->loop->exits += arc->count;
		loop = arc->loop;
		if (!loop)
			continue;
		loop->exits -= arc->count;
		if (arc->to == loop->header)
			loop->rounds += arc->count;
		if (closes_better(arc, loop))
			loop->latch = arc;
	}

	/* Number each loop relative to its parent. The last pass makes the numbers absolute. */
	for (loop = graph->loops; loop < end; loop++) {
		size_t *taken = loop->parent ? &loop->parent->nr_inner : &outermost;

		loop->number = *taken + 1;
		*taken += loop->nr_inner + 1;
		if (loop->parent) {
			loop->parent->exits += loop->exits;
			loop->parent->nr_blocks += loop->nr_blocks;
		}
	}
	while (loop-- > graph->loops)
		loop->number += loop->parent ? loop->parent->number : 0;
}

int flow_graph__find_loops(struct flow_graph *graph)
{
	struct flow_block **roots = calloc(graph->nr_blocks + 1, sizeof(*roots));
	struct search search = {
		.graph	= graph,
		.nodes	= calloc(graph->nr_blocks + 1, sizeof(*search.nodes)),
		.links	= calloc(graph->nr_arcs + 1, sizeof(*search.links)),
	};
	int err = -ENOMEM;

	graph->loops = calloc(graph->nr_blocks + 1, sizeof(*graph->loops));
	if (graph->loops && roots && search.nodes && search.links) {
		search_all(&search, roots);
		measure_loops(graph);
		err = 0;
	}
	free(search.links);
	free(search.nodes);
	free(roots);
	return err;
}
