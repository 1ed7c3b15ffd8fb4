// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/mman.h>

#include "fingerprint.h"
#include "kept.h"
#include "prefault.h"

u64 ra_kept__key(const struct ra_mapping *map, u64 addr)
{
	/* Key by mapping: a loader maps one page both as constants and as data to relocate. */
	u64 words[] = { map->dev, map->inode, map->offset, addr - map->start };

	if (map->backing != RA_BACKING_LOCAL_FILE || map->shared || map->prot & PROT_WRITE)
		return 0;
	return ra_fingerprint((u8 *)words, sizeof(words));
}

struct ra_kept_page *ra_kept__find(struct ra_kept *kept, u64 key)
{
	struct ra_kept_page *page;

	hash_for_each_possible(kept->by_key, page, node, key) {
		if (page->key == key)
			return page;
	}
	return NULL;
}

static u8 *next_frame(struct ra_kept *kept)
{
	return kept->frames + kept->nr * RA_PAGE_SIZE;
}

struct ra_kept_page *ra_kept__add(struct ra_kept *kept, u64 key, const u8 *data)
{
	struct ra_kept_page *page = &kept->pages[kept->nr];

	if (kept->nr == RA_KEPT_PAGES)
		return NULL;

	*page = (struct ra_kept_page) {
		.key		= key,
		.data		= memcpy(next_frame(kept), data, RA_PAGE_SIZE),
		.fingerprint	= ra_fingerprint(data, RA_PAGE_SIZE),
	};
	hash_add(kept->by_key, &page->node, key);
	kept->nr++;
	return page;
}

bool ra_kept_page__check(struct ra_kept_page *page, const u8 *data)
{
	page->has_changed |= !!memcmp(page->data, data, RA_PAGE_SIZE);
	return !page->has_changed;
}

void ra_kept__make_room(struct ra_kept *kept)
{
	if (kept->nr < RA_KEPT_PAGES)
		return;
	kept->nr = 0;
	hash_init(kept->by_key);
}

void ra_kept__prefault(struct ra_kept *kept)
{
	ra_prefault(next_frame(kept), (RA_KEPT_PAGES - kept->nr) * RA_PAGE_SIZE,
		    MADV_POPULATE_WRITE);
}
