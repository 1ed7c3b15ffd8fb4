/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Annotate's branch view: what the branch profile says of each instruction.
 *
 * A command adds its samples and calls annotate_branch__finish(). From then on
 * symbol__annotate() gives each line its figures, as the one text that every
 * interface shows. Without branch stacks all of this does nothing.
 */
#ifndef __PERF_BRANCH_STACK_ANNOTATE_FIGURES_H
#define __PERF_BRANCH_STACK_ANNOTATE_FIGURES_H

#include <linux/types.h>
#include <stdio.h>

struct addr_location;
struct evsel;
struct map_symbol;
struct perf_sample;
struct symbol;
struct thread;

/* Code is hot above, or cold below, these shares of its function's highest coverage. */
#define ANNOTATE_BRANCH__HOT	0.75
#define ANNOTATE_BRANCH__COLD	0.01

/* These return 0 or a negative errno. The sample's stack must be as it was recorded. */
int annotate_branch__add_sample(struct evsel *evsel, struct thread *thread,
				struct perf_sample *sample);
int annotate_branch__finish(void);

/* Forgets the samples. Call it before deleting their session. */
void annotate_branch__exit(void);

/* Sets al->sym for a sample in stripped code, if @name may match an UNNAMED_FUNCTION. */
void annotate_branch__resolve(const char *name, struct addr_location *al);

/*
 * Does @name, a list as in binary/names.h, select @sym? may_select() is a guess, for use until
 * annotate_branch__add_entries() has seen all names. Without branch stacks, @name must be exact.
 */
bool annotate_branch__may_select(const char *name, const struct symbol *sym);
bool annotate_branch__selects(const char *name, const struct symbol *sym);

/*
 * Gives each function that @name selects, and that has branches, a histogram entry if it lacks
 * one. A NULL @name selects the functions seen only in stack samples, which make no entry.
 */
int annotate_branch__add_entries(const char *name);

/* Sets &annotation_line.branches and .heat in a function that was just disassembled. */
int annotate_branch__describe(struct map_symbol *ms);

/* Moves the cycles of a function's impossible blocks to blocks without a start. */
int annotate_branch__drop_impossible(struct map_symbol *ms);

/* What was left out and how to record it, as lines for the caller to free, or NULL. */
char *annotate_branch__notes(void);

/* Prints the same notes as "# " lines, on the first call only. */
void annotate_branch__fprintf_notes(FILE *fp);

/* The TUI's bottom line, or NULL if there are no branch stacks. */
const char *annotate_branch__helpline(void);

#endif /* __PERF_BRANCH_STACK_ANNOTATE_FIGURES_H */
