/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hashmap whose keys are numbers, such as thread ids.
 */
#ifndef __PERF_SWBRANCH_IDMAP_H
#define __PERF_SWBRANCH_IDMAP_H

#include <linux/compiler.h>

#include "util/hashmap.h"

static inline size_t idmap__hash(long id, void *ctx __maybe_unused)
{
	return id;
}

static inline bool idmap__equal(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

static inline void idmap__init(struct hashmap *map)
{
	hashmap__init(map, idmap__hash, idmap__equal, NULL);
}

/* The value for @id, which is 0 if there is none. */
static inline long idmap__get(const struct hashmap *map, long id)
{
	long value = 0;

	hashmap__find(map, id, &value);
	return value;
}

/* A @value of 0 removes @id. */
static inline void idmap__set(struct hashmap *map, long id, long value)
{
	if (value)
		hashmap__set(map, id, value, NULL, NULL);
	else
		hashmap__delete(map, id, NULL, NULL);
}

#endif /* __PERF_SWBRANCH_IDMAP_H */
