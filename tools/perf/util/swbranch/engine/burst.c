// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <linux/bits.h>
#include <linux/branch_filter.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "burst.h"
#include "context.h"

#define KERNEL_START	BIT_ULL(63)

struct burst {
	const struct engine_config	*config;
	struct runahead			*engine;
	struct branch_source		source;
	struct runahead_branch		branch;
	struct context			context;
};

static bool describe(struct branch_source *source, unsigned int index __maybe_unused,
		     struct perf_branch_entry *entry __maybe_unused, struct branch_desc *desc)
{
	*desc = container_of(source, struct burst, source)->branch.desc;
	return true;
}

struct burst *burst__new(const struct engine_config *config)
{
	struct burst *burst = zalloc(sizeof(*burst));

	if (!burst)
		return NULL;

	burst->config = config;
	burst->source.kernel_start = KERNEL_START;
	burst->source.describe = describe;
	burst->engine = runahead__new();
	if (!burst->engine)
		zfree(&burst);
	return burst;
}

/*
 * Run until @draft is full, or the engine cannot go on. Its context is dear, and
 * is saved only at the last entry. So if context is wanted, an unfinished draft
 * is of no use, unless it is the burst's first: that one is saved at each entry.
 */
static enum runahead_end fill(struct burst *burst, struct draft *draft, u64 limit, bool is_first)
{
	const struct engine_config *config = burst->config;
	bool wants_context = config->attr.sample_type & CONTEXT_FIELDS;
	struct perf_branch_entry *entries = draft__entries(draft);
	struct runahead_branch *branch = &burst->branch;
	u32 depth = config->layout.depth;

	while (draft->nr_entries < depth) {
		enum runahead_end end = runahead__next(burst->engine, limit, branch);
		struct perf_branch_entry raw = { .from = branch->from, .to = branch->to };

		if (end != RUNAHEAD_RUNNING)
			return end;
		if (config->layout.max_chain)
			context__follow(&burst->context, burst->engine, branch);
		if (!branch_filter_apply(config->attr.branch_sample_type, &burst->source, &raw, 1,
					 &entries[depth - 1 - draft->nr_entries]))
			continue;

		draft->nr_entries++;
		draft->has_context = wants_context && (is_first || draft->nr_entries == depth);
		if (draft->has_context)
			context__save(&burst->context, burst->engine, draft, &config->layout);
	}
	return RUNAHEAD_RUNNING;
}

void burst__run(struct burst *burst, const struct ra_target *target, struct job *job)
{
	const struct draft_layout *layout = &burst->config->layout;
	u32 wanted = min(job->plan.samples, job__max_full(job, layout)), full = 0;

	runahead__start(burst->engine, target, &job->state);
	burst->context.nr_calls = 0;

	do {
		job->end = fill(burst, job__draft(job, layout, full), job->limit,
				job->is_first && !full);
		if (job->end != RUNAHEAD_RUNNING)
			break;
		job__draft(job, layout, ++full)->nr_entries = 0;
	} while (full < wanted && runahead__instructions(burst->engine) < job->plan.work);

	job->nr_full = full;
	job->instructions = runahead__instructions(burst->engine);
	runahead__syscall(burst->engine, &job->call);
}
