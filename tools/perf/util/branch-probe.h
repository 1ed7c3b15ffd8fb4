/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Asking the kernel what the branch hardware can do.
 */
#ifndef __PERF_BRANCH_PROBE_H
#define __PERF_BRANCH_PROBE_H

#include <stdbool.h>
#include <linux/perf_event.h>
#include <linux/types.h>

struct evsel;
struct target;

/* The period, in taken branches, for hardware that needs a fixed one. From AutoFDO's recipe. */
#define BRANCH_PROBE_PERIOD	1000003

/**
 * struct branch_probe - an event that wants branch stacks, and where it will be opened
 * @attr: only the attributes that bear on branch stacks
 * @pid: for perf_event_open()
 * @cpu: for perf_event_open()
 */
struct branch_probe {
	struct perf_event_attr	attr;
	int			pid;
	int			cpu;
};

void branch_probe__init(struct branch_probe *probe, const struct perf_event_attr *attr,
			const struct evsel *evsel, struct target *target);
bool branch_probe__is_refused(const struct branch_probe *probe);
bool branch_probe__accepts_period(const struct branch_probe *probe);
bool branch_probe__accepts_taken_branches(const struct branch_probe *probe);
u64 branch_probe__nearest_filter(const struct branch_probe *probe, u64 *refused);

#endif /* __PERF_BRANCH_PROBE_H */
