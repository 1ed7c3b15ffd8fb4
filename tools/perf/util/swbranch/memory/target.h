/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files of /proc through which a process is read. Opening them takes the
 * right to trace it. Reading them takes none, so they can be handed to a
 * process that has no rights at all.
 */
#ifndef __PERF_RUNAHEAD_TARGET_H
#define __PERF_RUNAHEAD_TARGET_H

#include <linux/types.h>
#include <stdbool.h>
#include <sys/types.h>

enum ra_file { RA_MEM, RA_PAGEMAP, RA_MAPS, RA_STATM, RA_MOUNTINFO, RA_NR_FILES };

/**
 * struct ra_target - a process to read
 * @id: a non-zero key for what is cached about the process; it changes with the program
 * @may_assume: kept pages (kept.h) may replace the process's, until runahead__confirm()
 * @shares_clock: it is in the reader's time namespace
 * @fds: indexed by &enum ra_file, all read-only
 */
struct ra_target {
	u64	id;
	bool	may_assume;
	bool	shares_clock;
	int	fds[RA_NR_FILES];
};

/* Fills in @target->fds for the process of thread @tid. Returns 0 or a negative error number. */
int ra_target__open(struct ra_target *target, pid_t tid);
/* Close @target->fds. It is safe to call this twice. */
void ra_target__close(struct ra_target *target);

#endif /* __PERF_RUNAHEAD_TARGET_H */
