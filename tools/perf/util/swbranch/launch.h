/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Starting the tracer process.
 *
 * It is perf's child, unless Yama lets only an ancestor trace a command and that
 * command's children. Then the process that the user started becomes a relay for
 * signals and the exit status, the tracer is its child, and perf the tracer's.
 */
#ifndef __PERF_SWBRANCH_LAUNCH_H
#define __PERF_SWBRANCH_LAUNCH_H

#include "channel.h"

/* kernel.yama.ptrace_scope, which is 0 if there is no Yama. */
int yama__scope(void);

/*
 * Make @channel, and start the tracer at its other end. perf must have a single
 * thread, and may return as another process. Sets @child to the tracer if that is
 * perf's child, or to 0. Returns false and sets errno on failure.
 */
bool launch__tracer(struct channel *channel, bool for_command, pid_t *child);
/* Free @channel, once the tracer has finished. */
void launch__close(struct channel *channel);

#endif /* __PERF_SWBRANCH_LAUNCH_H */
