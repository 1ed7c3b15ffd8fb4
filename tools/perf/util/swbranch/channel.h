/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What passes between perf record and its tracer process.
 *
 * The tracer is a process of its own so that it outlives a perf that is killed,
 * and can let go of the program in good order. It also keeps the program's
 * instructions out of perf's address space, and its stops out of perf's wait().
 */
#ifndef __PERF_SWBRANCH_CHANNEL_H
#define __PERF_SWBRANCH_CHANNEL_H

#include <signal.h>
#include <linux/perf_event.h>
#include <linux/types.h>

#include "runahead.h"

struct perf_thread_map;

/* To the tracer: look at &swbranch_shared.enabled again. */
#define SWBRANCH_SIG_UPDATE	SIGUSR1
/* To the tracer: detach and exit. The kernel sends it too, when perf dies. */
#define SWBRANCH_SIG_QUIT	SIGTERM

/**
 * struct swbranch_shared - in memory that both processes map
 * @enabled: whether to sample, written by perf; the tracer writes the rest
 * @bursts: how many bursts ran, by how they ended; RUNAHEAD_RUNNING is "as planned"
 * @entries: branches recorded
 * @instructions: instructions run ahead
 * @burst_ns: CPU time spent on bursts
 * @skipped: stops given no burst, because another thread's was due
 * @lost: samples that found the ring buffer full
 */
struct swbranch_shared {
	bool	enabled;
	u64	bursts[RUNAHEAD_END_MAX];
	u64	entries;
	u64	instructions;
	u64	burst_ns;
	u64	skipped;
	u64	lost;
};

/**
 * struct swbranch_config - what the tracer starts with
 * @parent: perf record
 * @attr: the event, as the file describes it
 * @id: its sample id
 * @depth: entries in a sample
 * @exact_rate: the user chose the period or frequency in @attr
 * @threads: the threads to attach to
 * @pids: the argument of -p, whose other threads are wanted too, or NULL
 * @before_exec: @threads is the workload, which is yet to call exec
 * @shared: see &struct swbranch_shared
 * @ring: the control page of the ring buffer for samples
 * @wakeup_fd: an eventfd, signalled when the ring buffer is worth emptying
 * @ready_fd: a pipe, given one byte once every thread is attached
 */
struct swbranch_config {
	pid_t				parent;
	struct perf_event_attr		attr;
	u64				id;
	unsigned int			depth;
	bool				exact_rate;
	struct perf_thread_map		*threads;
	const char			*pids;
	bool				before_exec;
	struct swbranch_shared		*shared;
	struct perf_event_mmap_page	*ring;
	int				wakeup_fd;
	int				ready_fd;
};

int tracer__main(void *arg);

#endif /* __PERF_SWBRANCH_CHANNEL_H */
