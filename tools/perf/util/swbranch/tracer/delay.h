/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How long the timer waits before it stops a visited thread.
 *
 * A server's thread is often asleep again by the time it is seized, so a short
 * delay would always end at the start of a request. The delay is therefore drawn
 * evenly from the CPU time that the thread usually runs for between two sleeps.
 */
#ifndef __PERF_SWBRANCH_DELAY_H
#define __PERF_SWBRANCH_DELAY_H

#include "../task.h"

/* A random delay for @tid, in nanoseconds of its CPU time. */
u64 delay__draw(pid_t tid, const struct task_status *status);
/* We have made @tid stop this often, which the kernel counts among its sleeps. */
void delay__note_stops(pid_t tid, unsigned int stops);

#endif /* __PERF_SWBRANCH_DELAY_H */
