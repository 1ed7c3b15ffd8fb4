/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turning the engine's drafts into samples, in the ring buffer that perf reads.
 *
 * A sample describes the moment just after its newest branch: its ip is that
 * branch's target. The thread has spent no time there yet, so the period is 1.
 * The time profile comes from the kernel's samples, which have no branches.
 */
#ifndef __PERF_SWBRANCH_SAMPLE_H
#define __PERF_SWBRANCH_SAMPLE_H

#include "../engine/job.h"

/**
 * struct sampler - the samples of one burst
 * @channel: has the event and the ring buffer
 * @report: names the thread, and counts the samples and their entries
 * @layout: of the drafts
 * @cpu: where the thread last ran
 * @time: of the next sample, or 0 for the present
 * @unfinished: the draft that the burst's next job is to go on with
 */
struct sampler {
	const struct channel	*channel;
	struct visit_report	*report;
	struct draft_layout	layout;
	u32			cpu;
	u64			time;
	struct draft		*unfinished;
};

/* Call this once, before any other function here. */
bool samplers__init(void);
/* Free the draft that the calling thread keeps for all its samplers. */
void samplers__exit_thread(const struct channel *channel);

bool sampler__init(struct sampler *sampler, const struct channel *channel,
		   struct visit_report *report);

/* Give @job the unfinished draft. */
void sampler__prepare(struct sampler *sampler, struct job *job);
/* Publish the full drafts of @job, which is done, and keep the unfinished one. */
void sampler__collect(struct sampler *sampler, struct job *job);
/* No more branches follow on from the unfinished draft: publish it as a short stack. */
void sampler__cut(struct sampler *sampler);

/*
 * Samples that are published between these two calls get the time of
 * sampler__stop_clock(), since by a later time the thread may have exited or changed its
 * mappings. Meanwhile &swbranch_config.nr_late tells perf to wait for them.
 */
void sampler__stop_clock(struct sampler *sampler);
void sampler__start_clock(struct sampler *sampler);

#endif /* __PERF_SWBRANCH_SAMPLE_H */
