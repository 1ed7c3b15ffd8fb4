/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Running ahead: find the branches that a stopped thread is about to take, by
 * executing its instructions on a private copy of its registers and memory.
 * The thread is only ever read.
 */
#ifndef __PERF_RUNAHEAD_H
#define __PERF_RUNAHEAD_H

#include <linux/branch_desc.h>
#include <linux/types.h>
#include <sys/types.h>
#include <sys/user.h>

/* Why a burst cannot go on. runahead__end_name() describes each. */
enum runahead_end {
	RUNAHEAD_RUNNING,
	RUNAHEAD_END_LIMIT,
	RUNAHEAD_END_SYSCALL,
	RUNAHEAD_END_INSTRUCTION,
	RUNAHEAD_END_MEMORY,
	RUNAHEAD_END_FAULT,
	RUNAHEAD_END_32BIT,
	RUNAHEAD_END_MAX,
};

/**
 * struct runahead_branch - a taken branch
 * @from: its address
 * @to: its target
 * @instructions: how many the burst has executed, up to and including this one
 * @desc: what the x86 classifier says of it
 */
struct runahead_branch {
	u64			from;
	u64			to;
	u64			instructions;
	struct branch_desc	desc;
};

/* One engine serves any number of threads and processes, a burst at a time. */
struct runahead;

/*
 * A process can have one engine. It handles SIGSEGV, SIGBUS, SIGILL and SIGFPE,
 * which must stay unblocked. Returns NULL and sets errno on failure.
 */
struct runahead *runahead__new(void);
void runahead__delete(struct runahead *ra);

/* Begin a burst on @tid of process @pid, a tracee in a stop, whose registers are @regs. */
void runahead__start(struct runahead *ra, pid_t pid, pid_t tid,
		     const struct user_regs_struct *regs);
/* Run to the next taken branch, unless the burst would pass @limit instructions in all. */
enum runahead_end runahead__next(struct runahead *ra, u64 limit, struct runahead_branch *branch);
/* The general registers, ip and flags of the copy, just after runahead__next() gave a branch. */
void runahead__regs(const struct runahead *ra, struct user_regs_struct *regs);
/* Read the copy's memory. Returns how many bytes from @addr on were readable. */
size_t runahead__read(struct runahead *ra, u64 addr, void *buf, size_t size);
/* Process @pid has exited or called exec: let go of what is kept for it. */
void runahead__forget(struct runahead *ra, pid_t pid);
const char *runahead__end_name(enum runahead_end end);

#endif /* __PERF_RUNAHEAD_H */
