/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The oracle of the run-ahead tests: a traced child, stepped on the real CPU.
 */
#ifndef __PERF_TESTS_STEPPER_H
#define __PERF_TESTS_STEPPER_H

#include <stdbool.h>

#include "machine.h"
#include "util/swbranch/arch.h"
#include "util/swbranch/memory/target.h"

#define STEPPER_MAX_BRANCHES	512
#define STEPPER_MAX_BATCH	64

/**
 * struct stepper - a child, and an engine to compare it with
 * @ra: the engine
 * @pid: the child, which is stopped between calls
 * @regs: its registers
 * @end: how the last burst ended, or RUNAHEAD_RUNNING if it was full
 * @branches: how many branches the last burst had
 * @exact: how many of those came before it read a clock
 * @batch: how many branches to ask for at once. Registers are compared after the last.
 * @voids: how many bursts had to be run again, because kept code had changed
 * @target: the child's memory, for the engine
 * @state: the child's registers, for the engine
 */
struct stepper {
	struct runahead		*ra;
	pid_t			pid;
	struct user_regs_struct	regs;
	enum runahead_end	end;
	unsigned int		branches;
	unsigned int		exact;
	unsigned int		batch;
	unsigned int		voids;
	struct ra_target	target;
	struct arch_state	state;
};

/* Run @child up to its first exec or machine__pause(). Call stepper__exit() in any case. */
bool stepper__init(struct stepper *s, void (*child)(const void *arg), const void *arg);
void stepper__exit(struct stepper *s);

static inline u64 stepper__ip(const struct stepper *s)
{
	return arch_regs__ip(&s->regs);
}

/* Give the child @s->regs. */
bool stepper__set_regs(struct stepper *s);
/* Resume the child with ptrace @request. Returns the signal that stops it, or 0 if it ends. */
int stepper__resume(struct stepper *s, int request);
/* Let the child run for about @usecs. Returns false if it ends. */
bool stepper__run(struct stepper *s, unsigned int usecs);
/* Compare the engine's registers with the child's, but for @ignored_flags. */
bool stepper__same_regs(const struct stepper *s, const struct user_regs_struct *predicted,
			u64 ignored_flags);
/* Run a burst of up to @branches, leaving the child where it is. */
void stepper__predict(struct stepper *s, unsigned int branches);
/* Run a burst, then step the child through its branches. Returns false if anything differs. */
bool stepper__check(struct stepper *s, unsigned int branches);

#endif /* __PERF_TESTS_STEPPER_H */
