// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <asm/barrier.h>
#include <linux/kernel.h>

#include "../clock.h"
#include "engines.h"
#include "sample.h"
#include "../stacks.h"
#include "../task.h"
#include "util/branch.h"
#include "util/event.h"
#include "util/sample.h"
#include "util/synthetic-events.h"

/* One thread at a time builds a sample in scratch and writes it to the ring buffer. */
static pthread_mutex_t ring_lock = PTHREAD_MUTEX_INITIALIZER;
static struct scratch {
	struct regs_dump	user_regs, intr_regs;
	u64			user_values[64], intr_values[64];
	u64			chain[2 + MAX_CHAIN];
	u64			branches[2 + 3 * BRANCH_DEPTH_MAX];
	u64			record[MAX_RECORD / sizeof(u64)];
} *scratch;

static __thread struct draft *own_draft;

/* Map memory that no engine inherits: a sample may hold another user's data. */
static void *map_unforked(size_t size)
{
	void *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (area == MAP_FAILED)
		return NULL;
	madvise(area, size, MADV_DONTFORK);
	return area;
}

bool samplers__init(void)
{
	scratch = map_unforked(sizeof(*scratch));
	return scratch;
}

bool sampler__init(struct sampler *sampler, const struct channel *channel,
		   struct visit_report *report)
{
	struct task_stat stat = {};

	if (channel->config->attr.sample_type & PERF_SAMPLE_CPU)
		task__stat(report->invitation.tid, &stat);

	*sampler = (struct sampler) {
		.channel	= channel,
		.report		= report,
		.layout		= draft_layout__of(channel->config),
		.cpu		= stat.cpu,
	};
	own_draft = own_draft ?: map_unforked(sampler->layout.size);
	sampler->unfinished = own_draft;
	if (own_draft)
		own_draft->nr_entries = 0;
	return own_draft;
}

void samplers__exit_thread(const struct channel *channel)
{
	if (own_draft)
		munmap(own_draft, draft_layout__of(channel->config).size);
}

static struct regs_dump *dump_regs(struct regs_dump *dump, u64 *values, u64 mask,
				   const struct draft *draft)
{
	dump->abi = PERF_SAMPLE_REGS_ABI_64;
	dump->mask = mask;
	dump->regs = values;
	arch_regs__dump(&draft->regs, mask, values);
	return dump;
}

static void add_context(const struct sampler *sampler, struct draft *draft,
			struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &sampler->channel->config->attr;
	const struct draft_layout *layout = &sampler->layout;
	u32 chain_size = min_t(u32, READ_ONCE(draft->chain_size), layout->max_chain);

	sample->user_regs = dump_regs(&scratch->user_regs, scratch->user_values,
				      attr->sample_regs_user, draft);
	sample->intr_regs = dump_regs(&scratch->intr_regs, scratch->intr_values,
				      attr->sample_regs_intr, draft);

	sample->callchain = (struct ip_callchain *)scratch->chain;
	sample->callchain->nr = chain_size ? 1 + chain_size : 0;
	sample->callchain->ips[0] = PERF_CONTEXT_USER;
	memcpy(sample->callchain->ips + 1, draft__chain(draft, layout), chain_size * sizeof(u64));

	sample->user_stack.data = draft__stack(draft, layout);
	sample->user_stack.size = min_t(u32, READ_ONCE(draft->stack_size), layout->max_stack) & ~7;
}

/* Make a sample of the newest @nr entries of @draft, in scratch->record. Returns its size. */
static size_t synthesize(const struct sampler *sampler, struct draft *draft, u32 nr, u64 time)
{
	const struct swbranch_config *config = sampler->channel->config;
	union perf_event *event = (union perf_event *)scratch->record;
	const struct perf_event_attr *attr = &config->attr;
	struct perf_sample sample = {
		.pid		= sampler->report->invitation.pid,
		.tid		= sampler->report->invitation.tid,
		.time		= time,
		.id		= config->id,
		.cpu		= sampler->cpu,
		.period		= 1,
		.data_src	= PERF_MEM_DATA_SRC_NONE,
		.no_hw_idx	= !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX),
		.branch_stack	= (struct branch_stack *)scratch->branches,
	};
	struct branch_entry *entries = perf_sample__branch_entries(&sample);
	size_t size;

	sample.branch_stack->nr = nr;
	sample.branch_stack->hw_idx = -1ULL;
	memcpy(entries, draft__entries(draft) + sampler->layout.depth - nr, nr * sizeof(*entries));
	sample.ip = entries[0].to;
	if (attr->sample_type & CONTEXT_FIELDS)
		add_context(sampler, draft, &sample);

	/* As in the kernel, a sample that is too large loses part of its user stack. */
	size = perf_event_attr__sample_size(attr, &sample);
	if (size > MAX_RECORD) {
		sample.user_stack.size -= size - MAX_RECORD;
		size = MAX_RECORD;
	}

	event->header = (struct perf_event_header) {
		.type = PERF_RECORD_SAMPLE, .misc = PERF_RECORD_MISC_USER, .size = size,
	};
	if (!sampler->report->done.samples)
		event->header.misc |= SAMPLE_MISC_STARTS_BURST;
	perf_event_attr__synthesize_sample(attr, &sample, event);
	return size;
}

static bool write_to_ring(struct perf_event_mmap_page *ring, const void *record, size_t size)
{
	void *data = (void *)ring + ring->data_offset;
	u64 head = ring->data_head, at = head & (ring->data_size - 1);
	size_t first = min_t(size_t, size, ring->data_size - at);

	/* Pairs with the release in perf_mmap__write_tail(). */
	if (head - smp_load_acquire(&ring->data_tail) + size > ring->data_size)
		return false;

	memcpy(data + at, record, first);
	memcpy(data, record + first, size - first);
	/* Pairs with the acquire in perf_mmap__read_head(). */
	smp_store_release(&ring->data_head, head + size);
	return true;
}

static void publish(struct sampler *sampler, struct draft *draft, u32 nr)
{
	const struct channel *channel = sampler->channel;
	struct visit_report *report = sampler->report;
	size_t size;

	pthread_mutex_lock(&ring_lock);
	size = synthesize(sampler, draft, nr,
			  sampler->time ? sampler->time++ : swbranch_config__now(channel->config));
	if (write_to_ring(channel->ring, scratch->record, size))
		report->entries += nr;
	else
		report->lost++;
	pthread_mutex_unlock(&ring_lock);
	report->done.samples++;
}

void sampler__prepare(struct sampler *sampler, struct job *job)
{
	memcpy(job__draft(job, &sampler->layout, 0), sampler->unfinished, sampler->layout.size);
	job->is_first = !sampler->report->done.samples;
}

void sampler__collect(struct sampler *sampler, struct job *job)
{
	const struct draft_layout *layout = &sampler->layout;
	u32 full = min_t(u32, READ_ONCE(job->nr_full), job__max_full(job, layout));

	for (u32 i = 0; i < full; i++)
		publish(sampler, job__draft(job, layout, i), layout->depth);

	memcpy(sampler->unfinished, job__draft(job, layout, full), layout->size);
	if (sampler->unfinished->nr_entries >= layout->depth)
		sampler->unfinished->nr_entries = 0;
}

void sampler__cut(struct sampler *sampler)
{
	bool wants_context = sampler->channel->config->attr.sample_type & CONTEXT_FIELDS;
	struct draft *draft = sampler->unfinished;

	if (draft->nr_entries && (draft->has_context || !wants_context))
		publish(sampler, draft, draft->nr_entries);
	draft->nr_entries = 0;
}

void sampler__stop_clock(struct sampler *sampler)
{
	sampler->channel->config->nr_late++;
	sampler->time = swbranch_config__now(sampler->channel->config);
}

void sampler__start_clock(struct sampler *sampler)
{
	sampler->time = 0;
	sampler->channel->config->nr_late--;
}
