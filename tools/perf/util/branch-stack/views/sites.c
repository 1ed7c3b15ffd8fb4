// SPDX-License-Identifier: GPL-2.0
/*
 * The views that list a profile as it is: sites, edges and targets.
 */
#include <errno.h>
#include <linux/branch_filter.h>
#include <linux/kernel.h>
#include <linux/overflow.h>
#include <linux/zalloc.h>

#include "util/branch-stack/profile/history.h"
#include "util/branch-stack/views/view.h"
#include "util/branch.h"
#include "util/debug.h"

#define INDIRECT_KINDS	(PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_IND_JUMP)

enum {
	SHARE, SHARE_ERROR, COUNT, TYPE, SOURCE, TARGET, TAKEN, NOT_TAKEN, TAKEN_SHARE, TAKEN_ERROR,
	MISSES, MISS_SHARE, ESTIMATE, ESTIMATE_SHARE,
};

struct branch_cell type_cell(u8 type)
{
	if (type == PERF_BR_UNKNOWN)
		return text_cell("UNKNOWN");
	return text_cell(type == PERF_BR_EXTEND_ABI ? "EXTEND_ABI" : branch_type_name(type));
}

void *branch_query__alloc(struct branch_query *query, size_t size)
{
	void *item = zalloc(size);

	if (item && keyed_list__add(&query->items, 0, item))
		zfree(&item);
	return item;
}

int branch_query__need_all_kinds(const struct branch_query *query, const char *what)
{
	if (branch_filter_is_any(query->filter))
		return 0;
	pr_err("%s needs every kind of branch: give -j only \"u\" or \"k\".\n", what);
	return -EINVAL;
}

static bool is_in_no_run(const struct branch_site *site)
{
	return !site->taken && !site->not_taken && site->count;
}

struct site_odds site_odds(const struct branch_profile *profile, const struct branch_site *site)
{
	if (is_in_no_run(site))
		return (struct site_odds) { .taken = site->count };
	return (struct site_odds) {
		site->taken, site->not_taken, branch_profile__has_odds(profile)
	};
}

void site_odds__tally(const struct branch_profile *profile, const struct branch_site *site,
		      struct tally_share *odds)
{
	branch_site__tally_odds(profile, site, odds);
	if (is_in_no_run(site))
		branch_site__tally_entries(site, &odds->whole);
}

static struct branch_whole unjudged(const struct branch_profile *profile)
{
	const struct branch_totals *totals = branch_profile__totals(profile);

	return (struct branch_whole) { totals->unjudged, totals->unjudged_tally };
}

void branch_view__executions(const struct branch_profile *profile, struct branch_whole *whole)
{
	const struct branch_site *site;
	struct tally_share odds;
	size_t nr;

	*whole = unjudged(profile);
	for (site = branch_profile__all_sites(profile, &nr); nr--; site++) {
		whole->count += site_odds(profile, site).taken + site->not_taken;
		site_odds__tally(profile, site, &odds);
		tally__add(&whole->tally, &odds.whole);
	}
}

static void fill_prediction(struct branch_cell *row, const struct branch_profile *profile,
			    u64 mispredicted, u64 predicted, u64 entries)
{
	/* A source may know of prediction for some kinds of branch only. */
	bool recorded = branch_profile__totals(profile)->with_prediction &&
			(mispredicted || predicted || !entries);

	row[MISSES] = count_cell(mispredicted, recorded);
	row[MISS_SHARE] = ratio_cell(mispredicted, mispredicted + predicted);
}

static void fill_site(const struct branch_query *query, const void *item, bool errors,
		      struct branch_cell *row)
{
	const struct branch_profile *profile = query->recordings->profile;
	const struct branch_site *site = item;
	struct site_odds odds = site_odds(profile, site);
	double missed = branch_history__miss_share(query->history, site);
	u64 executions = odds.taken + odds.not_taken;
	struct tally_share tally;

	row[SHARE] = ratio_cell(executions, query->whole->count);
	row[TAKEN] = count_cell(odds.taken, true);
	row[NOT_TAKEN] = count_cell(odds.not_taken, odds.known);
	row[TAKEN_SHARE] = ratio_cell(odds.taken, odds.known ? executions : 0);
	row[COUNT] = count_cell(site->count, true);
	row[ESTIMATE_SHARE] = real_cell(missed, !isnan(missed));
	if (!isnan(missed))
		row[ESTIMATE] = count_cell(llround(missed * executions), true);
	row[TYPE] = type_cell(site->type);
	row[SOURCE] = place_cell(site_place(query->recordings, site));
	if (branch_profile__totals(profile)->with_prediction) {
		struct branch_predictions sum = branch_site__predictions(site);

		fill_prediction(row, profile, sum.mispredicted, sum.predicted, site->count);
	}
	if (!errors)
		return;

	site_odds__tally(profile, site, &tally);
	row[SHARE_ERROR] = error_cell(tally__error(&tally.whole, &query->whole->tally));
	if (row[TAKEN_SHARE].known && !branch_site__may_fall_through(site))
		row[TAKEN_ERROR] = error_cell(0);
	else if (row[TAKEN_SHARE].known)
		row[TAKEN_ERROR] = error_cell(tally__error(&tally.part, &tally.whole));
}

static int list_sites(struct branch_query *query)
{
	const struct branch_profile *profile = query->recordings->profile;
	const struct branch_site *site;
	size_t nr;

	branch_view__executions(profile, query->whole);
	for (site = branch_profile__all_sites(profile, &nr); nr--; site++) {
		if (site_is_selected(query->recordings, site) &&
		    branch_table__add_row(&query->table,
					  site_odds(profile, site).taken + site->not_taken, site))
			return -ENOMEM;
	}
	return 0;
}

static const struct branch_column site_columns[] = {
	{ "share",		"Share",	COLUMN_SHARE,	SHARE },
	{ "taken",		"Taken",	COLUMN_COUNT,	TAKEN },
	{ "not_taken",		"Not taken",	COLUMN_COUNT,	NOT_TAKEN },
	{ "taken_share",	"Taken%",	COLUMN_SHARE,	TAKEN_SHARE },
	{ "mispredicted",	"Mispred",	COLUMN_COUNT,	MISSES },
	{ "mispredicted_share",	"Mispred%",	COLUMN_SHARE,	MISS_SHARE },
	{ "type",		"Type",		COLUMN_TEXT,	TYPE },
	{ "address",		"Address",	COLUMN_ADDRESS,	SOURCE },
	{ "symbol",		"Symbol",	COLUMN_SYMBOL,	SOURCE },
	{ "srcline",		"Source",	COLUMN_SRCLINE,	SOURCE },
	{ "dso",		"Object",	COLUMN_DSO,	SOURCE },
	{ "count",		NULL,		COLUMN_COUNT,	COUNT },
	{ "share_error",	"+/-",		COLUMN_ERROR,	SHARE_ERROR },
	{ "taken_share_error",	"+/-",		COLUMN_ERROR,	TAKEN_ERROR },
	{ "estimated_misses",	NULL,		COLUMN_COUNT,	ESTIMATE },
	{ "estimated_miss_share", "Est.miss%",	COLUMN_SHARE,	ESTIMATE_SHARE },
	{ "inlined",		NULL,		COLUMN_INLINED,	SOURCE },
	{}
};

const struct branch_view branch_view__sites = {
	.name			= "sites",
	.columns		= site_columns,
	.legend =
		"Share: of all branches that ran, taken or not. +/-: a 95% interval, in points.\n"
		"Est.miss%: an estimate, from its history, of how often a predictor would miss it.\n",
	.estimates		= true,
	.shows_prediction	= true,
	.run			= list_sites,
	.fill			= fill_site,
};

static void fill_edge_of(const struct branch_query *query, const struct branch_edge *edge,
			 const struct branch_whole *whole, bool errors, struct branch_cell *row)
{
	struct tally tally = {};

	row[SHARE] = ratio_cell(edge->count, whole->count);
	row[COUNT] = count_cell(edge->count, true);
	row[TYPE] = type_cell(edge->type);
	row[SOURCE] = place_cell(source_place(query->recordings, edge));
	row[TARGET] = place_cell(target_place(query->recordings, edge));
	fill_prediction(row, query->recordings->profile, edge->mispredicted, edge->predicted,
			edge->count);
	if (errors) {
		branch_edge__tally(edge, &tally);
		row[SHARE_ERROR] = error_cell(tally__error(&tally, &whole->tally));
	}
}

static void fill_edge(const struct branch_query *query, const void *item, bool errors,
		      struct branch_cell *row)
{
	fill_edge_of(query, item, query->whole, errors, row);
}

static int list_edges(struct branch_query *query)
{
	const struct branch_profile *profile = query->recordings->profile;
	const struct branch_site *site;
	size_t nr;

	*query->whole = unjudged(profile);
	for (site = branch_profile__all_sites(profile, &nr); nr--; site++) {
		bool selected = site_is_selected(query->recordings, site);

		for (size_t i = 0; i < site->nr_edges; i++) {
			const struct branch_edge *edge = site->edges[i];

			query->whole->count += edge->count;
			branch_edge__tally(edge, &query->whole->tally);
			if (selected && branch_table__add_row(&query->table, edge->count, edge))
				return -ENOMEM;
		}
	}
	return 0;
}

/* The columns of edges and targets. Only the targets table has room for a target's line. */
#define EDGE_COLUMNS(target_srcline) {							\
	{ "share",		"Share",	COLUMN_SHARE,	SHARE },		\
	{ "count",		"Count",	COLUMN_COUNT,	COUNT },		\
	{ "mispredicted_share",	"Mispred%",	COLUMN_SHARE,	MISS_SHARE },		\
	{ "type",		"Type",		COLUMN_TEXT,	TYPE },			\
	{ "address",		"Address",	COLUMN_ADDRESS,	SOURCE },		\
	{ "symbol",		"Symbol",	COLUMN_SYMBOL,	SOURCE },		\
	{ "srcline",		"Source",	COLUMN_SRCLINE,	SOURCE },		\
	{ "dso",		"Object",	COLUMN_DSO,	SOURCE },		\
	{ "target_address",	"Target",	COLUMN_ADDRESS,	TARGET },		\
	{ "target_symbol",	"Target symbol", COLUMN_SYMBOL,	TARGET },		\
	{ "target_srcline",	target_srcline,	COLUMN_SRCLINE,	TARGET },		\
	{ "target_dso",		"Target object", COLUMN_DSO,	TARGET },		\
	{ "mispredicted",	NULL,		COLUMN_COUNT,	MISSES },		\
	{ "share_error",	"+/-",		COLUMN_ERROR,	SHARE_ERROR },		\
	{ "inlined",		NULL,		COLUMN_INLINED,	SOURCE },		\
	{}										\
}

static const struct branch_column edge_columns[] = EDGE_COLUMNS(NULL);
static const struct branch_column target_columns[] = EDGE_COLUMNS("Target source");

const struct branch_view branch_view__edges = {
	.name			= "edges",
	.columns		= edge_columns,
	.legend			= "Share: of all taken branches. +/-: a 95% interval, in points.\n",
	.shows_prediction	= true,
	.run			= list_edges,
	.fill			= fill_edge,
};

static bool has_targets(const struct branch_query *query, const struct branch_site *site)
{
	if (site->desc->kind == BRANCH_KIND_RETURN)
		return query->filter & PERF_SAMPLE_BRANCH_ANY_RETURN;
	if (site->desc->indirect || !(query->recordings->kinds & ~INDIRECT_KINDS))
		return true;
	/* Without the binary, a second target gives an indirect branch away. */
	return !site->desc->len && site->nr_edges > 1 &&
	       (site->type == PERF_BR_UNKNOWN || site->desc->conditional) &&
	       !site->edges[0]->interrupt && !site->edges[1]->interrupt;
}

/* A row of the targets view. */
struct target {
	const struct branch_edge	*edge;
	const struct branch_whole	*site;
};

/* A site with targets, and their rows. */
struct targets {
	struct branch_whole	whole;
	struct target		rows[];
};

static void fill_target(const struct branch_query *query, const void *item, bool errors,
			struct branch_cell *row)
{
	const struct target *target = item;

	fill_edge_of(query, target->edge, target->site, errors, row);
}

static int add_targets(struct branch_query *query, const struct branch_site *site)
{
	struct targets *targets = branch_query__alloc(query,
						      struct_size(targets, rows, site->nr_edges));

	if (!targets)
		return -ENOMEM;
	targets->whole.count = site->count;
	branch_site__tally_entries(site, &targets->whole.tally);

	/* Give every target the site's weight, so that the rows of a site stay together. */
	for (size_t i = 0; i < site->nr_edges; i++) {
		targets->rows[i] = (struct target) { site->edges[i], &targets->whole };
		if (!site->edges[i]->interrupt &&
		    branch_table__add_row(&query->table, site->count, &targets->rows[i]))
			return -ENOMEM;
	}
	return 0;
}

static int list_targets(struct branch_query *query)
{
	const struct branch_site *site;
	bool untyped = false;
	size_t nr;

	for (site = branch_profile__all_sites(query->recordings->profile, &nr); nr--; site++) {
		if (!site_is_selected(query->recordings, site))
			continue;
		untyped |= site->type == PERF_BR_UNKNOWN;
		if (has_targets(query, site) && add_targets(query, site))
			return -ENOMEM;
	}

	if (untyped && (query->recordings->kinds & ~INDIRECT_KINDS))
		fprintf(query->notes,
			"An untyped branch is listed if it has several targets: it may be a return.\n");
	return 0;
}

const struct branch_view branch_view__targets = {
	.name			= "targets",
	.columns		= target_columns,
	.legend =
		"Share: of the times that this branch ran. +/-: a 95% interval, in points.\n",
	.shows_prediction	= true,
	.run			= list_targets,
	.fill			= fill_target,
};
