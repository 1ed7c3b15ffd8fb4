// SPDX-License-Identifier: GPL-2.0
/*
 * Looking things up in a finished branch profile.
 *
 * Edges are in the order of their sources, and a run hangs on the edge that
 * ends it. So the runs through an instruction are found by going on from there
 * until &branch_edge.reach says that no later run starts early enough.
 */
#include <linux/kernel.h>

#include "util/branch-stack/profile/internal.h"

static bool lies_before(const struct branch_object *a, u64 a_offset,
			const struct branch_object *b, u64 b_offset)
{
	return a == b ? a_offset < b_offset : a->id < b->id;
}

struct branch_edge **branch_profile__edge_from(const struct branch_profile *profile,
					       const struct branch_object *object, u64 offset)
{
	size_t low = 0, high = profile->nr_edges;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct branch_edge *edge = profile->edges[middle];

		if (lies_before(edge->from_object, edge->from, object, offset))
			low = middle + 1;
		else
			high = middle;
	}
	return &profile->edges[low];
}

static size_t sites_before(const struct branch_profile *profile,
			   const struct branch_object *object, u64 offset)
{
	size_t low = 0, high = profile->nr_sites;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct branch_site *site = &profile->sites[middle];

		if (lies_before(branch_site__object(site), site->offset, object, offset))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct branch_desc branch_profile__insn(const struct branch_profile *profile, const struct dso *dso,
					u64 offset)
{
	struct branch_object *object = branch_objects__find(profile->objects, dso);

	return object ? *branch_objects__insn(profile->objects, object, offset) :
			(struct branch_desc) {};
}

const struct branch_site *branch_profile__sites(const struct branch_profile *profile,
						const struct dso *dso, u64 start, u64 end,
						size_t *nr)
{
	const struct branch_object *object = branch_objects__find(profile->objects, dso);
	size_t first = object ? sites_before(profile, object, start) : 0;

	*nr = object && start < end ? sites_before(profile, object, end) - first : 0;
	return *nr ? &profile->sites[first] : NULL;
}

const struct branch_site *branch_profile__site(const struct branch_profile *profile,
					       const struct dso *dso, u64 offset)
{
	size_t nr;

	return branch_profile__sites(profile, dso, offset, offset + 1, &nr);
}

const struct branch_site *branch_profile__site_before(const struct branch_profile *profile,
						      const struct branch_object *object,
						      u64 offset)
{
	size_t nr = sites_before(profile, object, offset);

	return nr && branch_site__object(&profile->sites[nr - 1]) == object ?
	       &profile->sites[nr - 1] : NULL;
}

const struct branch_site *branch_profile__all_sites(const struct branch_profile *profile,
						    size_t *nr)
{
	*nr = profile->nr_sites;
	return profile->sites;
}

struct branch_run_walk branch_profile__runs(const struct branch_profile *profile,
					    const struct dso *dso, u64 first, u64 last)
{
	const struct branch_object *object = branch_objects__find(profile->objects, dso);

	return (struct branch_run_walk) {
		.object	= object,
		.last	= last,
		.edges	= object ? branch_profile__edge_from(profile, object, first) :
				   &profile->edges[profile->nr_edges],
	};
}

/* The edge after all that leave @site, including those which it does not list. */
static struct branch_edge **edges_end(const struct branch_site *site)
{
	struct branch_edge **edges = site->edges + site->nr_edges;

	while (*edges && (*edges)->from == site->offset &&
	       (*edges)->from_object == branch_site__object(site))
		edges++;
	return edges;
}

struct branch_run_walk branch_site__passing(const struct branch_site *site)
{
	return (struct branch_run_walk) {
		.object = branch_site__object(site), .last = site->offset, .edges = edges_end(site),
	};
}

struct branch_predictions branch_site__predictions(const struct branch_site *site)
{
	struct branch_edge **edges = site->edges, **end = edges_end(site);
	struct branch_predictions sum = {};

	for (; edges < end; edges++) {
		if ((*edges)->count ? branch_site__counts(site, *edges) : (*edges)->taken) {
			sum.mispredicted += (*edges)->mispredicted;
			sum.predicted += (*edges)->predicted;
		}
	}
	return sum;
}

const struct branch_run *branch_run_walk__next(struct branch_run_walk *walk)
{
	for (;;) {
		const struct branch_edge *edge = *walk->edges;
		const struct branch_run *run = walk->run;

		if (run) {
			walk->run = run->next;
			if (run->count && branch_run__start(run) <= walk->last)
				return run;
		} else if (edge && edge->from_object == walk->object &&
			   edge->from - edge->reach <= walk->last) {
			walk->run = edge->runs;
			walk->edges++;
		} else {
			return NULL;
		}
	}
}

/* An interrupted instruction did not run. */
static bool includes(const struct branch_run *run, u64 offset)
{
	return offset < run->edge->from || !run->edge->interrupt;
}

u64 branch_profile__coverage(const struct branch_profile *profile, const struct dso *dso,
			     u64 offset)
{
	struct branch_run_walk walk = branch_profile__runs(profile, dso, offset, offset);
	const struct branch_run *run;
	u64 sum = 0;

	while ((run = branch_run_walk__next(&walk)))
		sum += includes(run, offset) ? run->count : 0;
	return sum;
}

u64 branch_profile__max_coverage(const struct branch_profile *profile, const struct dso *dso,
				 u64 start, u64 end)
{
	u64 highest = 0;

	/* Coverage only rises where a run starts. Each pass sums one start and finds the next. */
	while (start < end) {
		struct branch_run_walk walk = branch_profile__runs(profile, dso, start, end - 1);
		const struct branch_run *run;
		u64 sum = 0;

		while ((run = branch_run_walk__next(&walk))) {
			if (branch_run__start(run) > start)
				walk.last = branch_run__start(run) - 1;
			else if (includes(run, start))
				sum += run->count;
		}
		highest = max(highest, sum);
		start = walk.last + 1;
	}
	return highest;
}

u64 branch_profile__entries(const struct branch_profile *profile, const struct dso *dso,
			    u64 offset)
{
	struct branch_run_walk walk = branch_profile__runs(profile, dso, offset, offset);
	const struct branch_run *run;
	u64 sum = 0;

	while ((run = branch_run_walk__next(&walk)))
		sum += branch_run__start(run) == offset ? run->count : 0;
	return sum;
}

void branch_run__tally(const struct branch_run *run, struct tally *sum)
{
	for (int i = 0; i < TALLY_GROUPS; i++)
		sum->groups[i] += run->low[i];
	if (run->high)
		tally__add(sum, run->high);
}

void branch_edge__tally(const struct branch_edge *edge, struct tally *sum)
{
	for (const struct branch_run *run = edge->runs; run; run = run->next)
		branch_run__tally(run, sum);
}

/* Adds &branch_edge.taken to @sum, by group. */
static void tally_taken(const struct branch_profile *profile, const struct branch_edge *edge,
			struct tally *sum)
{
	for (const struct branch_run *run = edge->runs; run && edge->taken; run = run->next) {
		if (run->count || !profile->has_runs)
			branch_run__tally(run, sum);
	}
}

void branch_site__tally_entries(const struct branch_site *site, struct tally *sum)
{
	for (size_t i = 0; i < site->nr_edges; i++) {
		if (branch_site__counts(site, site->edges[i]))
			branch_edge__tally(site->edges[i], sum);
	}
}

void branch_site__tally_odds(const struct branch_profile *profile, const struct branch_site *site,
			     struct tally_share *odds)
{
	struct branch_run_walk walk = branch_site__passing(site);
	const struct branch_run *run;

	*odds = (struct tally_share) {};
	for (size_t i = 0; i < site->nr_edges; i++) {
		if (branch_site__counts(site, site->edges[i]))
			tally_taken(profile, site->edges[i], &odds->part);
	}
	odds->whole = odds->part;
	if (!site->not_taken)
		return;

	for (struct branch_edge **edge = site->edges + site->nr_edges; edge < walk.edges; edge++)
		tally_taken(profile, *edge, &odds->whole);
	while (branch_site__may_fall_through(site) && (run = branch_run_walk__next(&walk)))
		branch_run__tally(run, &odds->whole);
}
