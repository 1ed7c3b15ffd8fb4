/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An instruction that would fault in the thread faults in generated code too.
 * Catch that, so that it ends only the burst.
 */
#ifndef __PERF_RUNAHEAD_FAULTS_H
#define __PERF_RUNAHEAD_FAULTS_H

#include <linux/types.h>
#include <stddef.h>
#include <ucontext.h>

/* Catch faults in the @size bytes at @code. Fails if another range is being watched. */
int ra_faults__catch(const void *code, size_t size);
/* Put the previous signal handlers back. */
void ra_faults__release(void);

/* The architecture's engine defines the next two. They run in the signal handler. */

/* A pointer to the faulting instruction's address in @context. */
u64 *ra_faults__ip(ucontext_t *context);
/* The generated code at @ip has faulted. Returns where to go on. */
u64 ra_faults__recover(u64 ip);

#endif /* __PERF_RUNAHEAD_FAULTS_H */
