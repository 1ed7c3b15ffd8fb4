/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading a stopped thread's pages without touching a device or waiting for one.
 */
#ifndef __PERF_RUNAHEAD_TRACEE_H
#define __PERF_RUNAHEAD_TRACEE_H

#include "mappings.h"

#define RA_MAX_PROCESSES	64
#define RA_NR_GROUPS		4096

struct ra_process {
	/* The id of its &struct ra_target, or 0 if the slot is free. */
	u64			id;
	/* The bursts in which it was first and last seen. */
	u64			first_burst;
	u64			last_burst;
	struct ra_mappings	maps;
};

/* What pagemap last said of GROUP_PAGES neighbouring pages, as masks with a bit for each. */
struct ra_page_group {
	u64	key;
	u32	burst;
	u32	present;
	/* Those that were neither present nor in swap. */
	u32	empty;
	/* Those that belonged to a file or were shared. */
	u32	file;
};

/* A zeroed &struct ra_tracee needs no other initialisation. */
struct ra_tracee {
	const struct ra_target	*target;
	u64			burst;
	struct ra_process	*process;
	struct ra_process	processes[RA_MAX_PROCESSES];
	struct ra_page_group	groups[RA_NR_GROUPS];
};

void ra_tracee__exit(struct ra_tracee *tracee);
/* Turn to @target, which has run since it was last read. */
void ra_tracee__select(struct ra_tracee *tracee, const struct ra_target *target);
/* Describe in @map the mapping at @addr. Fails unless it allows all of @prot. */
bool ra_tracee__mapping(struct ra_tracee *tracee, u64 addr, int prot, struct ra_mapping *map);
/* Copy the page at @addr, in @map, to @data. */
bool ra_tracee__read_page(struct ra_tracee *tracee, const struct ra_mapping *map, u64 addr,
			  void *data);
/* When last seen, was the page at @addr a private copy (copy-on-write) of the file's page? */
bool ra_tracee__has_copied(struct ra_tracee *tracee, const struct ra_mapping *map, u64 addr);

#endif /* __PERF_RUNAHEAD_TRACEE_H */
