/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the summary says: the branches that are worth changing, and whether the
 * recording suits the optimisers.
 */
#ifndef __PERF_BRANCH_STACK_VIEWS_ADVICE_H
#define __PERF_BRANCH_STACK_VIEWS_ADVICE_H

#include "util/branch-stack/views/view.h"

enum finding_kind {
	FINDING_UNPREDICTABLE,
	FINDING_ONE_TARGET,
	FINDING_NEARLY_ALWAYS_TAKEN,
	FINDING_SHORT_LOOP,
};

/**
 * struct finding - a line of source that is worth changing
 * @kind: why
 * @place: its branch, or the costliest one if the compiler made several
 * @line: as branch_place__own_line() gives it, or NULL
 * @cycles: a guess at what the change would save, in the sampled code
 * @own_cycles: the part of @cycles that is due to the branch at @place
 * @indirect: its branch is an indirect one
 * @evidence: a sentence or two
 */
struct finding {
	enum finding_kind	kind;
	struct branch_place	place;
	char			*line;
	double			cycles;
	double			own_cycles;
	bool			indirect;
	char			*evidence;
};

/**
 * struct findings - the result of a search. It starts out zeroed.
 * @query: what is searched
 * @all: the findings
 * @nr: how many
 * @room: the capacity of @all
 * @nr_judged: the sites that ran often enough to be judged
 * @cycles: a guess at the cycles that all the sampled code took
 */
struct findings {
	struct branch_query	*query;
	struct finding		*all;
	size_t			nr;
	size_t			room;
	size_t			nr_judged;
	double			cycles;
};

/* Returns 0 or -ENOMEM. */
int findings__search(struct findings *findings, struct branch_query *query);
void findings__exit(struct findings *findings);

enum optimiser { FOR_BOLT = 1, FOR_AUTOFDO = 2 };

#define MAX_PROBLEMS	6

/**
 * struct fitness - whether a recording suits BOLT and AutoFDO
 * @object: the name of the program that is judged, or NULL
 * @agreement: the overlap of the edges of one half of the observations with the other's
 * @problems: each with a name for scripts, the FOR_* optimisers that it hinders, and advice
 * @nr_problems: how many
 */
struct fitness {
	const char	*object;
	double		agreement;
	struct problem {
		const char	*name;
		unsigned int	hinders;
		char		text[200];
	}		problems[MAX_PROBLEMS];
	int		nr_problems;
};

/* Judges for the selected object that has most branches. @fitness starts out zeroed. */
void fitness__judge(struct fitness *fitness, const struct branch_recording *recording);

#endif /* __PERF_BRANCH_STACK_VIEWS_ADVICE_H */
