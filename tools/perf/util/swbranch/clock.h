/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SWBRANCH_CLOCK_H
#define __PERF_SWBRANCH_CLOCK_H

#include <time.h>
#include <linux/time64.h>
#include <linux/types.h>

static inline u64 clock__ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static inline u64 clock__now(void)
{
	return clock__ns(CLOCK_MONOTONIC);
}

static inline struct timespec clock__timespec(u64 ns)
{
	return (struct timespec) { .tv_sec = ns / NSEC_PER_SEC, .tv_nsec = ns % NSEC_PER_SEC };
}

#endif /* __PERF_SWBRANCH_CLOCK_H */
