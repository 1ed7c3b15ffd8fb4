/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a process has mapped at an address, and how far reading it can be trusted.
 */
#ifndef __PERF_RUNAHEAD_MAPPINGS_H
#define __PERF_RUNAHEAD_MAPPINGS_H

#include <linux/types.h>
#include <stdbool.h>
#include <sys/types.h>

enum ra_backing {
	/* A device, or anything else where reading may have an effect. */
	RA_BACKING_DEVICE,
	RA_BACKING_ANONYMOUS,
	/* A file that the kernel serves by itself. */
	RA_BACKING_LOCAL_FILE,
	/* A file that may be served by a process or over a network. */
	RA_BACKING_OTHER_FILE,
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
 * @fd: its /proc/PID/maps, or -1 if the kernel lacks PROCMAP_QUERY (before Linux 6.11)
 * @known: with @fd, those asked for during this stop; without, all, as last read
 * @nr: how many there are
 * @allocated: how many fit
 * @current: @known dates from this stop
 */
struct ra_mappings {
	int			fd;
	struct ra_mapping	*known;
	size_t			nr;
	size_t			allocated;
	bool			current;
};

/* Lets tests take the path of older kernels. */
extern bool ra_mappings__avoid_query;

void ra_mappings__init(struct ra_mappings *maps, pid_t tid);
void ra_mappings__exit(struct ra_mappings *maps);
/* The process has run since the last call. */
void ra_mappings__age(struct ra_mappings *maps);
/* Drop what is known, so that the next answer is current. */
void ra_mappings__refresh(struct ra_mappings *maps);
/* The mapping that holds @addr, or NULL. It lasts until the next call. */
const struct ra_mapping *ra_mappings__find(struct ra_mappings *maps, pid_t tid, u64 addr);
/* Device numbers are reused: look at the mounts again. */
void ra_mappings__forget_mounts(void);

#endif /* __PERF_RUNAHEAD_MAPPINGS_H */
