// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <internal/lib.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/zalloc.h>
#include <perf/mmap.h>

#include "clock.h"
#include "output.h"
#include "util/event.h"
#include "util/sample.h"
#include "util/synthetic-events.h"

#define BUFFER_SIZE	SZ_512K
#define MAX_AGE		(90 * NSEC_PER_MSEC)

/* The fields of a sample that come before others, each of 8 bytes. */
#define BEFORE_TID	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP)
#define BEFORE_TIME	(BEFORE_TID | PERF_SAMPLE_TID)
#define BEFORE_CHAIN	(BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |	\
			 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

bool output__init(struct output *output, const struct channel *channel, size_t max_compressed)
{
	struct perf_mmap *ring = &output->ring.core;

	output->config = channel->config;
	output->max_push = max_compressed ?: BUFFER_SIZE;
	output->buffer = malloc(BUFFER_SIZE);
	idmap__init(&output->introduced);

	ring->base = channel->ring;
	ring->mask = channel->ring->data_size - 1;
	ring->flush = 1;
	/* With a refcnt of 1, libperf would take an empty ring for that of an exited task. */
	refcount_set(&ring->refcnt, 2);
	if (max_compressed)
		output->ring.data = malloc(mmap__mmap_len(&output->ring));
	return output->buffer && (output->ring.data || !max_compressed);
}

void output__exit(struct output *output)
{
	zfree(&output->buffer);
	zfree(&output->ring.data);
	zfree(&output->ring.core.event_copy);
	hashmap__clear(&output->introduced);
}

static int flush(struct output *output)
{
	size_t size = output->used;

	output->used = 0;
	output->last_flush = clock__now();
	for (size_t at = 0; at < size; at += output->max_push) {
		if (output->push(&output->ring, output->to, output->buffer + at,
				 min(size - at, output->max_push)) < 0)
			return -1;
	}
	return 0;
}

/* Returns room for @size bytes, or NULL if the writer fails. */
static void *reserve(struct output *output, size_t size)
{
	if (output->used + size > BUFFER_SIZE) {
		/* Any write ends a sorting round, which must hold all the records so far. */
		output->must_flush = true;
		if (flush(output))
			return NULL;
	}
	output->used += size;
	return output->buffer + output->used - size;
}

int output__add(struct output *output, const union perf_event *event)
{
	void *copy = reserve(output, event->header.size);

	if (!copy)
		return -1;
	memcpy(copy, event, event->header.size);
	return 0;
}

static struct tick read_tick(const union perf_event *event, u64 type)
{
	const u32 *ids = (const u32 *)&event->sample.array[hweight64(type & BEFORE_TID)];
	struct tick tick = { .pid = ids[0], .tid = ids[1] };

	if (type & PERF_SAMPLE_TIME)
		tick.time = event->sample.array[hweight64(type & BEFORE_TIME)];
	return tick;
}

int output__add_tick(struct output *output, const union perf_event *event, struct tick *tick)
{
	const struct perf_event_attr *attr = &output->config->attr;
	const u64 empty[] = { 0, -1ULL };
	size_t extra = attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX ? 16 : 8;
	size_t words = hweight64(attr->sample_type & BEFORE_CHAIN), before;
	struct perf_event_header *copy;

	*tick = read_tick(event, attr->sample_type);
	if (event->header.size + extra > UINT16_MAX)
		return 0;
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		words += 1 + event->sample.array[words];
	before = sizeof(event->header) + words * sizeof(u64);

	copy = reserve(output, event->header.size + extra);
	if (!copy)
		return -1;
	memcpy(copy, event, before);
	memcpy((void *)copy + before, empty, extra);
	memcpy((void *)copy + before + extra, (void *)event + before, event->header.size - before);
	copy->size += extra;
	return 0;
}

/*
 * Add a dummy mapping before a process's first stack. llvm-profgen guesses its input's
 * format from that stack: if the line before is a time sample, it takes that for a call
 * chain, and writes an empty profile. The mapping overlaps nothing real.
 */
static int introduce(struct output *output, const struct tick *first)
{
	const struct swbranch_config *config = output->config;
	struct perf_sample id = {
		.pid = first->pid, .tid = first->tid, .time = first->time, .id = config->id,
	};
	size_t size = offsetof(struct perf_record_mmap2, filename) + sizeof(u64);
	union perf_event event = {
		.mmap2 = {
			.header.type = PERF_RECORD_MMAP2,
			.header.misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA,
			.pid = first->pid, .tid = first->tid, .start = SZ_4K, .len = SZ_4K,
			.prot = PROT_READ | PROT_WRITE, .flags = MAP_PRIVATE, .filename = "//anon",
		},
	};

	if (config->attr.sample_id_all)
		size += perf_event__synthesize_id_sample((void *)&event + size,
							 config->attr.sample_type, &id);
	event.header.size = size;
	idmap__set(&output->introduced, first->pid, true);
	return output__add(output, &event);
}

int output__add_stacks(struct output *output)
{
	struct perf_mmap *ring = &output->ring.core;
	union perf_event *event;
	int err = 0;

	if (perf_mmap__read_init(ring))
		return 0;

	while (!err && (event = perf_mmap__read_event(ring))) {
		struct tick sample = read_tick(event, output->config->attr.sample_type);

		if (!idmap__get(&output->introduced, sample.pid))
			err = introduce(output, &sample);
		err = err ?: output__add(output, event);
		perf_mmap__consume(ring);
	}
	return err;
}

int output__end_look(struct output *output, bool force, bool is_late)
{
	force |= output->used > BUFFER_SIZE / 2 || clock__now() - output->last_flush > MAX_AGE;
	force = (force && !is_late) || output->must_flush;
	output->must_flush = false;
	return force ? flush(output) : 0;
}

void output__end_file(struct output *output)
{
	hashmap__clear(&output->introduced);
}
