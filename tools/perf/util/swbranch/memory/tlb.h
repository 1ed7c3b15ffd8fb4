/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table through which translated code finds our copy of a page.
 */
#ifndef __PERF_RUNAHEAD_TLB_H
#define __PERF_RUNAHEAD_TLB_H

/* The unit in which memory is copied. The kernel's pages may be larger. */
#define RA_PAGE_SIZE	4096
#define RA_TLB_ENTRIES	512

/* Offsets in &struct ra_tlb_entry. */
#define RA_TLB_READ	0
#define RA_TLB_WRITE	8
#define RA_TLB_DATA	16

#ifndef __ASSEMBLER__

#include <linux/compiler.h>
#include <linux/types.h>

/**
 * struct ra_tlb_entry - where a page of the thread is in our memory
 * @read: the page's address if it can be read, else an address that never matches this entry
 * @write: the same, for writing
 * @data: our copy
 */
struct ra_tlb_entry {
	u64	read;
	u64	write;
	u8	*data;
} __aligned(32);

#endif /* __ASSEMBLER__ */
#endif /* __PERF_RUNAHEAD_TLB_H */
