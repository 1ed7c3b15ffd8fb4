// SPDX-License-Identifier: GPL-2.0
/*
 * The summary view: what to change, in sentences.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/branch-stack/binary/names.h"
#include "util/branch-stack/views/advice.h"

/* Findings that would save less than this share of the time are left out. */
#define MIN_GAIN	0.005
/* How many findings are printed without --top: a screenful. */
#define DEFAULT_TOP	4
#define MAX_NAME	48
#define INDENT		"   "

enum { GAIN, KIND, EVIDENCE, ADVICE, PLACE };

static const struct {
	const char *name, *title, *advice;
} kinds[] = {
	[FINDING_UNPREDICTABLE] = {
		"unpredictable", "A branch is hard to predict",
		"Compute both ways and select without a branch, or sort or group the data that decides it."
	},
	[FINDING_ONE_TARGET] = {
		"one_target", "An indirect call has one dominant target",
		"Call that function directly where you can, or test for it first, so that it can be inlined."
	},
	[FINDING_NEARLY_ALWAYS_TAKEN] = {
		"nearly_always_taken", "A forward branch is nearly always taken",
		"Mark the rare case with __builtin_expect() or [[unlikely]], or optimise from this profile."
	},
	[FINDING_SHORT_LOOP] = {
		"short_loop", "A hot loop has very few trips",
		"Write out its usual trips, give it a constant bound, or make a longer loop the inner one."
	},
};

static const char *advice_for(const struct finding *finding)
{
	if (finding->kind == FINDING_UNPREDICTABLE && finding->indirect)
		return "Group the work by its case, test first for the commonest, or use a table.";
	return kinds[finding->kind].advice;
}

static const char * const optimiser_names[] = {
	[FOR_BOLT] = "BOLT",
	[FOR_AUTOFDO] = "AutoFDO",
	[FOR_BOLT | FOR_AUTOFDO] = "BOLT and AutoFDO",
};

struct summary {
	struct findings	findings;
	struct fitness	fitness;
};

static int check_request(struct branch_query *query)
{
	return branch_query__need_all_kinds(query, "The summary");
}

static int summarise(struct branch_query *query)
{
	struct summary *summary = zalloc(sizeof(*summary));
	int err = summary ? findings__search(&summary->findings, query) : -ENOMEM;

	query->priv = summary;
	for (size_t i = 0; !err && i < summary->findings.nr; i++) {
		const struct finding *finding = &summary->findings.all[i];

		if (finding->cycles >= MIN_GAIN * summary->findings.cycles)
			err = branch_table__add_row(&query->table, finding->cycles, finding);
	}
	if (err)
		return err;

	query->left_out = summary->findings.nr_judged;
	fitness__judge(&summary->fitness, query->recordings);
	return 0;
}

static void free_summary(struct branch_query *query)
{
	struct summary *summary = query->priv;

	if (summary)
		findings__exit(&summary->findings);
	free(summary);
}

static void fill_finding(const struct branch_query *query, const void *item,
			 bool errors __maybe_unused, struct branch_cell *row)
{
	const struct summary *summary = query->priv;
	const struct finding *finding = item;

	row[GAIN] = ratio_cell(finding->cycles, summary->findings.cycles);
	row[KIND] = text_cell(kinds[finding->kind].name);
	row[EVIDENCE] = text_cell(finding->evidence);
	row[ADVICE] = text_cell(advice_for(finding));
	row[PLACE] = place_cell(finding->place);
}

/* Breaks @text at spaces to fit @width, if that is not 0, and indents the lines after the first. */
static void print_wrapped(const char *first, const char *text, unsigned int width)
{
	char word[256];
	size_t column = strlen(first), start = column;

	fputs(first, stdout);
	while (*text) {
		size_t len = min(strcspn(text, " "), sizeof(word) - 1);

		if (column > start && width && column + 1 + len > width)
			column = printf("\n%*s", (int)start, "") - 1;
		else if (column > start)
			column += printf(" ");
		snprintf(word, len + 1, "%s", text);
		branch_fputs_plain(word, stdout);
		column += len;
		text += len + strspn(text + len, " ");
	}
	putchar('\n');
}

static void print_finding(const struct branch_query *query, size_t rank)
{
	const struct finding *finding = query->table.rows.all[rank].item;
	const struct branch_place *place = &finding->place;
	const struct summary *summary = query->priv;
	char number[24], name[MAX_NAME] = "an unknown function", where[256], text[512];

	if (finding->line)
		scnprintf(where, sizeof(where), "%s", finding->line);
	else
		scnprintf(where, sizeof(where), "%" PRIx64 " of %s", branch_place__address(place),
			  branch_place__dso(place) ?: "no object");
	if (place->sym)
		name__shorten(branch_place__symbol(place), name, sizeof(name));

	snprintf(number, sizeof(number), "%zu. ", rank + 1);
	scnprintf(text, sizeof(text), "%s at %s, in %s. Likely gain: %.1f%%.",
		  kinds[finding->kind].title, where, name,
		  100 * finding->cycles / summary->findings.cycles);
	print_wrapped(number, text, query->table.width);
	print_wrapped(INDENT, finding->evidence, query->table.width);
	print_wrapped(INDENT, advice_for(finding), query->table.width);
	if (query->table.show_inlined && branch_place__inlined(place))
		print_wrapped(INDENT "Inlined: ", branch_place__inlined(place), query->table.width);
}

static unsigned int hindered(const struct fitness *fitness)
{
	unsigned int all = 0;

	for (int i = 0; i < fitness->nr_problems; i++)
		all |= fitness->problems[i].hinders;
	return all;
}

static void print_fitness(const struct fitness *fitness, unsigned int width)
{
	unsigned int bad = hindered(fitness), good = bad ^ (FOR_BOLT | FOR_AUTOFDO);
	char text[512];

	scnprintf(text, sizeof(text), "To optimise %s, this recording is %s%s%s%s%s%s",
		  fitness->object ?: "its program",
		  good ? "good enough for " : "", good ? optimiser_names[good] : "",
		  good && bad ? ", but " : "",
		  bad ? "not good enough for " : "", bad ? optimiser_names[bad] : "",
		  bad ? ":" : ".");
	print_wrapped("", text, width);

	for (int i = 0; i < fitness->nr_problems; i++) {
		const struct problem *problem = &fitness->problems[i];

		scnprintf(text, sizeof(text), "%s: %s", optimiser_names[problem->hinders],
			  problem->text);
		print_wrapped(" - ", text, width);
	}
}

static void print_summary(const struct branch_query *query, size_t limit)
{
	size_t nr = query->table.rows.nr, shown = min(nr, limit ?: DEFAULT_TOP);
	const struct summary *summary = query->priv;

	putchar('\n');
	for (size_t i = 0; i < shown; i++)
		print_finding(query, i);

	if (!summary->findings.nr_judged)
		printf("Cannot tell: no selected branch ran often enough. Record for longer.\n");
	else if (!branch_profile__has_runs(query->recordings->profile))
		puts("Cannot tell of most faults in a filtered recording: record with -j any,u.");
	else if (!nr)
		printf("No branch was found that is worth changing.\n");
	else if (nr > shown)
		fprintf(stdout,
			"A gain is a rough estimate of the time saved. --top %zu lists all the findings.\n",
			nr);
	else
		printf("A gain is a rough estimate of the time saved.\n");
	putchar('\n');
	print_fitness(&summary->fitness, query->table.width);
}

static const char *truth(bool value)
{
	return value ? "true" : "false";
}

static void print_fitness_json(const struct branch_query *query)
{
	const struct summary *summary = query->priv;
	const struct fitness *fitness = &summary->fitness;

	printf("\"optimisers\": {\"dso\": ");
	if (fitness->object)
		branch_fputs_json(fitness->object, stdout);
	else
		printf("null");
	printf(", \"bolt\": %s, \"autofdo\": %s, \"agreement\": %.3f, \"problems\": [",
	       truth(!(hindered(fitness) & FOR_BOLT)), truth(!(hindered(fitness) & FOR_AUTOFDO)),
	       fitness->agreement);

	for (int i = 0; i < fitness->nr_problems; i++) {
		const struct problem *problem = &fitness->problems[i];

		fprintf(stdout,
			"%s\n  {\"kind\": \"%s\", \"hinders_bolt\": %s, \"hinders_autofdo\": %s, \"text\": ",
			i ? "," : "", problem->name, truth(problem->hinders & FOR_BOLT),
			truth(problem->hinders & FOR_AUTOFDO));
		branch_fputs_json(problem->text, stdout);
		putchar('}');
	}
	printf("]},\n");
}

static const struct branch_column finding_columns[] = {
	{ "estimated_gain",	NULL,	COLUMN_SHARE,		GAIN },
	{ "kind",		NULL,	COLUMN_TEXT,		KIND },
	{ "address",		NULL,	COLUMN_ADDRESS,		PLACE },
	{ "symbol",		NULL,	COLUMN_SYMBOL,		PLACE },
	{ "srcline",		NULL,	COLUMN_OWN_LINE,	PLACE },
	{ "dso",		NULL,	COLUMN_DSO,		PLACE },
	{ "inlined",		NULL,	COLUMN_INLINED,		PLACE },
	{ "evidence",		NULL,	COLUMN_TEXT,		EVIDENCE },
	{ "advice",		NULL,	COLUMN_TEXT,		ADVICE },
	{}
};

const struct branch_view branch_view__summary = {
	.name		= "summary",
	.columns	= finding_columns,
	.estimates	= true,
	.begin		= check_request,
	.run		= summarise,
	.fill		= fill_finding,
	.print		= print_summary,
	.print_json	= print_fitness_json,
	.end		= free_summary,
};
