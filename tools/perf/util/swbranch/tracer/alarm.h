/* SPDX-License-Identifier: GPL-2.0 */
/*
 * waitid() has no timeout. So during a visit, a signal interrupts the tracer's
 * thread every few milliseconds. Each thread has an alarm of its own.
 */
#ifndef __PERF_SWBRANCH_ALARM_H
#define __PERF_SWBRANCH_ALARM_H

#include "../clock.h"

#define ALARM_PERIOD	(5 * NSEC_PER_MSEC)

bool alarm__create(void);
void alarm__delete(void);
/* Ring in @ns nanoseconds and every ALARM_PERIOD from then on, or never if @ns is 0. */
void alarm__set(u64 ns);
/* Call @fn, and abandon it if the alarm rings twice. For calls that the kernel would restart. */
void alarm__limit(void (*fn)(void *arg), void *arg);

#endif /* __PERF_SWBRANCH_ALARM_H */
