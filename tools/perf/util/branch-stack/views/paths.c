// SPDX-License-Identifier: GPL-2.0
/*
 * The paths view: the ways that were taken through each function.
 *
 * A path only goes forward. It starts at a function's entry, at a loop's head
 * or after a call, and ends at a return, a backward branch or a call. Joining
 * paths across calls would hide every one whose callee outlasts a stack.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/branch_filter.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/branch-stack/profile/flow.h"
#include "util/branch-stack/views/view.h"
#include "util/strbuf.h"
#include "util/symbol.h"

/* A function's paths can be exponentially many. */
#define MAX_NODES	1000000

enum { SHARE, SHARE_ERROR, COUNT, ODDS, ODDS_ERROR, STEP, START, ENDS, PATH };

/* A node in a prefix tree of paths. Each run that starts a path is the root of a tree. */
struct node {
	const struct branch_run	*run;
	struct node		*parent;
	struct node		*child;
	struct node		*sibling;
	/* The node that was made before this one. */
	struct node		*older;
	/* The count and the weight of the paths that end at this node. */
	u64			count;
	double			weight;
	struct tally		*weights;
	bool			ends;
};

struct trees {
	struct branch_query	*query;
	struct node		*newest;
	size_t			nr_nodes;
	u64			overflowed;
	u64			too_long;
	struct path		*paths;
	size_t			nr_paths;
};

/* All the paths that differ only in where their last branch went. */
struct path {
	struct branch_place	start;
	const struct node	*last;
	u64			count;
	double			weight;
	/* Its rank on the function's hot path, or 0. */
	unsigned int		step;
	/* These are set only if it has a row. */
	double			share, share_error;
	double			odds, odds_error;
	char			*text;
};

static bool ends_path(const struct branch_recording *recording, const struct branch_edge *edge)
{
	return !branch_edge__is_local_jump(edge) || edge->to <= edge->from ||
	       source_place(recording, edge).sym != target_place(recording, edge).sym;
}

static struct node *new_node(struct trees *trees, struct node *parent, const struct branch_run *run)
{
	struct node *node = zalloc(sizeof(*node));

	if (!node)
		return NULL;

	node->run = run;
	node->older = trees->newest;
	trees->newest = node;
	if (parent) {
		node->parent = parent;
		node->sibling = parent->child;
		parent->child = node;
		trees->nr_nodes++;
	}
	return node;
}

/* Moves *@at to its child for @root's run, adding one if needed; to NULL past MAX_NODES. */
static int advance(struct trees *trees, struct node **at, const struct node *root)
{
	struct node *node = (*at)->child;

	while (node && node->run != root->run)
		node = node->sibling;

	if (!node && trees->nr_nodes >= MAX_NODES) {
		trees->overflowed++;
	} else if (!node) {
		node = new_node(trees, *at, root->run);
		if (!node)
			return -ENOMEM;
	}
	*at = node;
	return 0;
}

static int count_path(struct node *last, double weight, unsigned int group)
{
	last->weights = last->weights ?: zalloc(sizeof(*last->weights));
	if (!last->weights)
		return -ENOMEM;
	last->weights->groups[group] += weight;
	last->weight += weight;
	last->count++;
	return 0;
}

static int observe(void *arg, const struct observed_stack *stack)
{
	struct branch_run *const *runs = stack->runs;
	bool at_start = false, any_ended = false;
	struct trees *trees = arg;
	struct node *at = NULL;
	size_t i, first = 0, seen = 0, nr = stack->nr;

	for (i = 0; i < nr; i++) {
		struct node *root;

		if (!runs[i] || runs[i]->length >= BRANCH_NO_RUN) {
			at = NULL;
			at_start = false;
			continue;
		}

		root = runs[i]->priv;
		if (!root) {
			root = new_node(trees, NULL, runs[i]);
			if (!root)
				return -ENOMEM;
			root->ends = ends_path(trees->query->recordings, runs[i]->edge);
			runs[i]->priv = root;
		}

		if (at_start) {
			at = root;
			first = i;
		} else if (at && advance(trees, &at, root)) {
			return -ENOMEM;
		}

		/* No path starts or ends at an interrupt. */
		at_start = root->ends && !runs[i]->edge->interrupt;
		/* A longer path fits in a stack at fewer positions, so weight it up to match. */
		if (at && at_start &&
		    count_path(at, (double)nr / (nr - 2 - (i - first)), stack->group))
			return -ENOMEM;
		if (root->ends)
			at = NULL;
		any_ended |= root->ends;
		seen++;
	}
	trees->too_long += seen > 2 && !any_ended;
	return 0;
}

static int begin(struct branch_query *query)
{
	struct trees *trees = zalloc(sizeof(*trees));

	if (!trees)
		return -ENOMEM;

	trees->query = query;
	query->priv = trees;
	branch_profile__observe(query->recordings->profile, observe, trees);
	return 0;
}

static void end(struct branch_query *query)
{
	struct trees *trees = query->priv;

	if (!trees)
		return;

	while (trees->nr_paths)
		free(trees->paths[--trees->nr_paths].text);
	free(trees->paths);
	while (trees->newest) {
		struct node *node = trees->newest;

		trees->newest = node->older;
		free(node->weights);
		free(node);
	}
	zfree(&query->priv);
}

/* The first node of the path that ends at @node, or NULL if any run proved impossible. */
static const struct node *first_node(const struct node *node)
{
	while (node->run->count && node->parent)
		node = node->parent;
	return node->run->count ? node : NULL;
}

static int start_cmp(const struct branch_place *a, const struct branch_place *b)
{
	if (a->object != b->object)
		return strcmp(branch_place__dso(a) ?: "", branch_place__dso(b) ?: "") ?:
		       cmp_u64((uintptr_t)a->object, (uintptr_t)b->object);
	return cmp_u64(a->offset, b->offset);
}

static int path_cmp(const void *pa, const void *pb)
{
	const struct path *a = pa, *b = pb;
	const struct node *x = a->last, *y = b->last;
	int order = start_cmp(&a->start, &b->start);

	for (; !order && x && y; x = x->parent, y = y->parent)
		order = cmp_u64(branch_run__start(x->run), branch_run__start(y->run)) ?:
			cmp_u64(x->run->edge->from, y->run->edge->from);
	return order ?: !y - !x;
}

/* Fills @paths, ordered by start, and counts them. */
static size_t gather(const struct trees *trees, struct path *paths)
{
	struct branch_decoder *decoder = trees->query->recordings->decoder;
	const struct node *node, *first;
	size_t i, nr = 0, kept = 0;

	for (node = trees->newest; node; node = node->older) {
		first = node->count ? first_node(node) : NULL;
		if (!first)
			continue;
		paths[nr++] = (struct path) {
			.start	= branch_place(decoder, first->run->edge->from_object,
					       branch_run__start(first->run)),
			.last	= node,
			.count	= node->count,
			.weight	= node->weight,
		};
	}
	qsort(paths, nr, sizeof(*paths), path_cmp);

	for (i = 0; i < nr; i++) {
		if (kept && !path_cmp(&paths[kept - 1], &paths[i])) {
			paths[kept - 1].count += paths[i].count;
			paths[kept - 1].weight += paths[i].weight;
			tally__add(paths[kept - 1].last->weights, paths[i].last->weights);
		} else {
			paths[kept++] = paths[i];
		}
	}
	return kept;
}

/* Where the function goes on after @path, or 0 if it does not. */
static u64 next_start(const struct path *path)
{
	const struct branch_edge *edge = path->last->run->edge;

	if (branch_desc_comes_back(&edge->desc))
		return edge->from + edge->desc.len;
	return branch_edge__is_local_jump(edge) ? edge->to : 0;
}

/* The heaviest of the paths from @start, or of all paths if @start is 0. */
static struct path *likeliest(struct path *paths, size_t nr, u64 start)
{
	struct path *best = NULL;

	for (struct path *path = paths; path < paths + nr; path++) {
		if ((!start || path->start.offset == start) &&
		    (!best || path->weight > best->weight))
			best = path;
	}
	return best;
}

/* After @last, the hot path would repeat @again. Returns the likeliest path out of that loop. */
static struct path *likeliest_exit(const struct flow_graph *graph, struct path *paths, size_t nr,
				   const struct path *last, const struct path *again)
{
	const struct flow_block *head = flow_graph__block(graph, again->start.offset);
	const struct flow_block *tail = flow_graph__block(graph, last->start.offset);
	const struct flow_loop *loop = head ? head->loop : NULL;
	struct path *best = NULL;

	while (loop && !flow_loop__holds(loop, tail))
		loop = loop->parent;

	for (struct path *path = paths; loop && path < paths + nr; path++) {
		const struct flow_block *start = flow_graph__block(graph, path->start.offset);

		if (!path->step && flow_loop__holds(loop, start) && start->mark &&
		    !flow_loop__holds(loop, flow_graph__block(graph, next_start(path))) &&
		    (!best || path->weight > best->weight))
			best = path;
	}
	return best;
}

/* Chains the likeliest of one function's paths, leaving each loop after a trip. */
static int mark_hot_path(const struct branch_recording *recording, struct path *paths, size_t nr)
{
	u64 entry = paths->start.sym->start;
	struct path *path = likeliest(paths, nr, entry) ?: likeliest(paths, nr, 0);
	struct flow_graph graph;
	int err = function_graph(&graph, recording, &paths->start);

	for (unsigned int step = 1; path && !err; step++) {
		struct flow_block *block = flow_graph__block(&graph, path->start.offset);
		u64 start = next_start(path);
		struct path *next = start ? likeliest(paths, nr, start) : NULL;

		path->step = step;
		if (block)
			block->mark = true;
		path = next && next->step ? likeliest_exit(&graph, paths, nr, path, next) : next;
	}
	flow_graph__exit(&graph);
	return err;
}

/* The recursion is no deeper than a stack. */
static int add_runs(struct strbuf *text, const struct node *node, struct branch_place place)
{
	u64 start;

	if (node->parent && (add_runs(text, node->parent, place) || strbuf_addch(text, ' ')))
		return -ENOMEM;

	place.offset = branch_run__start(node->run);
	start = branch_place__address(&place);
	place.offset = node->run->edge->from;
	return strbuf_addf(text, "%" PRIx64 "-%" PRIx64, start, branch_place__address(&place));
}

/* A sum of the weights of paths. */
struct weights {
	double		sum;
	struct tally	tally;
};

static void add_weight(struct weights *weights, const struct path *path)
{
	weights->sum += path->weight;
	tally__add(&weights->tally, path->last->weights);
}

static int add_path(struct branch_query *query, struct path *path, const struct weights *from_start,
		    const struct weights *total)
{
	const struct branch_edge *edge = path->last->run->edge;
	struct strbuf text = STRBUF_INIT;

	if (!branch_place__selected(&path->start) ||
	    !branch_filter_passes(query->filter, &edge->desc))
		return 0;

	if (add_runs(&text, path->last, path->start)) {
		strbuf_release(&text);
		return -ENOMEM;
	}
	path->text = strbuf_detach(&text, NULL);
	path->share = path->weight / total->sum;
	path->share_error = tally__error(path->last->weights, &total->tally);
	path->odds = path->weight / from_start->sum;
	path->odds_error = tally__error(path->last->weights, &from_start->tally);
	return branch_table__add_row(&query->table, path->weight, path);
}

static void fill_path(const struct branch_query *query __maybe_unused, const void *item,
		      bool errors __maybe_unused, struct branch_cell *row)
{
	const struct path *path = item;

	row[SHARE] = real_cell(path->share, true);
	row[SHARE_ERROR] = error_cell(path->share_error);
	row[COUNT] = count_cell(path->count, true);
	row[ODDS] = real_cell(path->odds, true);
	row[ODDS_ERROR] = error_cell(path->odds_error);
	row[STEP] = count_cell(path->step, path->step);
	row[START] = place_cell(path->start);
	row[ENDS] = type_cell(path->last->run->edge->type);
	row[PATH] = text_cell(path->text);
}

static int add_paths(struct branch_query *query, struct path *paths, size_t nr)
{
	struct weights total = {};
	size_t i, next;

	for (i = 0; i < nr; i = next) {
		for (next = i; next < nr && paths[next].start.sym == paths[i].start.sym; next++)
			add_weight(&total, &paths[next]);
		if (paths[i].start.sym && branch_place__selected(&paths[i].start) &&
		    mark_hot_path(query->recordings, &paths[i], next - i))
			return -ENOMEM;
	}

	for (i = 0; i < nr;) {
		struct weights from_start = {};

		for (next = i; next < nr && !start_cmp(&paths[next].start, &paths[i].start); next++)
			add_weight(&from_start, &paths[next]);
		for (; i < next; i++) {
			if (add_path(query, &paths[i], &from_start, &total))
				return -ENOMEM;
		}
	}
	return 0;
}

static int list_paths(struct branch_query *query)
{
	struct trees *trees = query->priv;
	const struct node *node;
	size_t room = 1;
	int err;

	for (node = trees->newest; node; node = node->older)
		room += !!node->count;
	trees->paths = calloc(room, sizeof(*trees->paths));
	if (!trees->paths)
		return -ENOMEM;
	trees->nr_paths = gather(trees, trees->paths);
	err = add_paths(query, trees->paths, trees->nr_paths);

	if (trees->too_long)
		fprintf(query->notes,
			"In %llu samples a path outlasted the stack, and is left out: it takes deeper stacks.\n",
			(unsigned long long)trees->too_long);
	if (trees->overflowed)
		fprintf(query->notes,
			"Left out %llu paths once %d had been told apart: read fewer, with --comms or --pid.\n",
			(unsigned long long)trees->overflowed, MAX_NODES);
	return err;
}

static const struct branch_column path_columns[] = {
	{ "share",	"Share",	COLUMN_SHARE,	SHARE },
	{ "count",	"Count",	COLUMN_COUNT,	COUNT },
	{ "odds",	"Odds",		COLUMN_SHARE,	ODDS },
	{ "hot_step",	"Step",		COLUMN_COUNT,	STEP },
	{ "address",	"Address",	COLUMN_ADDRESS,	START },
	{ "symbol",	"Symbol",	COLUMN_SYMBOL,	START },
	{ "srcline",	"Source",	COLUMN_SRCLINE,	START },
	{ "dso",	"Object",	COLUMN_DSO,	START },
	{ "type",	"Ends in",	COLUMN_TEXT,	ENDS },
	{ "path",	"Path",		COLUMN_TEXT,	PATH },
	{ "share_error", "+/-",		COLUMN_ERROR,	SHARE_ERROR },
	{ "odds_error",	"+/-",		COLUMN_ERROR,	ODDS_ERROR },
	{ "inlined",	NULL,		COLUMN_INLINED,	START },
	{}
};

const struct branch_view branch_view__paths = {
	.name		= "paths",
	.columns	= path_columns,
	.legend =
		"Share: of all paths. Odds: among the paths from the same start. +/-: a 95% interval.\n"
		"Step: its place in the likeliest way through its function. Path: pieces that ran straight.\n",
	.follows_flow	= true,
	.begin		= begin,
	.run		= list_paths,
	.fill		= fill_path,
	.end		= end,
};
