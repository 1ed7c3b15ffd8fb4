/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Becoming the tracer of the threads that perf record was given, without
 * stopping or waking any of them.
 */
#ifndef __PERF_SWBRANCH_ATTACH_H
#define __PERF_SWBRANCH_ATTACH_H

#include "exec.h"

struct swbranch_config;
struct tasks;

long attach__options(const struct swbranch_config *config, enum exec_verdict verdict);
int attach__all(const struct swbranch_config *config, struct tasks *tasks);

#endif /* __PERF_SWBRANCH_ATTACH_H */
