/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing a profile for other tools. Each format is given the code that ran, in order.
 */
#ifndef __PERF_BRANCH_STACK_VIEWS_EXPORT_H
#define __PERF_BRANCH_STACK_VIEWS_EXPORT_H

#include "util/branch-stack/views/view.h"

/**
 * struct exported_insn - an instruction that ran
 * @place: where it is
 * @count: how many runs include it
 * @site: if it is a branch, its site; otherwise NULL
 */
struct exported_insn {
	struct branch_place		place;
	u64				count;
	const struct branch_site	*site;
};

/*
 * Calls @fn for each selected instruction that ran, by object and offset.
 * Without a binary or runs, only branches are known.
 */
int export__visit_insns(const struct branch_recording *recording,
			int (*fn)(void *arg, const struct exported_insn *insn), void *arg);

/* As branch_place__frames(), but gives at least one frame, and names the last after the symbol. */
int export__frames(const struct branch_place *place, struct source_frame frames[MAX_FRAMES]);

/* Both need at least one selected branch in @recording, and return 0 or -ENOMEM. */
int export__callgrind(const struct branch_recording *recording, FILE *fp);
int export__pprof(const struct branch_recording *recording, FILE *fp);

#endif /* __PERF_BRANCH_STACK_VIEWS_EXPORT_H */
