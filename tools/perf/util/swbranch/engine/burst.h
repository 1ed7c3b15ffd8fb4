/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The engine's part of a burst: run a stopped thread ahead, filter its branches
 * and cut them into stacks.
 */
#ifndef __PERF_SWBRANCH_BURST_H
#define __PERF_SWBRANCH_BURST_H

#include "job.h"

struct burst;

/* Returns NULL and sets errno on failure. */
struct burst *burst__new(const struct engine_config *config);
/* Do @job, and write its answer. */
void burst__run(struct burst *burst, struct job *job);
/* Complete the drafts of the last job. This needs no stopped thread. */
void burst__finish(struct burst *burst);
struct runahead *burst__engine(struct burst *burst);

#endif /* __PERF_SWBRANCH_BURST_H */
