// SPDX-License-Identifier: GPL-2.0
/*
 * Annotate's branch view. Documentation/perf-annotate.txt defines the figures.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/annotate.h"
#include "util/branch-stack/annotate/internal.h"
#include "util/branch-stack/binary/object.h"
#include "util/branch-stack/binary/place.h"
#include "util/dso.h"
#include "util/map.h"
#include "util/map_symbol.h"
#include "util/symbol.h"

/* A smaller percentage gets no + or - mark. */
#define MIN_MARK	0.1
#define TOP_TARGETS	3
#define MAX_NAME	60

/**
 * struct function - the function that is being described
 * @sym: its symbol
 * @dso: its object
 * @site: the first of its sites that is not before the current instruction
 * @end: the end of its sites
 * @hottest: its highest coverage
 * @taken: how often any of its branches was taken
 * @landed: by offset, the branches that went there; only if there are no runs
 */
struct function {
	const struct symbol		*sym;
	const struct dso		*dso;
	const struct branch_site	*site;
	const struct branch_site	*end;
	u64				hottest;
	u64				taken;
	u64				*landed;
};

/* One line's text: the marks, then a list of figures. */
struct text {
	char	buf[512];
	size_t	len;
	bool	has_figure;
};

static __printf(2, 3) void text__add(struct text *text, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	text->len += vscnprintf(text->buf + text->len, sizeof(text->buf) - text->len, fmt, args);
	va_end(args);
}

static void text__add_figure(struct text *text, const char *name, u64 count)
{
	text__add(text, "%s %s %" PRIu64, text->has_figure ? "," : text->len ? " " : "",
		  name, count);
	text->has_figure = true;
}

static double percent(u64 part, u64 whole)
{
	return whole ? 100.0 * part / whole : 0;
}

static u64 function__coverage(const struct function *fn, u64 offset)
{
	return branch_profile__coverage(annotated.profile, fn->dso, offset);
}

static bool site__is_interrupt(const struct branch_site *site)
{
	for (size_t i = 0; i < site->nr_edges; i++) {
		if (!site->edges[i]->interrupt)
			return false;
	}
	return site->count;
}

static double site__taken_percent(const struct branch_site *site)
{
	return percent(site->taken, site->taken + site->not_taken);
}

/* "+N%" is relative to the coverage at the next branch that was ever taken. */
static void add_entry_mark(struct text *text, const struct function *fn, u64 offset, u64 entered)
{
	const struct branch_site *next = fn->site;
	double share;

	while (next != fn->end && (!next->taken || site__is_interrupt(next)))
		next++;

	share = percent(entered, function__coverage(fn, next != fn->end ? next->offset : offset));
	if (share > MIN_MARK)
		text__add(text, " +%.2f%%", share);
}

static void add_exit_mark(struct text *text, const struct branch_site *site)
{
	struct branch_predictions sum = branch_site__predictions(site);
	u64 judged = sum.predicted + sum.mispredicted;

	if (site__is_interrupt(site) || site__taken_percent(site) <= MIN_MARK)
		return;

	text__add(text, " -%.2f%%", site__taken_percent(site));
	if (judged)
		text__add(text, " (p:%.2f%%)", percent(sum.predicted, judged));
}

static void add_target(struct text *text, const struct branch_edge *edge)
{
	struct map *map = edge->to_object->map;
	struct symbol *sym = map ? map__find_symbol(map, edge->to) : NULL;

	if (sym) {
		text__add(text, " %.*s", MAX_NAME, sym->name);
		if (edge->to != sym->start)
			text__add(text, "+%#" PRIx64, edge->to - sym->start);
	} else if (map) {
		text__add(text, " %.*s:%#" PRIx64, MAX_NAME,
			  dso__short_name(map__dso(map)),
			  map__rip_2objdump(map, edge->to));
	} else if (edge->to) {
		text__add(text, " %#" PRIx64, edge->to);
	} else {
		text__add(text, " [unknown]");
	}
}

/* A switch's targets are all in one function, so only their lines tell them apart. */
static void add_target_line(struct text *text, const struct branch_edge *edge)
{
	struct branch_place place = { .object = edge->to_object, .offset = edge->to };
	const char *line = NULL;

	if (place.object->map)
		place.sym = map__find_symbol(place.object->map, place.offset);
	if (place.sym && place.offset != place.sym->start)
		line = branch_place__own_line(&place);
	if (line)
		text__add(text, " at %.*s", MAX_NAME, line);
}

static void add_targets(struct text *text, const struct branch_site *site)
{
	size_t nr = 0;

	for (size_t i = 0; i < site->nr_edges; i++) {
		const struct branch_edge *edge = site->edges[i];

		if (edge->interrupt || ++nr > TOP_TARGETS)
			continue;
		text__add(text, "%s", nr == 1 ? "; to" : ",");
		add_target(text, edge);
		text__add(text, " %.1f%% (%" PRIu64 ")", percent(edge->count, site->count),
			  edge->count);
		add_target_line(text, edge);
	}
	if (nr > TOP_TARGETS)
		text__add(text, ", %zu more", nr - TOP_TARGETS);
}

static void add_site_figures(struct text *text, const struct function *fn,
			     const struct branch_site *site)
{
	struct branch_predictions sum = branch_site__predictions(site);

	if (site__is_interrupt(site)) {
		text__add_figure(text, "interrupted", site->count);
		return;
	}

	text__add_figure(text, "taken", site->taken);
	if (fn->landed) {
		text__add(text, " (%.1f%% of function)", percent(site->taken, fn->taken));
	} else if (site->desc->conditional || site->not_taken) {
		text__add(text, "/%" PRIu64, site->taken + site->not_taken);
		if (site__taken_percent(site) <= MIN_MARK && site->taken + site->not_taken)
			text__add(text, " (%.2f%%)", site__taken_percent(site));
	}

	/* Without runs no "(p:100.00%)" is printed, so say "mispredicted 0" instead. */
	if (sum.mispredicted || (fn->landed && sum.predicted))
		text__add_figure(text, "mispredicted", sum.mispredicted);
	if (site->desc->indirect || (site->desc->kind == BRANCH_KIND_UNKNOWN && site->nr_edges > 1))
		add_targets(text, site);
}

/* Describes the instruction at @offset. @site is its own, or NULL. */
static void describe(struct text *text, const struct function *fn, u64 offset,
		     const struct branch_site *site, bool starts_block)
{
	u64 entered;

	if (fn->landed) {
		entered = fn->landed[offset - fn->sym->start];
	} else {
		u64 coverage = function__coverage(fn, offset);

		entered = branch_profile__entries(annotated.profile, fn->dso, offset);
		add_entry_mark(text, fn, offset, entered);
		if (site)
			add_exit_mark(text, site);
		if (fn->hottest && (starts_block || entered)) {
			text__add_figure(text, "ran", coverage);
			if (coverage)
				text__add(text, " (%.1f%%)", percent(coverage, fn->hottest));
		}
	}

	if (entered)
		text__add_figure(text, "entered", entered);
	if (site)
		add_site_figures(text, fn, site);
}

static u64 *count_landings(const struct dso *dso, const struct symbol *sym)
{
	u64 *landed = calloc(symbol__size(sym) + 1, sizeof(*landed));
	const struct branch_site *sites;
	size_t nr;

	sites = branch_profile__all_sites(annotated.profile, &nr);
	for (size_t i = 0; landed && i < nr; i++) {
		for (size_t j = 0; j < sites[i].nr_edges; j++) {
			const struct branch_edge *edge = sites[i].edges[j];

			if (edge->to >= sym->start && edge->to < sym->end && edge->to_object->map &&
			    RC_CHK_EQUAL(map__dso(edge->to_object->map), dso))
				landed[edge->to - sym->start] += edge->count;
		}
	}
	return landed;
}

static int function__init(struct function *fn, struct map_symbol *ms)
{
	const struct symbol *sym = ms->sym;
	size_t nr;

	*fn = (struct function) { .sym = sym, .dso = map__dso(ms->map) };
	fn->site = branch_profile__sites(annotated.profile, fn->dso, sym->start, sym->end, &nr);
	for (fn->end = fn->site; nr--; fn->end++)
		fn->taken += fn->end->taken;

	if (branch_profile__has_runs(annotated.profile)) {
		fn->hottest = branch_profile__max_coverage(annotated.profile, fn->dso, sym->start,
							   sym->end);
		return 0;
	}
	fn->landed = count_landings(fn->dso, sym);
	return fn->landed ? 0 : -ENOMEM;
}

/* Returns the site at @offset, if there is anything to say of it. */
static const struct branch_site *function__advance(struct function *fn, u64 offset)
{
	const struct branch_site *site;

	while (fn->site != fn->end && fn->site->offset < offset)
		fn->site++;

	site = fn->site;
	if (site == fn->end || site->offset != offset)
		return NULL;
	/* Skip a site that ended no run, as at a stack's start, unless it has targets to list. */
	return site->taken || site->not_taken || site->desc->indirect ? site : NULL;
}

int annotate_branch__describe(struct map_symbol *ms)
{
	struct annotation_line *al;
	/* The coverage of the previous instruction, and whether it was a branch. */
	u64 before = ~0ULL;
	bool after_branch = false;
	struct function fn;
	int err;

	if (!annotated.finished)
		return 0;

	err = function__init(&fn, ms);
	list_for_each_entry(al, &symbol__annotation(ms->sym)->src->source, node) {
		u64 offset = ms->sym->start + al->offset, coverage;
		const struct branch_site *site;
		struct text text = {};

		if (err)
			break;
		if (al->offset < 0 || offset >= ms->sym->end)
			continue;

		site = function__advance(&fn, offset);
		coverage = function__coverage(&fn, offset);

		describe(&text, &fn, offset, site, after_branch || coverage != before);
		after_branch = site && !site__is_interrupt(site);
		before = coverage;

		al->heat = percent(coverage, fn.hottest) / 100;
		al->branches = text.len ? strdup(text.buf) : NULL;
		if (text.len && !al->branches)
			err = -ENOMEM;
	}
	free(fn.landed);
	return err;
}
