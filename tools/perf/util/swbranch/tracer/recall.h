/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Recall: finding the first argument of an interrupted call, so that it can be made again.
 *
 * With ARCH_RESULT_REPLACES_ARG, EINTR has overwritten that argument by the time
 * the thread stops. We know it if we saw the thread enter the call, but can trace calls
 * only from its first stop on. Until then there are two other ways: we read it from /proc
 * during this very sleep, or the call is an epoll wait and the process has one epoll
 * descriptor.
 *
 * On other architectures nothing is lost, and these functions have nothing to do.
 */
#ifndef __PERF_SWBRANCH_RECALL_H
#define __PERF_SWBRANCH_RECALL_H

#include "tracee.h"

/* If @tracee sleeps in a call that we did not see it enter, note that call. */
void recall__look(struct tracee *tracee);
/* Does @tid sleep in a call that a signal may fail, and that we could not make again? */
bool recall__would_fail(pid_t tid);
/* Fill in the first argument of @call, which has failed with EINTR. Returns false if unknown. */
bool recall__first_argument(struct tracee *tracee, struct syscall *call);

#endif /* __PERF_SWBRANCH_RECALL_H */
