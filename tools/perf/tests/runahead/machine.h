/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the portable run-ahead tests ask of an architecture. The functions are in
 * arch/ARCH/tests/runahead/machine.c, and arch/ARCH/include/runahead-snippets.h has
 * the pieces of code that scenarios run.
 */
#ifndef __PERF_TESTS_MACHINE_H
#define __PERF_TESTS_MACHINE_H

#include "util/swbranch/arch.h"

struct stepper;

/* In the child: stop with SIGTRAP, and go on when resumed. */
void machine__pause(void);

/* Execute one instruction, with all its repeats. Returns SIGTRAP, or the fault. */
int machine__step(struct stepper *s);
/* Step one instruction. Returns true if it took no branch, as the engine predicted. */
bool machine__falls_through(struct stepper *s);
/* Has the child stopped at a system call? */
bool machine__is_at_call(const struct stepper *s);
/* Copy what is not to be compared from @predicted to @real: unpredicted state, @ignored_flags. */
void machine__excuse(struct user_regs_struct *real, const struct user_regs_struct *predicted,
		     u64 ignored_flags);

/**
 * struct scenario_request - what a child that has stopped in scenario__burst() wants
 * @code: what the burst is to call, or 0 at the end of the scenario
 * @back: where that returns to
 * @verdict: how the burst must end, or the scenario's result
 * @line: where in the scenario it is
 */
struct scenario_request {
	u64	code;
	u64	back;
	int	verdict;
	int	line;
};

struct scenario_request machine__request(const struct user_regs_struct *regs);
/* Change @regs, those of a request, so that scenario__burst() returns. */
void machine__end_request(struct user_regs_struct *regs);

#endif /* __PERF_TESTS_MACHINE_H */
