// SPDX-License-Identifier: GPL-2.0
/*
 * The lines view: the sites, added up by source line.
 *
 * Code that is inlined from a library counts at the user's line that calls it.
 * Code without lines has a row for each function.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/branch-stack/binary/object.h"
#include "util/branch-stack/profile/history.h"
#include "util/branch-stack/views/view.h"
#include "util/symbol.h"

enum { SHARE, SHARE_ERROR, TAKEN, NOT_TAKEN, SITES, MISSES, ESTIMATE, COUNT, HOTTEST };

/* A site, with what tells its row from others. */
struct member {
	const struct branch_site	*site;
	const char			*file;
	/* A line in @file or, without one, where its function starts. */
	u64				number;
};

struct line {
	const struct branch_site	*hottest;
	struct site_odds		odds;
	u64				sites;
	u64				count;
	u64				mispredicted;
	/* NAN if no site has an estimate. */
	double				estimate;
	double				share_error;
};

static struct member make_member(const struct branch_recording *recording,
				 const struct branch_site *site)
{
	struct branch_place place = site_place(recording, site);
	struct source_frame frames[MAX_FRAMES];
	int nr = branch_place__frames(&place, frames);
	const struct source_frame *own = nr ? source_frames__own(frames, nr) : NULL;

	if (own && own->line)
		return (struct member) { site, own->file, own->line };
	/* Kernel code has no frames, but may have a "FILE:LINE" string: group by that. */
	if (branch_place__srcline(&place))
		return (struct member) { site, branch_place__srcline(&place), 0 };
	return (struct member) { site, "", place.sym ? place.sym->start : ~0ULL };
}

static int line_cmp(const struct member *a, const struct member *b)
{
	return cmp_u64(a->number, b->number) ?: strcmp(a->file, b->file) ?:
	       cmp_u64(branch_site__object(a->site)->id, branch_site__object(b->site)->id);
}

static int member_cmp(const void *pa, const void *pb)
{
	const struct member *a = pa, *b = pb;

	return line_cmp(a, b) ?: cmp_u64(a->site->offset, b->site->offset);
}

static int add_line(struct branch_query *query, const struct member *members, size_t nr)
{
	const struct branch_profile *profile = query->recordings->profile;
	struct line *line = branch_query__alloc(query, sizeof(*line));
	struct tally ran = {};
	u64 most = 0;

	if (!line)
		return -ENOMEM;

	*line = (struct line) { .hottest = members->site, .sites = nr, .estimate = NAN };
	for (size_t i = 0; i < nr; i++) {
		const struct branch_site *site = members[i].site;
		double missed = branch_history__miss_share(query->history, site);
		struct site_odds odds = site_odds(profile, site);
		u64 executions = odds.taken + odds.not_taken;
		struct tally_share tally;

		if (executions > most) {
			most = executions;
			line->hottest = site;
		}
		line->odds.taken += odds.taken;
		line->odds.not_taken += odds.not_taken;
		line->odds.known |= odds.known;
		line->count += site->count;
		line->mispredicted += branch_site__predictions(site).mispredicted;
		if (!isnan(missed))
			line->estimate = fmax(line->estimate, 0) + round(missed * executions);
		site_odds__tally(profile, site, &tally);
		tally__add(&ran, &tally.whole);
	}
	line->share_error = tally__error(&ran, &query->whole->tally);
	return branch_table__add_row(&query->table, line->odds.taken + line->odds.not_taken, line);
}

static void fill_line(const struct branch_query *query, const void *item,
		      bool errors __maybe_unused, struct branch_cell *row)
{
	const struct branch_totals *totals = branch_profile__totals(query->recordings->profile);
	const struct line *line = item;
	u64 executions = line->odds.taken + line->odds.not_taken;

	row[SHARE] = ratio_cell(executions, query->whole->count);
	row[SHARE_ERROR] = error_cell(line->share_error);
	row[TAKEN] = count_cell(line->odds.taken, true);
	row[NOT_TAKEN] = count_cell(line->odds.not_taken, line->odds.known);
	row[SITES] = count_cell(line->sites, true);
	row[MISSES] = count_cell(line->mispredicted, totals->with_prediction);
	if (!isnan(line->estimate))
		row[ESTIMATE] = count_cell(line->estimate, true);
	row[COUNT] = count_cell(line->count, true);
	row[HOTTEST] = place_cell(site_place(query->recordings, line->hottest));
}

static int list_lines(struct branch_query *query)
{
	const struct branch_recording *recording = query->recordings;
	size_t i, next, nr_sites, nr = 0;
	const struct branch_site *sites = branch_profile__all_sites(recording->profile, &nr_sites);
	struct member *members = calloc(nr_sites + 1, sizeof(*members));
	u64 lineless = 0;
	int err = 0;

	if (!members)
		return -ENOMEM;

	branch_view__executions(recording->profile, query->whole);
	for (i = 0; i < nr_sites; i++) {
		if (site_is_selected(recording, &sites[i]))
			members[nr++] = make_member(recording, &sites[i]);
	}
	qsort(members, nr, sizeof(*members), member_cmp);

	for (i = 0; i < nr && !err; i = next) {
		for (next = i; next < nr && !line_cmp(&members[i], &members[next]); next++)
			lineless += *members[i].file ? 0 : members[next].site->count;
		err = add_line(query, &members[i], next - i);
	}
	/* Some code, such as the PLT and system libraries, never has lines: allow a tenth. */
	if (lineless > branch_profile__totals(recording->profile)->entries / 10)
		fprintf(query->notes,
			"Code without source lines has a row for each function: build it with -g.\n");
	free(members);
	return err;
}

static const struct branch_column line_columns[] = {
	{ "share",		"Share",	COLUMN_SHARE,		SHARE },
	{ "taken",		"Taken",	COLUMN_COUNT,		TAKEN },
	{ "not_taken",		"Not taken",	COLUMN_COUNT,		NOT_TAKEN },
	{ "sites",		"Sites",	COLUMN_COUNT,		SITES },
	{ "mispredicted",	"Mispred",	COLUMN_COUNT,		MISSES },
	{ "estimated_misses",	"Est.misses",	COLUMN_COUNT,		ESTIMATE },
	{ "count",		NULL,		COLUMN_COUNT,		COUNT },
	{ "srcline",		"Source",	COLUMN_OWN_LINE,	HOTTEST },
	{ "address",		NULL,		COLUMN_ADDRESS,		HOTTEST },
	{ "symbol",		"Symbol",	COLUMN_SYMBOL,		HOTTEST },
	{ "dso",		"Object",	COLUMN_DSO,		HOTTEST },
	{ "share_error",	"+/-",		COLUMN_ERROR,		SHARE_ERROR },
	{ "inlined",		NULL,		COLUMN_INLINED,		HOTTEST },
	{}
};

const struct branch_view branch_view__lines = {
	.name			= "lines",
	.columns		= line_columns,
	.legend =
		"Share: of all branches that ran. +/-: a 95% interval, in points. Sites: branch instructions.\n"
		"Est.misses: an estimate, from their history, of how often a predictor would miss them.\n",
	.shows_prediction	= true,
	.estimates		= true,
	.run			= list_lines,
	.fill			= fill_line,
};
