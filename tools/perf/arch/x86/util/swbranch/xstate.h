/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The vector and x87 registers: fetching them, and the instructions that save
 * and restore them wholesale.
 */
#ifndef __PERF_RUNAHEAD_XSTATE_H
#define __PERF_RUNAHEAD_XSTATE_H

#include "block.h"
#include "cpu.h"
#include "util/swbranch/arch.h"
#include "util/swbranch/memory/shadow.h"

/* Find out which XSAVE components the CPU has. Call it before the functions below. */
void ra_xstate__probe(void);
/* XCR0, or 0 without XSAVE. */
u64 ra_xstate__enabled(void);
bool ra_xstate__has_ymm(void);
bool ra_xstate__has_zmm(void);

/* Copy the registers of stopped tracee @tid into @state. Needs no probe. */
bool ra_xstate__fetch(struct arch_state *state, pid_t tid);
/* Copy the vector and x87 registers from @state into @cpu. */
void ra_xstate__load(struct ra_cpu *cpu, const struct arch_state *state);
/* Carry out RA_OP_FXSAVE, RA_OP_FXRSTOR, RA_OP_XSAVE, RA_OP_XSAVEC or RA_OP_XRSTOR. */
enum runahead_end ra_xstate__transfer(struct ra_cpu *cpu, struct ra_shadow *shadow,
				      enum ra_op_kind kind);

#endif /* __PERF_RUNAHEAD_XSTATE_H */
