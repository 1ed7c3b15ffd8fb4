// SPDX-License-Identifier: GPL-2.0
/*
 * The calls view: each function's callers and callees.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/branch-stack/binary/object.h"
#include "util/branch-stack/views/view.h"
#include "util/symbol.h"
#include "util/util.h"

enum { COUNT, SHARE, SHARE_ERROR, FUNCTION, RELATION, OTHER, SITE };

enum relation { CALLER, CALLEE };

/* A call edge, seen from one of its two functions. As a row, it sums all calls between the two. */
struct call {
	struct branch_place		function;
	struct branch_place		other;
	enum relation			relation;
	/* In a row, the most frequent of the edges. */
	const struct branch_edge	*edge;
	u64				count;
	double				share;
	double				share_error;
};

struct calls {
	struct call	*all;
	size_t		nr;
	size_t		room;
};

bool edge_is_call(const struct branch_recording *recording, const struct branch_edge *edge)
{
	const struct symbol *to;

	/* A call of the next instruction only reads the program counter. */
	if (edge->desc.kind == BRANCH_KIND_CALL)
		return edge->to_object != edge->from_object || !edge->desc.len ||
		       edge->to != edge->from + edge->desc.len;
	if (edge->desc.kind != BRANCH_KIND_JUMP && edge->desc.kind != BRANCH_KIND_UNKNOWN)
		return false;

	/* A jump to a function's start is a tail call, but gcc's NAME.cold is part of NAME. */
	to = target_place(recording, edge).sym;
	return to && to->start == edge->to && to != source_place(recording, edge).sym &&
	       !strstr(to->name, ".cold");
}

/* The start of the function. All of an object's code that is in none counts as one, at 0. */
static struct branch_place function_of(struct branch_place place)
{
	place.offset = place.sym ? place.sym->start : 0;
	return place;
}

static int function_cmp(const struct branch_place *a, const struct branch_place *b)
{
	return cmp_u64(a->object ? a->object->id : 0, b->object ? b->object->id : 0) ?:
	       cmp_u64(a->offset, b->offset);
}

static int call_cmp(const void *pa, const void *pb)
{
	const struct call *a = pa, *b = pb;

	return function_cmp(&a->function, &b->function) ?: (int)a->relation - (int)b->relation ?:
	       function_cmp(&a->other, &b->other) ?: cmp_u64(b->count, a->count) ?:
	       cmp_u64(a->edge->from, b->edge->from);
}

static int add_call(struct calls *calls, struct call call)
{
	if (!branch_place__selected(&call.function))
		return 0;
	if (realloc_array_as_needed(calls->all, calls->room, calls->nr, NULL))
		return -ENOMEM;
	calls->all[calls->nr++] = call;
	return 0;
}

static int gather(const struct branch_recording *recording, struct calls *calls)
{
	const struct branch_site *site;
	size_t nr;

	for (site = branch_profile__all_sites(recording->profile, &nr); nr--; site++) {
		for (size_t i = 0; i < site->nr_edges; i++) {
			struct call call = {
				.edge = site->edges[i], .count = site->edges[i]->count,
			};

			if (!edge_is_call(recording, call.edge))
				continue;
			for (call.relation = CALLER; call.relation <= CALLEE; call.relation++) {
				struct branch_place from = source_place(recording, call.edge);
				struct branch_place to = target_place(recording, call.edge);

				call.function = function_of(call.relation == CALLER ? to : from);
				call.other = function_of(call.relation == CALLER ? from : to);
				if (add_call(calls, call))
					return -ENOMEM;
			}
		}
	}
	return 0;
}

static void add_up(const struct call *calls, size_t nr, struct branch_whole *sum)
{
	*sum = (struct branch_whole) {};
	for (size_t i = 0; i < nr; i++) {
		sum->count += calls[i].count;
		branch_edge__tally(calls[i].edge, &sum->tally);
	}
}

/* Adds rows for the @nr callers, or callees, of one function. Equal weights keep them together. */
static int add_rows(struct branch_query *query, const struct call *calls, size_t nr, u64 weight)
{
	struct keyed_list rows = {};
	struct branch_whole all, some;
	size_t i, next;
	int err = 0;

	add_up(calls, nr, &all);
	for (i = 0; i < nr && !err; i = next) {
		struct call *row = branch_query__alloc(query, sizeof(*row));

		for (next = i; next < nr && !function_cmp(&calls[i].other, &calls[next].other);)
			next++;
		add_up(&calls[i], next - i, &some);
		err = row ? keyed_list__add(&rows, ~some.count, row) : -ENOMEM;
		if (err)
			break;

		*row = calls[i];
		row->count = some.count;
		row->share = (double)some.count / all.count;
		row->share_error = tally__error(&some.tally, &all.tally);
	}

	err = err ?: keyed_list__sort(&rows);
	for (i = 0; i < rows.nr && !err; i++)
		err = branch_table__add_row(&query->table, weight, rows.all[i].item);
	free(rows.all);
	return err;
}

static int list_calls(struct branch_query *query)
{
	struct calls calls = {};
	int err = gather(query->recordings, &calls);
	const struct call *all = calls.all;
	size_t i, next;

	if (calls.nr)
		qsort(calls.all, calls.nr, sizeof(*calls.all), call_cmp);

	for (i = 0; i < calls.nr && !err; i = next) {
		size_t callers = 0;
		u64 weight = 0;

		for (next = i; next < calls.nr &&
		     !function_cmp(&all[i].function, &all[next].function); next++) {
			callers += all[next].relation == CALLER;
			weight += all[next].count;
		}
		err = add_rows(query, &all[i], callers, weight) ?:
		      add_rows(query, &all[i + callers], next - i - callers, weight);
	}
	free(calls.all);
	return err;
}

static void fill_call(const struct branch_query *query, const void *item,
		      bool errors __maybe_unused, struct branch_cell *row)
{
	const struct call *call = item;

	row[COUNT] = count_cell(call->count, true);
	row[SHARE] = real_cell(call->share, true);
	row[SHARE_ERROR] = error_cell(call->share_error);
	row[FUNCTION] = place_cell(call->function);
	row[RELATION] = text_cell(call->relation == CALLER ? "called by" : "calls");
	row[OTHER] = place_cell(call->other);
	row[SITE] = place_cell(source_place(query->recordings, call->edge));
}

static const struct branch_column call_columns[] = {
	{ "count",		"Count",	COLUMN_COUNT,		COUNT },
	{ "share",		"Share",	COLUMN_SHARE,		SHARE },
	{ "symbol",		"Function",	COLUMN_SYMBOL,		FUNCTION },
	{ "relation",		"Relation",	COLUMN_TEXT,		RELATION },
	{ "other_symbol",	"Other function", COLUMN_SYMBOL,	OTHER },
	{ "address",		NULL,		COLUMN_ADDRESS,		SITE },
	{ "srcline",		"Call at",	COLUMN_OWN_LINE,	SITE },
	{ "dso",		"Object",	COLUMN_DSO,		FUNCTION },
	{ "other_dso",		"Other object",	COLUMN_DSO,		OTHER },
	{ "share_error",	"+/-",		COLUMN_ERROR,		SHARE_ERROR },
	{ "inlined",		NULL,		COLUMN_INLINED,		SITE },
	{}
};

const struct branch_view branch_view__calls = {
	.name		= "calls",
	.columns	= call_columns,
	.legend =
		"Share: of the calls to this function, or of those from it. +/-: a 95% interval, in points.\n"
		"Call at: the line of the most frequent of these calls.\n",
	.run		= list_calls,
	.fill		= fill_call,
};
