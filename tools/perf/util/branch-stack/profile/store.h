/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a profile keeps its edges and runs while it counts.
 *
 * With perf's hashmap and malloc(), a million edges would take twice the memory
 * and their lookups could not be prefetched.
 */
#ifndef __PERF_BRANCH_STACK_PROFILE_STORE_H
#define __PERF_BRANCH_STACK_PROFILE_STORE_H

#include <linux/compiler.h>

#include "util/branch-stack/binary/object.h"
#include "util/branch-stack/profile/profile.h"

/* Identifies a run. Without @length, it identifies the run's edge. */
struct run_key {
	struct branch_object	*from_object;
	struct branch_object	*to_object;
	u64			from;
	u64			to;
	u32			length;
	bool			in_tx;
	bool			fell_through;
};

/* An item's handle counts words from the start of the first chunk. No item has 0. */
struct store_slot {
	u32	hash;
	u32	handle;
};

/* A hash table, at most three quarters full. A collision takes the next slot. */
struct store_table {
	struct store_slot	*slots;
	size_t			nr;
	u8			bits;
};

/* How many runs are looked up together, so that their cache misses overlap. */
#define STORE_BATCH		32
#define STORE_CHUNK_WORDS	262144
#define STORE_CHUNKS		16384

struct run_store {
	struct store_table	edges;
	struct store_table	runs;
	/* The handle of the next word that is free. */
	u64			used;
	u64			*chunks[STORE_CHUNKS];
};

/* @store starts out zeroed. Returns 0 or -ENOMEM. */
int run_store__init(struct run_store *store);
/* Frees the hash tables, but not the edges and runs. */
void run_store__drop_tables(struct run_store *store);
void run_store__exit(struct run_store *store);

/* Zeroed memory, which lasts as long as the store, or NULL. @size is a multiple of 8. */
void *run_store__alloc(struct run_store *store, size_t size);

/* Adds a run that run_store__find() did not find, and its edge if new. NULL without memory. */
struct branch_run *run_store__add(struct run_store *store, const struct run_key *key, u32 hash);

/* The hash of the run with @key's edge and @length. A @length of 0 gives the edge's hash. */
static inline u32 run_key__hash(const struct run_key *key, u32 length)
{
	u64 hash = (key->from + (uintptr_t)key->from_object) * 0x9e3779b97f4a7c15ULL +
		   (key->to + (uintptr_t)key->to_object) * 0xc2b2ae3d27d4eb4fULL + length;

	return (hash ^ hash >> 32) * 0xd6e8feb86659fd93ULL >> 32;
}

static inline bool run_key__has_edge(const struct run_key *key, const struct branch_edge *edge)
{
	return edge->from == key->from && edge->to == key->to &&
	       edge->from_object == key->from_object && edge->to_object == key->to_object &&
	       edge->in_tx == key->in_tx && edge->fell_through == key->fell_through;
}

static inline void *run_store__item(const struct run_store *store, u32 handle)
{
	return store->chunks[handle / STORE_CHUNK_WORDS] + handle % STORE_CHUNK_WORDS;
}

static inline size_t store_table__first(const struct store_table *table, u32 hash)
{
	return hash >> (32 - table->bits);
}

/* The next item with @hash, probing from slot *@at, or NULL. Moves *@at past that item. */
static inline void *run_store__next(const struct run_store *store, const struct store_table *table,
				    u32 hash, size_t *at)
{
	for (;;) {
		struct store_slot slot = table->slots[(*at)++ & (((size_t)1 << table->bits) - 1)];

		if (unlikely(!slot.handle))
			return NULL;
		if (likely(slot.hash == hash))
			return run_store__item(store, slot.handle);
	}
}

static inline struct branch_run *run_store__find(const struct run_store *store,
						 const struct run_key *key, u32 hash)
{
	size_t at = store_table__first(&store->runs, hash);
	struct branch_run *run;

	do {
		run = run_store__next(store, &store->runs, hash, &at);
	} while (run && unlikely(run->length != key->length || !run_key__has_edge(key, run->edge)));
	return run;
}

/* Prefetches what finding or adding these @nr runs will read. @nr is at most STORE_BATCH. */
void run_store__prefetch(const struct run_store *store, const struct run_key *keys,
			 const u32 *hashes, int nr);

#endif /* __PERF_BRANCH_STACK_PROFILE_STORE_H */
