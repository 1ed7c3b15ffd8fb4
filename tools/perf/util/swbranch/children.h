/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hint for -p on a master process whose children do the work.
 */
#ifndef __PERF_SWBRANCH_CHILDREN_H
#define __PERF_SWBRANCH_CHILDREN_H

#include <linux/types.h>

struct children;

/* Note the present descendants of @pids, the argument of -p. Each function accepts NULL. */
struct children *children__new(const char *pids);
/* If the descendants have since used more CPU time than @sampled_ns, say how to record them. */
void children__hint(const struct children *children, u64 sampled_ns);
void children__delete(struct children *children);

#endif /* __PERF_SWBRANCH_CHILDREN_H */
