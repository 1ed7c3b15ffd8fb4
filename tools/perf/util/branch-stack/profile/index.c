// SPDX-License-Identifier: GPL-2.0
/*
 * Finishing a branch profile: ordering its edges, applying the filter,
 * discarding impossible runs, and finding the sites.
 */
#include <errno.h>
#include <stdlib.h>
#include <linux/branch_filter.h>
#include <linux/kernel.h>

#include "util/branch-stack/profile/internal.h"
#include "util/branch-stack/profile/order.h"

/* Where no binary can confirm a run, a longer one is taken for a gap. */
#define MAX_UNCONFIRMED_RUN	(64 * 1024)

/**
 * struct checker - checks the runs of one object
 * @profile: the profile
 * @object: the object
 * @passed: the offsets of the conditional branches that runs pass over, with repeats
 * @start: the start of the last run that the binary confirmed
 * @end: the offset of that run's last instruction
 */
struct checker {
	struct branch_profile	*profile;
	struct branch_object	*object;
	struct keyed_list	passed;
	u64			start;
	u64			end;
};

/* Stop using a binary that many branches contradict: it is another build, and fitted by chance. */
static void drop_wrong_binaries(struct branch_profile *profile)
{
	struct branch_object *object;

	list_for_each_entry(object, &profile->objects->list, node) {
		if (branch_object__mismatched(object))
			object->binary = BRANCH_BINARY_MISMATCHED;
	}
}

static int list_edges(struct branch_profile *profile, struct keyed_list *list)
{
	const struct store_table *table = &profile->store.edges;
	struct branch_edge *edge;
	size_t i;

	/* Sort by handle first, so that the next pass reads the edges in the order of memory. */
	for (i = 0; i < (size_t)1 << table->bits; i++) {
		u32 handle = table->slots[i].handle;

		if (handle &&
		    keyed_list__add(list, handle, run_store__item(&profile->store, handle)))
			return -ENOMEM;
	}
	run_store__drop_tables(&profile->store);
	if (keyed_list__sort(list))
		return -ENOMEM;

	for (i = 0; i < list->nr; i++) {
		edge = list->all[i].item;
		list->all[i].key = edge->from;
	}
	if (keyed_list__sort(list))
		return -ENOMEM;

	for (i = 0; i < list->nr; i++) {
		edge = list->all[i].item;
		list->all[i].key = edge->from_object->id;
	}
	return keyed_list__sort(list);
}

static int order_edges(struct branch_profile *profile)
{
	struct keyed_list list = {};

	if (!list_edges(profile, &list))
		profile->edges = calloc(list.nr + 1, sizeof(*profile->edges));
	for (size_t i = 0; profile->edges && i < list.nr; i++)
		profile->edges[profile->nr_edges++] = list.all[i].item;
	free(list.all);
	return profile->edges ? 0 : -ENOMEM;
}

static enum branch_verdict judge_edge(struct branch_profile *profile, struct branch_edge *edge)
{
	const struct branch_entry entry = branch_edge__entry(edge);
	/* A run has the privilege level of its last instruction, so ignore the edge's target. */
	const struct branch_entry source = { .from = entry.from, .flags = entry.flags };
	u64 scope = profile->filter & ~BRANCH_FILTER_KINDS;

	if (edge->from_object->binary == BRANCH_BINARY_MISMATCHED)
		branch_edge__describe(edge, profile->decoder);

	edge->in_scope = !scope || branch_decoder__judge(profile->decoder, scope, edge->from_object,
							 edge->from, &source) == BRANCH_PASSES;
	if (!profile->filter)
		return BRANCH_PASSES;
	return branch_decoder__judge(profile->decoder, profile->filter, edge->from_object,
				     edge->from, &entry);
}

static u64 count_entries(const struct branch_run *run)
{
	u64 count = 0;

	for (int i = 0; i < TALLY_GROUPS; i++)
		count += run->low[i];
	for (int i = 0; run->high && i < TALLY_GROUPS; i++)
		count += run->high->groups[i];
	return count;
}

static void count_edge(struct branch_profile *profile, struct branch_edge *edge)
{
	enum branch_verdict verdict = judge_edge(profile, edge);
	struct branch_totals *totals = &profile->totals;
	u64 count = 0;

	for (struct branch_run *run = edge->runs; run; run = run->next) {
		run->count = count_entries(run);
		count += run->count;
	}

	totals->with_prediction += edge->mispredicted + edge->predicted;
	if (edge->fell_through)
		totals->not_taken += count;
	if (verdict == BRANCH_UNJUDGED) {
		totals->unjudged += count;
		branch_edge__tally(edge, &totals->unjudged_tally);
	}

	edge->passes = verdict == BRANCH_PASSES;
	edge->count = edge->passes && !edge->fell_through ? count : 0;
	edge->taken = edge->passes && !profile->has_runs ? count : 0;
}

static int target_cmp(const void *pa, const void *pb)
{
	const struct branch_edge *a = *(struct branch_edge * const *)pa;
	const struct branch_edge *b = *(struct branch_edge * const *)pb;

	return cmp_u64(b->count, a->count) ?: cmp_u64(a->to, b->to) ?:
	       cmp_u64(a->to_object->id, b->to_object->id) ?: a->fell_through - b->fell_through;
}

/* How many edges at the start of @edges leave from @offset in @object. */
static size_t count_from(struct branch_edge *const *edges, const struct branch_object *object,
			 u64 offset)
{
	size_t nr = 0;

	while (edges[nr] && edges[nr]->from == offset && edges[nr]->from_object == object)
		nr++;
	return nr;
}

static void count_edges(struct branch_profile *profile)
{
	struct branch_edge **edges;
	size_t nr;

	for (edges = profile->edges; *edges; edges += nr) {
		nr = count_from(edges, edges[0]->from_object, edges[0]->from);
		for (size_t i = 0; i < nr; i++)
			count_edge(profile, edges[i]);
		if (nr > 1)
			qsort(edges, nr, sizeof(*edges), target_cmp);
	}
	profile->decoder->unjudged += profile->totals.unjudged;
}

/*
 * Is it impossible for a run to pass this instruction? A run can pass a system call
 * or a trap, which comes back unseen when the kernel's branches are not recorded.
 */
static bool never_falls_through(const struct branch_desc *desc, u64 offset, u64 target)
{
	return branch_desc_is_branch(desc) && !desc->conditional &&
	       desc->kind != BRANCH_KIND_SYSCALL && desc->kind != BRANCH_KIND_IRQ &&
	       desc->kind != BRANCH_KIND_ABORT &&
	       /* Some sources leave out a branch to the next instruction. */
	       !(desc->len && branch_desc_is_direct(desc) && target == offset + desc->len);
}

/* The check for when there is no usable binary: does @run pass a recorded unconditional branch? */
static bool passes_recorded_jump(const struct branch_profile *profile, const struct branch_run *run)
{
	struct branch_edge **edges = branch_profile__edge_from(profile, run->edge->from_object,
							       branch_run__start(run));

	/* The run's own edge is in the array, and ends the search. */
	for (; (*edges)->from < run->edge->from; edges++) {
		if (never_falls_through(&(*edges)->desc, (*edges)->from, (*edges)->to))
			return true;
	}
	return false;
}

/* Walks the run's instructions. Returns 1 if it is possible, 0 if not, or -ENOMEM. */
static int check_run(struct checker *checker, const struct branch_run *run)
{
	u64 start = branch_run__start(run), end = run->edge->from;
	/* A run often extends the one just confirmed, as in a chain of tests: resume at its end. */
	u64 offset = start == checker->start ? checker->end : start;
	struct branch_object *object = checker->object;

	while (offset < end) {
		const struct branch_desc *insn = branch_objects__insn(checker->profile->objects,
								      object, offset);

		if (!insn->len || (object->patched && offset - start > MAX_UNCONFIRMED_RUN))
			break;
		if (!object->patched && never_falls_through(insn, offset, insn->target))
			return 0;
		if (insn->conditional && keyed_list__add(&checker->passed, offset, NULL))
			return -ENOMEM;
		offset += insn->len;
	}

	if (offset < end || object->patched)
		return run->length <= MAX_UNCONFIRMED_RUN &&
		       !passes_recorded_jump(checker->profile, run);
	if (offset == end) {
		checker->start = start;
		checker->end = end;
	}
	return offset == end;
}

static int count_runs(struct checker *checker, struct branch_edge *edge)
{
	struct branch_totals *totals = &checker->profile->totals;

	for (struct branch_run *run = edge->runs; run; run = run->next) {
		size_t nr_passed = checker->passed.nr;
		int possible = edge->in_scope && run->length < LEAD_GAP ?
			       check_run(checker, run) : 0;

		if (possible < 0)
			return possible;
		if (possible) {
			edge->taken += edge->passes ? run->count : 0;
			edge->reach = max(edge->reach, run->length);
			totals->runs += run->count;
			branch_run__tally(run, &totals->run_tally);
			continue;
		}
		if (edge->in_scope && run->length <= LEAD_GAP)
			totals->impossible += run->count;
		run->count = 0;
		checker->passed.nr = nr_passed;
	}
	return 0;
}

/* Extends each edge's reach, so far that of its own runs, to cover the runs of all later edges. */
static void extend_reach(struct branch_edge **edges, size_t nr)
{
	u64 earliest = ~0ULL;

	while (nr--) {
		earliest = min(earliest, edges[nr]->from - edges[nr]->reach);
		edges[nr]->reach = edges[nr]->from - earliest;
	}
}

static void add_edge_to_site(struct branch_site *site, const struct branch_edge *edge)
{
	if (!branch_site__counts(site, edge))
		return;

	if (!site->count || (!site->desc->len && edge->desc.len)) {
		site->desc = &edge->desc;
		site->type = edge->type;
	}
	site->count += edge->count;
	site->taken += edge->taken;
}

static void add_fall_through(struct branch_site *site, const struct branch_edge *edge)
{
	site->desc = &edge->desc;
	site->type = edge->type;
	site->not_taken += edge->taken;
}

static void add_passing_runs(struct branch_site *site)
{
	struct branch_run_walk walk = branch_site__passing(site);
	const struct branch_run *run;

	while ((run = branch_run_walk__next(&walk)))
		site->not_taken += run->count;
}

static int describe_passed(struct branch_profile *profile, struct branch_site *site)
{
	struct branch_desc *desc = run_store__alloc(&profile->store, sizeof(*desc));

	if (!desc)
		return -ENOMEM;
	*desc = *branch_objects__insn(profile->objects, branch_site__object(site), site->offset);
	site->desc = desc;
	site->type = branch_desc_perf_type(desc);
	site->branches = branch_filter_passes(profile->filter, desc);
	return 0;
}

/*
 * Adds @site, unless the filter left nothing of it. @nr edges leave from its
 * offset, and @passed says that a run passed over a conditional branch there.
 */
static int add_site(struct branch_profile *profile, struct branch_site *site, size_t nr,
		    bool passed)
{
	struct branch_edge **edges = site->edges;
	size_t i;

	/* Edges that the filter left without a count come last. */
	for (; site->nr_edges < nr && edges[site->nr_edges]->count; site->nr_edges++)
		site->branches |= !edges[site->nr_edges]->interrupt;

	/* Decode the instruction only if no edge of the site describes it already. */
	if (passed && !site->branches && describe_passed(profile, site))
		return -ENOMEM;

	for (i = 0; i < site->nr_edges; i++)
		add_edge_to_site(site, edges[i]);
	for (; i < nr; i++) {
		if (edges[i]->fell_through && edges[i]->taken)
			add_fall_through(site, edges[i]);
	}
	if (!site->branches && !site->count && !site->not_taken)
		return 0;

	if (branch_site__may_fall_through(site))
		add_passing_runs(site);
	profile->sites[profile->nr_sites++] = *site;
	return 0;
}

/* Makes the sites of an object, which has the @nr @edges. */
static int make_sites(struct checker *checker, struct branch_edge **edges, size_t nr)
{
	const struct keyed *passed = checker->passed.all;
	struct branch_profile *profile = checker->profile;
	size_t e = 0, p = 0, nr_passed = checker->passed.nr;
	struct branch_site *sites;

	/* Allocate for the worst case: the unused part is never touched, and takes no memory. */
	sites = reallocarray(profile->sites, profile->nr_sites + nr + nr_passed, sizeof(*sites));
	if (!sites)
		return -ENOMEM;
	profile->sites = sites;

	/* Merge the sorted lists. Every passed offset lies before an edge, so edges end last. */
	while (e < nr) {
		bool is_passed = p < nr_passed && passed[p].key <= edges[e]->from;
		struct branch_site site = {
			.offset	= is_passed ? passed[p].key : edges[e]->from,
			.edges	= edges + e,
		};
		size_t from_here = count_from(site.edges, checker->object, site.offset);

		while (p < nr_passed && passed[p].key == site.offset)
			p++;
		e += from_here;
		if (add_site(profile, &site, from_here, is_passed))
			return -ENOMEM;
	}
	return 0;
}

/* Checks the runs of the object of *@edges, and makes its sites. Moves *@edges past it. */
static int finish_object(struct branch_profile *profile, struct branch_edge ***edges)
{
	struct branch_edge **first = *edges;
	struct checker checker = { .profile = profile, .object = first[0]->from_object };
	size_t nr;
	int err = 0;

	for (nr = 0; first[nr] && first[nr]->from_object == checker.object && !err; nr++)
		err = count_runs(&checker, first[nr]);
	extend_reach(first, nr);
	err = err ?: keyed_list__sort(&checker.passed) ?: make_sites(&checker, first, nr);
	free(checker.passed.all);
	*edges += nr;
	return err;
}

int branch_profile__finish(struct branch_profile *profile)
{
	struct branch_edge **edges;
	int err = order_edges(profile);

	if (err)
		return err;

	drop_wrong_binaries(profile);
	count_edges(profile);
	for (edges = profile->edges; *edges && !err;)
		err = finish_object(profile, &edges);
	return err;
}
