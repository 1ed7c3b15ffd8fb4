// SPDX-License-Identifier: GPL-2.0
/*
 * perf branch: which way branches go, from a recording's branch stacks.
 */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/branch_filter.h>
#include <linux/kernel.h>
#include <subcmd/pager.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "util/auxtrace.h"
#include "util/branch-stack/binary/names.h"
#include "util/branch-stack/filter/judge.h"
#include "util/branch-stack/profile/history.h"
#include "util/branch-stack/views/view.h"
#include "util/debug.h"
#include "util/symbol.h"
#include "util/util.h"

#define DEFAULT_WIDTH	120
#define NR_SUGGESTIONS	3

/* The first is the default. */
static const struct branch_view * const views[] = {
	&branch_view__sites,
	&branch_view__edges,
	&branch_view__targets,
	&branch_view__loops,
	&branch_view__paths,
	&branch_view__diff,
	&branch_view__graph,
	&branch_view__lines,
	&branch_view__calls,
	&branch_view__summary,
	&branch_view__export,
};

static const char * const branch_usage[] = {
	"perf branch [<options>] [{sites|edges|targets|loops|paths|lines|calls|summary} [<symbol>]]",
	"perf branch [<options>] diff [<old file> <new file>]",
	"perf branch [<options>] graph <symbol>",
	"perf branch [<options>] export --format={callgrind|pprof} -o <file>",
	NULL
};

struct perf_branch {
	const struct branch_view	*view;
	struct branch_query		query;
	enum branch_format		format;
	const struct branch_column	*sort;
	unsigned int			top;
	struct branch_read_opts		read;
	/* The files from -i or, without any, the new file of "diff". */
	const char			**inputs;
	int				nr_inputs;
	const char			*old_input;
	const char			*symbols;
	/* What was written to query.notes: lines that each end in a newline. */
	char				*notes;
	size_t				notes_size;
};

static struct branch_recording *last_recording(struct perf_branch *branch)
{
	return &branch->query.recordings[branch->view->compares];
}

/* If --symbols selects no function with a sampled branch, suggests the nearest that have one. */
static void suggest_names(const struct branch_recording *recording, const char *typed, FILE *fp)
{
	struct { const char *name; int distance; } near[NR_SUGGESTIONS + 1] = {};
	const struct branch_site *site;
	const struct symbol *last = NULL;
	size_t nr;
	int i;

	for (i = 0; i < NR_SUGGESTIONS; i++)
		near[i].distance = INT_MAX;
	for (site = branch_profile__all_sites(recording->profile, &nr); nr--; site++) {
		struct branch_place place = site_place(recording, site);
		int distance;

		if (!place.sym || place.sym == last)
			continue;
		last = place.sym;
		if (name_list__has(branch_place__symbols, last->name) ||
		    branch_place__selected(&place))
			return;

		distance = name__distance(last->name, typed);
		for (i = NR_SUGGESTIONS; i && distance < near[i - 1].distance; i--)
			near[i] = near[i - 1];
		near[i].name = last->name;
		near[i].distance = distance;
	}

	for (i = 0; i < NR_SUGGESTIONS && near[i].name; i++) {
		fputs(i ? "  " : "No function of that name has a sampled branch. The nearest:\n  ",
		      fp);
		branch_fputs_plain(near[i].name, fp);
		fputc('\n', fp);
	}
}

static void add_notes(struct perf_branch *branch, bool unsorted)
{
	struct branch_recording *recording, *last = last_recording(branch);
	bool is_empty = !branch->query.table.rows.nr && !branch->query.left_out;
	FILE *fp = branch->query.notes;

	for (recording = branch->query.recordings; recording <= last; recording++) {
		const struct branch_totals *totals = branch_profile__totals(recording->profile);
		const char *prefix = !branch->view->compares ? "" :
				     recording == branch->query.recordings ? "Old: " : "New: ";

		branch_recording__fprintf_notes(recording, fp, prefix);
		if (branch->format == BRANCH_FORMAT_TABLE && branch->view->shows_prediction &&
		    totals->entries && !totals->with_prediction)
			fprintf(fp, "%sPrediction: not recorded.\n", prefix);
	}
	if (branch->view->columns && is_empty && (branch_place__symbols || symbol_conf.dso_list))
		fprintf(fp, "This view has nothing in the selected symbols and objects.\n");
	if (branch_place__symbols && is_empty)
		suggest_names(last, branch->symbols, fp);
	if (unsorted)
		fprintf(fp,
			"Cannot sort by %s, which this recording does not give: the order is the usual one.\n",
			branch->sort->key);
	fflush(fp);
}

static void fprintf_lines(const char *line, FILE *fp, const char *prefix)
{
	for (const char *end; !quiet && (end = strchr(line, '\n')); line = end + 1)
		fprintf(fp, "%s%.*s\n", prefix, (int)(end - line), line);
}

static void fprintf_heading(struct perf_branch *branch, FILE *fp, const char *prefix)
{
	struct branch_recording *recording, *last = last_recording(branch);

	for (recording = branch->query.recordings; recording <= last && !quiet; recording++) {
		const struct branch_totals *totals = branch_profile__totals(recording->profile);

		fprintf(fp, "%s%s: %" PRIu64 " entries in %" PRIu64 " samples\n%s", prefix,
			branch_recording__name(recording), totals->entries, totals->samples,
			prefix);
		branch_profile__fprintf_basis(recording->profile, fp);
		fputc('\n', fp);
	}
	fprintf_lines(branch->notes, fp, prefix);
}

/* Modifies branch->notes, by splitting it into lines in place. */
static void print_json_heading(struct perf_branch *branch)
{
	struct branch_recording *recording, *last = last_recording(branch);
	const char *comma = "";
	char *line, *rest;

	printf("{\n\"view\": \"%s\",\n\"recordings\": [", branch->view->name);
	for (recording = branch->query.recordings; recording <= last; recording++) {
		const struct branch_totals *totals = branch_profile__totals(recording->profile);

		printf("%s{\"file\": ", recording == branch->query.recordings ? "" : ", ");
		branch_fputs_json(branch_recording__name(recording), stdout);
		printf(", \"samples\": %" PRIu64 ", \"entries\": %" PRIu64 ", \"runs\": %" PRIu64
		       ", \"impossible_runs\": %" PRIu64 ", \"observations\": %" PRIu64
		       ", \"bursts\": %" PRIu64 "}",
		       totals->samples, totals->entries, totals->runs, totals->impossible,
		       totals->observations, totals->bursts);
	}

	printf("],\n\"notes\": [");
	for (line = strtok_r(branch->notes, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		fputs(comma, stdout);
		branch_fputs_json(line, stdout);
		comma = ", ";
	}
	printf("],\n");
}

static void print_rows(struct perf_branch *branch)
{
	struct branch_table *table = &branch->query.table;

	if (branch->format == BRANCH_FORMAT_TABLE) {
		setup_pager();
		fprintf_heading(branch, stdout, "# ");
		if (branch->view->print)
			return branch->view->print(&branch->query, branch->top);
		fprintf_lines(table->rows.nr ? branch->view->legend : "No rows.\n", stdout, "# ");
		fprintf_lines("\n", stdout, "#");
	} else if (branch->format == BRANCH_FORMAT_CSV) {
		fprintf_heading(branch, stderr, "");
	} else {
		fprintf_lines(branch->notes, stderr, "");
		print_json_heading(branch);
		if (branch->view->print_json)
			branch->view->print_json(&branch->query);
	}

	branch_table__fprintf(table, branch->top ?: table->rows.nr, branch->format, stdout);
	if (branch->format == BRANCH_FORMAT_JSON)
		printf("\n}\n");
}

static void show_names(const struct branch_recording *recording)
{
	const struct branch_site *site;
	const struct symbol *last = NULL;
	size_t nr;

	for (site = branch_profile__all_sites(recording->profile, &nr); nr--; site++) {
		const struct symbol *sym = site_place(recording, site).sym;

		if (sym && sym != last)
			name_list__show(branch_place__symbols, sym->name);
		last = sym;
	}
}

static int read_recordings(struct perf_branch *branch)
{
	struct branch_recording *recording, *last = last_recording(branch);
	struct branch_query *query = &branch->query;
	int err = 0;

	branch->read.filter = query->filter;
	if (branch->view->follows_flow)
		branch->read.filter &= ~BRANCH_FILTER_KINDS;

	if (branch->old_input)
		err = branch_recording__add(query->recordings, branch->old_input);
	for (int i = 0; i < (branch->nr_inputs ?: 1); i++)
		err = err ?: branch_recording__add(last, branch->inputs[i]);

	/* Refuse all that can be refused before a long read. */
	for (recording = branch->query.recordings; recording <= last; recording++)
		err = err ?: branch_recording__open(recording, &branch->read);
	if (err)
		return err;
	if (branch->view->estimates) {
		query->history = branch_history__new(last->profile);
		if (!query->history)
			return -ENOMEM;
	}
	err = branch->view->begin ? branch->view->begin(query) : 0;

	for (recording = branch->query.recordings; recording <= last; recording++) {
		err = err ?: branch_recording__read(recording);
		if (!err && branch_place__symbols)
			show_names(recording);
	}
	return err ?: query->history ? branch_history__estimate(query->history) : 0;
}

static int run(struct perf_branch *branch)
{
	const struct branch_view *view = branch->view;
	struct branch_query *query = &branch->query;
	int err = read_recordings(branch), sorting;

	if (err)
		return err;

	if (view->follows_flow && view->columns &&
	    !branch_profile__has_runs(query->recordings->profile))
		fprintf(query->notes, "There are no %s to show without straight-line runs.\n",
			view->name);
	else
		err = view->run(query);

	sorting = err ? 0 : branch_table__sort(&query->table, branch->sort);
	if (sorting == -ENOMEM)
		return sorting;

	add_notes(branch, sorting == -ENODATA);
	if (!err && view->columns)
		print_rows(branch);
	else
		fprintf_lines(branch->notes, stderr, "");
	return err;
}

static int run_and_clean_up(struct perf_branch *branch)
{
	struct branch_recording *recording, *last = last_recording(branch);
	struct branch_query *query = &branch->query;
	int err = -ENOMEM;

	query->table.columns = branch->view->columns;
	query->table.spare = branch->view->spare;
	query->table.fill = branch->view->fill;
	query->table.query = query;
	query->notes = open_memstream(&branch->notes, &branch->notes_size);
	if (branch->symbols)
		branch_place__symbols = name_list__new(branch->symbols);
	if (query->notes && (branch_place__symbols || !branch->symbols))
		err = run(branch);
	if (query->notes)
		fclose(query->notes);
	if (err == -ENOMEM)
		pr_err("Out of memory.\n");

	if (branch->view->end)
		branch->view->end(query);
	branch_table__exit(&query->table);
	branch_history__delete(query->history);
	for (size_t i = 0; i < query->items.nr; i++)
		free(query->items.all[i].item);
	free(query->items.all);
	for (recording = branch->query.recordings; recording <= last; recording++)
		branch_recording__close(recording);
	free(branch->notes);
	free(branch->inputs);
	name_list__delete(branch_place__symbols);
	return err;
}

static int add_input(const struct option *opt, const char *path, int unset)
{
	struct perf_branch *branch = opt->value;

	if (unset)
		return -1;
	branch->inputs[branch->nr_inputs++] = path;
	return 0;
}

static int count_standard_inputs(const struct perf_branch *branch)
{
	int nr = branch->old_input && !strcmp(branch->old_input, "-");

	for (int i = 0; i < branch->nr_inputs; i++)
		nr += !strcmp(branch->inputs[i], "-");
	return nr;
}

/* Returns what is wrong with the words after the options, or NULL. */
static const char *take_arguments(struct perf_branch *branch, int argc, const char **argv)
{
	size_t i = 0;

	while (argc && i < ARRAY_SIZE(views) && strcmp(argv[0], views[i]->name))
		i++;
	if (i == ARRAY_SIZE(views))
		return "unknown view";
	branch->view = views[i];

	if (!branch->view->compares) {
		if (argc > 2 || (argc == 2 && branch->symbols))
			return "give one symbol, or a list with --symbols";
		if (argc == 2)
			branch->symbols = argv[1];
	} else {
		if (argc > 3 || (argc == 3 && branch->nr_inputs))
			return "diff takes two files";
		branch->old_input = argc > 1 ? argv[1] : "perf.data.old";
		if (!branch->nr_inputs)
			branch->inputs[branch->nr_inputs++] = argc > 2 ? argv[2] : "perf.data";
	}
	if (count_standard_inputs(branch) > 1)
		return "only one of the files can be standard input";
	return NULL;
}

int cmd_branch(int argc, const char **argv)
{
	const char *names[ARRAY_SIZE(views) + 1] = {};
	const char *sort = NULL, *mistake;
	struct itrace_synth_opts itrace = {};
	struct perf_branch branch = {
		.query.table.width	= DEFAULT_WIDTH,
		.read.itrace		= &itrace,
		.inputs			= calloc(argc + 1, sizeof(*branch.inputs)),
	};
	bool csv = false, json = false;
	const struct option options[] = {
		OPT_CALLBACK('i', "input", &branch, "file",
			     "a recording or a folder of them; repeat it to add up", add_input),
		OPT_BOOLEAN('f', "force", &branch.read.force, "don't complain, do it"),
		OPT_CALLBACK('j', "branch-filter", &branch.query.filter, "filter",
			     "only these branches, as in perf record",
			     branch_decoder__parse_filter),
		OPT_STRING('c', "comms", &symbol_conf.comm_list_str, "comm[,comm...]",
			   "only samples of these commands"),
		OPT_STRING(0, "pid", &symbol_conf.pid_list_str, "pid[,pid...]",
			   "only samples of these processes"),
		OPT_STRING(0, "tid", &symbol_conf.tid_list_str, "tid[,tid...]",
			   "only samples of these threads"),
		OPT_STRING(0, "time", &branch.read.time, "str",
			   "only samples in these spans of time, as in perf report"),
		OPT_CALLBACK_OPTARG(0, "itrace", &itrace, NULL, "opts",
				    "make branch stacks from a trace, as in perf report",
				    itrace_parse_synth_opts),
		OPT_STRING('d', "dsos", &symbol_conf.dso_list_str, "dso[,dso...]",
			   "only branches in these objects"),
		OPT_STRING('S', "symbols", &branch.symbols, "symbol[,symbol...]",
			   "only branches in these symbols"),
		OPT_BOOLEAN(0, "csv", &csv, "print comma-separated values"),
		OPT_BOOLEAN(0, "json", &json, "print JSON"),
		OPT_STRING('s', "sort", &sort, "field", "order the rows by this field"),
		OPT_UINTEGER('n', "top", &branch.top, "print only the first n rows"),
		OPT_BOOLEAN(0, "all", &branch.query.every_row,
			    "also diff's changes that may be chance, and a graph's cold blocks"),
		OPT_BOOLEAN(0, "inline", &branch.query.table.show_inlined,
			    "under each row, the functions that are inlined there"),
		OPT_STRING(0, "format", &branch.query.export_format, "callgrind|pprof",
			   "what export writes"),
		OPT_STRING('o', "output", &branch.query.output, "file", "where export writes"),
		OPT_UINTEGER('w', "width", &branch.query.table.width,
			     "fit the table in n columns; 0 for whole names"),
		OPT_CALLBACK(0, "symfs", NULL, "directory",
			     "look for binaries relative to this directory", symbol__config_symfs),
		OPT_STRING('k', "vmlinux", &symbol_conf.vmlinux_name, "file", "vmlinux pathname"),
		OPT_STRING(0, "kallsyms", &symbol_conf.kallsyms_name, "file", "kallsyms pathname"),
		OPT_BOOLEAN(0, "demangle", &symbol_conf.demangle, "demangle symbols (the default)"),
		OPT_BOOLEAN('q', "quiet", &quiet, "print no notes or warnings"),
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_END()
	};
	size_t i;

	if (!branch.inputs)
		return -ENOMEM;
	for (i = 0; i < ARRAY_SIZE(views); i++)
		names[i] = views[i]->name;
	argc = parse_options_subcommand(argc, argv, options, names, (const char **)branch_usage,
					0);

	mistake = take_arguments(&branch, argc, argv);
	if (!mistake && csv && json)
		mistake = "choose one of --csv and --json";
	if (!mistake && !branch.view->columns && (csv || json || sort || branch.top))
		mistake = "graph and export have no rows for --csv, --json, --sort or --top";
	if (!mistake && branch.view != &branch_view__export &&
	    (branch.query.output || branch.query.export_format))
		mistake = "--format and --output are for export";
	if (mistake)
		usage_with_options_msg(branch_usage, options, "%s", mistake);

	branch.format = csv ? BRANCH_FORMAT_CSV : json ? BRANCH_FORMAT_JSON : BRANCH_FORMAT_TABLE;
	branch.query.every_row |= csv || json;
	if (sort) {
		branch.sort = branch_columns__find(branch.view->columns, sort);
		if (!branch.sort)
			return -EINVAL;
	}
	/* perf's sym_list splits names at their commas, so use it only to read "file://" lists. */
	if (branch.symbols && strstr(branch.symbols, "file://"))
		symbol_conf.sym_list_str = branch.symbols;
	if (symbol__validate_sym_arguments())
		return -EINVAL;
	symbol_conf.try_vmlinux_path = !symbol_conf.vmlinux_name;
	return run_and_clean_up(&branch);
}
