/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Linux 6.11's query for one mapping, for building with older headers.
 */
#ifndef __PERF_RUNAHEAD_PROCMAP_H
#define __PERF_RUNAHEAD_PROCMAP_H

#include <linux/fs.h>
#include <linux/types.h>

#ifndef PROCMAP_QUERY
struct procmap_query {
	u64 size, query_flags, query_addr;
	u64 vma_start, vma_end, vma_flags, vma_page_size, vma_offset, inode;
	u32 dev_major, dev_minor, vma_name_size, build_id_size;
	u64 vma_name_addr, build_id_addr;
};

#define PROCMAP_QUERY			_IOWR('f', 17, struct procmap_query)
#define PROCMAP_QUERY_VMA_SHARED	8
#endif

#endif /* __PERF_RUNAHEAD_PROCMAP_H */
