/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A party is the tracees of one visit: the visited thread and its guards (guard.h). This
 * module seizes them, handles their stops, and lets them go.
 *
 * All belong to one thread of the tracer. A tracee can be detached only in a
 * stop, and stopping a sleeper would wake it. But when the tracing thread exits,
 * the kernel lets go of its tracees without disturbing them.
 */
#ifndef __PERF_SWBRANCH_PARTY_H
#define __PERF_SWBRANCH_PARTY_H

#include "guard.h"
#include "parents.h"
#include "timer.h"

/**
 * struct party - the tracees of one visit
 * @timer: the visited thread's timer
 * @stops: how often they have stopped
 * @ignored: the signals that their process ignores
 * @lost_privilege: an exec has lost its privilege for good
 * @has_died: the visited thread died as our tracee, as it does when a guard calls exec
 * @is_borrowed: another visit relies on our guards
 * @nr: how many there are
 * @tracees: the visited thread, then its guards
 */
struct party {
	struct timer	timer;
	unsigned int	stops;
	u64		ignored;
	bool		lost_privilege;
	bool		has_died;
	bool		is_borrowed;
	unsigned int	nr;
	struct tracee	tracees[1 + MAX_GUARDS];
};

/*
 * Seize the thread of @claim without stopping it, and its guards. Returns 0 or a
 * negative error number. Either way, call party__leave() afterwards.
 */
int party__seize(struct party *party, const struct claim *claim, const struct task_status *status);
/* Wait for the visited thread to stop, or for the alarm. Guards' stops are handled meanwhile. */
enum stop party__wait(struct party *party);
/* Resume the visited thread, with its signal if any. With @to_call, it stops at system calls. */
void party__resume(struct party *party, bool to_call);
/* If the visited thread is stopped, detach it, or resume it if we must see another stop. */
void party__release(struct party *party);
/*
 * Let go of all the tracees. Unless @quit is set, that waits for the timeouts of the
 * calls that we restarted. Returns false if the calling thread must now exit, to detach a
 * sleeper.
 */
bool party__leave(struct party *party, struct claim *claim, const bool *quit);

#endif /* __PERF_SWBRANCH_PARTY_H */
