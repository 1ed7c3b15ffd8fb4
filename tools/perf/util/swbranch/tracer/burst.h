/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One burst: run a stopped thread ahead, filter its branches and cut them into
 * samples.
 */
#ifndef __PERF_SWBRANCH_BURST_H
#define __PERF_SWBRANCH_BURST_H

#include <linux/types.h>
#include <sys/types.h>

#include "pace.h"

struct burst;
struct swbranch_config;

struct burst *burst__new(const struct swbranch_config *config);
bool burst__run(struct burst *burst, pid_t pid, pid_t tid, struct burst_plan *plan, u64 period);
void burst__forget(struct burst *burst, pid_t pid);

#endif /* __PERF_SWBRANCH_BURST_H */
