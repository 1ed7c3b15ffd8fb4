/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SWBRANCH_TRACER_H
#define __PERF_SWBRANCH_TRACER_H

#include "../channel.h"

/* In a process that perf has just forked: drop what belongs to perf, but for @keep_fd. */
void tracer__leave_perf(const struct channel *channel, int keep_fd);
/* Visit the threads that perf names, until perf closes the socket or dies. */
void tracer__serve(const struct channel *channel);

#endif /* __PERF_SWBRANCH_TRACER_H */
