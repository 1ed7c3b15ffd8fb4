/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Threads and processes that are too young for the clock to have named them.
 *
 * A new thread's clock starts at zero, so one that lives for less than a tick
 * is never sampled. Such lives are added up here, from the kernel's records of
 * forks and exits, so that a newborn can be visited in their stead.
 */
#ifndef __PERF_SWBRANCH_BIRTHS_H
#define __PERF_SWBRANCH_BIRTHS_H

#include <linux/types.h>
#include <sys/types.h>

#include "idmap.h"

union perf_event;

/**
 * struct births - recent births
 * @tick: the clock's period, in nanoseconds
 * @unseen: the summed lifetimes of threads too brief for a tick, in ns; the caller resets it
 * @total: how many threads and processes have been started
 * @pid: the process of the newest thread or exec that may still be running, or 0
 * @tid: that thread
 * @young: by thread id, the time of a birth or an exit, until the matching record is read
 * @forkers: by thread id, when we read that it had started a process
 */
struct births {
	u64		tick;
	u64		unseen;
	unsigned int	total;
	pid_t		pid;
	pid_t		tid;
	struct hashmap	young;
	struct hashmap	forkers;
};

void births__init(struct births *births, u64 tick);
void births__exit(struct births *births);
/* Note a fork, exec or exit record. Records from different CPUs may come in any order. */
void births__note(struct births *births, const union perf_event *event);
/*
 * Has process @pid only just been forked? It is then apt to call PTRACE_TRACEME or
 * to exec a set-uid program, which a visit would spoil.
 */
bool births__is_fresh_fork(const struct births *births, pid_t pid, u64 now);

#endif /* __PERF_SWBRANCH_BIRTHS_H */
