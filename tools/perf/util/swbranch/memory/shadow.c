// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <string.h>
#include <sys/mman.h>

#include "fingerprint.h"
#include "shadow.h"

static unsigned int index_of(u64 addr)
{
	return addr / RA_PAGE_SIZE % RA_TLB_ENTRIES;
}

/* A tag that never matches in TLB entry @index: the address of a page with another index. */
static u64 no_page(unsigned int index)
{
	return (index ^ RA_TLB_ENTRIES / 2) * RA_PAGE_SIZE;
}

static void clear_entry(struct ra_shadow *shadow, unsigned int index)
{
	shadow->tlb[index].read = no_page(index);
	shadow->tlb[index].write = no_page(index);
}

/* Make the next access to @page, through any of its addresses, miss the TLB. */
static void intercept(struct ra_shadow *shadow, const struct ra_page *page)
{
	clear_entry(shadow, index_of(page->addr));
	for (unsigned int i = 0; page->shared && i < shadow->nr_pages; i++) {
		if (shadow->pages[i].owner == page->owner)
			clear_entry(shadow, index_of(shadow->pages[i].addr));
	}
}

void ra_shadow__init(struct ra_shadow *shadow, struct ra_tlb_entry *tlb, void *frames)
{
	ra_mappings__probe();
	shadow->tlb = tlb;
	shadow->frames = frames;
	shadow->kept.frames = frames + (1 + RA_MAX_PAGES) * RA_PAGE_SIZE;
	for (int i = 0; i < RA_TLB_ENTRIES; i++)
		clear_entry(shadow, i);
}

void ra_shadow__start(struct ra_shadow *shadow, const struct ra_target *target)
{
	while (shadow->nr_pages) {
		unsigned int index = index_of(shadow->pages[--shadow->nr_pages].addr);

		clear_entry(shadow, index);
		shadow->buckets[index] = NULL;
	}
	shadow->split.from = NULL;
	shadow->has_clock = false;
	shadow->code_version++;
	ra_kept__make_room(&shadow->kept);
	ra_tracee__select(&shadow->tracee, target);
}

/* Find an earlier alias of shared @page: a JIT may write at one address and run at another. */
static struct ra_page *find_owner(struct ra_shadow *shadow, struct ra_page *page)
{
	for (struct ra_page *other = shadow->pages; page->shared && other < page; other++) {
		if (other->shared && other->offset == page->offset &&
		    other->inode == page->inode && other->dev == page->dev)
			return other;
	}
	return page;
}

static u8 *frame_of(struct ra_shadow *shadow, const struct ra_page *page)
{
	return shadow->frames + (1 + (page - shadow->pages)) * RA_PAGE_SIZE;
}

static bool fill(struct ra_shadow *shadow, struct ra_page *page, const struct ra_mapping *map)
{
	u64 key = ra_kept__key(map, page->addr);
	struct ra_kept_page *kept = key ? ra_kept__find(&shadow->kept, key) : NULL;

	if (kept && !kept->has_changed && shadow->tracee.target->may_assume) {
		page->assumed = kept;
		page->data = kept->data;
		page->fingerprint = kept->fingerprint;
		return true;
	}

	if (!ra_tracee__read_page(&shadow->tracee, map, page->addr, page->data))
		return false;
	if (key && !kept && !ra_tracee__has_copied(&shadow->tracee, map, page->addr))
		kept = ra_kept__add(&shadow->kept, key, page->data);
	if (kept && ra_kept_page__check(kept, page->data))
		page->fingerprint = kept->fingerprint;
	return true;
}

bool ra_shadow__confirm(struct ra_shadow *shadow)
{
	struct ra_page *page, *end = shadow->pages + shadow->nr_pages;
	struct ra_tracee *tracee = &shadow->tracee;
	bool is_right = true;

	ra_tracee__select(tracee, tracee->target);
	for (page = shadow->pages; page < end; page++) {
		u8 data[RA_PAGE_SIZE] __aligned(64);
		struct ra_mapping map;
		u64 key;

		if (!page->assumed)
			continue;
		if (!ra_tracee__mapping(tracee, page->addr, page->prot & ~PROT_WRITE, &map))
			return false;
		/* If another file is mapped here now, fail but leave the kept page valid. */
		key = ra_kept__key(&map, page->addr);
		if ((key && key != page->assumed->key) ||
		    !ra_tracee__read_page(tracee, &map, page->addr, data))
			return false;
		is_right &= ra_kept_page__check(page->assumed, data);
	}
	return is_right;
}

static struct ra_page *fetch(struct ra_shadow *shadow, u64 addr, int prot)
{
	struct ra_page *page = &shadow->pages[shadow->nr_pages];
	struct ra_mapping map;

	if (shadow->nr_pages == RA_MAX_PAGES ||
	    !ra_tracee__mapping(&shadow->tracee, addr, prot, &map))
		return NULL;

	*page = (struct ra_page) {
		.addr = addr,
		.data = frame_of(shadow, page),
		.next = shadow->buckets[index_of(addr)],
		.dev = map.dev,
		.inode = map.inode,
		.offset = map.offset + addr - map.start,
		.prot = map.prot,
		.shared = map.shared,
	};
	page->owner = find_owner(shadow, page);
	page->data = page->owner->data;
	if (map.backing == RA_BACKING_CLOCK) {
		/* Use the live page: in a copy taken mid-update, the vDSO would spin forever. */
		page->data = ra_mappings__clock_page(&map, addr);
		shadow->has_clock = true;
	} else if (page->owner == page && !fill(shadow, page, &map)) {
		return NULL;
	}
	if (!page->data)
		return NULL;

	shadow->buckets[index_of(addr)] = page;
	shadow->nr_pages++;
	return page;
}

static void finish_split_write(struct ra_shadow *shadow)
{
	memcpy(shadow->split.to[0], shadow->split.from, shadow->split.size[0]);
	memcpy(shadow->split.to[1], shadow->split.from + shadow->split.size[0],
	       shadow->split.size[1]);
	shadow->split.from = NULL;
}

static struct ra_page *find_page(struct ra_shadow *shadow, u64 addr, int prot)
{
	struct ra_page *page = shadow->buckets[index_of(addr)];
	struct ra_mapping map;

	if (shadow->split.from)
		finish_split_write(shadow);

	addr -= addr % RA_PAGE_SIZE;
	while (page && page->addr != addr)
		page = page->next;
	if (!page)
		return fetch(shadow, addr, prot);

	/* page->prot may have come from an outdated list of mappings: ask again. */
	if (!(page->prot & prot)) {
		if (!ra_tracee__mapping(&shadow->tracee, addr, prot, &map))
			return NULL;
		page->prot = map.prot;
		/* Move to the page's own frame, as a kept page must not be written to. */
		if (!page->shared && map.prot & PROT_WRITE) {
			page->data = memmove(frame_of(shadow, page), page->data, RA_PAGE_SIZE);
			page->fingerprint = 0;
			intercept(shadow, page);
		}
	}
	return page;
}

static struct ra_page *find_data_page(struct ra_shadow *shadow, u64 addr, bool write)
{
	struct ra_page *page = find_page(shadow, addr, write ? PROT_WRITE : PROT_READ);

	if (page && write) {
		page->owner->fingerprint = 0;
		shadow->code_version += page->owner->is_code;
	}
	return page;
}

u8 *ra_shadow__data(struct ra_shadow *shadow, u64 addr, bool write)
{
	struct ra_page *page = find_data_page(shadow, addr, write);

	return page ? page->data + addr % RA_PAGE_SIZE : NULL;
}

static struct ra_page *find_code_page(struct ra_shadow *shadow, u64 addr)
{
	struct ra_page *page = find_page(shadow, addr, PROT_EXEC);

	if (page && !page->owner->is_code) {
		page->owner->is_code = true;
		intercept(shadow, page);
	}
	return page;
}

const u8 *ra_shadow__code(struct ra_shadow *shadow, u64 addr)
{
	struct ra_page *page = find_code_page(shadow, addr);

	return page ? page->data + addr % RA_PAGE_SIZE : NULL;
}

u64 ra_shadow__fingerprint(struct ra_shadow *shadow, u64 addr)
{
	struct ra_page *page = find_code_page(shadow, addr);

	if (!page)
		return 0;
	if (!page->owner->fingerprint)
		page->owner->fingerprint = ra_fingerprint(page->data, RA_PAGE_SIZE);
	return page->owner->fingerprint;
}

/* Our copies of two neighbouring pages are not neighbours: join the halves in a buffer. */
static void *split_operand(struct ra_shadow *shadow, struct ra_page *first, u64 addr,
			   unsigned int size, bool write)
{
	struct ra_page *second = find_data_page(shadow, addr + size - 1, write);
	/* Keep the operand's misalignment, so that an instruction that checks it still faults. */
	u8 *buffer = shadow->frames + addr % 64;
	unsigned int head = ra_left_in_page(addr);

	if (!second)
		return NULL;
	memcpy(buffer, first->data + addr % RA_PAGE_SIZE, head);
	memcpy(buffer + head, second->data, size - head);
	if (write) {
		shadow->split.from = buffer;
		shadow->split.to[0] = first->data + addr % RA_PAGE_SIZE;
		shadow->split.to[1] = second->data;
		shadow->split.size[0] = head;
		shadow->split.size[1] = size - head;
		intercept(shadow, first);
		intercept(shadow, second);
	}
	return buffer;
}

void *ra_shadow__operand(struct ra_shadow *shadow, u64 addr, unsigned int size, bool write)
{
	struct ra_page *page = find_data_page(shadow, addr, write);
	unsigned int index = index_of(addr);

	if (!page)
		return NULL;
	if (size > ra_left_in_page(addr))
		return split_operand(shadow, page, addr, size, write);

	shadow->tlb[index] = (struct ra_tlb_entry) {
		.read = page->addr,
		.write = page->prot & PROT_WRITE && !page->owner->is_code ?
			 page->addr : no_page(index),
		.data = page->data,
	};
	return page->data + addr % RA_PAGE_SIZE;
}

static size_t copy(struct ra_shadow *shadow, u64 addr, u8 *buf, size_t size, bool write)
{
	size_t done = 0;

	while (done < size) {
		size_t chunk = min(size - done, ra_left_in_page(addr + done));
		u8 *data = ra_shadow__data(shadow, addr + done, write);

		if (!data)
			break;
		if (write)
			memcpy(data, buf + done, chunk);
		else
			memcpy(buf + done, data, chunk);
		done += chunk;
	}
	return done;
}

size_t ra_shadow__read(struct ra_shadow *shadow, u64 addr, void *buf, size_t size)
{
	return copy(shadow, addr, buf, size, false);
}

size_t ra_shadow__write(struct ra_shadow *shadow, u64 addr, const void *buf, size_t size)
{
	return copy(shadow, addr, (void *)buf, size, true);
}
