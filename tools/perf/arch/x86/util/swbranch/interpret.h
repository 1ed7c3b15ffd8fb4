/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instructions that cannot run natively, because they reach memory in ways
 * that one redirected operand does not cover, or use state that is not the CPU's.
 */
#ifndef __PERF_RUNAHEAD_INTERPRET_H
#define __PERF_RUNAHEAD_INTERPRET_H

#include "block.h"
#include "util/swbranch/runahead.h"
#include "util/swbranch/memory/shadow.h"

/*
 * Carry out @op. A string instruction takes its work out of *@string_budget, and
 * ends the burst with RUNAHEAD_END_LIMIT when that runs out.
 */
enum runahead_end ra_op__interpret(const struct ra_op *op, struct ra_cpu *cpu,
				   struct ra_shadow *shadow, s64 *string_budget);

#endif /* __PERF_RUNAHEAD_INTERPRET_H */
