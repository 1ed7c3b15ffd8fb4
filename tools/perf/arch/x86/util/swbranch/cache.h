/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The translated blocks. They are found by content, so there is nothing to
 * invalidate when code changes, and processes share them wherever they load it.
 */
#ifndef __PERF_RUNAHEAD_CACHE_H
#define __PERF_RUNAHEAD_CACHE_H

#include <linux/hash.h>

#include "block.h"
#include "util/swbranch/memory/shadow.h"

#define RA_CACHE_HASH_BITS	17
#define RA_CACHE_RECENT_BITS	12
#define RA_CACHE_CODE_SIZE	(16 << 20)
#define RA_CACHE_BLOCKS_SIZE	(16 << 20)

/*
 * Blocks are apart from their code, because writing near running code stalls the
 * CPU. The code is mapped twice: writable at @code, and executable at @runnable.
 */
struct ra_cache {
	u8	*code;
	u8	*runnable;
	u8	*blocks;
	size_t	code_used;
	size_t	blocks_used;
	/* By address: a guess for where a burst starts, or an indirect branch goes. */
	struct ra_block *recent[1 << RA_CACHE_RECENT_BITS];
	u32	buckets[1 << RA_CACHE_HASH_BITS];
};

static inline struct ra_block **ra_cache__guess(struct ra_cache *cache, u64 ip)
{
	return &cache->recent[hash_64(ip, RA_CACHE_RECENT_BITS)];
}

/* @cache is zeroed, and @blocks has the size above. Sets errno on failure. */
bool ra_cache__init(struct ra_cache *cache, void *blocks);
void ra_cache__exit(struct ra_cache *cache);
/* Is @block what the copy's memory holds at @ip? */
bool ra_cache__matches(const struct ra_block *block, struct ra_shadow *shadow, u64 ip);
/*
 * The block at @ip, or NULL if it cannot be read. *@guess is tried first and then
 * updated. When the cache is full it is emptied: only the result stays valid.
 */
struct ra_block *ra_cache__find(struct ra_cache *cache, struct ra_shadow *shadow, u64 ip,
				struct ra_block **guess);

#endif /* __PERF_RUNAHEAD_CACHE_H */
