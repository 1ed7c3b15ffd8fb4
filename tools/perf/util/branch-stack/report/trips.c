// SPDX-License-Identifier: GPL-2.0
/*
 * Counting the trips of the loops that one branch stack holds whole.
 *
 * Entries are oldest first, so run N lies between entries N - 1 and N. Calls
 * are paired with their returns. What is left of each function is a walk through
 * its flow graph, whose loops are those of graph.h.
 */
#include <stdlib.h>

#include "util/branch-stack/profile/graph.h"
#include "util/branch-stack/report/fold.h"
#include "util/branch-stack/stack.h"

struct stack {
	const struct branch_entry	*entries;
	struct branch_loop		*loops;
	int				nr;
};

/* Code that ran straight through but for its calls. Entry @last ends it. */
struct stretch {
	u64	start;
	int	last;
};

struct walk {
	const struct stack	*stack;
	struct stretch		*stretches;
	int			nr;
	/* The walk starts at its function's entry. */
	bool			was_called;
	struct flow_graph	graph;
};

static bool may_be_jump(const struct branch_entry *entry)
{
	return entry->flags.type == PERF_BR_UNKNOWN || entry->flags.type == PERF_BR_COND ||
	       entry->flags.type == PERF_BR_UNCOND || entry->flags.type == PERF_BR_IND;
}

static bool falls_through(const struct stack *stack, const struct branch_entry *entry)
{
	for (int i = 1; i < stack->nr; i++) {
		if (stack->entries[i - 1].to <= entry->from && entry->from < stack->entries[i].from)
			return true;
	}
	return entry->flags.type == PERF_BR_COND;
}

/*
 * Is @back the return from @call? Without types, guess that it is if neither is
 * conditional and @back is never taken more often than @call has been.
 */
static bool returns_from(const struct stack *stack, const struct branch_entry *call,
			 const struct branch_entry *back)
{
	int open = 0;

	if (!branch_may_resume_at(call->from, back->to))
		return false;
	if (call->flags.type && back->flags.type)
		return !may_be_jump(call) && !may_be_jump(back);

	for (const struct branch_entry *entry = call; entry < stack->entries + stack->nr; entry++) {
		open += entry->from == call->from;
		if (entry->from == back->from && entry->to == back->to && !open--)
			return false;
	}
	return !falls_through(stack, call) && !falls_through(stack, back);
}

/* The entry, up to @limit, that returns from entry @call, or 0. */
static int find_return(const struct stack *stack, int call, int limit)
{
	const struct branch_entry *entries = stack->entries;
	int depth = 1;

	for (int i = call + 1; i <= limit; i++) {
		depth += entries[i].from == entries[call].from;
		if (returns_from(stack, &entries[call], &entries[i]) && !--depth)
			return i;
	}
	return 0;
}

static u64 stretch_end(const struct walk *walk, int i)
{
	return walk->stack->entries[walk->stretches[i].last].from + 1;
}

static int offset_cmp(const void *pa, const void *pb)
{
	u64 a = *(const u64 *)pa, b = *(const u64 *)pb;

	return (a > b) - (a < b);
}

static void add_arcs(struct walk *walk, struct flow_block *block)
{
	bool fell = false;

	block->out = &walk->graph.arcs[walk->graph.nr_arcs];
	for (int i = 0; i < walk->nr; i++) {
		const struct branch_entry *entry = &walk->stack->entries[walk->stretches[i].last];

		fell |= walk->stretches[i].start < block->end && block->end < stretch_end(walk, i);
		if (stretch_end(walk, i) == block->end && i + 1 < walk->nr)
			flow_graph__add_arc(&walk->graph, (struct flow_arc) {
				.from		= block,
				.to		= flow_graph__block(&walk->graph, entry->to),
				.direct		= entry->flags.type != PERF_BR_IND,
				.conditional	= falls_through(walk->stack, entry),
			});
	}
	if (fell)
		flow_graph__add_arc(&walk->graph,
				    (struct flow_arc) { .from = block, .to = block + 1 });
}

static bool make_graph(struct walk *walk)
{
	struct flow_graph *graph = &walk->graph;
	u64 *cuts = calloc(2 * walk->nr, sizeof(*cuts));
	bool made = cuts && !flow_graph__init(graph, 2 * walk->nr, 3 * walk->nr);

	for (int i = 0; made && i < walk->nr; i++) {
		cuts[2 * i] = walk->stretches[i].start;
		cuts[2 * i + 1] = stretch_end(walk, i);
	}
	if (made)
		qsort(cuts, 2 * walk->nr, sizeof(*cuts), offset_cmp);
	for (int i = 1; made && i < 2 * walk->nr; i++) {
		if (cuts[i] != cuts[i - 1])
			graph->blocks[graph->nr_blocks++] = (struct flow_block) {
				.start = cuts[i - 1], .end = cuts[i]
			};
	}
	free(cuts);
	if (!made)
		return false;

	for (size_t i = 0; i < graph->nr_blocks; i++)
		add_arcs(walk, &graph->blocks[i]);
	flow_graph__block(graph, walk->stretches->start)->rank = walk->was_called;
	return !flow_graph__find_loops(graph);
}

/* Does the branch that ends stretch @i go round @loop, and not an inner one? */
static bool goes_round(const struct walk *walk, const struct flow_loop *loop, int i)
{
	const struct flow_block *from = flow_graph__block(&walk->graph, stretch_end(walk, i) - 1);
	const struct flow_arc *arc;

	flow_block__for_each_arc(from, arc) {
		if (arc->loop == loop && arc->direct && arc->to <= from &&
		    arc->to <= loop->header && arc->to->start == walk->stretches[i + 1].start)
			return true;
	}
	return false;
}

/* @loop made @trips trips, from within stretch @first to within stretch @end. */
static void note_trips(const struct walk *walk, const struct flow_loop *loop, int first, int end,
		       int trips)
{
	int entry = first ? walk->stretches[first - 1].last + 1 : walk->stretches->last;
	struct branch_loop figures = { .trips = trips };
	u64 cycles = 0, at_first = 0, at_last = 0;
	int rounds = 0;

	for (int i = first; i < end; i++) {
		while (entry <= walk->stretches[i].last)
			cycles += walk->stack->entries[entry++].flags.cycles;
		if (!goes_round(walk, loop, i))
			continue;
		if (!rounds++)
			at_first = cycles;
		at_last = cycles;
	}

	/* The first round's cycles include the way into the loop: use the later rounds, if any. */
	if (rounds > 1)
		figures.cycles = (at_last - at_first) * trips / (rounds - 1);
	else
		figures.cycles = at_first * trips;
	for (int i = first; i < end; i++) {
		if (goes_round(walk, loop, i))
			walk->stack->loops[walk->stretches[i].last] = figures;
	}
}

/*
 * Counts as inside any block that the latch jumps back over: code that only the
 * first or the last trip ran is on no cycle of the graph.
 */
static bool is_inside(const struct flow_loop *loop, const struct flow_block *block)
{
	return flow_loop__holds(loop, block) ||
	       (block >= loop->latch->to && block <= loop->latch->from);
}

static void follow_loop(const struct walk *walk, const struct flow_loop *loop)
{
	const struct flow_block *block, *previous = NULL;
	bool inside = !walk->was_called;
	int first = -1, passes = 0;

	for (int i = 0; i < walk->nr; i++) {
		block = flow_graph__block(&walk->graph, walk->stretches[i].start);
		do {
			if (!inside && is_inside(loop, block)) {
				first = i;
				passes = 0;
			} else if (inside && !is_inside(loop, block) && first >= 0) {
				if (previous == loop->header && flow_loop__may_test_first(loop))
					passes--;
				note_trips(walk, loop, first, i, passes);
			}
			inside = is_inside(loop, block);
			passes += block == loop->header;
			previous = block;
		} while (block++->end < stretch_end(walk, i));
	}
}

/* Counts the trips of the stretches so far, and starts anew. */
static void end_walk(struct walk *walk)
{
	if (walk->nr > 1 && make_graph(walk)) {
		for (size_t i = 0; i < walk->graph.nr_loops; i++) {
			if (walk->graph.loops[i].latch)
				follow_loop(walk, &walk->graph.loops[i]);
		}
	}
	flow_graph__exit(&walk->graph);
	walk->nr = 0;
	walk->was_called = false;
}

/* Walks the runs between entries @first and @last: a call and its return, or the stack's ends. */
static void walk_function(const struct stack *stack, int first, int last, bool was_called)
{
	struct walk walk = {
		.stack		= stack,
		.stretches	= calloc(last - first + 1, sizeof(*walk.stretches)),
		.was_called	= was_called,
	};
	const struct branch_entry *entries = stack->entries;
	u64 start = entries[first].to;

	for (int i = first + 1; walk.stretches && i <= last; i++) {
		/* At a gap no run joins two entries: an interrupt, say, was not recorded. */
		bool gap = !entries[i - 1].to || entries[i].from < entries[i - 1].to ||
			   entries[i].from == ~0ULL;
		int back = gap ? 0 : find_return(stack, i, last - 1);

		if (back) {
			walk_function(stack, i, back, true);
			i = back;
			continue;
		}
		if (!gap)
			walk.stretches[walk.nr++] = (struct stretch) { start, i };
		if (gap || !may_be_jump(&entries[i]))
			end_walk(&walk);
		start = entries[i].to;
	}
	end_walk(&walk);
	free(walk.stretches);
}

void branch_entries__count_trips(const struct branch_entry *entries, struct branch_loop *loops,
				 int nr)
{
	const struct stack stack = { entries, loops, nr };

	if (nr)
		walk_function(&stack, 0, nr - 1, false);
}
