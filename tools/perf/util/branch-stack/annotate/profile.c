// SPDX-License-Identifier: GPL-2.0
/*
 * Filling the profile behind annotate's branch view, and saying what it leaves out.
 */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "util/annotate.h"
#include "util/branch-stack/annotate/internal.h"
#include "util/branch-stack/binary/decoder.h"
#include "util/branch-stack/binary/names.h"
#include "util/debug.h"
#include "util/map.h"
#include "util/map_symbol.h"
#include "util/sample.h"
#include "util/symbol.h"
#include "util/thread.h"

#define NOTES_WIDTH	72

struct annotated_profile annotated;

int annotate_branch__add_sample(struct evsel *evsel, struct thread *thread,
				struct perf_sample *sample)
{
	if (!sample->branch_stack)
		return 0;

	if (!annotated.decoder) {
		annotated.evsel = evsel;
		annotated.thread = thread__get(thread);
		annotated.decoder = branch_decoder__new();
		if (annotated.decoder)
			annotated.profile = branch_profile__new(annotated.decoder, 0);
	}
	if (!annotated.profile)
		return -ENOMEM;
	return branch_profile__add_sample(annotated.profile, evsel, thread, sample);
}

int annotate_branch__finish(void)
{
	int err = annotated.profile ? branch_profile__finish(annotated.profile) : 0;

	annotated.finished = annotated.profile && !err;
	return err;
}

void annotate_branch__exit(void)
{
	branch_profile__delete(annotated.profile);
	branch_decoder__delete(annotated.decoder);
	name_list__delete(annotated.names);
	thread__put(annotated.thread);
	memset(&annotated, 0, sizeof(annotated));
}

static bool run_exists(const struct dso *dso, u64 start, u64 end)
{
	struct branch_run_walk walk = branch_profile__runs(annotated.profile, dso, end, start);
	const struct branch_run *run;

	while ((run = branch_run_walk__next(&walk)) && run->edge->from == end) {
		if (branch_run__start(run) == start)
			return true;
	}
	return false;
}

int annotate_branch__drop_impossible(struct map_symbol *ms)
{
	struct annotated_branch *branch = symbol__annotation(ms->sym)->branch;
	u64 base = ms->sym->start;

	if (!annotated.finished || !branch)
		return 0;

	for (size_t end = 0; end < branch->nr_cycles_hist; end++) {
		struct cyc_hist *ch = &branch->cycles_hist[end];

		for (struct cyc_block *block = ch->blocks; block; block = block->next) {
			if (cyc_block__has_start(block) &&
			    !run_exists(map__dso(ms->map), base + block->start, base + end) &&
			    cyc_hist__forget_start(ch, block))
				return -ENOMEM;
		}
	}
	return 0;
}

static void fprintf_legend(FILE *fp, const char *prefix)
{
	if (!branch_profile__has_runs(annotated.profile)) {
		fprintf(fp,
			"%sentered: recorded branches that went here. taken: those that left here.\n",
			prefix);
		return;
	}
	fprintf(fp,
		"%sran: passes through a block, and their share of the hottest block's. entered: those that came by a branch.\n",
		prefix);
	fprintf(fp,
		"%s-N%%, taken N/M: how often this branch is taken. +N%%: how much of the code below is reached by a jump to here.\n",
		prefix);
	if (branch_profile__totals(annotated.profile)->with_prediction)
		fprintf(fp, "%sp:N%%: how often it was predicted when taken.\n", prefix);
}

static void fprintf_notes(FILE *fp, const char *prefix)
{
	const struct branch_totals *totals = branch_profile__totals(annotated.profile);

	fputs(prefix, fp);
	branch_profile__fprintf_basis(annotated.profile, fp);
	fputc('\n', fp);
	fprintf_legend(fp, prefix);
	branch_profile__fprintf_notes(annotated.profile, fp, prefix);
	branch_decoder__fprintf_notes(annotated.decoder, fp, prefix);
	if (!totals->with_prediction)
		fprintf(fp, "%sBranch prediction: not recorded.\n", prefix);
}

void annotate_branch__fprintf_notes(FILE *fp)
{
	if (!annotated.finished || annotated.noted || quiet || !annotate_opts.show_branches)
		return;

	annotated.noted = true;
	fprintf_notes(fp, "# ");
}

/* The TUI's windows do not break long lines. */
static void wrap(char *text)
{
	char *line = text, *space = NULL;

	for (; *text; text++) {
		if (*text == ' ')
			space = text;
		if (*text == '\n') {
			line = text + 1;
		} else if (text - line >= NOTES_WIDTH && space && space > line) {
			*space = '\n';
			line = space + 1;
		}
	}
}

char *annotate_branch__notes(void)
{
	char *notes = NULL;
	size_t size;
	FILE *fp = annotated.finished ? open_memstream(&notes, &size) : NULL;

	if (!fp)
		return NULL;

	fprintf(fp, "%" PRIu64 " branches were recorded.\n",
		branch_profile__totals(annotated.profile)->entries);
	fprintf_notes(fp, "");
	if (!fclose(fp))
		wrap(notes);
	return notes;
}

const char *annotate_branch__helpline(void)
{
	if (!annotated.finished)
		return NULL;
	if (!branch_profile__has_runs(annotated.profile))
		return "'h' help, 'v' branches. Filtered: for odds, perf record -j any ('V')";
	return "Press 'h' for help, 'v' to toggle branches, 'V' for what they leave out";
}
