/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An instruction that would fault in the thread faults in its translation too.
 * Catch that, and make ra_cpu__run() return RA_RUN_FAULT.
 */
#ifndef __PERF_RUNAHEAD_FAULTS_H
#define __PERF_RUNAHEAD_FAULTS_H

#include <stddef.h>

/* Catch faults in the @size bytes at @code. Fails if another range is being watched. */
int ra_faults__catch(const void *code, size_t size);
/* Put the previous signal handlers back. */
void ra_faults__release(void);

#endif /* __PERF_RUNAHEAD_FAULTS_H */
