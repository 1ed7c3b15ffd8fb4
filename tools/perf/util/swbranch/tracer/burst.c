// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/ptrace.h>
#include <linux/bits.h>
#include <linux/branch_filter.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "burst.h"
#include "../channel.h"
#include "sample.h"

#define KERNEL_START	BIT_ULL(63)

struct burst {
	const struct swbranch_config	*config;
	struct runahead			*engine;
	struct sampler			*sampler;
	struct branch_source		source;
	struct runahead_branch		branch;
	/* Filled from the end, so that the newest entry comes first. */
	struct perf_branch_entry	entries[];
};

static bool describe(struct branch_source *source, unsigned int index __maybe_unused,
		     struct perf_branch_entry *entry __maybe_unused, struct branch_desc *desc)
{
	*desc = container_of(source, struct burst, source)->branch.desc;
	return true;
}

struct burst *burst__new(const struct swbranch_config *config)
{
	struct burst *burst = zalloc(sizeof(*burst) + config->depth * sizeof(*burst->entries));

	if (!burst)
		return NULL;

	burst->config = config;
	burst->source.kernel_start = KERNEL_START;
	burst->source.describe = describe;
	burst->engine = runahead__new();
	burst->sampler = burst->engine ? sampler__new(config, burst->engine) : NULL;
	if (burst->sampler)
		return burst;

	if (burst->engine)
		runahead__delete(burst->engine);
	free(burst);
	return NULL;
}

/* Runs until the stack is full or the burst cannot go on. Returns how many entries it has. */
static unsigned int fill_stack(struct burst *burst, enum runahead_end *end)
{
	u64 filter = burst->config->attr.branch_sample_type;
	unsigned int depth = burst->config->depth, nr = 0;
	struct runahead_branch *branch = &burst->branch;

	while (nr < depth) {
		struct perf_branch_entry raw = {};

		*end = runahead__next(burst->engine, BURST_MAX_INSTRUCTIONS, branch);
		if (*end != RUNAHEAD_RUNNING)
			break;

		sampler__follow(burst->sampler, branch);
		raw.from = branch->from;
		raw.to = branch->to;
		if (!branch_filter_apply(filter, &burst->source, &raw, 1,
					 &burst->entries[depth - 1 - nr]))
			continue;

		/* Any entry may turn out to be the newest of the first, unfilled sample. */
		if (++nr == depth || !sampler__count(burst->sampler))
			sampler__mark(burst->sampler);
	}
	return nr;
}

/**
 * burst__run - take the samples of one stop
 * @burst: the state, kept from burst to burst
 * @pid: the process
 * @tid: its thread, stopped by its timer
 * @plan: where to end, which is replaced by where it did
 * @period: the CPU time that the samples are to share
 *
 * Only a burst that cannot fill even one stack gives a short one.
 *
 * Return: true if there is a sample.
 */
bool burst__run(struct burst *burst, pid_t pid, pid_t tid, struct burst_plan *plan, u64 period)
{
	struct swbranch_shared *stats = burst->config->shared;
	unsigned int depth = burst->config->depth;
	enum runahead_end end = RUNAHEAD_RUNNING;
	struct user_regs_struct regs;
	bool room = true;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs)) {
		*plan = (struct burst_plan) {};
		return false;
	}

	runahead__start(burst->engine, pid, tid, &regs);
	sampler__begin(burst->sampler, pid, tid);
	burst->branch.instructions = 0;

	do {
		unsigned int nr = fill_stack(burst, &end);

		if (nr < depth && sampler__count(burst->sampler))
			break;
		room = sampler__add(burst->sampler, &burst->entries[depth - nr], nr);
		stats->entries += room ? nr : 0;
	} while (room && end == RUNAHEAD_RUNNING &&
		 sampler__count(burst->sampler) < plan->samples &&
		 burst->branch.instructions < plan->work);

	*plan = (struct burst_plan) { sampler__count(burst->sampler), burst->branch.instructions };
	stats->bursts[end]++;
	stats->instructions += burst->branch.instructions;
	return sampler__publish(burst->sampler, period);
}

/* Process @pid has exited or called exec. */
void burst__forget(struct burst *burst, pid_t pid)
{
	runahead__forget(burst->engine, pid);
}
