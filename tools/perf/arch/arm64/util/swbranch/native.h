/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instructions that run on the real CPU, each in a stub of its own.
 *
 * They only compute: none touches memory, branches, or sees the real stack
 * pointer. Writing a stub runs no arm64 code, so stubs can be checked on any machine.
 */
#ifndef __PERF_RUNAHEAD_NATIVE_H
#define __PERF_RUNAHEAD_NATIVE_H

/* Offsets in &struct ra_cpu. */
#define RA_CPU_NZCV		256
#define RA_CPU_FPSR		272
#define RA_CPU_FPCR		280
#define RA_CPU_SVE_BYTES	288
#define RA_CPU_P		304
#define RA_CPU_Z		848

/* Offsets in ra_cpu__run_vector()'s frame: the copy's x30, and the stub's return address. */
#define RA_FRAME_X30		8
#define RA_FRAME_RETURN		16

#define RA_STUB_INSNS		12

#ifndef __ASSEMBLER__

#include <linux/types.h>

/**
 * enum ra_native - how an instruction runs on the CPU
 * @RA_NOT_NATIVE: it does not
 * @RA_NATIVE_INTEGER: its stub is a function of the &struct ra_cpu, and returns 0
 * @RA_NATIVE_GUESS: the same, but it reads a counter or ID, so the thread's result may differ
 * @RA_NATIVE_VECTOR: its stub is for ra_cpu__run_vector()
 */
enum ra_native { RA_NOT_NATIVE, RA_NATIVE_INTEGER, RA_NATIVE_GUESS, RA_NATIVE_VECTOR };

/* Write the stub of @insn, if it may have one, in at most RA_STUB_INSNS instructions. */
enum ra_native ra_native__write_stub(u32 insn, u32 *stub);

#endif /* __ASSEMBLER__ */
#endif /* __PERF_RUNAHEAD_NATIVE_H */
