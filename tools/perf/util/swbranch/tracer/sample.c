// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>
#include <api/fs/fs.h>
#include <asm/barrier.h>
#include <asm/perf_regs.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "../channel.h"
#include "sample.h"
#include "util/branch-source.h"
#include "util/branch.h"
#include "util/event.h"
#include "util/sample.h"
#include "util/synthetic-events.h"
#include "util/util.h"

/* A record's size has 16 bits. */
#define MAX_RECORD	(UINT16_MAX & ~7)
#define MAX_CALLS	128
#define MAX_CHAIN	1024

/* perf is woken to write once this much is waiting. */
#define WAKEUP_BYTES	(256 << 10)

/* The fields that come before the period in a sample, each of 8 bytes. */
#define BEFORE_TIME	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define BEFORE_PERIOD	(BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | \
			 PERF_SAMPLE_CPU)

/* A call made within the burst, that has not returned. */
struct open_call {
	u64	return_address;
	u64	sp;
	u64	bp;
};

struct sampler {
	const struct swbranch_config	*config;
	struct runahead			*engine;
	bool				walks_frames;
	unsigned int			max_chain;

	struct open_call		calls[MAX_CALLS];
	unsigned int			nr_calls;

	/* The burst's samples lie between the ring's head and @head. */
	u64				head;
	unsigned int			count;

	struct perf_sample		sample;
	struct regs_dump		user_regs, intr_regs;
	u64				user_values[PERF_REG_X86_64_MAX];
	u64				intr_values[PERF_REG_X86_64_MAX];
	u64				chain[1 + MAX_CHAIN];
	u64				branches[2 + 3 * BRANCH_DEPTH_MAX];
	u64				stack[MAX_RECORD / sizeof(u64)];
	u64				record[MAX_RECORD / sizeof(u64)];
};

struct sampler *sampler__new(const struct swbranch_config *config, struct runahead *engine)
{
	const struct perf_event_attr *attr = &config->attr;
	struct sampler *sampler = zalloc(sizeof(*sampler));

	if (!sampler)
		return NULL;

	sampler->config = config;
	sampler->engine = engine;
	sampler->walks_frames = (attr->sample_type & PERF_SAMPLE_CALLCHAIN) &&
				!attr->exclude_callchain_user;
	/* One more for the context marker. */
	sampler->max_chain = min_t(unsigned int, MAX_CHAIN,
				   1 + (attr->sample_max_stack ?: sysctl__max_stack()));
	sampler->user_regs = (struct regs_dump) {
		.abi = PERF_SAMPLE_REGS_ABI_64,
		.mask = attr->sample_regs_user,
		.regs = sampler->user_values,
	};
	sampler->intr_regs = (struct regs_dump) {
		.abi = PERF_SAMPLE_REGS_ABI_64,
		.mask = attr->sample_regs_intr,
		.regs = sampler->intr_values,
	};
	sampler->sample = (struct perf_sample) {
		.id		= config->id,
		.data_src	= PERF_MEM_DATA_SRC_NONE,
		.no_hw_idx	= !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX),
		.callchain	= (struct ip_callchain *)sampler->chain,
		.branch_stack	= (struct branch_stack *)sampler->branches,
		.user_regs	= &sampler->user_regs,
		.intr_regs	= &sampler->intr_regs,
		.user_stack	= { .data = (char *)sampler->stack },
	};
	sampler->sample.branch_stack->hw_idx = -1ULL;
	return sampler;
}

/* The 39th field of the thread's "stat". The second, its name, ends at the last ')'. */
static u32 last_cpu(pid_t tid)
{
	char entry[64], *stat, *at;
	u32 cpu = 0;
	size_t size;

	scnprintf(entry, sizeof(entry), "/proc/%d/task/%d/stat", tid, tid);
	if (filename__read_str(entry, &stat, &size))
		return 0;

	at = strrchr(stat, ')');
	for (int field = 2; at && field < 39; field++)
		at = strchr(at + 1, ' ');
	if (at)
		cpu = atoi(at);
	free(stat);
	return cpu;
}

void sampler__begin(struct sampler *sampler, pid_t pid, pid_t tid)
{
	sampler->head = sampler->config->ring->data_head;
	sampler->count = 0;
	sampler->nr_calls = 0;
	sampler->sample.pid = pid;
	sampler->sample.tid = tid;
	if (sampler->config->attr.sample_type & PERF_SAMPLE_CPU)
		sampler->sample.cpu = last_cpu(tid);
	sampler__mark(sampler);
}

/*
 * Samples fall on branch targets, and so often on a function's first
 * instruction, where a walk of frame pointers misses the caller. The calls that
 * the burst itself has made are known exactly, so the walk begins beyond them.
 */
void sampler__follow(struct sampler *sampler, const struct runahead_branch *branch)
{
	struct user_regs_struct regs;
	u64 sp;

	if (!sampler->walks_frames ||
	    (branch->desc.kind == BRANCH_KIND_JUMP && !branch->desc.indirect))
		return;

	/* A return, a longjmp() or an exception has left the frames below the caller's. */
	runahead__regs(sampler->engine, &regs);
	sp = regs.rsp + (branch->desc.kind == BRANCH_KIND_CALL ? sizeof(u64) : 0);
	while (sampler->nr_calls && sampler->calls[sampler->nr_calls - 1].sp < sp)
		sampler->nr_calls--;

	if (branch->desc.kind != BRANCH_KIND_CALL)
		return;
	if (sampler->nr_calls == MAX_CALLS)
		memmove(sampler->calls, sampler->calls + 1,
			--sampler->nr_calls * sizeof(*sampler->calls));
	sampler->calls[sampler->nr_calls++] = (struct open_call) {
		.return_address	= branch->from + branch->desc.len,
		.sp		= regs.rsp,
		.bp		= regs.rbp,
	};
}

static void walk_frames(struct sampler *sampler, const struct user_regs_struct *regs)
{
	struct ip_callchain *chain = sampler->sample.callchain;
	u64 bp = sampler->nr_calls ? sampler->calls[0].bp : regs->rbp;
	u64 floor = regs->rsp, frame[2];

	chain->nr = 0;
	chain->ips[chain->nr++] = PERF_CONTEXT_USER;
	chain->ips[chain->nr++] = regs->rip;
	for (unsigned int i = sampler->nr_calls; i-- && chain->nr < sampler->max_chain;)
		chain->ips[chain->nr++] = sampler->calls[i].return_address;

	while (chain->nr < sampler->max_chain && bp >= floor &&
	       runahead__read(sampler->engine, bp, frame, sizeof(frame)) == sizeof(frame)) {
		chain->ips[chain->nr++] = frame[1];
		floor = bp + sizeof(frame);
		bp = frame[0];
	}
}

static void dump_regs(struct regs_dump *dump, const struct user_regs_struct *regs)
{
	const u64 values[PERF_REG_X86_64_MAX] = {
		regs->rax, regs->rbx, regs->rcx, regs->rdx, regs->rsi, regs->rdi, regs->rbp,
		regs->rsp, regs->rip, regs->eflags, regs->cs, regs->ss, regs->ds, regs->es,
		regs->fs, regs->gs, regs->r8, regs->r9, regs->r10, regs->r11, regs->r12,
		regs->r13, regs->r14, regs->r15,
	};
	u64 *out = dump->regs;

	for (u64 mask = dump->mask; mask; mask &= mask - 1)
		*out++ = values[__builtin_ctzll(mask)];
}

void sampler__mark(struct sampler *sampler)
{
	const struct perf_event_attr *attr = &sampler->config->attr;
	struct user_regs_struct regs;

	runahead__regs(sampler->engine, &regs);
	sampler->sample.ip = regs.rip;
	if (attr->sample_type & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR)) {
		dump_regs(&sampler->user_regs, &regs);
		dump_regs(&sampler->intr_regs, &regs);
	}
	if (sampler->walks_frames)
		walk_frames(sampler, &regs);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
		size_t size = min_t(size_t, attr->sample_stack_user, MAX_RECORD);

		size = runahead__read(sampler->engine, regs.rsp, sampler->stack, size);
		sampler->sample.user_stack.size = round_down(size, sizeof(u64));
	}
}

static u64 *ring_word(const struct sampler *sampler, u64 position)
{
	struct perf_event_mmap_page *ring = sampler->config->ring;

	return (void *)ring + ring->data_offset + (position & (ring->data_size - 1));
}

static u64 ring_used(const struct sampler *sampler)
{
	/* Pairs with the release in perf_mmap__write_tail(). */
	return sampler->head - smp_load_acquire(&sampler->config->ring->data_tail);
}

bool sampler__add(struct sampler *sampler, const struct perf_branch_entry *entries,
		  unsigned int nr)
{
	const struct perf_event_attr *attr = &sampler->config->attr;
	union perf_event *event = (union perf_event *)sampler->record;
	u64 ring_size = sampler->config->ring->data_size;
	struct perf_sample *sample = &sampler->sample;
	size_t size, first;

	sample->branch_stack->nr = nr;
	memcpy(perf_sample__branch_entries(sample), entries, nr * sizeof(*entries));

	/* As in the kernel, the copy of the stack is what gives way. */
	size = perf_event_attr__sample_size(attr, sample);
	if (size > MAX_RECORD) {
		sample->user_stack.size -= size - MAX_RECORD;
		size = MAX_RECORD;
	}
	if (ring_used(sampler) + size > ring_size) {
		sampler->config->shared->lost++;
		return false;
	}

	event->header = (struct perf_event_header) {
		.type = PERF_RECORD_SAMPLE,
		.misc = PERF_RECORD_MISC_USER,
		.size = size,
	};
	perf_event_attr__synthesize_sample(attr, sample, event);

	first = min_t(size_t, size, ring_size - (sampler->head & (ring_size - 1)));
	memcpy(ring_word(sampler, sampler->head), event, first);
	memcpy(ring_word(sampler, 0), (void *)event + first, size - first);
	sampler->head += size;
	sampler->count++;
	return true;
}

unsigned int sampler__count(const struct sampler *sampler)
{
	return sampler->count;
}

static void set_field(struct sampler *sampler, u64 record, u64 field, u64 before, u64 value)
{
	u64 type = sampler->config->attr.sample_type;

	if (type & field)
		*ring_word(sampler, record + sizeof(u64) * (1 + hweight64(type & before))) = value;
}

/*
 * The period is known only now. So is the time: it must be late, for perf to
 * write the samples in the right round, yet before the thread moves on.
 */
bool sampler__publish(struct sampler *sampler, u64 period)
{
	const struct swbranch_config *config = sampler->config;
	u64 record = config->ring->data_head;
	struct timespec now;
	u64 time;

	clock_gettime(config->attr.clockid, &now);
	time = now.tv_sec * NSEC_PER_SEC + now.tv_nsec - sampler->count;

	for (unsigned int i = 0; i < sampler->count; i++) {
		set_field(sampler, record, PERF_SAMPLE_TIME, BEFORE_TIME, time + i);
		set_field(sampler, record, PERF_SAMPLE_PERIOD, BEFORE_PERIOD,
			  (period + i) / sampler->count);
		record += ((struct perf_event_header *)ring_word(sampler, record))->size;
	}
	/* Pairs with the acquire in perf_mmap__read_head(). */
	smp_store_release(&config->ring->data_head, sampler->head);

	if (config->attr.wakeup_events ||
	    ring_used(sampler) >= min_t(u64, config->ring->data_size / 4, WAKEUP_BYTES))
		eventfd_write(config->wakeup_fd, 1);
	return sampler->count;
}
