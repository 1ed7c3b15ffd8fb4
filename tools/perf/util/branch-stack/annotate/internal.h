/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The profile behind annotate's branch view.
 */
#ifndef __PERF_BRANCH_STACK_ANNOTATE_INTERNAL_H
#define __PERF_BRANCH_STACK_ANNOTATE_INTERNAL_H

#include "util/branch-stack/annotate/figures.h"
#include "util/branch-stack/profile/profile.h"

/* One profile adds up all events and threads, as the annotations that it feeds do. */
extern struct annotated_profile {
	struct branch_decoder	*decoder;
	struct branch_profile	*profile;
	/* The first sample's event and thread, for adding hist entries that no sample made. */
	struct evsel		*evsel;
	struct thread		*thread;
	/* The function names given on the command line, or NULL. */
	struct name_list	*names;
	bool			finished;
	bool			noted;
} annotated;

/*
 * The function at @offset, or NULL. If @name may match an UNNAMED_FUNCTION,
 * stripped code is first given such symbols.
 */
struct symbol *annotate_branch__find_function(const char *name, struct map *map, u64 offset);

#endif /* __PERF_BRANCH_STACK_ANNOTATE_INTERNAL_H */
