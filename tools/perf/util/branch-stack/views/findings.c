// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the branches that are worth changing.
 *
 * They are ranked by a rough model of a large core, in cycles.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/branch-stack/binary/names.h"
#include "util/branch-stack/binary/object.h"
#include "util/branch-stack/profile/flow.h"
#include "util/branch-stack/profile/history.h"
#include "util/branch-stack/views/advice.h"
#include "util/strbuf.h"
#include "util/symbol.h"
#include "util/util.h"

/* The cycles of an average branch, together with the instructions that lead to it. */
#define BRANCH_CYCLES		2.5
#define MISS_CYCLES		15
#define INDIRECT_CALL_CYCLES	3
#define TAKEN_CYCLES		1
#define LOOP_START_CYCLES	2

#define HARD_MISS_SHARE		0.1
#define DOMINANT_SHARE		0.9
#define NEARLY_ALWAYS		0.95
#define FEW_TRIPS		4

/* A branch must have run this often, and be this share of all that ran. */
#define MIN_EXECUTIONS		100
#define MIN_SHARE		0.001
/* A finding needs the error of its share to be under this. */
#define MAX_ERROR		0.1
/* How far to look for other branches of a line, and for a library's caller. */
#define NEARBY_BYTES		1024
#define MAX_CALLERS		8

static bool is_same_line(const struct finding *a, const struct finding *b)
{
	return a->kind == b->kind && a->line && b->line && a->place.sym == b->place.sym &&
	       !strcmp(a->line, b->line);
}

static void finding__exit(struct finding *finding)
{
	free(finding->line);
	free(finding->evidence);
}

/* Unrolling and inlining make several branches of one line. They are one finding. */
static int keep(struct findings *findings, struct finding *found)
{
	for (struct finding *old = findings->all; old < findings->all + findings->nr; old++) {
		double sum = old->cycles + found->cycles;

		if (!is_same_line(old, found))
			continue;
		if (found->own_cycles > old->own_cycles) {
			finding__exit(old);
			*old = *found;
		} else {
			finding__exit(found);
		}
		old->cycles = sum;
		return 0;
	}

	if (realloc_array_as_needed(findings->all, findings->room, findings->nr, NULL)) {
		finding__exit(found);
		return -ENOMEM;
	}
	findings->all[findings->nr++] = *found;
	return 0;
}

/* Does @place have a source line that is in a library, if @in_library, or else outside one? */
static bool has_line(const struct branch_place *place, bool in_library)
{
	struct source_frame frames[MAX_FRAMES];
	int nr = branch_place__frames(place, frames);

	return nr && source_frame__is_library(source_frames__own(frames, nr)) == in_library;
}

/* Moves @place to the most frequent call of its function from another. False if there is none. */
static bool go_to_caller(const struct branch_recording *recording, struct branch_place *place)
{
	const struct branch_edge *best = NULL;
	const struct branch_site *site;
	size_t nr;

	site = branch_profile__all_sites(recording->profile, &nr);
	for (; place->sym && nr--; site++) {
		for (size_t i = 0; i < site->nr_edges; i++) {
			const struct branch_edge *edge = site->edges[i];

			if (edge->to == place->sym->start && edge->to_object == place->object &&
			    (!best || edge->count > best->count) && edge_is_call(recording, edge) &&
			    source_place(recording, edge).sym != place->sym)
				best = edge;
		}
	}
	if (best)
		*place = source_place(recording, best);
	return best;
}

/* If @place is in a library, which the user cannot edit, names the user's line that calls it. */
static int name_caller(const struct branch_recording *recording, struct branch_place place,
		       struct strbuf *text)
{
	if (!has_line(&place, /*in_library=*/true))
		return 0;

	for (int i = 0; i < MAX_CALLERS && go_to_caller(recording, &place); i++) {
		if (has_line(&place, /*in_library=*/false))
			return strbuf_addf(text, " This library is called from %s.",
					   branch_place__own_line(&place) ?: "an unknown line");
	}
	return strbuf_addstr(text, " It is in a library.");
}

static __printf(5, 6) int add(struct findings *findings, enum finding_kind kind,
			      const struct branch_site *site, double cycles,
			      const char *format, ...)
{
	const struct branch_recording *recording = findings->query->recordings;
	struct finding found = {
		.kind		= kind,
		.place		= site_place(recording, site),
		.cycles		= cycles,
		.own_cycles	= cycles,
		.indirect	= site->desc->indirect,
	};
	struct strbuf text = STRBUF_INIT;
	const char *line;
	char evidence[256];
	va_list args;

	va_start(args, format);
	vsnprintf(evidence, sizeof(evidence), format, args);
	va_end(args);
	if (strbuf_addstr(&text, evidence) || name_caller(recording, found.place, &text)) {
		strbuf_release(&text);
		return -ENOMEM;
	}

	line = branch_place__own_line(&found.place);
	found.line = line ? strdup(line) : NULL;
	found.evidence = strbuf_detach(&text, NULL);
	return keep(findings, &found);
}

/*
 * Did the user write the layout around @site? Not in a library, and not on a line with
 * more than two conditional branches: there the compiler has unrolled or vectorised a loop.
 */
static bool is_users_layout(const struct branch_recording *recording,
			    const struct branch_site *site)
{
	struct branch_place place = site_place(recording, site), near;
	char line[NAME_MAX + 16];
	const char *text = branch_place__own_line(&place);
	int most = 2;
	size_t nr;

	if (!text)
		return true;
	scnprintf(line, sizeof(line), "%s", text);

	site = branch_profile__sites(recording->profile, branch_place__object(&place),
				     site->offset - min_t(u64, site->offset, NEARBY_BYTES),
				     site->offset + NEARBY_BYTES, &nr);
	for (; nr--; site++) {
		near = site_place(recording, site);
		if (site->desc->conditional && near.sym == place.sym)
			most -= !strcmp(branch_place__own_line(&near) ?: "", line);
	}
	return most >= 0 && !has_line(&place, /*in_library=*/true);
}

static u64 least_executions(const struct branch_query *query)
{
	return max_t(u64, MIN_EXECUTIONS, MIN_SHARE * query->whole->count);
}

static double percent_of_all(const struct branch_query *query, u64 count)
{
	return 100.0 * count / query->whole->count;
}

/* How often @site was mispredicted: by the CPU's flags if they were recorded, else estimated. */
static double count_misses(const struct branch_query *query, const struct branch_site *site)
{
	double share = branch_history__miss_share(query->history, site);

	if (branch_profile__totals(query->recordings->profile)->with_prediction)
		return branch_site__predictions(site).mispredicted;
	return isnan(share) ? 0 : share * (site->taken + site->not_taken);
}

static int check_prediction(struct findings *findings, const struct branch_site *site)
{
	const struct branch_query *query = findings->query;
	bool measured = branch_profile__totals(query->recordings->profile)->with_prediction;
	double misses = count_misses(query, site);
	u64 ran = site->taken + site->not_taken;

	/* Hardware flags only the misses of taken branches, about half of all: double those. */
	if (site->desc->kind == BRANCH_KIND_RETURN ||
	    misses * (measured && site->not_taken ? 2 : 1) < HARD_MISS_SHARE * ran)
		return 0;
	return add(findings, FINDING_UNPREDICTABLE, site, misses * MISS_CYCLES,
		   "It is %.1f%% of all branches, and %s %.0f%% of the time.",
		   percent_of_all(query, ran),
		   measured ? "the CPU missed it at least" :
			      "a predictor would miss it an estimated",
		   100 * misses / ran);
}

static int check_targets(struct findings *findings, const struct branch_site *site)
{
	const struct branch_query *query = findings->query;
	const struct branch_edge *top = site->edges[0];
	struct tally_share tally = {};
	struct branch_place target;
	char name[64];

	/* A call into another object cannot be made direct. */
	if (!site->desc->indirect || !site->nr_edges || top->to_object != top->from_object ||
	    top->count < DOMINANT_SHARE * site->count || !edge_is_call(query->recordings, top))
		return 0;

	branch_edge__tally(top, &tally.part);
	branch_site__tally_entries(site, &tally.whole);
	if (!(tally__error(&tally.part, &tally.whole) < MAX_ERROR))
		return 0;

	target = target_place(query->recordings, top);
	if (target.sym)
		name__shorten(target.sym->name, name, sizeof(name));
	else
		snprintf(name, sizeof(name), "%" PRIx64, branch_place__address(&target));
	return add(findings, FINDING_ONE_TARGET, site, (double)top->count * INDIRECT_CALL_CYCLES,
		   "It is %.1f%% of all branches, and %.0f%% of its calls go to %s.",
		   percent_of_all(query, site->taken), 100.0 * top->count / site->count, name);
}

static int check_direction(struct findings *findings, const struct branch_site *site)
{
	const struct branch_recording *recording = findings->query->recordings;
	const struct branch_edge *top = site->edges[0];
	u64 ran = site->taken + site->not_taken;
	struct tally_share tally;

	if (!site->desc->conditional || site->taken < NEARLY_ALWAYS * ran ||
	    !branch_edge__is_local_jump(top) || top->to <= top->from ||
	    edge_is_call(recording, top) || !is_users_layout(recording, site))
		return 0;

	branch_site__tally_odds(recording->profile, site, &tally);
	if (!(tally__error(&tally.part, &tally.whole) < MAX_ERROR))
		return 0;
	return add(findings, FINDING_NEARLY_ALWAYS_TAKEN, site,
		   (double)(site->taken - site->not_taken) * TAKEN_CYCLES,
		   "It is %.1f%% of all branches, and jumps over the code that follows %.1f%% of the time.",
		   percent_of_all(findings->query, ran), 100.0 * site->taken / ran);
}

static int check_loop(void *arg, const struct found_loop *loop)
{
	struct findings *findings = arg;
	const struct branch_query *query = findings->query;
	struct branch_place latch = source_place(query->recordings, loop->latch);
	const struct branch_site *site = branch_profile__site(query->recordings->profile,
							      branch_place__object(&latch),
							      latch.offset);

	/* A loop that mostly does not go round at all is just a test. */
	if (loop->exits < least_executions(query) || loop->iterations < loop->exits ||
	    loop->iterations >= FEW_TRIPS * loop->exits ||
	    !is_users_layout(query->recordings, site))
		return 0;
	return add(findings, FINDING_SHORT_LOOP, site, (double)loop->exits * LOOP_START_CYCLES,
		   "It starts %.1f times in every hundred branches and, as compiled, goes round %.1f times on average.",
		   percent_of_all(query, loop->exits), (double)loop->iterations / loop->exits);
}

int findings__search(struct findings *findings, struct branch_query *query)
{
	const struct branch_profile *profile = query->recordings->profile;
	bool has_runs = branch_profile__has_runs(profile);
	const struct branch_site *site;
	int err = 0;
	size_t nr;

	branch_view__executions(profile, query->whole);
	findings->query = query;
	findings->cycles = query->whole->count * BRANCH_CYCLES;

	for (site = branch_profile__all_sites(profile, &nr); nr-- && !err; site++) {
		findings->cycles += count_misses(query, site) * MISS_CYCLES;
		if (site->taken + site->not_taken < least_executions(query) ||
		    !site_is_selected(query->recordings, site))
			continue;

		findings->nr_judged++;
		err = check_prediction(findings, site) ?: check_targets(findings, site);
		if (!err && has_runs)
			err = check_direction(findings, site);
	}
	if (!err && has_runs)
		err = visit_loops(query, least_executions(query) / FEW_TRIPS, check_loop,
				  findings);
	return err;
}

void findings__exit(struct findings *findings)
{
	while (findings->nr)
		finding__exit(&findings->all[--findings->nr]);
	free(findings->all);
}
