// SPDX-License-Identifier: GPL-2.0
/*
 * The diff view: comparing the shares and the odds of the sites of two recordings.
 */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/branch-stack/views/pairs.h"
#include "util/symbol.h"

/* A POWER function has a second, local entry point this many bytes in. */
#define LOCAL_ENTRY	8

/*
 * The accepted chance that two recordings of the same work show a false change
 * in any site's share, and likewise in any site's odds. It is split among the
 * sites by their shares, so a rare site needs more proof.
 */
#define RISK		0.025
/* A site with fewer executions, in both recordings together, cannot show a change at that RISK. */
#define MIN_EXECUTIONS	10

/* SHARE to PLACE, and SHARE_ERROR, are two cells each: add OLD or NEW. */
enum {
	SHARE = 0, TAKEN = 2, NOT_TAKEN = 4, MISSES = 6, ODDS = 8, PLACE = 10,
	CHANGE = 12, CHANGE_ERROR, OUTCOME, TYPE, EITHER, MATCHED, SIGNIFICANT, SHARE_ERROR,
};

/**
 * struct comparison - one site in two recordings
 * @sites: by side; NULL where it was not sampled
 * @round: how the two were paired
 * @target: for an indirect branch, its most frequent target in the first recording that has it
 * @has_target: the odds are those of going to @target, and not of being taken
 * @shares: by side, the site's share of all branch executions
 * @odds: by side; NAN where they are unknown
 */
struct comparison {
	const struct branch_site	*sites[SIDES];
	enum pair_round			round;
	struct branch_place		target;
	bool				has_target;
	double				shares[SIDES];
	double				odds[SIDES];
};

static bool same_target(const struct branch_place *a, const struct branch_place *b)
{
	if (!a->sym || !b->sym)
		return !a->sym && !b->sym && a->offset == b->offset;
	return !strcmp(a->sym->name, b->sym->name) &&
	       (a->offset - a->sym->start == b->offset - b->sym->start ||
		max(a->offset - a->sym->start, b->offset - b->sym->start) <= LOCAL_ENTRY);
}

/* How often the site of @side went to the target. Adds that to @tally, if given. */
static u64 count_target(const struct branch_query *query, const struct comparison *both, int side,
			struct tally *tally)
{
	const struct branch_site *site = both->sites[side];
	u64 count = 0;

	for (size_t i = 0; i < site->nr_edges; i++) {
		struct branch_place to = target_place(&query->recordings[side], site->edges[i]);

		if (!same_target(&both->target, &to))
			continue;
		count += site->edges[i]->count;
		if (tally)
			branch_edge__tally(site->edges[i], tally);
	}
	return count;
}

static double find_odds(const struct branch_query *query, const struct comparison *both, int side)
{
	const struct branch_place *target = &both->target;
	const struct branch_site *site = both->sites[side];
	struct site_odds odds = site_odds(query->recordings[side].profile, site);
	u64 count;

	if (!both->has_target)
		return odds.known && branch_site__may_fall_through(site) ?
		       (double)odds.taken / (odds.taken + odds.not_taken) : NAN;

	/* In another build, a label inside a function cannot be found again. */
	count = count_target(query, both, side, NULL);
	if (count || both->round == PAIR_BY_ADDRESS ||
	    (target->sym && target->offset - target->sym->start <= LOCAL_ENTRY))
		return (double)count / site->count;
	return NAN;
}

static void compare(const struct branch_query *query, const struct branch_site *site,
		    struct comparison *both)
{
	both->round = site_pairs__find(query->priv, site, both->sites);
	both->has_target = site->desc->indirect && !site->desc->conditional && site->nr_edges;
	if (both->has_target)
		both->target = target_place(&query->recordings[both->sites[OLD] ? OLD : NEW],
					    site->edges[0]);

	for (int side = OLD; side < SIDES; side++) {
		struct site_odds odds = {};

		if (both->sites[side])
			odds = site_odds(query->recordings[side].profile, both->sites[side]);
		both->shares[side] = (odds.taken + odds.not_taken) /
				     (double)(query->whole[side].count ?: 1);
		both->odds[side] = both->sites[side] ? find_odds(query, both, side) : NAN;
	}
}

static double change_of(const struct comparison *both)
{
	return both->odds[NEW] - both->odds[OLD];
}

/* The shares and the odds of @both, by group. */
struct tallies {
	struct tally_share	shares[SIDES];
	struct tally_share	odds[SIDES];
};

static void make_tallies(const struct branch_query *query, const struct comparison *both,
			 struct tallies *tallies)
{
	for (int side = OLD; side < SIDES; side++) {
		const struct branch_site *site = both->sites[side];
		struct tally_share *odds = &tallies->odds[side];

		if (site)
			site_odds__tally(query->recordings[side].profile, site, odds);
		else
			*odds = (struct tally_share) {};
		tallies->shares[side].part = odds->whole;
		tallies->shares[side].whole = query->whole[side].tally;

		if (site && both->has_target) {
			*odds = (struct tally_share) {};
			count_target(query, both, side, &odds->part);
			branch_site__tally_entries(site, &odds->whole);
		}
	}
}

static bool is_significant(const struct branch_query *query, const struct comparison *both)
{
	double risk = RISK * (both->shares[OLD] + both->shares[NEW]) / 2;
	struct tallies tallies;

	if (both->shares[OLD] * query->whole[OLD].count +
	    both->shares[NEW] * query->whole[NEW].count < MIN_EXECUTIONS)
		return false;

	make_tallies(query, both, &tallies);
	if (tally__differ(&tallies.shares[OLD], &tallies.shares[NEW], risk))
		return true;

	/* The target was picked for being the most frequent, partly by luck: ask for more proof. */
	if (both->has_target)
		risk *= both->odds[OLD];
	return !isnan(change_of(both)) &&
	       tally__differ(&tallies.odds[OLD], &tallies.odds[NEW], risk);
}

static double error_of(const struct tally_share *share)
{
	return tally__error(&share->part, &share->whole);
}

static void fill_errors(const struct branch_query *query, const struct comparison *both,
			struct branch_cell *row)
{
	struct tallies tallies;

	make_tallies(query, both, &tallies);
	for (int side = OLD; side < SIDES; side++)
		row[SHARE_ERROR + side] = error_cell(error_of(&tallies.shares[side]));
	if (row[CHANGE].known)
		row[CHANGE_ERROR] = error_cell(hypot(error_of(&tallies.odds[OLD]),
						     error_of(&tallies.odds[NEW])));
}

static void fill_side(const struct branch_query *query, const struct comparison *both, int side,
		      struct branch_cell *cells)
{
	const struct branch_recording *recording = &query->recordings[side];
	struct site_odds odds = { .known = branch_profile__has_odds(recording->profile) };
	const struct branch_site *site = both->sites[side];

	if (site)
		odds = site_odds(recording->profile, site);
	cells[SHARE] = real_cell(both->shares[side], query->whole[side].count);
	cells[TAKEN] = count_cell(odds.taken, true);
	cells[NOT_TAKEN] = count_cell(odds.not_taken, odds.known);
	cells[MISSES] = count_cell(site ? branch_site__predictions(site).mispredicted : 0,
				   branch_profile__totals(recording->profile)->with_prediction);
	cells[ODDS] = real_cell(both->odds[side], !isnan(both->odds[side]));
	if (site)
		cells[PLACE] = place_cell(site_place(recording, site));
}

static void fill_change(const struct branch_query *query, const void *item, bool errors,
			struct branch_cell *row)
{
	struct comparison both;
	int either;

	compare(query, item, &both);
	either = both.sites[NEW] ? NEW : OLD;
	for (int side = OLD; side < SIDES; side++)
		fill_side(query, &both, side, row + side);

	if (both.has_target)
		row[OUTCOME] = text_cell(branch_place__symbol(&both.target) ?: "first target");
	else if (row[ODDS + OLD].known || row[ODDS + NEW].known)
		row[OUTCOME] = text_cell("taken");
	row[CHANGE] = real_cell(change_of(&both), !isnan(change_of(&both)));
	row[TYPE] = type_cell(both.sites[either]->type);
	row[EITHER] = row[PLACE + either];
	row[MATCHED] = text_cell(both.round != PAIR_NONE ? pair_round_names[both.round] :
				 both.sites[OLD] ? "old only" : "new only");
	row[SIGNIFICANT] = count_cell(is_significant(query, &both), true);
	if (errors)
		fill_errors(query, &both, row);
}

/* A row's item is its old site, or else its new one. */
static int add_changes(struct branch_query *query, int side)
{
	const struct branch_recording *recording = &query->recordings[side];
	const struct branch_site *site;
	size_t nr;

	for (site = branch_profile__all_sites(recording->profile, &nr); nr--; site++) {
		struct comparison both;
		double moved;

		if (!site_is_selected(recording, site) ||
		    (side == NEW && site_pairs__find(query->priv, site, both.sites) != PAIR_NONE))
			continue;

		compare(query, site, &both);
		if (!query->every_row && !is_significant(query, &both)) {
			query->left_out++;
			continue;
		}

		/* Rank rows by the change in share, plus the change in odds times the shares. */
		moved = fabs(both.shares[NEW] - both.shares[OLD]);
		if (!isnan(change_of(&both)))
			moved += fabs(change_of(&both)) * (both.shares[NEW] + both.shares[OLD]);
		if (branch_table__add_row(&query->table, moved, site))
			return -ENOMEM;
	}
	return 0;
}

static int list_changes(struct branch_query *query)
{
	int err;

	for (int side = OLD; side < SIDES; side++)
		branch_view__executions(query->recordings[side].profile, &query->whole[side]);

	query->priv = site_pairs__new(query->recordings);
	err = query->priv ? add_changes(query, OLD) ?: add_changes(query, NEW) : -ENOMEM;

	if (query->recordings[OLD].kinds != query->recordings[NEW].kinds)
		fprintf(query->notes,
			"The two were recorded with different filters, so their shares do not compare.\n");
	if (query->left_out)
		fprintf(query->notes, "%sSites within chance, which --all lists: %zu.\n",
			query->table.rows.nr ? "" : "No change could be shown. ", query->left_out);
	return err;
}

static void free_pairs(struct branch_query *query)
{
	site_pairs__delete(query->priv);
}

static const struct branch_column diff_columns[] = {
	{ "old_share",		"Old share",	COLUMN_SHARE,	SHARE + OLD },
	{ "new_share",		"New share",	COLUMN_SHARE,	SHARE + NEW },
	{ "old_taken",		"Old taken",	COLUMN_COUNT,	TAKEN + OLD },
	{ "new_taken",		"New taken",	COLUMN_COUNT,	TAKEN + NEW },
	{ "old_not_taken",	NULL,		COLUMN_COUNT,	NOT_TAKEN + OLD },
	{ "new_not_taken",	NULL,		COLUMN_COUNT,	NOT_TAKEN + NEW },
	{ "old_mispredicted",	"Old mispred",	COLUMN_COUNT,	MISSES + OLD },
	{ "new_mispredicted",	"New mispred",	COLUMN_COUNT,	MISSES + NEW },
	{ "old_odds",		"Old odds",	COLUMN_SHARE,	ODDS + OLD },
	{ "new_odds",		"New odds",	COLUMN_SHARE,	ODDS + NEW },
	{ "change",		"Change",	COLUMN_CHANGE,	CHANGE },
	{ "outcome",		"Odds of",	COLUMN_TEXT,	OUTCOME },
	{ "type",		"Type",		COLUMN_TEXT,	TYPE },
	{ "address",		"Address",	COLUMN_ADDRESS,	EITHER },
	{ "symbol",		"Symbol",	COLUMN_SYMBOL,	EITHER },
	{ "srcline",		"Source",	COLUMN_SRCLINE,	EITHER },
	{ "dso",		"Object",	COLUMN_DSO,	EITHER },
	{ "old_address",	NULL,		COLUMN_ADDRESS,	PLACE + OLD },
	{ "new_address",	NULL,		COLUMN_ADDRESS,	PLACE + NEW },
	{ "matched",		"Matched",	COLUMN_TEXT,	MATCHED },
	{ "significant",	NULL,		COLUMN_FLAG,	SIGNIFICANT },
	{ "old_share_error",	NULL,		COLUMN_ERROR,	SHARE_ERROR + OLD },
	{ "new_share_error",	NULL,		COLUMN_ERROR,	SHARE_ERROR + NEW },
	{ "change_error",	"+/-",		COLUMN_ERROR,	CHANGE_ERROR },
	{ "inlined",		NULL,		COLUMN_INLINED,	EITHER },
	{}
};

static const char * const diff_spare[] = {
	"old_taken", "new_taken", "old_mispredicted", "new_mispredicted", "type", "matched", NULL
};

const struct branch_view branch_view__diff = {
	.name			= "diff",
	.columns		= diff_columns,
	.legend =
		"Share: of all branches that ran. Change: in the odds. +/-: its 95% interval, in points.\n"
		"Odds of: being taken, or going to this target. Matched: how the two sites were paired.\n",
	.spare			= diff_spare,
	.compares		= true,
	.shows_prediction	= true,
	.run			= list_changes,
	.fill			= fill_change,
	.end			= free_pairs,
};
