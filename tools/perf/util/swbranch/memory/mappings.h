/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a process has mapped at an address, and how far reading it can be trusted.
 */
#ifndef __PERF_RUNAHEAD_MAPPINGS_H
#define __PERF_RUNAHEAD_MAPPINGS_H

#include <linux/types.h>
#include <stdbool.h>
#include <sys/types.h>

#include "target.h"

enum ra_backing {
	/* A device, or anything else where reading may have an effect. */
	RA_BACKING_DEVICE,
	RA_BACKING_ANONYMOUS,
	/* A file that the kernel serves by itself. */
	RA_BACKING_LOCAL_FILE,
	/* A file that may be served by a process or over a network. */
	RA_BACKING_OTHER_FILE,
	/* The data from which the vDSO works out the time. */
	RA_BACKING_CLOCK,
};

struct ra_mapping {
	u64		start;
	u64		end;
	u64		offset;
	u64		inode;
	dev_t		dev;
	/* PROT_READ, PROT_WRITE and PROT_EXEC */
	u8		prot;
	bool		shared;
	enum ra_backing	backing;
};

/**
 * struct ra_mappings - the mappings of one process
 * @target: the process
 * @known: with PROCMAP_QUERY (Linux 6.11), those asked for during this stop; without, all
 * @nr: how many there are
 * @allocated: how many fit
 * @current: @known dates from this stop
 * @sizes: without PROCMAP_QUERY, the process's total and writable size when @known was read
 */
struct ra_mappings {
	const struct ra_target	*target;
	struct ra_mapping	*known;
	size_t			nr;
	size_t			allocated;
	bool			current;
	u64			sizes[2];
};

/* Lets tests take the path of older kernels. */
extern bool ra_mappings__avoid_query;

/* Learn the kernel's features from our own process. Call it first; it opens files. */
void ra_mappings__probe(void);
/* Is PROCMAP_QUERY in use? Without it, a permission just taken away may go unnoticed. */
bool ra_mappings__can_query(void);
/* Our own mapping of the page at @addr in @map, which is RA_BACKING_CLOCK, or NULL. */
void *ra_mappings__clock_page(const struct ra_mapping *map, u64 addr);

/* A zeroed &struct ra_mappings needs no other initialisation. */
void ra_mappings__exit(struct ra_mappings *maps);
/* The process has run since the last call, and is now to be read through @target. */
void ra_mappings__age(struct ra_mappings *maps, const struct ra_target *target);
/* Drop what is known, so that the next answer is current. */
void ra_mappings__refresh(struct ra_mappings *maps);
/* The mapping that holds @addr, or NULL. It lasts until the next call. */
const struct ra_mapping *ra_mappings__find(struct ra_mappings *maps, u64 addr);
/* Forget the cached file system types, since device numbers are reused. */
void ra_mappings__forget_mounts(void);

#endif /* __PERF_RUNAHEAD_MAPPINGS_H */
