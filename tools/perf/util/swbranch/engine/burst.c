// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/branch_filter.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "burst.h"
#include "context.h"

#define KERNEL_START	BIT_ULL(63)

/* Few programs have more instructions than this between two taken branches. */
#define SPARSE_BRANCHES	16
#define MAX_BATCH	256

/**
 * struct burst - the engine, and its current job
 * @config: of the engine's process
 * @engine: runs the thread ahead
 * @job: the job
 * @wanted: the most drafts that the job may fill
 * @nr_old: the entries that the previous job left in the first draft
 * @nr: how many of @branches have passed the filter
 * @context: the calls that the copy has made
 * @branches: the job's branches, until burst__finish() copies them into its drafts
 */
struct burst {
	const struct engine_config	*config;
	struct runahead			*engine;
	struct job			*job;
	u32				wanted;
	u32				nr_old;
	u32				nr;
	struct context			context;
	struct runahead_branch		branches[MAX_BURST_ENTRIES];
};

struct burst *burst__new(const struct engine_config *config)
{
	struct burst *burst = malloc(sizeof(*burst));

	if (!burst)
		return NULL;

	/* Touch every page now, so that no burst takes a page fault here. */
	explicit_bzero(burst, sizeof(*burst));
	burst->config = config;
	burst->engine = runahead__new();
	if (!burst->engine)
		zfree(&burst);
	return burst;
}

struct runahead *burst__engine(struct burst *burst)
{
	return burst->engine;
}

static struct branch_desc desc_of(const struct runahead_branch *branch)
{
	return (struct branch_desc) {
		.kind		= branch->kind,
		.conditional	= branch->conditional,
		.indirect	= branch->indirect,
	};
}

/* Of the @nr branches that the engine has just added, keep those that pass the filter. */
static void sift(struct burst *burst, unsigned int nr)
{
	u64 filter = burst->config->attr.branch_sample_type;
	struct runahead_branch *first = &burst->branches[burst->nr], *kept = first;

	if (branch_filter_is_any(filter)) {
		burst->nr += nr;
		return;
	}
	for (const struct runahead_branch *branch = first; branch < first + nr; branch++) {
		struct branch_desc desc = desc_of(branch);

		*kept = *branch;
		kept += branch_filter_passes(filter, &desc);
	}
	burst->nr += kept - first;
}

/* How many branches fill the job's first @drafts. */
static u32 branches_for(const struct burst *burst, u32 drafts)
{
	return drafts * burst->config->layout.depth - burst->nr_old;
}

/* Count the drafts that are full by now. Returns true if one of them ends the job. */
static bool is_done(struct burst *burst)
{
	struct job *job = burst->job;

	while (branches_for(burst, job->nr_full + 1) <= burst->nr) {
		u32 nr = branches_for(burst, ++job->nr_full);

		job->instructions = burst->branches[nr - 1].instructions;
		if (job->nr_full == burst->wanted || job->instructions >= job->plan.work) {
			burst->nr = nr;
			return true;
		}
	}
	return false;
}

/* How many branches to ask for: small batches cost more calls, large ones overshoot the job. */
static unsigned int choose_batch(const struct burst *burst)
{
	u64 work = burst->job->plan.work, depth = burst->config->layout.depth;
	u64 likely = (work - min(work, runahead__instructions(burst->engine))) / SPARSE_BRANCHES;
	u64 most = min_t(u64, branches_for(burst, burst->wanted) - burst->nr, MAX_BATCH);

	return min(most, max(likely, depth));
}

static enum runahead_end run(struct burst *burst, unsigned int *nr)
{
	return runahead__run(burst->engine, burst->job->limit, &burst->branches[burst->nr], nr);
}

static enum runahead_end run_in_batches(struct burst *burst)
{
	enum runahead_end end;

	do {
		unsigned int nr = choose_batch(burst);

		end = run(burst, &nr);
		sift(burst, nr);
		if (is_done(burst))
			return RUNAHEAD_RUNNING;
	} while (end == RUNAHEAD_RUNNING);
	return end;
}

/*
 * Saving registers, call chain and stack is slow, so it is done only at a draft's last
 * entry, and an unfinished draft cannot become a sample. The burst's first draft is saved
 * at every entry, so that even a short burst gives one.
 */
static enum runahead_end run_with_context(struct burst *burst)
{
	const struct draft_layout *layout = &burst->config->layout;
	struct job *job = burst->job;

	burst->context.nr_calls = 0;
	do {
		struct draft *draft = job__draft(job, layout, job->nr_full);
		unsigned int nr = 1, before = burst->nr;
		enum runahead_end end = run(burst, &nr);

		if (end != RUNAHEAD_RUNNING)
			return end;
		if (layout->max_chain)
			context__follow(&burst->context, burst->engine, &burst->branches[before]);
		sift(burst, 1);
		if (burst->nr == before)
			continue;

		draft->has_context = (job->is_first && !job->nr_full) ||
				     burst->nr == branches_for(burst, job->nr_full + 1);
		if (draft->has_context)
			context__save(&burst->context, burst->engine, draft, layout);
	} while (!is_done(burst));
	return RUNAHEAD_RUNNING;
}

void burst__run(struct burst *burst, struct job *job)
{
	const struct engine_config *config = burst->config;
	u32 room = min(job__max_full(job, &config->layout),
		       MAX_BURST_ENTRIES / config->layout.depth);

	burst->job = job;
	burst->wanted = min(job->plan.samples ?: 1, room);
	burst->nr_old = job__draft(job, &config->layout, 0)->nr_entries;
	burst->nr = 0;
	job->nr_full = 0;
	runahead__start(burst->engine, &job->state);

	job->end = config->attr.sample_type & CONTEXT_FIELDS ? run_with_context(burst) :
							       run_in_batches(burst);
	if (job->end != RUNAHEAD_RUNNING)
		job->instructions = runahead__instructions(burst->engine);
	runahead__syscall(burst->engine, &job->call);
	job->refused = 0;
	/* Note the instruction that ended the job. If none ran, the thread's state was at fault. */
	if ((job->end == RUNAHEAD_END_INSTRUCTION || job->end == RUNAHEAD_END_FAULT) &&
	    job->instructions)
		runahead__read(burst->engine, job->call.ip, &job->refused, ARCH_INSN_BYTES);
}

void burst__finish(struct burst *burst)
{
	const struct runahead_branch *branch = burst->branches, *end = branch + burst->nr;
	const struct draft_layout *layout = &burst->config->layout;
	u64 filter = burst->config->attr.branch_sample_type;

	for (u32 i = 0; i <= burst->job->nr_full; i++) {
		struct draft *draft = job__draft(burst->job, layout, i);
		struct perf_branch_entry *last = draft__entries(draft);
		struct perf_branch_entry *entry = last + layout->depth - (i ? 0 : burst->nr_old);

		for (; entry > last && branch < end; branch++) {
			struct branch_desc desc = desc_of(branch);

			*--entry = (struct perf_branch_entry) {
				.from = branch->from, .to = branch->to,
			};
			branch_filter_modify(filter, entry, &desc, KERNEL_START);
		}
		draft->nr_entries = last + layout->depth - entry;
	}
}
