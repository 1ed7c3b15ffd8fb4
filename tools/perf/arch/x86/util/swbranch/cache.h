/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The translated blocks. They are filed under the fingerprint of their page, so
 * there is nothing to invalidate when code changes, and processes share them
 * wherever they load it. Blocks of one page jump straight to each other.
 */
#ifndef __PERF_RUNAHEAD_CACHE_H
#define __PERF_RUNAHEAD_CACHE_H

#include <linux/hashtable.h>
#include <linux/sizes.h>

#include "memo.h"
#include "util/swbranch/memory/shadow.h"

/* The cache is emptied when it reaches either of these limits. */
#define RA_CACHE_CODE_SIZE	SZ_32M
#define RA_CACHE_PAGES		4096

#define RA_STRADDLER_BITS	12

/**
 * struct ra_code_page - one content of a page of code
 * @node: in the hash table
 * @fingerprint: of that content
 * @blocks: the table of its translated blocks, described at RA_PROBES
 */
struct ra_code_page {
	struct hlist_node	node;
	u64			fingerprint;
	u32			blocks[RA_PAGE_SIZE / 4 + RA_PROBES];
};

/**
 * struct ra_straddler - an instruction that lies in two pages
 * @key: a fingerprint of its bytes and its offset
 * @code: where its translation starts
 */
struct ra_straddler {
	u64	key;
	u32	code;
};

/**
 * struct ra_cache - the cache
 * @cpu: the copy, whose code_tlb the cache fills
 * @shadow: the copy's memory
 * @code: the stubs and the translations, for writing
 * @runnable: the same memory, for running
 * @code_used: how much of it is in use
 * @code_version: @shadow's code_version when code_tlb was last emptied
 * @nr_pages: how many of @pages are in use
 * @by_fingerprint: a hash table of the pages in use
 * @straddlers: instructions that lie in two pages, indexed by a hash of their keys
 * @memo: the instructions that the translator has decoded
 * @pages: the pages of code, in the order in which they were met
 */
struct ra_cache {
	struct ra_cpu		*cpu;
	struct ra_shadow	*shadow;
	u8			*code;
	u8			*runnable;
	size_t			code_used;
	u64			code_version;
	unsigned int		nr_pages;
	DECLARE_HASHTABLE(by_fingerprint, 12);
	struct ra_straddler	straddlers[1 << RA_STRADDLER_BITS];
	struct ra_memo		memo;
	struct ra_code_page	pages[RA_CACHE_PAGES];
};

/* @cache must be zeroed. Sets errno on failure. */
bool ra_cache__init(struct ra_cache *cache, struct ra_cpu *cpu, struct ra_shadow *shadow);
void ra_cache__exit(struct ra_cache *cache);
/* Empty the TLB of code if the copy's code may have changed. */
void ra_cache__sync(struct ra_cache *cache);
/* Fault in the memory that the next translations will take. */
void ra_cache__prefault(struct ra_cache *cache);

/*
 * The translation of the code at the copy's ip, or NULL if that cannot be read.
 * @from is the exit that led there, or NULL. Linking may overwrite that exit.
 */
const u8 *ra_cache__find(struct ra_cache *cache, const struct ra_exit *from);
/* Has the page whose code has just run been changed meanwhile? */
bool ra_cache__ran_stale_code(struct ra_cache *cache);

#endif /* __PERF_RUNAHEAD_CACHE_H */
