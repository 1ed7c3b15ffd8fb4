/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The engine's caches grow while a thread is stopped, and a page fault in a virtual
 * machine can take longer than a burst. So their next part is faulted in beforehand.
 */
#ifndef __PERF_RUNAHEAD_PREFAULT_H
#define __PERF_RUNAHEAD_PREFAULT_H

#include <linux/kernel.h>
#include <linux/sizes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tlb.h"

#define RA_PREFAULT_SIZE	SZ_256K

/* Fault in the start of the @left free bytes at @next. Before Linux 5.14 this does nothing. */
static inline void ra_prefault(void *next, size_t left, int advice)
{
	madvise(next - (size_t)next % getpagesize(), min_t(size_t, left, RA_PREFAULT_SIZE), advice);
}

#endif /* __PERF_RUNAHEAD_PREFAULT_H */
