/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Code that changes between bursts. Each architecture lists these tests among its own.
 */
#ifndef __PERF_TESTS_CHANGES_H
#define __PERF_TESTS_CHANGES_H

#include "scenario.h"
#include "tests/tests.h"

/* The offset in ASM_JUMPER of the byte, from 0 to 3, that decides where it jumps. */
#define DISTANCE	33

/* For a scenario: a file that holds ASM_JUMPER, with @distance in that byte. */
int jumper_file(u8 distance);
/* For a scenario: two bursts must get through the jumper at @code. */
void call_twice(const u8 *code);

int test__rewritten(struct test_suite *test, int subtest);
int test__unloaded(struct test_suite *test, int subtest);

#endif /* __PERF_TESTS_CHANGES_H */
