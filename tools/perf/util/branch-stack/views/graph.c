// SPDX-License-Identifier: GPL-2.0
/*
 * The graph view: one function's control flow, in Graphviz's language.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "util/branch-stack/binary/names.h"
#include "util/branch-stack/profile/flow.h"
#include "util/branch-stack/views/boxes.h"
#include "util/branch-stack/views/view.h"
#include "util/debug.h"
#include "util/symbol.h"

#define HOT_COLOR	"#c62828"
#define COLD_COLOR	"#757575"
/* How many of a call's targets its block lists. */
#define MAX_CALLEES	4
/* Without --all: how many calls a box lists, how long a name is, and the size in inches. */
#define MAX_CALLS	3
#define MAX_NAME	40
#define SCREEN		"19,10.5"

struct graph {
	const struct branch_recording	*recording;
	struct branch_place		function;
	struct flow_graph		flow;
	struct boxes			boxes;
	bool				all;
};

int function_graph(struct flow_graph *graph, const struct branch_recording *recording,
		   const struct branch_place *place)
{
	const struct flow_code code = {
		.profile	= recording->profile,
		.dso		= branch_place__object(place),
		.start		= place->sym->start,
		.end		= place->sym->end,
		.is_function	= true,
	};

	return flow_graph__from_profile(graph, &code);
}

/* Sets graph->function to the selected function with most runs. Returns how many are selected. */
static size_t find_function(struct graph *graph)
{
	const struct symbol *sym = NULL;
	const struct branch_site *site;
	u64 sum = 0, most = 0;
	size_t nr, found = 0;

	for (site = branch_profile__all_sites(graph->recording->profile, &nr); nr--; site++) {
		struct branch_place place = site_place(graph->recording, site);

		if (!site->taken || !branch_place__selected(&place))
			continue;
		if (place.sym != sym) {
			sym = place.sym;
			sum = 0;
			found++;
		}
		sum += site->taken;
		if (sum > most) {
			most = sum;
			graph->function = place;
		}
	}
	return found;
}

/*
 * The most frequent of @best and @block's arcs. With @loop, considers only the
 * arcs that leave the loop and lead to no marked block.
 */
static struct flow_arc *heaviest(struct flow_block *block, const struct flow_loop *loop,
				 struct flow_arc *best)
{
	struct flow_arc *arc;

	flow_block__for_each_arc(block, arc) {
		if (loop && arc->to && (arc->to->mark || flow_loop__holds(loop, arc->to)))
			continue;
		if (!best || arc->count > best->count)
			best = arc;
	}
	return best;
}

/* The entry or, if that was not sampled, the way into the loops around the hottest block. */
static struct flow_block *first_block(const struct graph *graph)
{
	struct flow_block *block, *hottest = graph->flow.blocks;
	const struct flow_loop *loop;

	for (block = hottest; block < graph->flow.blocks + graph->flow.nr_blocks; block++) {
		if (block->start == graph->function.sym->start)
			return block;
		if (block->count > hottest->count)
			hottest = block;
	}
	for (loop = hottest->loop; loop; loop = loop->parent)
		hottest = loop->header;
	return hottest;
}

/* Follows the likeliest arcs, and leaves each loop after a trip, by its likeliest exit. */
static void mark_hot_path(struct flow_graph *flow, struct flow_block *block)
{
	while (block) {
		struct flow_arc *arc = heaviest(block, NULL, NULL);

		block->mark = true;
		if (arc && arc->to && arc->to->mark) {
			const struct flow_loop *loop = arc->loop;

			arc->marked = true;
			arc = NULL;
			for (size_t i = 0; loop && i < flow->nr_blocks; i++) {
				block = &flow->blocks[i];
				if (block->mark && flow_loop__holds(loop, block))
					arc = heaviest(block, loop, arc);
			}
		}
		if (!arc)
			break;
		arc->marked = true;
		block = arc->to;
	}
}

static struct branch_place place_at(const struct graph *graph, u64 offset)
{
	struct branch_place place = graph->function;

	place.offset = offset;
	return place;
}

static u64 address_of(const struct graph *graph, u64 offset)
{
	struct branch_place place = place_at(graph, offset);

	return branch_place__address(&place);
}

static void print_name(const struct graph *graph, const char *name)
{
	char buf[MAX_NAME];

	branch_fputs_dot(graph->all ? name : name__shorten(name, buf, sizeof(buf)), stdout);
}

static void print_target(const struct graph *graph, const struct branch_edge *edge)
{
	struct branch_place target = target_place(graph->recording, edge);

	if (target.sym && target.sym != graph->function.sym)
		print_name(graph, target.sym->name);
	else if (target.sym && edge->desc.kind == BRANCH_KIND_CALL)
		printf("itself");
	else if (target.object || edge->to)
		printf("%" PRIx64, branch_place__address(&target));
	else
		printf("an unknown target");
}

static void print_calls(const struct graph *graph, const struct branch_site *site)
{
	size_t i, shown = 0;

	for (i = 0; i < site->nr_edges && site->desc->kind == BRANCH_KIND_CALL; i++) {
		const struct branch_edge *edge = site->edges[i];

		/* A call of the next instruction only reads the program counter. */
		if (edge->interrupt ||
		    (edge->to_object == edge->from_object &&
		     edge->to == edge->from + site->desc->len))
			continue;
		if (shown++ == MAX_CALLEES) {
			printf("  and %zu more\\l", site->nr_edges - i);
			break;
		}

		printf("calls ");
		print_target(graph, edge);
		if (site->desc->indirect)
			printf(" %.1f%% (%" PRIu64 ")", 100.0 * edge->count / site->count,
			       edge->count);
		printf("\\l");
	}
}

static const struct flow_block *next_in_box(const struct graph *graph,
					    const struct flow_block *block)
{
	return boxes__block(&graph->boxes, block)->next;
}

/* Lists the calls of the box that starts at @first, and how often it is left for hidden code. */
static void print_contents(const struct graph *graph, const struct flow_block *first)
{
	size_t nr_blocks = 0, nr_calls = 0;
	const struct flow_arc *arc;
	u64 hidden = 0;

	for (const struct flow_block *block = first; block; block = next_in_box(graph, block)) {
		for (size_t i = 0; i < block->nr_sites; i++) {
			const struct branch_site *site = &block->sites[i];

			if (site->desc->kind == BRANCH_KIND_CALL &&
			    (nr_calls++ < MAX_CALLS || graph->all))
				print_calls(graph, site);
		}
		flow_block__for_each_arc(block, arc)
			hidden += boxes__show_arc(&graph->boxes, arc) ? 0 : arc->count;
		nr_blocks++;
	}

	if (nr_calls > MAX_CALLS && !graph->all)
		printf("and %zu more\\l", nr_calls - MAX_CALLS);
	if (nr_blocks > 1)
		printf("%zu blocks in a row\\l", nr_blocks);
	if (hidden)
		printf("%.1f%% go hidden ways\\l", min(100.0, 100.0 * hidden / first->count));
}

static void print_box(const struct graph *graph, const struct flow_block *first)
{
	struct branch_place place = place_at(graph, first->start);
	const char *srcline = branch_place__own_line(&place);
	u64 address = branch_place__address(&place);

	printf("\tb%" PRIx64 " [label=\"%" PRIx64 "  ", address, address);
	branch_fputs_dot(srcline ?: "", stdout);
	printf("\\lran %" PRIu64 " times\\l", first->count);
	print_contents(graph, first);
	/* Hue, saturation and value: from white to orange. */
	printf("\", fillcolor=\"0.08 %.2f 1\"%s];\n", 0.55 * first->count / graph->boxes.hottest,
	       first->mark ? ", color=\"" HOT_COLOR "\", penwidth=2.5" : "");
}

/* Prints the arc's two ends, after a node for its far end if that is no block. */
static void print_ends(const struct graph *graph, u64 from, const struct flow_arc *arc,
		       bool *returned)
{
	size_t id = arc - graph->flow.arcs;

	if (arc->to && (!arc->edge || arc->edge->to == arc->to->start)) {
		printf("\tb%" PRIx64 " -> b%" PRIx64, from, address_of(graph, arc->to->start));
	} else if (flow_arc__is_return(arc)) {
		if (!*returned)
			printf("\treturn [shape=oval, style=solid];\n");
		*returned = true;
		printf("\tb%" PRIx64 " -> return", from);
	} else {
		printf("\tout%zu [shape=oval, style=solid, label=\"to ", id);
		if (arc->edge)
			print_target(graph, arc->edge);
		else
			printf("%" PRIx64, address_of(graph, arc->from->end));
		printf("\"];\n\tb%" PRIx64 " -> out%zu", from, id);
	}
}

/* Prints the arcs out of the last block of the box that starts at @first. */
static void print_arcs(const struct graph *graph, const struct flow_block *first, bool *returned)
{
	const struct flow_block *block = first;
	const struct flow_arc *arc, *end;
	u64 total = 0;

	while (next_in_box(graph, block))
		block = next_in_box(graph, block);
	end = block->out + block->nr_out;
	for (arc = block->out; arc < end; arc++)
		total += arc->count;

	for (arc = block->out; arc < end; arc++) {
		struct flow_arc sum = *arc;

		if (!boxes__show_arc(&graph->boxes, arc))
			continue;
		print_ends(graph, address_of(graph, first->start), arc, returned);
		/* The returns to all callers are one arc. */
		while (flow_arc__is_return(arc) && arc + 1 < end && flow_arc__is_return(arc + 1)) {
			sum.count += (++arc)->count;
			sum.marked |= arc->marked;
		}
		printf(" [label=\" %.1f%%\\l %" PRIu64 "\\l\"%s%s];\n", 100.0 * sum.count / total,
		       sum.count, sum.edge ? "" : ", style=dashed",
		       sum.marked ? ", color=\"" HOT_COLOR "\", fontcolor=\"" HOT_COLOR
				    "\", penwidth=3, weight=10" : "");
	}
}

static bool starts_box(const struct graph *graph, size_t index)
{
	return graph->boxes.blocks[index].shown && !graph->boxes.blocks[index].follows;
}

static void print_graph(const struct graph *graph)
{
	const struct flow_graph *flow = &graph->flow;
	bool returned = false;
	size_t i;

	fprintf(stdout,
		"digraph function {\n\tgraph [fontname=Helvetica, ranksep=0.2, %slabelloc=t, label=\"",
		graph->all ? "" : "size=\"" SCREEN "\", ");
	print_name(graph, graph->function.sym->name);
	printf(" in ");
	branch_fputs_dot(branch_place__dso(&graph->function), stdout);
	printf("\\n");
	branch_profile__fprintf_basis(graph->recording->profile, stdout);
	if (graph->boxes.nr_hidden)
		printf("\\nColder blocks, which --all shows: %zu.", graph->boxes.nr_hidden);
	printf("\\nred: the hot path; dashed: falls through\\n \"];\n");
	printf("\tnode [fontname=Helvetica, shape=box, style=filled, color=\"%s\"];\n", COLD_COLOR);
	printf("\tedge [fontname=Helvetica, fontsize=11, color=\"%s\"];\n", COLD_COLOR);

	for (i = 0; i < flow->nr_blocks; i++) {
		if (starts_box(graph, i))
			print_box(graph, &flow->blocks[i]);
	}
	for (i = 0; i < flow->nr_blocks; i++) {
		if (starts_box(graph, i))
			print_arcs(graph, &flow->blocks[i], &returned);
	}
	printf("}\n");
}

static int check_request(struct branch_query *query)
{
	if (!branch_place__symbols) {
		pr_err("Name the function to draw: \"perf branch graph SYMBOL\".\n");
		return -EINVAL;
	}
	return branch_query__need_all_kinds(query, "A graph");
}

static int write_graph(struct branch_query *query)
{
	struct graph graph = { .recording = query->recordings, .all = query->every_row };
	size_t found = find_function(&graph);
	int err;

	if (!branch_profile__has_runs(graph.recording->profile)) {
		pr_err("Cannot draw a graph without straight-line runs.\n");
		return -EINVAL;
	}
	if (!found) {
		pr_err("No branch was sampled in a function of that name.\n");
		return -ENOENT;
	}
	if (found > 1)
		fprintf(query->notes,
			"%zu functions match, and the hottest is drawn: give a whole name, or --dsos.\n",
			found);

	err = function_graph(&graph.flow, graph.recording, &graph.function) ?:
	      boxes__choose(&graph.boxes, &graph.flow, graph.all);
	if (!err) {
		mark_hot_path(&graph.flow, first_block(&graph));
		print_graph(&graph);
	}
	free(graph.boxes.blocks);
	flow_graph__exit(&graph.flow);
	return err;
}

const struct branch_view branch_view__graph = {
	.name		= "graph",
	.follows_flow	= true,
	.begin		= check_request,
	.run		= write_graph,
};
