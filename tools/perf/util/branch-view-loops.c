// SPDX-License-Identifier: GPL-2.0
/*
 * The loops view: how many times a loop goes round each time that it is run.
 *
 * A stack rarely holds a whole loop, but over many stacks the ratio of trips
 * to exits is the mean trip count, however long the loop is.
 */
#include <errno.h>
#include <stdlib.h>
#include <linux/branch_filter.h>
#include <linux/zalloc.h>

#include "util/branch-flow.h"
#include "util/branch-view.h"
#include "util/symbol.h"

enum { SHARE, ITERATIONS, EXITS, TRIPS, LATCH, HEAD };

struct loop {
	u64	iterations;
	u64	exits;
};

/* The graph of the function in hand, with room to walk it. */
struct finder {
	struct branch_flow	flow;
	const struct symbol	*sym;
	struct flow_block	**queue;
	/* Marks only grow, so none has to be cleared. */
	size_t			mark;
};

static void finder__exit(struct finder *finder)
{
	branch_flow__exit(&finder->flow);
	zfree(&finder->queue);
}

/* Without a symbol, the code from the target to the branch stands in for the function. */
static int finder__enter(struct finder *finder, const struct branch_profile *profile,
			 const struct branch_place *latch, const struct branch_edge *edge)
{
	const struct symbol *sym = latch->sym;

	if (sym && sym == finder->sym)
		return 0;

	finder__exit(finder);
	finder->sym = sym;
	if (branch_flow__init(&finder->flow, profile, branch_place__object(latch),
			      sym ? sym->start : edge->to,
			      sym ? sym->end : edge->from + (edge->desc.len ?: 1)))
		return -ENOMEM;
	finder->queue = calloc(finder->flow.nr_blocks + 1, sizeof(*finder->queue));
	return finder->queue ? 0 : -ENOMEM;
}

/*
 * Queues and marks the body: the blocks on some way from @head round to it again.
 * A way through code before @head belongs to an outer loop. Returns how many.
 */
static size_t find_body(struct finder *finder, struct flow_block *head)
{
	size_t leads_back = ++finder->mark, in_body = ++finder->mark;
	struct flow_block **queue = finder->queue;
	struct flow_arc *arc;
	size_t i, nr = 1;

	queue[0] = head;
	head->mark = in_body;
	for (i = 0; i < nr; i++) {
		for (arc = queue[i]->in; arc; arc = arc->next_in) {
			if (arc->from > head && arc->from->mark != leads_back) {
				arc->from->mark = leads_back;
				queue[nr++] = arc->from;
			}
		}
	}

	for (i = 0, nr = 1; i < nr; i++) {
		for (arc = queue[i]->out; arc < queue[i]->out + queue[i]->nr_out; arc++) {
			if (arc->to && arc->to->mark == leads_back) {
				arc->to->mark = in_body;
				queue[nr++] = arc->to;
			}
		}
	}
	return nr;
}

/* False if @edge closes no loop, or is not the last of the branches that close it. */
static bool measure(struct finder *finder, const struct branch_edge *edge, struct loop *loop)
{
	struct flow_block *head = branch_flow__block(&finder->flow, edge->to);
	struct flow_block *latch = branch_flow__block(&finder->flow, edge->from);
	u64 back = 0;
	size_t i, nr;

	if (!head || !latch)
		return false;
	nr = find_body(finder, head);
	if (latch->mark != finder->mark)
		return false;

	*loop = (struct loop) {};
	for (i = 0; i < nr; i++) {
		const struct flow_block *block = finder->queue[i];
		const struct flow_arc *arc;

		for (arc = block->out; arc < block->out + block->nr_out; arc++) {
			if (arc->to == head && block > latch && !arc->edge->desc.indirect)
				return false;
			if (arc->to == head)
				back += arc->count;
			else if (!arc->to || arc->to->mark != finder->mark)
				loop->exits += arc->count;
		}
	}
	/* A loop that ends in a plain jump has its test at the top, which runs once more. */
	loop->iterations = edge->desc.conditional ? head->count : back;
	return true;
}

static int add_loop(struct branch_query *query, struct finder *finder,
		    const struct branch_site *site, const struct branch_edge *edge)
{
	const struct branch_recording *recording = query->recordings;
	struct branch_place latch = site_place(recording, site);
	struct branch_place head = target_place(recording, edge);
	struct loop loop = { site->taken + site->not_taken, site->not_taken };
	struct branch_cell *row;

	if (!branch_place__selected(&latch) || head.sym != latch.sym)
		return 0;

	if (edge->desc.kind == BRANCH_KIND_UNKNOWN) {
		/* Only going both ways tells it from a call or a return. */
		if (!site->not_taken || site->nr_edges > 1)
			return 0;
	} else if (finder__enter(finder, recording->profile, &latch, edge)) {
		return -ENOMEM;
	} else if (!measure(finder, edge, &loop)) {
		return 0;
	}

	row = branch_table__add_row(&query->table, loop.iterations);
	if (!row)
		return -ENOMEM;
	row[SHARE] = ratio_cell(loop.iterations, branch_profile__totals(recording->profile)->runs);
	row[ITERATIONS] = count_cell(loop.iterations, true);
	row[EXITS] = count_cell(loop.exits, true);
	row[TRIPS] = ratio_cell(loop.iterations, loop.exits);
	row[LATCH] = place_cell(latch);
	row[HEAD] = place_cell(head);
	return 0;
}

static int list_loops(struct branch_query *query)
{
	const struct branch_site *site;
	struct finder finder = {};
	bool untyped = false;
	size_t i, nr;
	int err = 0;

	for (site = branch_profile__all_sites(query->recordings->profile, &nr); nr--; site++) {
		for (i = 0; i < site->nr_edges && !err; i++) {
			const struct branch_edge *edge = site->edges[i];

			if (!edge->taken || !branch_edge__is_local_jump(edge) ||
			    edge->to > edge->from || edge->desc.indirect)
				continue;
			untyped |= edge->desc.kind == BRANCH_KIND_UNKNOWN;
			if (branch_filter_passes(query->filter, &edge->desc))
				err = add_loop(query, &finder, site, edge);
		}
	}
	finder__exit(&finder);

	if (untyped)
		fprintf(query->notes,
			"An untyped backward branch counts as a loop if it was also seen to fall through, and that as its only exit.\n");
	return err;
}

static const struct branch_column loop_columns[] = {
	{ "share",		"Share",	COLUMN_SHARE,	SHARE },
	{ "iterations",		"Iterations",	COLUMN_COUNT,	ITERATIONS },
	{ "exits",		"Exits",	COLUMN_COUNT,	EXITS },
	{ "trips",		"Trips",	COLUMN_MEAN,	TRIPS },
	{ "target_address",	"Head",		COLUMN_ADDRESS,	HEAD },
	{ "address",		"Address",	COLUMN_ADDRESS,	LATCH },
	{ "symbol",		"Symbol",	COLUMN_SYMBOL,	LATCH },
	{ "srcline",		"Source",	COLUMN_SRCLINE,	LATCH },
	{ "dso",		"Object",	COLUMN_DSO,	LATCH },
	{}
};

const struct branch_view branch_view__loops = {
	.name		= "loops",
	.columns	= loop_columns,
	.follows_flow	= true,
	.run		= list_loops,
};
