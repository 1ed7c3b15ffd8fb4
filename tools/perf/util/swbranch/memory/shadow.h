/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The copy of a thread's memory: pages are fetched when a burst first touches
 * them, take its writes, and are dropped when it ends. kept.h has the pages that stay.
 */
#ifndef __PERF_RUNAHEAD_SHADOW_H
#define __PERF_RUNAHEAD_SHADOW_H

#include "kept.h"
#include "tlb.h"
#include "tracee.h"

#define RA_MAX_PAGES	1024

/**
 * struct ra_page - a page that the burst has touched
 * @addr: where the thread has it
 * @data: our copy
 * @next: another with the same TLB entry
 * @owner: the first page that uses @data: itself, unless a shared page is mapped twice
 * @assumed: the kept page that stands in for it and is still to be confirmed, or NULL
 * @fingerprint: ra_fingerprint() of @data, or 0 if not known; valid only in @owner
 * @dev: with @inode and @offset, which shared page it is
 * @inode: see @dev
 * @offset: see @dev
 * @prot: what the thread may do with it
 * @shared: it is in a shared mapping
 * @is_code: set in @owner once instructions have been taken from @data
 */
struct ra_page {
	u64		addr;
	u8		*data;
	struct ra_page	*next;
	struct ra_page	*owner;
	struct ra_kept_page *assumed;
	u64		fingerprint;
	dev_t		dev;
	u64		inode;
	u64		offset;
	u8		prot;
	bool		shared;
	bool		is_code;
};

/**
 * struct ra_shadow - the memory of the copy
 * @code_version: incremented whenever the copy's code may have changed
 * @tlb: the TLB of translated code, which is filled from here
 * @frames: the only memory that the thread's instructions are pointed at, @kept's included
 * @split: a write across two pages that is still in the bounce buffer
 * @has_clock: one of @pages is the vDSO's clock data
 * @nr_pages: how many of @pages are in use
 * @buckets: the pages of each TLB entry
 * @pages: in the order of fetching
 * @tracee: reads pages from the thread
 * @kept: the pages that are kept between bursts, and need not be read
 */
struct ra_shadow {
	u64			code_version;
	struct ra_tlb_entry	*tlb;
	u8			*frames;
	struct {
		u8		*from;
		u8		*to[2];
		unsigned int	size[2];
	} split;
	bool			has_clock;
	unsigned int		nr_pages;
	struct ra_page		*buckets[RA_TLB_ENTRIES];
	struct ra_page		pages[RA_MAX_PAGES];
	struct ra_tracee	tracee;
	struct ra_kept		kept;
};

/* A bounce buffer, a frame for each page, and one for each kept page. */
#define RA_FRAMES_SIZE	((1 + RA_MAX_PAGES + RA_KEPT_PAGES) * RA_PAGE_SIZE)

/* @shadow is zeroed, and @frames has RA_FRAMES_SIZE bytes. */
void ra_shadow__init(struct ra_shadow *shadow, struct ra_tlb_entry *tlb, void *frames);
void ra_shadow__start(struct ra_shadow *shadow, const struct ra_target *target);
/* Compare the kept pages that were assumed with the thread's. See runahead__confirm(). */
bool ra_shadow__confirm(struct ra_shadow *shadow);

/* These three return NULL if the thread could not make the access, or we must not. */

/* For an operand of at most 64 bytes. The pointer is good until the next call. */
void *ra_shadow__operand(struct ra_shadow *shadow, u64 addr, unsigned int size, bool write);
/* For the bytes from @addr to the end of its page. */
u8 *ra_shadow__data(struct ra_shadow *shadow, u64 addr, bool write);
const u8 *ra_shadow__code(struct ra_shadow *shadow, u64 addr);

/* The ra_fingerprint() of the page of code at @addr, or 0 if the thread could not run it. */
u64 ra_shadow__fingerprint(struct ra_shadow *shadow, u64 addr);

/* These return how many bytes they copied. */
size_t ra_shadow__read(struct ra_shadow *shadow, u64 addr, void *buf, size_t size);
size_t ra_shadow__write(struct ra_shadow *shadow, u64 addr, const void *buf, size_t size);

static inline size_t ra_left_in_page(u64 addr)
{
	return RA_PAGE_SIZE - addr % RA_PAGE_SIZE;
}

#endif /* __PERF_RUNAHEAD_SHADOW_H */
