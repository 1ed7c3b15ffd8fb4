// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cache.h"
#include "cpu.h"

/* Code that is rewritten again and again must not make a bucket slow. */
#define MAX_CHAIN	8

static void reset(struct ra_cache *cache)
{
	cache->code_used = ra_stubs_end - ra_stubs;
	/* Offset 0 ends a chain. */
	cache->blocks_used = sizeof(struct ra_block);
}

static u8 *map_code(int fd, int prot)
{
	void *code = mmap(NULL, RA_CACHE_CODE_SIZE, prot, MAP_SHARED, fd, 0);

	return code == MAP_FAILED ? NULL : code;
}

bool ra_cache__init(struct ra_cache *cache, void *blocks)
{
	int fd = memfd_create("translated code", MFD_CLOEXEC);

	if (fd < 0)
		return false;
	if (!ftruncate(fd, RA_CACHE_CODE_SIZE)) {
		cache->code = map_code(fd, PROT_READ | PROT_WRITE);
		cache->runnable = map_code(fd, PROT_READ | PROT_EXEC);
	}
	close(fd);
	if (!cache->code || !cache->runnable)
		return false;

	memcpy(cache->code, ra_stubs, ra_stubs_end - ra_stubs);
	cache->blocks = blocks;
	reset(cache);
	return true;
}

void ra_cache__exit(struct ra_cache *cache)
{
	if (cache->code)
		munmap(cache->code, RA_CACHE_CODE_SIZE);
	if (cache->runnable)
		munmap(cache->runnable, RA_CACHE_CODE_SIZE);
}

static bool is_full(const struct ra_cache *cache)
{
	return cache->code_used + RA_MAX_BLOCK_CODE > RA_CACHE_CODE_SIZE ||
	       cache->blocks_used + sizeof(struct ra_block) + RA_MAX_BLOCK_SIZE >
	       RA_CACHE_BLOCKS_SIZE;
}

/* The offset in the page is the part of an address that is the same in every process. */
static u32 *bucket_of(struct ra_cache *cache, const u8 *bytes, u64 ip)
{
	u64 head[2] = {}, key = ip % RA_PAGE_SIZE;

	if (ra_left_in_page(ip) >= sizeof(head))
		memcpy(head, bytes, sizeof(head));
	else
		memcpy(head, bytes, ra_left_in_page(ip));
	key = key * GOLDEN_RATIO_64 + head[0];
	key = (key ^ key >> 32) * GOLDEN_RATIO_64 + head[1];
	return &cache->buckets[hash_64(key ^ key >> 32, RA_CACHE_HASH_BITS)];
}

static bool matches(const struct ra_block *block, struct ra_shadow *shadow, const u8 *bytes, u64 ip)
{
	size_t head = ra_left_in_page(ip);

	if (block->size <= head)
		return !memcmp(block->bytes, bytes, block->size);

	/* Only a lone instruction reaches into the next page. */
	if (block->nr_insns > 1 || memcmp(block->bytes, bytes, head))
		return false;
	bytes = ra_shadow__code(shadow, ip + head);
	return bytes && !memcmp(block->bytes + head, bytes, block->size - head);
}

bool ra_cache__matches(const struct ra_block *block, struct ra_shadow *shadow, u64 ip)
{
	const u8 *bytes = ra_shadow__code(shadow, ip);

	return bytes && matches(block, shadow, bytes, ip);
}

static struct ra_block *translate(struct ra_cache *cache, struct ra_shadow *shadow,
				  const u8 *bytes, u64 ip)
{
	struct ra_block *block = (void *)(cache->blocks + cache->blocks_used);
	size_t head = ra_left_in_page(ip), size;
	u8 *code = cache->code + cache->code_used;
	u8 joined[RA_MAX_INSN_SIZE];

	size = ra_block__translate(block, bytes, head, code, cache->code);
	if (!size) {
		const u8 *rest = ra_shadow__code(shadow, ip + head);

		if (!rest)
			return NULL;
		memcpy(joined, bytes, head);
		memcpy(joined + head, rest, sizeof(joined) - head);
		while (!size && head < sizeof(joined))
			size = ra_block__translate(block, joined, ++head, code, cache->code);
	}
	block->code = cache->runnable + cache->code_used;
	cache->code_used += size;
	cache->blocks_used += PERF_ALIGN(sizeof(*block) + block->size, sizeof(u64));
	return block;
}

static struct ra_block *search(struct ra_cache *cache, struct ra_shadow *shadow, u32 offset,
			       const u8 *bytes, u64 ip)
{
	for (int i = 0; offset && i < MAX_CHAIN; i++) {
		struct ra_block *block = (void *)(cache->blocks + offset);

		if (matches(block, shadow, bytes, ip))
			return block;
		offset = block->chain;
	}
	return NULL;
}

struct ra_block *ra_cache__find(struct ra_cache *cache, struct ra_shadow *shadow, u64 ip,
				struct ra_block **guess)
{
	const u8 *bytes = ra_shadow__code(shadow, ip);
	struct ra_block *block = *guess;
	u32 *bucket;

	if (!bytes)
		return NULL;
	if (block && matches(block, shadow, bytes, ip))
		goto found;

	bucket = bucket_of(cache, bytes, ip);
	block = search(cache, shadow, *bucket, bytes, ip);
	if (!block) {
		if (is_full(cache)) {
			reset(cache);
			memset(cache->buckets, 0, sizeof(cache->buckets));
			memset(cache->recent, 0, sizeof(cache->recent));
			guess = ra_cache__guess(cache, ip);
		}
		block = translate(cache, shadow, bytes, ip);
		if (!block)
			return NULL;
		block->chain = *bucket;
		*bucket = (u8 *)block - cache->blocks;
	}
	*guess = block;
found:
	block->ip = ip;
	block->code_version = shadow->code_version;
	return block;
}
