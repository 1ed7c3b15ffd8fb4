// SPDX-License-Identifier: GPL-2.0
/*
 * The loops view: how many times a loop goes round each time that it is run.
 *
 * A stack rarely holds a whole loop, but over many stacks the ratio of trips
 * to exits is the mean trip count, however long the loop is.
 */
#include <errno.h>
#include <linux/branch_filter.h>
#include <linux/kernel.h>

#include "util/branch-stack/profile/flow.h"
#include "util/branch-stack/views/view.h"
#include "util/symbol.h"

enum { SHARE, SHARE_ERROR, ITERATIONS, EXITS, TRIPS, LATCH, HEAD };

typedef int (*loop_fn)(void *arg, const struct found_loop *loop);

/* A test that comes before the body runs once more than the body does. */
static u64 iterations(const struct flow_loop *loop)
{
	const struct flow_arc *arc;

	flow_block__for_each_arc(loop->header, arc) {
		if (!flow_loop__holds(loop, arc->to) && flow_loop__may_test_first(loop))
			return loop->rounds;
	}
	return loop->header->count;
}

/* The error of the loop's share: that of the runs through its header, scaled to iterations. */
static double share_error(const struct flow_code *code, const struct flow_loop *loop)
{
	u64 start = loop->header->start;
	struct branch_run_walk walk = branch_profile__runs(code->profile, code->dso, start, start);
	const struct branch_run *run;
	struct tally header = {};

	while ((run = branch_run_walk__next(&walk)))
		branch_run__tally(run, &header);
	return tally__error(&header, &branch_profile__totals(code->profile)->run_tally) *
	       iterations(loop) / loop->header->count;
}

static void fill_loop(const struct branch_query *query, const void *item,
		      bool errors __maybe_unused, struct branch_cell *row)
{
	const struct branch_recording *recording = query->recordings;
	const struct found_loop *loop = item;

	row[SHARE] = ratio_cell(loop->iterations, branch_profile__totals(recording->profile)->runs);
	row[SHARE_ERROR] = error_cell(loop->share_error);
	row[ITERATIONS] = count_cell(loop->iterations, true);
	row[EXITS] = count_cell(loop->exits, true);
	row[TRIPS] = ratio_cell(loop->iterations, loop->exits);
	row[LATCH] = place_cell(source_place(recording, loop->latch));
	row[HEAD] = place_cell(target_place(recording, loop->latch));
}

static int visit_code(struct branch_query *query, const struct flow_code *code, loop_fn fn,
		      void *arg)
{
	struct flow_graph graph;
	int err = flow_graph__from_profile(&graph, code);

	for (size_t i = 0; i < graph.nr_loops && !err; i++) {
		const struct flow_loop *loop = &graph.loops[i];
		const struct branch_edge *edge = loop->latch ? loop->latch->edge : NULL;
		struct branch_place latch;

		if (!edge || !branch_filter_passes(query->filter, &edge->desc))
			continue;
		latch = source_place(query->recordings, edge);
		if (branch_place__selected(&latch))
			err = fn(arg, &(struct found_loop) {
				edge, iterations(loop), loop->exits, share_error(code, loop)
			});
	}
	flow_graph__exit(&graph);
	return err;
}

/* Where @site's most frequent edge goes, if that is a direct jump back; otherwise ~0. */
static u64 jumps_back_to(const struct branch_site *site, const struct symbol *sym)
{
	const struct branch_edge *edge = site->nr_edges ? site->edges[0] : NULL;

	if (!edge || !edge->taken || !branch_edge__is_local_jump(edge) || edge->desc.indirect ||
	    edge->to > edge->from)
		return ~0ULL;
	/*
	 * Without a symbol, an untyped branch may be a call or a return. Take
	 * it for a jump only if it has one target and is sometimes not taken.
	 */
	if (!sym && edge->desc.kind == BRANCH_KIND_UNKNOWN &&
	    (!site->not_taken || site->nr_edges > 1))
		return ~0ULL;
	return edge->to;
}

int visit_loops(struct branch_query *query, u64 least, loop_fn fn, void *arg)
{
	const struct branch_recording *recording = query->recordings;
	const struct branch_site *sites;
	bool untyped = false;
	int err = 0;
	size_t nr;

	sites = branch_profile__all_sites(recording->profile, &nr);
	while (nr && !err) {
		const struct branch_site *last = &sites[--nr];
		struct branch_place place;
		const struct symbol *sym;
		struct flow_code code;

		if (last->taken < least)
			continue;
		place = site_place(recording, last);
		sym = place.sym;
		if (jumps_back_to(last, sym) == ~0ULL || !branch_place__selected(&place))
			continue;

		code = (struct flow_code) {
			.profile	= recording->profile,
			.dso		= branch_place__object(&place),
			.start		= sym ? sym->start : jumps_back_to(last, NULL),
			.end		= sym ? sym->end : last->offset + (last->desc->len ?: 1),
			.is_function	= sym,
		};
		/* Without a symbol, jumps back that overlap mark out the code. */
		while (nr && branch_site__object(&sites[nr - 1]) == branch_site__object(last) &&
		       sites[nr - 1].offset >= code.start) {
			nr--;
			if (!sym)
				code.start = min(code.start, jumps_back_to(&sites[nr], NULL));
		}
		untyped |= last->desc->kind == BRANCH_KIND_UNKNOWN;
		err = visit_code(query, &code, fn, arg);
	}

	if (untyped)
		fprintf(query->notes,
			"An untyped branch is taken for a call if a run starts just after it, and otherwise for a jump.\n");
	return err;
}

static int add_loop(void *arg, const struct found_loop *loop)
{
	struct branch_query *query = arg;
	struct found_loop *row = branch_query__alloc(query, sizeof(*row));

	if (!row)
		return -ENOMEM;
	*row = *loop;
	return branch_table__add_row(&query->table, row->iterations, row);
}

static int list_loops(struct branch_query *query)
{
	return visit_loops(query, 1, add_loop, query);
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
	{ "share_error",	"+/-",		COLUMN_ERROR,	SHARE_ERROR },
	{ "inlined",		NULL,		COLUMN_INLINED,	LATCH },
	{}
};

const struct branch_view branch_view__loops = {
	.name		= "loops",
	.columns	= loop_columns,
	.legend =
		"Share: iterations for each taken branch of the recording. +/-: a 95% interval.\n"
		"Trips: iterations for each exit. It is under 1 if a test at the top often skips the body.\n",
	.follows_flow	= true,
	.run		= list_loops,
	.fill		= fill_loop,
};
