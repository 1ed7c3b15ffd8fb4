// SPDX-License-Identifier: GPL-2.0
/*
 * Filtering recorded branches with the kernel's filter core.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/branch_filter.h>
#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <subcmd/parse-options.h>

#include "util/branch-stack/filter/judge.h"
#include "util/branch-stack/stack.h"
#include "util/debug.h"
#include "util/env.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/parse-branch-options.h"
#include "util/sample.h"

static_assert(sizeof(struct branch_entry) == sizeof(struct perf_branch_entry),
	      "perf's entries are the kernel's");

/* One entry on its way through the filter core. */
struct judgement {
	struct branch_describer	source;
	struct branch_decoder	*decoder;
	struct branch_object	*object;
	u64			offset;
	const struct branch_entry *entry;
	u64			filter;
	bool			uncertain;
};

/*
 * Can the filter decide from the recorded type alone? A type cannot say
 * "conditional and indirect", a combination that only POWER has.
 */
static bool type_suffices(const struct judgement *judgement, const struct branch_desc *desc)
{
	struct machine *machine = judgement->decoder->objects.machine;
	struct branch_desc indirect = *desc;

	if (desc->kind == BRANCH_KIND_UNKNOWN)
		return false;

	indirect.indirect = true;
	return !desc->conditional ||
	       branch_filter_passes(judgement->filter, desc) ==
	       branch_filter_passes(judgement->filter, &indirect) ||
	       strcmp(perf_env__arch(machine->env), "powerpc");
}

static bool describe_for_core(struct branch_describer *source, unsigned int index __maybe_unused,
			      struct perf_branch_entry *copy __maybe_unused,
			      struct branch_desc *desc)
{
	struct judgement *judgement = container_of(source, struct judgement, source);

	branch_entry__describe(judgement->entry, desc);
	if (type_suffices(judgement, desc))
		return true;
	/* Aborts are flagged, so no binary is needed to tell that this is not one. */
	if ((judgement->filter & BRANCH_FILTER_KINDS) == PERF_SAMPLE_BRANCH_ABORT_TX)
		return false;

	branch_decoder__describe_entry(judgement->decoder, judgement->object, judgement->offset,
				       judgement->entry, desc);
	/* Only a decoded instruction has a length. An interrupt is known without one. */
	judgement->uncertain = !desc->len && desc->kind != BRANCH_KIND_IRQ;
	return !judgement->uncertain;
}

static enum branch_verdict judge(struct branch_decoder *decoder, u64 filter,
				 struct branch_object *object, u64 offset,
				 const struct branch_entry *entry, struct branch_entry *out)
{
	struct judgement judgement = {
		.source = {
			.kernel_start	= decoder->objects.kernel_start,
			.describe	= describe_for_core,
		},
		.decoder	= decoder,
		.object		= object,
		.offset		= offset,
		.entry		= entry,
		/* Recorded types stay as they are. */
		.filter		= filter & ~PERF_SAMPLE_BRANCH_TYPE_SAVE,
	};
	struct branch_entry known = *entry;

	/* If the from address is unknown, judge it at the privilege level of the target. */
	known.from = entry->from ?: entry->to;
	if (!(filter & BRANCH_FILTER_LEVELS))
		judgement.filter |= BRANCH_FILTER_LEVELS;
	if (!branch_filter_apply(judgement.filter, &judgement.source,
				 (const struct perf_branch_entry *)&known, 1,
				 (struct perf_branch_entry *)out))
		return judgement.uncertain ? BRANCH_UNJUDGED : BRANCH_FAILS;
	out->from = entry->from;
	return BRANCH_PASSES;
}

enum branch_verdict branch_decoder__judge(struct branch_decoder *decoder, u64 filter,
					  struct branch_object *object, u64 offset,
					  const struct branch_entry *entry)
{
	struct branch_entry out;

	return judge(decoder, filter, object, offset, entry, &out);
}

int branch_decoder__parse_filter(const struct option *opt, const char *str, int unset)
{
	u64 *filter = opt->value;
	__u64 words = 0;

	if (!unset && parse_branch_str(str, &words))
		return -1;
	*filter = words;
	return 0;
}

/* Does the recording's own filter, @recorded, keep every kind of branch that @filter wants? */
static bool keeps_kinds(u64 recorded, u64 filter)
{
	struct branch_desc desc = {};

	for (desc.kind = BRANCH_KIND_JUMP; desc.kind <= BRANCH_KIND_ABORT; desc.kind++) {
		int forms = desc.kind <= BRANCH_KIND_RETURN ? 4 : 1;

		while (forms--) {
			desc.conditional = forms & 1;
			desc.indirect = forms & 2;
			if (branch_filter_passes(filter, &desc) &&
			    !branch_filter_passes(recorded, &desc))
				return false;
		}
	}
	return true;
}

static int refuse(struct evsel *evsel, const char *word, const char *why)
{
	pr_err("Cannot filter %s by \"%s\": %s.\nRecord it with \"perf record -j %s\".\n",
	       evsel__name(evsel), word, why, word);
	return -EINVAL;
}

int branch_decoder__check_filter(struct branch_decoder *decoder, u64 filter, struct evsel *evsel)
{
	u64 recorded = branch_filter_from_attr(&evsel->core.attr);
	u64 missing = filter & ~recorded;

	if (!evsel__has_br_stack(evsel))
		return 0;

	if (missing & PERF_SAMPLE_BRANCH_CALL_STACK)
		return refuse(evsel, "stack", "a call stack cannot be had from a branch stack");
	if (missing & PERF_SAMPLE_BRANCH_COUNTERS)
		return refuse(evsel, "counter", "it has no branch counters");
	if ((filter & BRANCH_FILTER_LEVELS) && !(filter & recorded & BRANCH_FILTER_LEVELS))
		return refuse(evsel, filter & PERF_SAMPLE_BRANCH_USER ? "u" : "k",
			      "that privilege level was not recorded");

	if (recorded & PERF_SAMPLE_BRANCH_CALL_STACK)
		recorded = PERF_SAMPLE_BRANCH_ANY_CALL;
	if (!branch_filter_is_any(filter) && !keeps_kinds(recorded, filter))
		decoder->incomplete = true;

	decoder->checked = evsel;
	return 0;
}

#define WORDS_PER_ENTRY	(sizeof(struct branch_entry) / sizeof(u64))
#define HEADER_WORDS	(sizeof(struct branch_stack) / sizeof(u64))

static int make_room(struct branch_decoder *decoder, u64 nr)
{
	if (decoder->stack && nr <= decoder->room)
		return 0;

	free(decoder->stack);
	decoder->stack = calloc(HEADER_WORDS + nr * (WORDS_PER_ENTRY + 1), sizeof(u64));
	decoder->room = nr;
	return decoder->stack ? 0 : -ENOMEM;
}

int branch_decoder__filter_sample(struct branch_decoder *decoder, u64 filter,
				  struct evsel *evsel, struct thread *thread,
				  struct perf_sample *sample)
{
	const struct branch_entry *in = perf_sample__branch_entries(sample);
	struct branch_range range = {};
	struct branch_entry *out;
	u64 i, nr, kept = 0;
	u64 *counters;
	int err = 0;

	if (!in)
		return 0;

	nr = sample->branch_stack->nr;
	if (evsel != decoder->checked)
		err = branch_decoder__check_filter(decoder, filter, evsel);
	if (!err)
		err = make_room(decoder, nr);
	if (err)
		return err;

	if (!sample->no_hw_idx)
		decoder->stack[1] = sample->branch_stack->hw_idx;
	sample->branch_stack = (struct branch_stack *)decoder->stack;
	out = perf_sample__branch_entries(sample);
	counters = decoder->stack + HEADER_WORDS + nr * WORDS_PER_ENTRY;

	branch_objects__enter(&decoder->objects, thread);
	for (i = 0; i < nr; i++) {
		enum branch_verdict verdict;
		u64 offset;

		if (branch_slot__is_empty(in[i].from, in[i].to))
			continue;

		offset = branch_objects__locate(&decoder->objects, &range, in[i].from);
		verdict = judge(decoder, filter, range.object, offset, &in[i], &out[kept]);
		decoder->unjudged += verdict == BRANCH_UNJUDGED;
		if (verdict != BRANCH_PASSES)
			continue;

		out[kept].flags.type = branch_decoder__type(decoder, range.object, offset, &in[i]);
		if (sample->branch_stack_cntr)
			counters[kept] = sample->branch_stack_cntr[i];
		kept++;
	}

	decoder->stack[0] = kept;
	if (sample->branch_stack_cntr)
		sample->branch_stack_cntr = counters;
	return decoder->objects.out_of_memory ? -ENOMEM : 0;
}
