/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The pages that are kept from burst to burst: code and constants, from files.
 *
 * Nothing tells us when one changes. A burst may take it to be unchanged, but
 * then the thread's page has to be read and compared before the burst counts.
 * That can be done while the thread is running again. It misses only a change that
 * the thread undoes in that instant.
 */
#ifndef __PERF_RUNAHEAD_KEPT_H
#define __PERF_RUNAHEAD_KEPT_H

#include <linux/hashtable.h>

#include "mappings.h"

#define RA_KEPT_PAGES	4096

/**
 * struct ra_kept_page - a page of a file
 * @node: in the hash table
 * @key: which file, and where in it
 * @data: its content
 * @fingerprint: of @data
 * @has_changed: a thread's page once differed from @data, which is no longer used
 */
struct ra_kept_page {
	struct hlist_node	node;
	u64			key;
	u8			*data;
	u64			fingerprint;
	bool			has_changed;
};

/**
 * struct ra_kept - the kept pages. It starts as zeroes, with @frames set.
 * @frames: room for their contents
 * @nr: how many of @pages are in use
 * @by_key: the pages in use, hashed by key
 * @pages: in the order in which they were met
 */
struct ra_kept {
	u8			*frames;
	unsigned int		nr;
	DECLARE_HASHTABLE(by_key, 12);
	struct ra_kept_page	pages[RA_KEPT_PAGES];
};

/* The key of the page at @addr in @map, or 0 if it is not of a kind that is kept. */
u64 ra_kept__key(const struct ra_mapping *map, u64 addr);
struct ra_kept_page *ra_kept__find(struct ra_kept *kept, u64 key);
/* Keep a copy of @data under @key, which must be new. Returns NULL if there is no room. */
struct ra_kept_page *ra_kept__add(struct ra_kept *kept, u64 key, const u8 *data);
/* Compare @page with @data, just read from the thread. Returns false if they ever differed. */
bool ra_kept_page__check(struct ra_kept_page *page, const u8 *data);

/* Between bursts: forget all pages if there is no room for more. */
void ra_kept__make_room(struct ra_kept *kept);
void ra_kept__prefault(struct ra_kept *kept);

#endif /* __PERF_RUNAHEAD_KEPT_H */
