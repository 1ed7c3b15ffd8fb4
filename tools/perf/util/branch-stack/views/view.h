/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The views of "perf branch". Each turns a branch profile into rows.
 */
#ifndef __PERF_BRANCH_STACK_VIEWS_VIEW_H
#define __PERF_BRANCH_STACK_VIEWS_VIEW_H

#include "util/branch-stack/profile/reader.h"
#include "util/branch-stack/views/table.h"

struct branch_history;
struct flow_graph;

/* A total that shares are taken of, and the same total by group. */
struct branch_whole {
	u64		count;
	struct tally	tally;
};

/**
 * struct branch_query - what a view works on
 * @recordings: one, or the old and the new
 * @filter: from -j, or 0
 * @table: takes the rows
 * @every_row: keep the rows that the view would omit as uninformative (--all, CSV, JSON)
 * @left_out: how many candidates the view omitted; in the summary, how many sites it judged
 * @notes: takes a line for each thing that the view left out
 * @whole: for each recording, the denominator of the view's shares
 * @history: set if the view has &branch_view.estimates
 * @items: what branch_query__alloc() has given
 * @output: from -o, or NULL
 * @export_format: from --format, or NULL
 * @priv: the view's own
 */
struct branch_query {
	struct branch_recording	recordings[2];
	u64			filter;
	struct branch_table	table;
	bool			every_row;
	size_t			left_out;
	FILE			*notes;
	struct branch_whole	whole[2];
	struct branch_history	*history;
	struct keyed_list	items;
	const char		*output;
	const char		*export_format;
	void			*priv;
};

/**
 * struct branch_view - a subcommand
 * @name: its name
 * @columns: of its rows; NULL if it prints for itself, to stdout
 * @legend: lines that explain its table
 * @spare: see &struct branch_table
 * @compares: it reads two recordings
 * @follows_flow: it needs runs, and branches of every kind. The profile is not
 *	filtered by kind: the view applies that part of the filter to its rows.
 * @shows_prediction: it has figures that need prediction to be recorded
 * @estimates: it needs &branch_query.history
 * @begin: optional, called before the samples are read
 * @run: adds the rows once the samples are read. Returns 0, -ENOMEM, or an error that it printed.
 * @fill: makes a row, if there are @columns
 * @print: optional, prints in place of the aligned table
 * @print_json: optional, prints more members of the JSON object, each with a comma after it
 * @end: optional, frees what @begin and @run made
 */
struct branch_view {
	const char			*name;
	const struct branch_column	*columns;
	const char			*legend;
	const char * const		*spare;
	bool				compares;
	bool				follows_flow;
	bool				shows_prediction;
	bool				estimates;
	int				(*begin)(struct branch_query *query);
	int				(*run)(struct branch_query *query);
	branch_fill_fn			fill;
	void				(*print)(const struct branch_query *query, size_t limit);
	void				(*print_json)(const struct branch_query *query);
	void				(*end)(struct branch_query *query);
};

extern const struct branch_view branch_view__sites, branch_view__edges, branch_view__targets;
extern const struct branch_view branch_view__loops, branch_view__paths;
extern const struct branch_view branch_view__diff, branch_view__graph;
extern const struct branch_view branch_view__lines, branch_view__calls;
extern const struct branch_view branch_view__summary, branch_view__export;

/* The name of a PERF_BR_* value. */
struct branch_cell type_cell(u8 type);

/* As flow_graph__from_profile(), for the function that holds @place. */
int function_graph(struct flow_graph *graph, const struct branch_recording *recording,
		   const struct branch_place *place);

/**
 * struct found_loop - a loop of a recording
 * @latch: the jump back that closes it
 * @iterations: how often it went round
 * @exits: and how often it was left
 * @share_error: the error of @iterations divided by the number of all runs
 */
struct found_loop {
	const struct branch_edge	*latch;
	u64				iterations;
	u64				exits;
	double				share_error;
};

/* Calls @fn for the selected loops of each function that has a jump back taken @least times. */
int visit_loops(struct branch_query *query, u64 least,
		int (*fn)(void *arg, const struct found_loop *loop), void *arg);

/* For a view's @begin: refuses a filter by kind, saying that @what needs them all. */
int branch_query__need_all_kinds(const struct branch_query *query, const char *what);

/* The first site of the busiest selected object, preferring programs to libraries. Or NULL. */
const struct branch_site *main_object_site(const struct branch_recording *recording);

/* Does @edge call a function, or jump to the start of another? */
bool edge_is_call(const struct branch_recording *recording, const struct branch_edge *edge);

/* Zeroed memory for a row's item, which lasts as long as @query, or NULL. */
void *branch_query__alloc(struct branch_query *query, size_t size);

/**
 * struct site_odds - how a site went
 * @taken: how often it was taken
 * @not_taken: and how often not, or 0
 * @known: @not_taken is known. False if the recording has no odds, or if no run ends
 *	at or passes the site; @taken then counts the site's entries.
 */
struct site_odds {
	u64	taken;
	u64	not_taken;
	bool	known;
};

struct site_odds site_odds(const struct branch_profile *profile, const struct branch_site *site);

/* site_odds() by tally group: @odds->whole is how often the site ran. */
void site_odds__tally(const struct branch_profile *profile, const struct branch_site *site,
		      struct tally_share *odds);

/* Sets @whole to the executions of all sites, plus the entries that the filter could not judge. */
void branch_view__executions(const struct branch_profile *profile, struct branch_whole *whole);

#endif /* __PERF_BRANCH_STACK_VIEWS_VIEW_H */
