// SPDX-License-Identifier: GPL-2.0
/*
 * Filtering a recording's samples as they are read, for the tools that then
 * treat them as if they had been recorded that way.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/branch_filter.h>

#include "util/branch-stack/filter/refilter.h"
#include "util/branch-stack/stack.h"
#include "util/debug.h"
#include "util/evsel.h"
#include "util/hist.h"

/* The filter bits that drop branches within a privilege level, and so leave gaps in a stack. */
#define GAP_WORDS	(BRANCH_FILTER_KINDS | PERF_SAMPLE_BRANCH_IN_TX | PERF_SAMPLE_BRANCH_NO_TX)

static u64 gap_words(u64 filter)
{
	if (branch_filter_is_any(filter))
		filter &= ~(u64)BRANCH_FILTER_KINDS;
	return filter & GAP_WORDS;
}

static struct branch_decoder *branch_refilter__decoder(struct branch_refilter *refilter)
{
	if (!refilter->decoder)
		refilter->decoder = branch_decoder__new();
	return refilter->decoder;
}

int branch_refilter__need_runs(const struct branch_refilter *refilter, const char *what)
{
	if (branch_stack__has_runs(gap_words(refilter->filter)))
		return 0;

	pr_err("%s needs every taken branch, and this -j leaves some out. Drop one of the two.\n",
	       what);
	return -EINVAL;
}

static int branch_refilter__enter(struct branch_refilter *refilter, struct evsel *evsel)
{
	u64 gaps = gap_words(refilter->filter);
	int err;

	if (!evlist__has_br_stack(evsel->evlist)) {
		ui__error("Selected -j but no branch data. Record with \"perf record -j any\".\n");
		return -EINVAL;
	}
	if (!branch_refilter__decoder(refilter))
		return -ENOMEM;

	err = branch_decoder__check_filter(refilter->decoder, refilter->filter, evsel);
	if (err)
		return err;

	if (gaps & BRANCH_FILTER_KINDS)
		evsel->core.attr.branch_sample_type &= ~(u64)BRANCH_FILTER_KINDS;
	evsel->core.attr.branch_sample_type |= gaps;
	refilter->evsel = evsel;
	return 0;
}

int branch_refilter__apply(struct branch_refilter *refilter, struct evsel *evsel,
			   struct thread *thread, struct perf_sample *sample)
{
	u64 unjudged;
	int err;

	if (!refilter->filter)
		return 0;

	err = evsel == refilter->evsel ? 0 : branch_refilter__enter(refilter, evsel);
	if (err)
		return err;

	unjudged = refilter->decoder->unjudged;
	err = branch_decoder__filter_sample(refilter->decoder, refilter->filter, evsel, thread,
					    sample);
	refilter->unjudged = refilter->decoder->unjudged - unjudged;
	return err;
}

bool branch_refilter__types_are_shown(void)
{
	struct perf_hpp_fmt *fmt;

	perf_hpp_list__for_each_sort_list(&perf_hpp_list, fmt) {
		if (perf_hpp__is_sort_entry(fmt) && perf_hpp__sort_column(fmt) == HISTC_BRANCH_KIND)
			return true;
	}
	return false;
}

int branch_refilter__add_type(struct branch_refilter *refilter, struct thread *thread,
			      struct branch_info *bi)
{
	struct branch_decoder *decoder = branch_refilter__decoder(refilter);
	const struct branch_entry entry = {
		.from	= bi->from.addr,
		.to	= bi->to.addr,
		.flags	= bi->flags,
	};
	struct branch_object *object;

	if (!decoder)
		return -ENOMEM;

	branch_objects__enter(&decoder->objects, thread);
	object = branch_objects__findnew(&decoder->objects, bi->from.ms.map);
	bi->flags.type = branch_decoder__type(decoder, object, bi->from.al_addr, &entry);
	return 0;
}

void branch_refilter__finish(struct branch_refilter *refilter)
{
	char *notes = NULL;
	size_t size = 0;
	FILE *fp;

	if (!refilter->decoder)
		return;

	/* Collect the notes in a string for ui__warning(), so that the TUI can show them too. */
	fp = open_memstream(&notes, &size);
	if (fp) {
		branch_decoder__fprintf_notes(refilter->decoder, fp, "");
		fclose(fp);
	}
	if (size)
		ui__warning("%s", notes);
	free(notes);

	branch_decoder__delete(refilter->decoder);
	*refilter = (struct branch_refilter) { .filter = refilter->filter };
}
