/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The types and constants that util/swbranch/arch.h asks of arm64.
 */
#ifndef __PERF_ARM64_SWBRANCH_STATE_H
#define __PERF_ARM64_SWBRANCH_STATE_H

#include <elf.h>
#include <linux/compiler.h>
#include <linux/types.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/user.h>

#define ARCH_ELF_MACHINE	EM_AARCH64

/* x0 to x30, sp and pc, but not VG, the SVE vector length. */
#define ARCH_SAMPLE_REGS	((1ULL << 33) - 1)

/* A call leaves its return address in x30. */
#define ARCH_CALL_STACK_BYTES	0

#define ARCH_INSN_BYTES		4

/* A system call's result overwrites its first argument in x0, and ptrace hides orig_x0. */
#define ARCH_RESULT_REPLACES_ARG	true

/* The engine takes on each thread's vector length. */
#define ARCH_ENGINE_PRCTL	PR_SVE_SET_VL

#define ARM64_NEON_BYTES	16
#define ARM64_MAX_SVE_BYTES	256
/* p0 to p15, and the first-fault register. */
#define ARM64_NR_PREDICATES	17

/**
 * struct arm64_vectors - the floating-point and vector registers
 * @fpsr: the status register
 * @fpcr: the control register
 * @sve_bytes: the length of an SVE vector, or 0 without SVE
 * @p: the predicates, each of @sve_bytes / 8, without gaps
 * @z: the vectors, each of arm64_vectors__bytes(), without gaps
 */
struct arm64_vectors {
	u64	fpsr;
	u64	fpcr;
	u64	sve_bytes;
	u8	p[ARM64_NR_PREDICATES * ARM64_MAX_SVE_BYTES / 8] __aligned(16);
	u8	z[32 * ARM64_MAX_SVE_BYTES];
};

static inline unsigned int arm64_vectors__bytes(const struct arm64_vectors *vectors)
{
	return vectors->sve_bytes ?: ARM64_NEON_BYTES;
}

/**
 * struct arch_state - a stopped thread's registers
 * @regs: the general ones
 * @tls: tpidr_el0 and tpidr2_el0
 * @is_32bit: it runs AArch32 code, and the other fields mean nothing
 * @is_streaming: it is in SME's streaming mode, and @vectors means nothing
 * @vectors: the floating-point and vector registers
 */
struct arch_state {
	struct user_regs_struct	regs;
	u64			tls[2];
	bool			is_32bit;
	bool			is_streaming;
	struct arm64_vectors	vectors;
};

/* The bits of a pointer that hold its authentication code, or 0 if the CPU does not sign. */
static inline u64 arm64_pac_mask(void)
{
	const u64 below_sign = (1ULL << 55) - 1;

	register u64 x30 asm("x30") = below_sign;

	/* xpaclri */
	asm("hint #7" : "+r" (x30));
	return x30 ^ below_sign;
}

#endif /* __PERF_ARM64_SWBRANCH_STATE_H */
