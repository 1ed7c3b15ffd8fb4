/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Remembering where functions lie, so that all addresses in one can be treated alike.
 */
#ifndef __PERF_BRANCH_STACK_REPORT_FUNCTIONS_H
#define __PERF_BRANCH_STACK_REPORT_FUNCTIONS_H

#include <linux/hash.h>
#include <linux/types.h>

#define FUNCTION_CACHE_BITS	16
/* A slot stands for 64 bytes of code. */
#define FUNCTION_CACHE_SHIFT	6

struct thread;

/**
 * struct function_range - run-time addresses that all resolve to one symbol
 * @start: the first
 * @size: how many there are
 * @space: the caller's id for the address space that they are in
 */
struct function_range {
	u64	start;
	u32	size;
	u32	space;
};

/**
 * struct function_cache - functions that were looked up before. It starts as zeroes.
 * @last: the one that was found last, in which the next address is likely to be
 * @slots: by a hash of an address within the function
 */
struct function_cache {
	struct function_range	last;
	struct function_range	slots[1 << FUNCTION_CACHE_BITS];
};

static inline bool function_range__has(const struct function_range *range, u32 space, u64 address)
{
	return address - range->start < range->size && range->space == space;
}

static inline struct function_range *function_cache__slot(struct function_cache *cache, u32 space,
							  u64 address)
{
	return &cache->slots[((address >> FUNCTION_CACHE_SHIFT) + hash_32(space, 32)) %
			     (1 << FUNCTION_CACHE_BITS)];
}

/* The start of the function at @address if that is remembered, or else @address. */
static inline u64 function_cache__start(struct function_cache *cache, u32 space, u64 address)
{
	if (!function_range__has(&cache->last, space, address)) {
		const struct function_range *slot = function_cache__slot(cache, space, address);

		if (!function_range__has(slot, space, address))
			return address;
		cache->last = *slot;
	}
	return cache->last.start;
}

/* The same, but a function that is not remembered is looked up in @thread's maps. */
u64 function_cache__learn(struct function_cache *cache, u32 space, struct thread *thread,
			  u64 address);

#endif /* __PERF_BRANCH_STACK_REPORT_FUNCTIONS_H */
