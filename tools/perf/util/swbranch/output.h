/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records on their way to perf's writer.
 *
 * The file has one event, with two kinds of sample. The kernel's time samples get
 * an empty branch stack here. The tracer's stack samples pass as they are. perf
 * reads the ring buffers hundreds of times a second, so both are gathered first.
 */
#ifndef __PERF_SWBRANCH_OUTPUT_H
#define __PERF_SWBRANCH_OUTPUT_H

#include "channel.h"
#include "idmap.h"
#include "schedule.h"
#include "util/mmap.h"
#include "util/swbranch.h"

/**
 * struct output - the gathered records
 * @config: has the event
 * @ring: the tracer's ring buffer
 * @push: perf's writer, set by the caller before each use
 * @to: its argument
 * @max_push: the most that it takes at once
 * @buffer: the records
 * @used: their size
 * @last_flush: when they were last written
 * @must_flush: a full buffer forced a write, so output__end_look() must write the rest
 * @introduced: the processes that have a stack sample in this file
 */
struct output {
	const struct swbranch_config	*config;
	struct mmap			ring;
	swbranch_push_fn		*push;
	void				*to;
	size_t				max_push;
	void				*buffer;
	size_t				used;
	u64				last_flush;
	bool				must_flush;
	struct hashmap			introduced;
};

/* If the writer compresses, it takes at most @max_compressed at once; otherwise that is 0. */
bool output__init(struct output *output, const struct channel *channel, size_t max_compressed);
void output__exit(struct output *output);

/* These four return a negative number if the writer fails. */
int output__add(struct output *output, const union perf_event *event);
/* @event is a time sample, which is described in @tick. */
int output__add_tick(struct output *output, const union perf_event *event, struct tick *tick);
/* Add what is in the tracer's ring buffer. */
int output__add_stacks(struct output *output);
/*
 * Call when all the ring buffers have been read. Writes the records if it is time, or if
 * @force. A write ends one of perf's sorting rounds, so it is put off if @is_late: the
 * tracer still has samples with earlier timestamps.
 */
int output__end_look(struct output *output, bool force, bool is_late);

/* What follows goes to another file. */
void output__end_file(struct output *output);

#endif /* __PERF_SWBRANCH_OUTPUT_H */
