/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The size and the marking of the software source's stacks, for their writer and their readers.
 */
#ifndef __PERF_SWBRANCH_STACKS_H
#define __PERF_SWBRANCH_STACKS_H

#include <linux/perf_event.h>

/* Marks the first stack of a burst. The flag is free for this, as every stack's ip is exact. */
#define SAMPLE_MISC_STARTS_BURST	PERF_RECORD_MISC_EXACT_IP

#define BRANCH_DEPTH_DEFAULT	32
#define BRANCH_DEPTH_MAX	1024

#endif /* __PERF_SWBRANCH_STACKS_H */
