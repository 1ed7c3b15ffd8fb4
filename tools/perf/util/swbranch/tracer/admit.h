/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Deciding whether a thread may be visited, and preparing all that can be
 * prepared before it is seized.
 */
#ifndef __PERF_SWBRANCH_ADMIT_H
#define __PERF_SWBRANCH_ADMIT_H

#include "engines.h"
#include "parents.h"
#include "../task.h"

/**
 * struct admission - what is known of a thread that may be visited
 * @status: its state
 * @target: the files through which its memory is read
 * @key: which engine it needs
 * @claim: the visit's claim on the process (parents.h), which the caller must drop
 */
struct admission {
	struct task_status	status;
	struct ra_target	target;
	struct engine_key	key;
	struct claim		claim;
};

/*
 * May the thread that @report names be visited? Returns VISIT_COMPLETE if so, or else why
 * not, with details in @report. Either way, the caller must close @admission's target and
 * drop its claim. With @is_ours, the thread is our tracee already.
 */
enum visit_end admit(struct admission *admission, const struct swbranch_config *config,
		     struct visit_report *report, bool is_ours);

#endif /* __PERF_SWBRANCH_ADMIT_H */
