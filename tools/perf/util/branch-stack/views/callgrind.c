// SPDX-License-Identifier: GPL-2.0
/*
 * Writing a profile in callgrind's format, for callgrind_annotate and KCachegrind.
 *
 * The format wants to know what each call cost. Stacks are too short to tell,
 * so, as in gprof, every call of a function is taken to cost the same.
 */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/branch-stack/binary/object.h"
#include "util/branch-stack/profile/flow.h"
#include "util/branch-stack/views/export.h"
#include "util/dso.h"
#include "util/hashmap.h"
#include "util/symbol.h"

/* Limits the recursion. A function further down a chain of calls gets only its own cost. */
#define MAX_CALL_DEPTH	1000

enum { INSTRUCTIONS, BRANCHES, TAKEN, EVENTS };

struct function {
	/* Its own cost and, once it is @summed, that of its callees. */
	double			cost[EVENTS];
	u64			times_called;
	/* Each key is a count, and each item the function that was called so often. */
	struct keyed_list	calls;
	bool			entered;
	bool			summed;
};

struct writer {
	const struct branch_recording	*recording;
	FILE				*fp;
	/* By symbol or, for the code that has none, by object. */
	struct hashmap			functions;
	const struct function		*current;
	const char			*file;
	unsigned long			nr_names;
	u64				total[EVENTS];
};

static struct function *function_at(struct writer *writer, const struct branch_place *place)
{
	const void *key = place->sym ?: (const void *)place->object;
	struct function *function;

	if (hashmap__find(&writer->functions, key, &function))
		return function;
	function = zalloc(sizeof(*function));
	if (function && hashmap__add(&writer->functions, key, function))
		zfree(&function);
	return function;
}

static void find_cost(const struct writer *writer, const struct exported_insn *insn,
		      u64 cost[EVENTS])
{
	struct site_odds odds = {};

	if (insn->site)
		odds = site_odds(writer->recording->profile, insn->site);
	cost[INSTRUCTIONS] = insn->count;
	cost[BRANCHES] = odds.taken + odds.not_taken;
	cost[TAKEN] = odds.taken;
}

static int count_insn(void *arg, const struct exported_insn *insn)
{
	struct writer *writer = arg;
	struct function *function = function_at(writer, &insn->place), *callee;
	u64 cost[EVENTS];

	if (!function)
		return -ENOMEM;
	find_cost(writer, insn, cost);
	for (int i = 0; i < EVENTS; i++) {
		function->cost[i] += cost[i];
		writer->total[i] += cost[i];
	}

	for (size_t i = 0; insn->site && i < insn->site->nr_edges; i++) {
		const struct branch_edge *edge = insn->site->edges[i];
		struct branch_place target = target_place(writer->recording, edge);

		if (!edge_is_call(writer->recording, edge))
			continue;
		callee = function_at(writer, &target);
		if (!callee || keyed_list__add(&function->calls, edge->count, callee))
			return -ENOMEM;
		callee->times_called += callee == function ? 0 : edge->count;
	}
	return 0;
}

/* A call back into a function that is being summed adds nothing. */
static void sum_callees(struct function *function, int depth)
{
	if (function->entered)
		return;

	function->entered = true;
	for (size_t i = 0; i < function->calls.nr && depth < MAX_CALL_DEPTH; i++) {
		struct function *callee = function->calls.all[i].item;

		sum_callees(callee, depth + 1);
		for (int event = 0; callee->summed && event < EVENTS; event++)
			function->cost[event] += callee->cost[event] * function->calls.all[i].key /
						 callee->times_called;
	}
	function->summed = true;
}

static int sum_function(void *arg, const struct exported_insn *insn)
{
	sum_callees(function_at(arg, &insn->place), 0);
	return 0;
}

/* Every name gets a new "(N)" id, so that a name that starts with "(N)" is not read as an id. */
static void put_name(struct writer *writer, const char *key, const char *name)
{
	fprintf(writer->fp, "%s=(%lu) ", key, ++writer->nr_names);
	branch_fputs_plain(*name ? name : "???", writer->fp);
	fputc('\n', writer->fp);
}

/* Writes @place's function as the current one or, if @called, as a callee. Returns its file. */
static const char *put_function(struct writer *writer, struct branch_place place, bool called)
{
	const struct dso *dso = branch_place__object(&place);
	struct source_frame frames[MAX_FRAMES];
	int last;

	place.offset = place.sym ? place.sym->start : place.offset;
	last = export__frames(&place, frames) - 1;
	put_name(writer, called ? "cob" : "ob", dso ? dso__long_name(dso) : "???");
	put_name(writer, called ? "cfi" : "fl", frames[last].file);
	put_name(writer, called ? "cfn" : "fn", frames[last].function);
	return frames[last].file;
}

static void put_position(struct writer *writer, const struct branch_place *place)
{
	struct source_frame frames[MAX_FRAMES];

	export__frames(place, frames);
	fprintf(writer->fp, "0x%" PRIx64 " %d", branch_place__address(place), frames->line);
}

static void put_edge(struct writer *writer, const struct exported_insn *insn,
		     const struct branch_edge *edge)
{
	struct branch_place target = target_place(writer->recording, edge);
	struct site_odds odds = site_odds(writer->recording->profile, insn->site);
	const struct function *callee = NULL;

	if (edge_is_call(writer->recording, edge)) {
		callee = function_at(writer, &target);
		put_function(writer, target, /*called=*/true);
		fprintf(writer->fp, "calls=%" PRIu64 " ", edge->count);
	} else if (!branch_edge__is_local_jump(edge) || target.sym != insn->place.sym ||
		   !edge->taken) {
		return;
	} else if (odds.known && (edge->desc.conditional || odds.not_taken)) {
		fprintf(writer->fp, "jcnd=%" PRIu64 "/%" PRIu64 " ", edge->taken,
			odds.taken + odds.not_taken);
	} else {
		fprintf(writer->fp, "jump=%" PRIu64 " ", edge->taken);
	}

	put_position(writer, &target);
	fputc('\n', writer->fp);
	put_position(writer, &insn->place);
	for (int i = 0; callee && i < EVENTS; i++)
		fprintf(writer->fp, " %.0f", callee == writer->current ? 0 :
			callee->cost[i] * edge->count / callee->times_called);
	fputc('\n', writer->fp);
}

static int put_insn(void *arg, const struct exported_insn *insn)
{
	struct writer *writer = arg;
	const struct function *function = function_at(writer, &insn->place);
	struct source_frame frames[MAX_FRAMES];
	u64 cost[EVENTS];

	if (function != writer->current) {
		fputc('\n', writer->fp);
		writer->current = function;
		writer->file = put_function(writer, insn->place, /*called=*/false);
	}
	export__frames(&insn->place, frames);
	if (strcmp(frames->file, writer->file))
		put_name(writer, "fi", frames->file);
	writer->file = frames->file;

	find_cost(writer, insn, cost);
	put_position(writer, &insn->place);
	for (int i = 0; i < EVENTS; i++)
		fprintf(writer->fp, " %" PRIu64, cost[i]);
	fputc('\n', writer->fp);

	for (size_t i = 0; insn->site && i < insn->site->nr_edges; i++)
		put_edge(writer, insn, insn->site->edges[i]);
	return 0;
}

int export__callgrind(const struct branch_recording *recording, FILE *fp)
{
	struct writer writer = { .recording = recording, .fp = fp };
	struct hashmap_entry *pos;
	size_t bucket;
	int err;

	fputs("# callgrind format\nversion: 1\ncreator: perf branch\npositions: instr line\n"
	      "event: Ir : Sampled instructions\n"
	      "event: Br : Sampled branches\n"
	      "event: Taken : Sampled branches that were taken\n"
	      "events: Ir Br Taken\n", fp);

	hashmap__init(&writer.functions, hash_pointer, same_pointer, NULL);
	err = export__visit_insns(recording, count_insn, &writer) ?:
	      export__visit_insns(recording, sum_function, &writer);
	fprintf(fp, "summary: %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", writer.total[INSTRUCTIONS],
		writer.total[BRANCHES], writer.total[TAKEN]);
	err = err ?: export__visit_insns(recording, put_insn, &writer);

	hashmap__for_each_entry((&writer.functions), pos, bucket) {
		free(((struct function *)pos->pvalue)->calls.all);
		free(pos->pvalue);
	}
	hashmap__clear(&writer.functions);
	return err;
}
