// SPDX-License-Identifier: GPL-2.0
#include <linux/bits.h>
#include <linux/kernel.h>
#include <string.h>
#include <sys/mman.h>

#include "cache.h"
#include "util/swbranch/memory/fingerprint.h"
#include "util/swbranch/memory/prefault.h"
#include "util/swbranch/native/code.h"

#define TAG_MASK	(BIT(RA_TAG_BITS) - 1)
#define OPCODE_JMP	0xe9

static void empty_tlb(struct ra_cache *cache)
{
	memset(cache->cpu->code_tlb, 0xff, sizeof(cache->cpu->code_tlb));
	cache->code_version = cache->shadow->code_version;
}

void ra_cache__sync(struct ra_cache *cache)
{
	if (cache->code_version != cache->shadow->code_version)
		empty_tlb(cache);
}

static void empty(struct ra_cache *cache)
{
	cache->code_used = ra_stubs_end - ra_stubs;
	cache->nr_pages = 0;
	hash_init(cache->by_fingerprint);
	memset(cache->straddlers, 0, sizeof(cache->straddlers));
	empty_tlb(cache);
}

bool ra_cache__init(struct ra_cache *cache, struct ra_cpu *cpu, struct ra_shadow *shadow)
{
	if (!ra_code__map(RA_CACHE_CODE_SIZE, &cache->code, &cache->runnable))
		return false;

	memcpy(cache->code, ra_stubs, ra_stubs_end - ra_stubs);
	cpu->code = cache->runnable;
	cache->cpu = cpu;
	cache->shadow = shadow;
	empty(cache);
	return true;
}

void ra_cache__exit(struct ra_cache *cache)
{
	ra_code__unmap(RA_CACHE_CODE_SIZE, cache->code, cache->runnable);
}

void ra_cache__prefault(struct ra_cache *cache)
{
	size_t used = cache->code_used, left = RA_CACHE_CODE_SIZE - used;

	ra_code__prefault(cache->code + used, cache->runnable + used, left);
	ra_prefault(&cache->pages[cache->nr_pages],
		    (RA_CACHE_PAGES - cache->nr_pages) * sizeof(*cache->pages),
		    MADV_POPULATE_WRITE);
}

static struct ra_code_page *find_page(struct ra_cache *cache, u64 fingerprint)
{
	struct ra_code_page *page;

	hash_for_each_possible(cache->by_fingerprint, page, node, fingerprint) {
		if (page->fingerprint == fingerprint)
			return page;
	}

	page = &cache->pages[cache->nr_pages++];
	*page = (struct ra_code_page) { .fingerprint = fingerprint };
	hash_add(cache->by_fingerprint, &page->node, fingerprint);
	return page;
}

static struct ra_code_tlb_entry *tlb_entry(struct ra_cache *cache)
{
	return &cache->cpu->code_tlb[cache->cpu->page / RA_PAGE_SIZE % RA_CODE_TLB_ENTRIES];
}

/* The table of blocks for the page that is about to run, or NULL if the page is unreadable. */
static u32 *find_table(struct ra_cache *cache)
{
	struct ra_code_tlb_entry *entry = tlb_entry(cache);
	u64 addr = cache->cpu->page, fingerprint;

	ra_cache__sync(cache);
	if (entry->page == addr)
		return entry->blocks;

	fingerprint = ra_shadow__fingerprint(cache->shadow, addr);
	if (!fingerprint)
		return NULL;
	entry->page = addr;
	entry->blocks = find_page(cache, fingerprint)->blocks;
	return entry->blocks;
}

bool ra_cache__ran_stale_code(struct ra_cache *cache)
{
	struct ra_code_page *page = container_of(tlb_entry(cache)->blocks, struct ra_code_page,
						 blocks[0]);

	return page->fingerprint != ra_shadow__fingerprint(cache->shadow, cache->cpu->page);
}

/* The slot of the block at @offset, or else an empty one, for which a block may be evicted. */
static u32 *find_slot(u32 *blocks, u32 offset)
{
	u32 *own = &blocks[offset / 4];

	for (u32 *slot = own; slot < own + RA_PROBES; slot++) {
		if (!*slot || !((*slot ^ offset) & TAG_MASK))
			return slot;
	}
	*own = 0;
	return own;
}

static u32 translate(struct ra_cache *cache, const u8 *bytes, size_t size, u32 offset)
{
	u32 start = cache->code_used;

	cache->code_used += ra_block__translate(&cache->memo, bytes, size, offset,
						cache->code + start, cache->code);
	return start;
}

static const u8 *find_straddler(struct ra_cache *cache, u64 ip)
{
	const u8 *rest = ra_shadow__code(cache->shadow, ip + ra_left_in_page(ip));
	size_t head = ra_left_in_page(ip);
	struct ra_straddler *straddler;
	u8 joined[32] = { [RA_MAX_INSN_SIZE] = head };
	u64 key;

	if (!rest)
		return NULL;
	memcpy(mempcpy(joined, ra_shadow__code(cache->shadow, ip), head), rest,
	       RA_MAX_INSN_SIZE - head);
	key = ra_fingerprint(joined, sizeof(joined));

	straddler = &cache->straddlers[hash_64(key, RA_STRADDLER_BITS)];
	if (straddler->key != key) {
		straddler->key = key;
		straddler->code = translate(cache, joined, RA_MAX_INSN_SIZE, ip % RA_PAGE_SIZE);
	}
	return cache->runnable + straddler->code;
}

static void write_jump(struct ra_cache *cache, u32 at, u32 to)
{
	s32 distance = to - (at + RA_CALL_SIZE);

	cache->code[at] = OPCODE_JMP;
	memcpy(cache->code + at + 1, &distance, sizeof(distance));
}

const u8 *ra_cache__find(struct ra_cache *cache, const struct ra_exit *from)
{
	u64 ip = cache->cpu->regs[RA_IP];
	u32 offset = ip % RA_PAGE_SIZE, link = 0, *blocks, *slot;
	bool straddles = from && from->kind == RA_EXIT_STRADDLE;

	/* Link no exit after a write to code: @from may belong to the page's old content. */
	if (from && from->kind == RA_EXIT_LINK &&
	    cache->code_version == cache->shadow->code_version)
		link = (const u8 *)from - RA_CALL_SIZE - cache->runnable;

	if (cache->code_used + RA_MAX_BLOCK_CODE > RA_CACHE_CODE_SIZE ||
	    cache->nr_pages == RA_CACHE_PAGES) {
		empty(cache);
		link = 0;
	}

	cache->cpu->page = ip - offset;
	blocks = find_table(cache);
	if (!blocks)
		return NULL;
	if (straddles)
		return find_straddler(cache, ip);

	slot = find_slot(blocks, offset);
	if (!*slot) {
		/* If the exit is the last code in the cache, overwrite it with the new block. */
		if (link + RA_CALL_SIZE + sizeof(*from) == cache->code_used) {
			cache->code_used = link;
			link = 0;
		}
		*slot = translate(cache, ra_shadow__code(cache->shadow, ip), ra_left_in_page(ip),
				  offset) << RA_TAG_BITS | (offset & TAG_MASK);
	}
	if (link)
		write_jump(cache, link, *slot >> RA_TAG_BITS);
	return cache->runnable + (*slot >> RA_TAG_BITS);
}
