// SPDX-License-Identifier: GPL-2.0
/*
 * Allocating a profile's edges and runs, and growing the tables that find them.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/branch-stack/profile/store.h"

#define FIRST_BITS	14
/* A table of under 2^LARGE_BITS slots stays in the CPU's cache, together with its items. */
#define LARGE_BITS	17
#define HUGE_PAGE	(2 << 20)
#define CHUNK_SIZE	(STORE_CHUNK_WORDS * sizeof(u64))

/* Asks for huge pages, so that a random access costs a cache miss but no TLB miss. */
static void *zalloc_huge(size_t size)
{
	void *area;

	if (size < HUGE_PAGE)
		return zalloc(size);

	area = aligned_alloc(HUGE_PAGE, size);
	if (!area)
		return NULL;
	madvise(area, size, MADV_HUGEPAGE);
	return memset(area, 0, size);
}

static void put(struct store_table *table, struct store_slot slot)
{
	size_t at = store_table__first(table, slot.hash), last = ((size_t)1 << table->bits) - 1;

	while (table->slots[at & last].handle)
		at++;
	table->slots[at & last] = slot;
	table->nr++;
}

static int make_room(struct store_table *table)
{
	size_t size = table->slots ? (size_t)1 << table->bits : 0;
	struct store_table larger = { .bits = size ? table->bits + 1 : FIRST_BITS };

	/* Keep a small table only a quarter full: that costs little, and saves collisions. */
	if (table->nr < (table->bits < LARGE_BITS ? size / 4 : size / 4 * 3))
		return 0;

	larger.slots = zalloc_huge(sizeof(*larger.slots) << larger.bits);
	if (!larger.slots)
		return -ENOMEM;
	for (size_t i = 0; i < size; i++) {
		if (table->slots[i].handle)
			put(&larger, table->slots[i]);
	}
	free(table->slots);
	*table = larger;
	return 0;
}

int run_store__init(struct run_store *store)
{
	store->used = 1;
	return make_room(&store->edges) ?: make_room(&store->runs);
}

void run_store__drop_tables(struct run_store *store)
{
	zfree(&store->edges.slots);
	zfree(&store->runs.slots);
}

void run_store__exit(struct run_store *store)
{
	run_store__drop_tables(store);
	for (int i = 0; i < STORE_CHUNKS && store->chunks[i]; i++)
		free(store->chunks[i]);
}

/* Allocates @size bytes. Returns their handle, or 0 without memory. */
static u32 take(struct run_store *store, size_t size)
{
	u64 words = size / sizeof(u64), chunk = (store->used + words - 1) / STORE_CHUNK_WORDS;

	if (chunk >= STORE_CHUNKS)
		return 0;
	store->chunks[chunk] = store->chunks[chunk] ?: zalloc_huge(CHUNK_SIZE);
	if (!store->chunks[chunk])
		return 0;
	store->used = max(store->used, chunk * STORE_CHUNK_WORDS) + words;
	return store->used - words;
}

void *run_store__alloc(struct run_store *store, size_t size)
{
	u32 handle = take(store, size);

	return handle ? run_store__item(store, handle) : NULL;
}

static void *add_item(struct run_store *store, struct store_table *table, u32 hash, size_t size)
{
	u32 handle = make_room(table) ? 0 : take(store, size);

	if (!handle)
		return NULL;
	put(table, (struct store_slot) { hash, handle });
	return run_store__item(store, handle);
}

static struct branch_edge *findnew_edge(struct run_store *store, const struct run_key *key)
{
	u32 hash = run_key__hash(key, 0);
	size_t at = store_table__first(&store->edges, hash);
	struct branch_edge *edge;

	while ((edge = run_store__next(store, &store->edges, hash, &at))) {
		if (run_key__has_edge(key, edge))
			return edge;
	}

	edge = add_item(store, &store->edges, hash, sizeof(*edge));
	if (!edge)
		return NULL;
	edge->from_object = key->from_object;
	edge->to_object = key->to_object;
	edge->from = key->from;
	edge->to = key->to;
	edge->in_tx = key->in_tx;
	edge->fell_through = key->fell_through;
	return edge;
}

struct branch_run *run_store__add(struct run_store *store, const struct run_key *key, u32 hash)
{
	struct branch_edge *edge = findnew_edge(store, key);
	struct branch_run *run = edge ? add_item(store, &store->runs, hash, sizeof(*run)) : NULL;

	if (!run)
		return NULL;
	run->edge = edge;
	run->length = key->length;
	run->next = edge->runs;
	edge->runs = run;
	return run;
}

static void *likely_item(const struct run_store *store, const struct store_table *table, u32 hash)
{
	size_t at = store_table__first(table, hash);

	return run_store__next(store, table, hash, &at);
}

static void prefetch_slot(const struct store_table *table, u32 hash)
{
	__builtin_prefetch(&table->slots[store_table__first(table, hash)]);
}

/* Three passes, for slots, runs and edges. Each reads what the one before has prefetched. */
void run_store__prefetch(const struct run_store *store, const struct run_key *keys,
			 const u32 *hashes, int nr)
{
	const struct branch_run *runs[STORE_BATCH];
	int i;

	if (store->runs.bits <= LARGE_BITS)
		return;

	for (i = 0; i < nr; i++)
		prefetch_slot(&store->runs, hashes[i]);
	for (i = 0; i < nr; i++) {
		runs[i] = likely_item(store, &store->runs, hashes[i]);
		if (runs[i])
			__builtin_prefetch(&runs[i]->low);
		else
			prefetch_slot(&store->edges, run_key__hash(&keys[i], 0));
	}
	for (i = 0; i < nr; i++) {
		const struct branch_edge *edge = runs[i] ? runs[i]->edge :
			likely_item(store, &store->edges, run_key__hash(&keys[i], 0));

		if (edge) {
			__builtin_prefetch(edge);
			__builtin_prefetch(&edge->type);
		}
	}
}
