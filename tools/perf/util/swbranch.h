/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The software source of branch stacks, as "perf record" sees it.
 *
 * It stands in for one event. The kernel's side of that event supplies only
 * the side-band records; its samples come from a tracer process, through a ring
 * buffer like the kernel's. Every function but swbranch__new() accepts a NULL
 * source, and then does nothing.
 */
#ifndef __PERF_SWBRANCH_H
#define __PERF_SWBRANCH_H

#include <linux/compiler.h>
#include <linux/types.h>

#include "debug.h"

struct mmap;
struct swbranch;
struct swbranch_request;

typedef int swbranch_push_fn(struct mmap *map, void *to, void *buf, size_t size);

#ifdef HAVE_LIBZYDIS_SUPPORT

static inline bool swbranch__is_built(void)
{
	return true;
}

struct swbranch *swbranch__new(struct swbranch_request *request);
int swbranch__before_open(struct swbranch *sw);
int swbranch__start(struct swbranch *sw);
int swbranch__push(struct swbranch *sw, void *to, swbranch_push_fn *push);
void swbranch__stop(struct swbranch *sw);
void swbranch__delete(struct swbranch *sw);

#else

static inline bool swbranch__is_built(void)
{
	return false;
}

static inline struct swbranch *swbranch__new(struct swbranch_request *request __maybe_unused)
{
	pr_err("This perf has no software branch source, which needs x86-64 and a build with Zydis.\n"
	       "Drop --branch-source=sw to use the hardware.\n");
	return NULL;
}

static inline int swbranch__before_open(struct swbranch *sw __maybe_unused)
{
	return 0;
}

static inline int swbranch__start(struct swbranch *sw __maybe_unused)
{
	return 0;
}

static inline int swbranch__push(struct swbranch *sw __maybe_unused, void *to __maybe_unused,
				 swbranch_push_fn *push __maybe_unused)
{
	return 0;
}

static inline void swbranch__stop(struct swbranch *sw __maybe_unused)
{
}

static inline void swbranch__delete(struct swbranch *sw __maybe_unused)
{
}

#endif /* HAVE_LIBZYDIS_SUPPORT */
#endif /* __PERF_SWBRANCH_H */
