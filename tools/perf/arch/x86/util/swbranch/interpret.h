/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instructions that cannot run natively, because they reach memory in ways
 * that one redirected operand does not cover, or use state that is not the CPU's.
 */
#ifndef __PERF_RUNAHEAD_INTERPRET_H
#define __PERF_RUNAHEAD_INTERPRET_H

#include "block.h"
#include "cpu.h"
#include "util/swbranch/arch.h"
#include "util/swbranch/memory/shadow.h"

/*
 * Carry out @op. Slow instructions, such as those on strings, take their work out
 * of *@budget, and give RUNAHEAD_END_LIMIT when that runs out.
 */
enum runahead_end ra_op__interpret(const struct ra_op *op, struct ra_cpu *cpu,
				   struct ra_shadow *shadow, s64 *budget);

#endif /* __PERF_RUNAHEAD_INTERPRET_H */
