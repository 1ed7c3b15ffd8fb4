/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Test that a confined engine is denied system calls. Each architecture lists it among its own.
 */
#ifndef __PERF_TESTS_CONFINED_H
#define __PERF_TESTS_CONFINED_H

#include "tests/tests.h"

int test__system_calls(struct test_suite *test, int subtest);

#endif /* __PERF_TESTS_CONFINED_H */
