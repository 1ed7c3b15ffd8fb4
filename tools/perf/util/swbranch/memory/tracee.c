// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/PID/mem fails where a userfaultfd would make it wait. But it reads a
 * device's memory, and waits for a file's page that is absent. So each read
 * follows a look at the mapping, and at /proc/PID/pagemap, where a device's
 * memory is never present.
 */
#include <linux/bits.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tlb.h"
#include "tracee.h"

#define PAGEMAP_PRESENT		BIT_ULL(63)
#define PAGEMAP_SWAPPED		BIT_ULL(62)
#define PAGEMAP_FILE		BIT_ULL(61)
#define GROUP_PAGES		32
/* The number of pages in a huge page is a multiple of this. */
#define HUGE_PAGES		512
/* A page that was seen present is assumed to stay present for this many bursts. */
#define MEMORY_BURSTS		1024

static void forget_process(struct ra_process *process)
{
	ra_mappings__exit(&process->maps);
	*process = (struct ra_process) {};
}

static struct ra_process *find_process(struct ra_tracee *tracee, u64 id)
{
	struct ra_process *oldest = tracee->processes;

	for (int i = 0; i < RA_MAX_PROCESSES; i++) {
		struct ra_process *process = &tracee->processes[i];

		if (process->id == id)
			return process;
		if (process->last_burst < oldest->last_burst)
			oldest = process;
	}

	forget_process(oldest);
	oldest->id = id;
	oldest->first_burst = tracee->burst;
	return oldest;
}

void ra_tracee__select(struct ra_tracee *tracee, const struct ra_target *target)
{
	struct ra_process *process;

	if (!(++tracee->burst % MEMORY_BURSTS))
		ra_mappings__forget_mounts();
	process = find_process(tracee, target->id);
	tracee->target = target;
	tracee->process = process;

	if (process->last_burst / MEMORY_BURSTS != tracee->burst / MEMORY_BURSTS)
		ra_mappings__refresh(&process->maps);
	ra_mappings__age(&process->maps, target);
	process->last_burst = tracee->burst;
}

void ra_tracee__exit(struct ra_tracee *tracee)
{
	for (int i = 0; i < RA_MAX_PROCESSES; i++)
		forget_process(&tracee->processes[i]);
}

/* The page map goes by the kernel's pages, which may be larger than ours. */
static u64 page_number(u64 addr)
{
	return addr >> __builtin_ctz(getpagesize());
}

/* Read the entries of the @nr pages, aligned to @nr, that surround @addr. */
static bool read_pagemap(struct ra_tracee *tracee, u64 addr, u64 *entries, size_t nr)
{
	ssize_t size = nr * sizeof(*entries);

	return pread(tracee->target->fds[RA_PAGEMAP], entries, size,
		     page_number(addr) / nr * size) == size;
}

/* A group's key covers the process and the mapped file, so a new mapping starts afresh. */
static u64 group_key(struct ra_tracee *tracee, const struct ra_mapping *map, u64 addr)
{
	u64 key = tracee->process->first_burst;

	key = key * GOLDEN_RATIO_64 + map->dev;
	key = key * GOLDEN_RATIO_64 + map->inode;
	return key * GOLDEN_RATIO_64 + page_number(addr) / GROUP_PAGES;
}

static u32 page_bit(u64 addr)
{
	return BIT(page_number(addr) % GROUP_PAGES);
}

/*
 * Get the group of @addr from pagemap, or from the cache if that is from this burst, or
 * is at most @max_age bursts old and has the page present.
 */
static struct ra_page_group find_group(struct ra_tracee *tracee, const struct ra_mapping *map,
				       u64 addr, u32 max_age)
{
	u64 key = group_key(tracee, map, addr), entries[GROUP_PAGES];
	struct ra_page_group *group = &tracee->groups[hash_64(key, 32) % RA_NR_GROUPS];
	u32 age = tracee->burst - group->burst;

	if (group->key == key && (!age || (age <= max_age && group->present & page_bit(addr))))
		return *group;

	*group = (struct ra_page_group) { .key = key, .burst = tracee->burst };
	if (!read_pagemap(tracee, addr, entries, GROUP_PAGES))
		return *group;
	for (int i = 0; i < GROUP_PAGES; i++) {
		group->present |= entries[i] & PAGEMAP_PRESENT ? BIT(i) : 0;
		group->file |= entries[i] & PAGEMAP_FILE ? BIT(i) : 0;
		group->empty |= entries[i] & (PAGEMAP_PRESENT | PAGEMAP_SWAPPED) ? 0 : BIT(i);
	}
	return *group;
}

/* Is the list of mappings stale? It is if @map is anonymous but pagemap shows a file's page. */
static bool is_outdated(struct ra_tracee *tracee, const struct ra_mapping *map, u64 addr)
{
	return !tracee->process->maps.current && map->backing == RA_BACKING_ANONYMOUS &&
	       find_group(tracee, map, addr, 0).file & page_bit(addr);
}

bool ra_tracee__mapping(struct ra_tracee *tracee, u64 addr, int prot, struct ra_mapping *map)
{
	struct ra_mappings *maps;

	for (maps = &tracee->process->maps; ; ra_mappings__refresh(maps)) {
		const struct ra_mapping *found = ra_mappings__find(maps, addr);

		if (found && found->backing != RA_BACKING_DEVICE && (found->prot & prot) == prot &&
		    !is_outdated(tracee, found, addr)) {
			*map = *found;
			return true;
		}
		if (maps->current)
			return false;
	}
}

static bool read_mem(struct ra_tracee *tracee, u64 addr, void *data)
{
	return pread(tracee->target->fds[RA_MEM], data, RA_PAGE_SIZE, addr) == RA_PAGE_SIZE;
}

/* Could the thread's first write at @addr get it a huge page? A read first would spoil that. */
static bool awaits_huge_page(struct ra_tracee *tracee, const struct ra_mapping *map, u64 addr)
{
	/* A huge page spans as much memory as one page of page-table entries maps. */
	u64 page = getpagesize(), size = page / sizeof(u64) * page, start = addr & -size;
	u64 entries[HUGE_PAGES];

	if (start < map->start || start + size > map->end)
		return false;
	for (addr = start; addr < start + size; addr += HUGE_PAGES * page) {
		if (!read_pagemap(tracee, addr, entries, HUGE_PAGES))
			return true;
		for (int i = 0; i < HUGE_PAGES; i++) {
			if (entries[i] & PAGEMAP_PRESENT)
				return false;
		}
	}
	return true;
}

/*
 * The thread is about to fault the page in, so we may do it first, unless that
 * could mean waiting for a server. Untouched anonymous memory is zero unless a
 * userfaultfd fills it, which only a read tells.
 */
static bool read_absent(struct ra_tracee *tracee, u64 addr, bool has_neighbour, void *data)
{
	struct ra_mapping map;

	if (!tracee->process->maps.current)
		ra_mappings__refresh(&tracee->process->maps);
	if (!ra_tracee__mapping(tracee, addr, PROT_READ, &map))
		return false;
	if (map.backing == RA_BACKING_ANONYMOUS)
		return (has_neighbour || !awaits_huge_page(tracee, &map, addr)) &&
		       read_mem(tracee, addr, data);
	return map.backing == RA_BACKING_LOCAL_FILE && read_mem(tracee, addr, data);
}

bool ra_tracee__read_page(struct ra_tracee *tracee, const struct ra_mapping *map, u64 addr,
			  void *data)
{
	/* Trust an old "present": at worst the kernel has to read the page back by itself. */
	bool trusted = tracee->process->maps.current && map->backing != RA_BACKING_OTHER_FILE;
	struct ra_page_group group = find_group(tracee, map, addr, trusted ? MEMORY_BURSTS : 0);

	if (group.present & page_bit(addr))
		return read_mem(tracee, addr, data);
	return group.empty & page_bit(addr) && read_absent(tracee, addr, group.present, data);
}

bool ra_tracee__has_copied(struct ra_tracee *tracee, const struct ra_mapping *map, u64 addr)
{
	struct ra_page_group group = find_group(tracee, map, addr, MEMORY_BURSTS);

	return group.present & ~group.file & page_bit(addr);
}
