/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What passes between the tracer and an engine process.
 *
 * They share one &struct job, and the tracer sends an &enum engine_request on their
 * socket. The engine reads the thread's memory by itself, writes the answer, and
 * sends a byte back. So there is one round trip for each stop, however many pages
 * the burst touches.
 *
 * The engine runs code that the profiled program chose. The tracer must check
 * every size that it reads here.
 */
#ifndef __PERF_SWBRANCH_JOB_H
#define __PERF_SWBRANCH_JOB_H

#include <linux/sizes.h>

#include "../channel.h"

#define MAX_CHAIN	1024
/* A record's size has 16 bits. */
#define MAX_RECORD	(UINT16_MAX & ~7)

/* The parts of a sample that describe the moment after its newest branch. */
#define CONTEXT_FIELDS	(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER |	\
			 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR)

/**
 * struct draft - a sample in the making
 * @nr_entries: the branches that it has so far
 * @has_context: the registers, chain and stack are from just after its newest branch
 * @chain_size: the addresses in its call chain
 * @stack_size: the bytes in its copy of the stack
 * @regs: the registers
 * @data: the entries, the chain and the stack, laid out by &struct draft_layout
 */
struct draft {
	u32			nr_entries;
	u32			has_context;
	u32			chain_size;
	u32			stack_size;
	struct user_regs_struct	regs;
	u64			data[];
};

/**
 * struct draft_layout - the room in each draft of a recording
 * @depth: for entries, which fill it from the end so that the newest is first
 * @max_chain: for the call chain
 * @max_stack: for the stack, in bytes
 * @size: in all, in bytes
 */
struct draft_layout {
	u32	depth;
	u32	max_chain;
	u32	max_stack;
	u32	size;
};

static inline struct perf_branch_entry *draft__entries(struct draft *draft)
{
	return (void *)draft->data;
}

static inline u64 *draft__chain(struct draft *draft, const struct draft_layout *layout)
{
	return (void *)(draft__entries(draft) + layout->depth);
}

static inline void *draft__stack(struct draft *draft, const struct draft_layout *layout)
{
	return draft__chain(draft, layout) + layout->max_chain;
}

/**
 * enum engine_request - a message to the engine
 * @ENGINE_EXIT: exit
 * @ENGINE_SELECT: comes with the descriptors of a stopped thread's &struct ra_target.
 *	It has no answer: the engine gets ready while the tracer fetches the registers.
 * @ENGINE_RUN: do the job. If it ends at a system call, do @ENGINE_FINISH's work too.
 * @ENGINE_FINISH: fill in the job's is_void and drafts. The thread may be running again.
 * @ENGINE_DROP: in place of @ENGINE_RUN, if the thread has gone
 */
enum engine_request { ENGINE_EXIT, ENGINE_SELECT, ENGINE_RUN, ENGINE_FINISH, ENGINE_DROP };

/**
 * struct job - one stretch of a burst, from a stop to the next system call at most
 * @target_id: see &struct ra_target
 * @may_assume: see &struct ra_target
 * @state: the thread's registers
 * @plan: what is left of the burst's plan
 * @limit: the most instructions to run, however few branches pass the filter
 * @is_first: the burst has no sample yet
 * @end: answer: why it went no further
 * @is_void: answer: runahead__confirm() failed, so the branches must be discarded
 * @instructions: answer: how many it ran
 * @call: answer: the system call at which it ended
 * @refused: answer: the instruction that it could not run, if it has 32 bits; or 0
 * @cpu_ns: answer: the engine's CPU time
 * @nr_full: answer: how many drafts are full. The next is the unfinished one.
 * @drafts: the first holds what the burst's last job left unfinished
 */
struct job {
	u64			target_id;
	bool			may_assume;
	struct arch_state	state;
	struct burst_plan	plan;
	u64			limit;
	bool			is_first;

	u32			end;
	u32			is_void;
	u64			instructions;
	struct syscall		call;
	u32			refused;
	u64			cpu_ns;
	u32			nr_full;
	u64			drafts[SZ_4M / sizeof(u64)];
};

static inline struct draft *job__draft(struct job *job, const struct draft_layout *layout, u32 nr)
{
	return (void *)job->drafts + (size_t)nr * layout->size;
}

static inline u32 job__max_full(const struct job *job, const struct draft_layout *layout)
{
	return sizeof(job->drafts) / layout->size - 1;
}

/**
 * struct engine_config - what an engine process starts with
 * @socket: to the tracer. The first message is an int: 0, or why it cannot start.
 * @job: shared with the tracer
 * @attr: the event
 * @layout: of the drafts
 * @time_ns: the time namespace of the threads that it is to serve, or -1 if it is ours
 */
struct engine_config {
	int			socket;
	struct job		*job;
	struct perf_event_attr	attr;
	struct draft_layout	layout;
	int			time_ns;
};

/* Be an engine, in a process that the tracer has just forked. */
void __noreturn engine__main(const struct engine_config *config);

/*
 * Give up every privilege, and all system calls but those that an engine needs.
 * It can write to @socket alone. Returns 0 or a negative error number.
 */
int engine__confine(int socket);

#endif /* __PERF_SWBRANCH_JOB_H */
