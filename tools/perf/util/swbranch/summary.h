/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the software source tells the user about its visits.
 */
#ifndef __PERF_SWBRANCH_SUMMARY_H
#define __PERF_SWBRANCH_SUMMARY_H

#include "channel.h"
#include "idmap.h"

struct strlist;

#define MAX_REFUSALS	16

/**
 * struct summary - the visits so far
 * @wide: see &struct swbranch_config
 * @bursts: the visits that had a burst, by how they ended
 * @empty: the visits that had no burst, by how they ended
 * @left_alone: by reason, the threads or processes that were left alone, each counted once
 * @counted: by id, a mask of the reasons for which it is already in @left_alone
 * @refusals: the first instructions that ended bursts, and how many each ended
 * @told: the notices that have been given
 * @entries: branches recorded
 * @work: see &struct burst_plan
 * @calls: system calls that bursts continued past
 * @cpu_ns: the CPU time of the tracer and the engines
 * @lost: samples that found the ring buffer full
 */
struct summary {
	bool		wide;
	u64		bursts[VISIT_END_MAX];
	u64		empty[VISIT_END_MAX];
	u64		left_alone[VISIT_END_MAX];
	struct hashmap	counted;
	struct {
		u32	insn;
		u64	bursts;
	} refusals[MAX_REFUSALS];
	struct strlist	*told;
	u64		entries;
	u64		work;
	u64		calls;
	u64		cpu_ns;
	u64		lost;
};

void summary__init(struct summary *summary, bool wide);
void summary__exit(struct summary *summary);
/* Count a visit. The first time that a program is left alone, say so. */
void summary__add(struct summary *summary, const struct visit_report *report);
/* If @report, the answer to a probe, rules out the recording, say why and return true. */
bool summary__refuses(const struct visit_report *report);
/* If Yama forbids tracing processes that perf did not start, say so and return true. */
bool summary__yama_refuses(void);
/* The closing lines. The clock has counted @sampled_ns. */
void summary__print(const struct summary *summary, u64 sampled_ns);

#endif /* __PERF_SWBRANCH_SUMMARY_H */
