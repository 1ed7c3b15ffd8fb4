// SPDX-License-Identifier: GPL-2.0
/*
 * Cutting a function's runs into basic blocks.
 */
#include <errno.h>
#include <stdlib.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>

#include "util/branch-stack/binary/object.h"
#include "util/branch-stack/profile/flow.h"
#include "util/branch-stack/profile/order.h"
#include "util/branch-stack/stack.h"
#include "util/util.h"

/* How many branches to follow in code outside the function, such as .cold, to find its way back. */
#define MAX_DETOUR		64
/* A larger "function" must be a symbol without a size: rank_blocks() skips it. */
#define MAX_FUNCTION_SIZE	(16 << 20)

bool branch_edge__is_local_jump(const struct branch_edge *edge)
{
	return edge->from_object == edge->to_object && (edge->to_object->map || edge->to) &&
	       (edge->desc.kind == BRANCH_KIND_JUMP || edge->desc.kind == BRANCH_KIND_UNKNOWN);
}

/* Is @offset where the call, or the like, at @site comes back to? */
static bool resumes_at(const struct branch_site *site, u64 offset)
{
	if (!branch_desc_comes_back(site->desc))
		return false;
	if (site->desc->len)
		return offset == site->offset + site->desc->len;
	return branch_may_resume_at(site->offset, offset);
}

/* Does a run that starts at @start go on from a call or an interrupt, within a block? */
static bool is_resumption(const struct flow_code *code, u64 start)
{
	size_t nr;
	const struct branch_site *site = branch_profile__sites(code->profile, code->dso,
							       code->start, start, &nr);

	if (nr && resumes_at(&site[nr - 1], start))
		return true;
	/* An interrupt comes back to the instruction that it stopped at. */
	site = branch_profile__site(code->profile, code->dso, start);
	return site && site->nr_edges && site->edges[0]->interrupt;
}

/* Lists, in order, the offsets at which blocks may start or end. */
static int find_cuts(const struct flow_code *code, const struct branch_site *sites, size_t nr_sites,
		     struct keyed_list *cuts)
{
	struct branch_run_walk walk = branch_profile__runs(code->profile, code->dso, code->start,
							   code->end - 1);
	int err = keyed_list__add(cuts, code->end, NULL);
	const struct branch_run *run;

	for (const struct branch_site *site = sites; nr_sites-- && !err; site++) {
		if (!branch_desc_comes_back(site->desc))
			err = keyed_list__add(cuts, site->offset + (site->desc->len ?: 1), NULL);
		for (size_t i = 0; i < site->nr_edges && !err; i++) {
			if (branch_edge__is_local_jump(site->edges[i]))
				err = keyed_list__add(cuts, site->edges[i]->to, NULL);
		}
	}

	while (!err && (run = branch_run_walk__next(&walk))) {
		if (!is_resumption(code, branch_run__start(run)))
			err = keyed_list__add(cuts, branch_run__start(run), NULL);
	}
	return err ?: keyed_list__sort(cuts);
}

static void add_block(struct flow_graph *graph, const struct flow_code *code, u64 start, u64 end)
{
	struct flow_block block = {
		.start	= start,
		.end	= end,
		.count	= branch_profile__max_coverage(code->profile, code->dso, start, end),
	};

	block.sites = branch_profile__sites(code->profile, code->dso, start, end, &block.nr_sites);
	if (block.count)
		graph->blocks[graph->nr_blocks++] = block;
}

/* Follows the likeliest way from @offset, outside the graph, to where it jumps back in. */
static struct flow_block *rejoins_at(const struct flow_graph *graph, const struct flow_code *code,
				     u64 offset)
{
	for (int i = 0; i < MAX_DETOUR; i++) {
		struct branch_run_walk walk = branch_profile__runs(code->profile, code->dso, offset,
								   offset);
		const struct branch_edge *edge = NULL;
		const struct branch_run *run;
		u64 most = 0;

		while ((run = branch_run_walk__next(&walk))) {
			if (branch_run__start(run) == offset && run->count >= most) {
				most = run->count;
				edge = run->edge;
			}
		}

		if (edge && branch_desc_comes_back(&edge->desc))
			offset = edge->from + edge->desc.len;
		else if (edge && edge->desc.kind == BRANCH_KIND_JUMP &&
			 branch_edge__is_local_jump(edge))
			offset = edge->to;
		else
			break;

		/* A jump to the function's start is a tail call, not a way back in. */
		if (offset >= code->start && offset < code->end)
			return offset == code->start ? NULL : flow_graph__block(graph, offset);
	}
	return NULL;
}

/* An untyped branch is a call if more runs start just after it than jumps lead there. */
static bool is_untyped_call(const struct flow_graph *graph, const struct flow_code *code,
			    const struct flow_block *block, const struct branch_site *site)
{
	const struct flow_block *next = block + 1;

	return site->desc->kind == BRANCH_KIND_UNKNOWN && !site->not_taken &&
	       next < graph->blocks + graph->nr_blocks &&
	       branch_may_resume_at(site->offset, next->start) &&
	       branch_profile__entries(code->profile, code->dso, next->start) > next->mark;
}

static void add_taken_arcs(struct flow_graph *graph, const struct flow_code *code,
			   struct flow_block *block, const struct branch_site *site)
{
	for (size_t i = 0; i < site->nr_edges; i++) {
		const struct branch_edge *edge = site->edges[i];
		struct flow_arc arc = { .from = block, .edge = edge, .count = edge->taken };
		bool untyped = edge->desc.kind == BRANCH_KIND_UNKNOWN;

		/* Where the binary has a direct branch, another target was recorded wrongly. */
		if (!edge->taken || edge->interrupt || (untyped && site->desc->len))
			continue;

		if (branch_edge__is_local_jump(edge) && edge->to >= code->start &&
		    edge->to < code->end) {
			arc.to = flow_graph__block(graph, edge->to);
			arc.direct = untyped ? site->nr_edges == 1 : !edge->desc.indirect;
			arc.conditional = site->desc->conditional || site->not_taken;
		} else if (branch_edge__is_local_jump(edge) && !untyped) {
			arc.to = rejoins_at(graph, code, edge->to);
		}
		flow_graph__add_arc(graph, arc);
	}
}

static void add_arcs(struct flow_graph *graph, const struct flow_code *code,
		     struct flow_block *block)
{
	const struct branch_site *last = NULL;
	struct flow_arc fall = {
		.from	= block,
		.to	= flow_graph__block(graph, block->end),
		.count	= branch_profile__coverage(code->profile, code->dso, block->end - 1),
	};

	block->out = &graph->arcs[graph->nr_arcs];
	if (block->nr_sites)
		last = &block->sites[block->nr_sites - 1];

	if (last && is_untyped_call(graph, code, block, last)) {
		fall.to = block + 1;
		fall.count = last->taken;
	} else if (last && !branch_desc_comes_back(last->desc)) {
		fall.count = last->not_taken;
		add_taken_arcs(graph, code, block, last);
	} else if (last && resumes_at(last, block->end)) {
		fall.count = max(fall.count, last->taken + last->not_taken);
	}
	if (fall.count)
		flow_graph__add_arc(graph, fall);
}

static void connect_blocks(struct flow_graph *graph, const struct flow_code *code,
			   const struct branch_site *sites, size_t nr_sites)
{
	size_t i, j;

	/* For is_untyped_call(): each block's mark counts the jumps to it from within the code. */
	for (i = 0; i < nr_sites; i++) {
		for (j = 0; j < sites[i].nr_edges; j++) {
			const struct branch_edge *edge = sites[i].edges[j];
			struct flow_block *to = flow_graph__block(graph, edge->to);

			if (to && branch_edge__is_local_jump(edge))
				to->mark += edge->count;
		}
	}
	for (i = 0; i < graph->nr_blocks; i++)
		add_arcs(graph, code, &graph->blocks[i]);
	for (i = 0; i < graph->nr_blocks; i++)
		graph->blocks[i].mark = 0;
}

/* The offsets that a search of the binary has yet to visit. */
struct to_visit {
	u64	*offsets;
	size_t	nr;
	size_t	room;
};

static int visit_later(struct to_visit *list, u64 offset)
{
	if (realloc_array_as_needed(list->offsets, list->room, list->nr, NULL))
		return -ENOMEM;
	list->offsets[list->nr++] = offset;
	return 0;
}

static int visit_successors(struct to_visit *list, const struct flow_code *code, u64 offset)
{
	const struct branch_desc insn = branch_profile__insn(code->profile, code->dso, offset);
	const struct branch_site *site = NULL;
	int err = 0;

	if (insn.kind == BRANCH_KIND_JUMP && !insn.indirect)
		err = visit_later(list, insn.target);
	else if (insn.kind == BRANCH_KIND_JUMP)
		site = branch_profile__site(code->profile, code->dso, offset);

	for (size_t i = 0; site && i < site->nr_edges && !err; i++) {
		if (branch_edge__is_local_jump(site->edges[i]))
			err = visit_later(list, site->edges[i]->to);
	}

	if (!err && insn.len && (!branch_desc_is_branch(&insn) || insn.conditional ||
				 branch_desc_comes_back(&insn)))
		err = visit_later(list, offset + insn.len);
	return err;
}

/*
 * Ranks the blocks in the order in which a search of the binary from the function's entry
 * finds them. That decides loop headers: the way into a long loop is rarely sampled.
 */
static int rank_blocks(struct flow_graph *graph, const struct flow_code *code)
{
	unsigned long *visited = bitmap_zalloc(code->end - code->start + 1);
	struct to_visit list = {};
	int err = visited ? visit_later(&list, code->start) : -ENOMEM;
	size_t rank = 0;

	while (!err && list.nr && rank < graph->nr_blocks) {
		u64 offset = list.offsets[--list.nr];
		struct flow_block *block;

		if (offset < code->start || offset >= code->end ||
		    __test_and_set_bit(offset - code->start, visited))
			continue;

		block = flow_graph__block(graph, offset);
		if (block && !block->rank)
			block->rank = ++rank;
		err = visit_successors(&list, code, offset);
	}
	free(list.offsets);
	bitmap_free(visited);
	return err;
}

int flow_graph__from_profile(struct flow_graph *graph, const struct flow_code *code)
{
	u64 start = code->start, end = code->end;
	size_t i, nr_sites, nr_edges = 0;
	const struct branch_site *sites;
	struct keyed_list cuts = {};
	int err;

	sites = branch_profile__sites(code->profile, code->dso, start, end, &nr_sites);
	for (i = 0; i < nr_sites; i++)
		nr_edges += sites[i].nr_edges;

	*graph = (struct flow_graph) {};
	err = find_cuts(code, sites, nr_sites, &cuts) ?:
	      flow_graph__init(graph, cuts.nr, cuts.nr + nr_edges);
	for (i = 0; !err && i < cuts.nr && cuts.all[i].key <= end; i++) {
		if (cuts.all[i].key > start) {
			add_block(graph, code, start, cuts.all[i].key);
			start = cuts.all[i].key;
		}
	}
	free(cuts.all);
	if (err)
		return err;

	connect_blocks(graph, code, sites, nr_sites);
	if (code->is_function && end - code->start <= MAX_FUNCTION_SIZE && rank_blocks(graph, code))
		return -ENOMEM;
	return flow_graph__find_loops(graph);
}
