// SPDX-License-Identifier: GPL-2.0
/*
 * The registers and system calls of a stopped arm64 thread.
 */
#include <asm/perf_regs.h>
#include <errno.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
/* After <sys/ptrace.h>, whose names it would otherwise define as macros. */
#include <asm/ptrace.h>

#include "insn.h"
#include "util/swbranch/arch.h"

#ifndef NT_ARM_SSVE
#define NT_ARM_SSVE	0x40b
#endif
#ifndef HWCAP2_SME
#define HWCAP2_SME	BIT(23)
#endif

/* Returns how many bytes the kernel gave, which is 0 on failure. */
static size_t get_regset(pid_t tid, long set, void *data, size_t size)
{
	struct iovec iov = { data, size };

	return ptrace(PTRACE_GETREGSET, tid, set, &iov) ? 0 : iov.iov_len;
}

/* Fails for a 32-bit thread, whose register set is smaller. */
static bool get_regs(pid_t tid, struct user_regs_struct *regs)
{
	return get_regset(tid, NT_PRSTATUS, regs, sizeof(*regs)) == sizeof(*regs);
}

static bool set_regs(pid_t tid, struct user_regs_struct *regs)
{
	struct iovec iov = { regs, sizeof(*regs) };

	return !ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &iov);
}

/* Read the aligned word around @addr: an unaligned one could reach into an unmapped page. */
static u32 insn_at(pid_t tid, u64 addr)
{
	return (u64)ptrace(PTRACE_PEEKTEXT, tid, addr & ~7, NULL) >> (addr & 4) * 8;
}

/* Fill @vectors from Neon state. The predicates and the upper bits of SVE vectors are zero. */
static void widen_neon(struct arm64_vectors *vectors, const struct user_fpsimd_struct *neon)
{
	unsigned int bytes = arm64_vectors__bytes(vectors);

	vectors->fpsr = neon->fpsr;
	vectors->fpcr = neon->fpcr;
	memset(vectors->p, 0, sizeof(vectors->p));
	memset(vectors->z, 0, 32 * bytes);
	for (int i = 0; i < 32; i++)
		memcpy(vectors->z + i * bytes, &neon->vregs[i], ARM64_NEON_BYTES);
}

static bool fetch_sve(struct arm64_vectors *vectors, pid_t tid)
{
	union {
		struct user_sve_header	header;
		u8			bytes[SVE_PT_SIZE(ARM64_MAX_SVE_BYTES / SVE_VQ_BYTES,
							  SVE_PT_REGS_SVE)];
	} set __aligned(16);
	u32 controls[2];
	unsigned int vq;

	if (!get_regset(tid, NT_ARM_SVE, &set, sizeof(set)) || set.header.vl > ARM64_MAX_SVE_BYTES)
		return false;

	vectors->sve_bytes = set.header.vl;
	if (!(set.header.flags & SVE_PT_REGS_SVE)) {
		widen_neon(vectors, (void *)set.bytes + SVE_PT_FPSIMD_OFFSET);
		return true;
	}

	vq = set.header.vl / SVE_VQ_BYTES;
	memcpy(vectors->z, set.bytes + SVE_PT_SVE_ZREG_OFFSET(vq, 0), 32 * set.header.vl);
	memcpy(vectors->p, set.bytes + SVE_PT_SVE_PREG_OFFSET(vq, 0),
	       ARM64_NR_PREDICATES * set.header.vl / 8);
	memcpy(controls, set.bytes + SVE_PT_SVE_FPSR_OFFSET(vq), sizeof(controls));
	vectors->fpsr = controls[0];
	vectors->fpcr = controls[1];
	return true;
}

static bool fetch_vectors(struct arm64_vectors *vectors, pid_t tid)
{
	struct user_fpsimd_struct neon;

	if (getauxval(AT_HWCAP) & HWCAP_SVE)
		return fetch_sve(vectors, tid);
	if (!get_regset(tid, NT_PRFPREG, &neon, sizeof(neon)))
		return false;
	vectors->sve_bytes = 0;
	widen_neon(vectors, &neon);
	return true;
}

static bool is_streaming(pid_t tid)
{
	struct user_sve_header header;

	return getauxval(AT_HWCAP2) & HWCAP2_SME &&
	       get_regset(tid, NT_ARM_SSVE, &header, sizeof(header)) &&
	       header.flags & SVE_PT_REGS_SVE;
}

bool arch_state__fetch(struct arch_state *state, pid_t tid)
{
	size_t size = get_regset(tid, NT_PRSTATUS, &state->regs, sizeof(state->regs));

	state->is_32bit = size != sizeof(state->regs);
	if (state->is_32bit)
		return size;

	/* Older kernels give only tpidr_el0, and leave tls[1] unwritten. */
	state->tls[1] = 0;
	state->is_streaming = is_streaming(tid);
	return get_regset(tid, NT_ARM_TLS, state->tls, sizeof(state->tls)) &&
	       (state->is_streaming || fetch_vectors(&state->vectors, tid));
}

/* At a system call's stops, the kernel replaces x7 with a flag for entry or exit. */
void arch_state__unhide(struct arch_state *state, const struct syscall *call)
{
	state->regs.regs[7] = call->hidden;
}

u64 arch_regs__ip(const struct user_regs_struct *regs)
{
	return regs->pc;
}

u64 arch_regs__sp(const struct user_regs_struct *regs)
{
	return regs->sp;
}

u64 arch_regs__frame(const struct user_regs_struct *regs)
{
	return regs->regs[29];
}

u64 arch__return_address(u64 saved)
{
	return saved & ~arm64_pac_mask();
}

void arch_regs__dump(const struct user_regs_struct *regs, u64 mask, u64 *values)
{
	for (; mask; mask &= mask - 1) {
		int nr = __builtin_ctzll(mask);

		if (nr < PERF_REG_ARM64_SP)
			*values++ = regs->regs[nr];
		else
			*values++ = nr == PERF_REG_ARM64_SP ? regs->sp : regs->pc;
	}
}

/* Only svc counts: a system call returns with interrupts off, which delays the timer. */
bool arch__follows_slow_instruction(pid_t tid)
{
	struct user_regs_struct regs;

	return get_regs(tid, &regs) && insn_is_svc(insn_at(tid, regs.pc - ARCH_INSN_BYTES));
}

/* A brk leaves the pc at the instruction, so there is nothing to undo. */
bool arch__undo_breakpoint(pid_t tid)
{
	struct user_regs_struct regs;
	siginfo_t info;

	return !ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) && info.si_code == TRAP_BRKPT &&
	       get_regs(tid, &regs) && insn_is_brk(insn_at(tid, regs.pc));
}

/*
 * By the time of a signal's stop the kernel has forgotten the system call, and has
 * moved the pc back if it will restart it. So look for an svc at or just before the
 * pc, which finds only interrupted calls. A thread that is about to make a call
 * cannot be told from one that will restart it.
 */
bool arch_syscall__fetch(struct syscall *call, pid_t tid)
{
	struct user_regs_struct regs;

	if (!get_regs(tid, &regs))
		return false;

	*call = (struct syscall) { .nr = (int)regs.regs[8], .ip = regs.pc, .result = regs.regs[0] };
	memcpy(call->args, regs.regs, sizeof(call->args));
	if (call->result == -EINTR && insn_is_svc(insn_at(tid, regs.pc - ARCH_INSN_BYTES)))
		return true;

	call->ip += ARCH_INSN_BYTES;
	call->result = -ERESTARTSYS;
	return insn_is_svc(insn_at(tid, regs.pc));
}

static void store_call(pid_t tid, const u64 *args, u64 x0, u64 pc)
{
	struct user_regs_struct regs;

	if (!get_regs(tid, &regs))
		return;
	memcpy(regs.regs, args, SYSCALL_MAX_ARGS * sizeof(*args));
	regs.regs[0] = x0;
	regs.pc = pc;
	set_regs(tid, &regs);
}

void arch_syscall__finish(const struct syscall *call, pid_t tid)
{
	store_call(tid, call->args, call->result, call->ip);
}

void arch_syscall__restart(const struct syscall *call, pid_t tid)
{
	u64 mask;

	/*
	 * epoll_pwait()'s temporary signal mask is still in force, and a handler that
	 * ran under it would not end the restarted call. PTRACE_GETSIGMASK gives the
	 * thread's own mask, so setting that removes the temporary one.
	 */
	if (!ptrace(PTRACE_GETSIGMASK, tid, sizeof(mask), &mask))
		ptrace(PTRACE_SETSIGMASK, tid, sizeof(mask), &mask);
	store_call(tid, call->args, call->args[0], call->ip - ARCH_INSN_BYTES);
}

bool arch_syscall__exec(pid_t tid, u64 path, u64 argv, u64 envp)
{
	/* The path is passed in x3: the exec that is just ending will still overwrite x0. */
	static const union {
		u32	insns[6];
		u64	words[3];
	} code = { {
		0xaa0303e0,	/* mov x0, x3 */
		0xd2801ba8,	/* mov x8, #SYS_execve */
		0xd4000001,	/* svc #0 */
		0xd2800fc0,	/* mov x0, #126 */
		0xd2800bc8,	/* mov x8, #SYS_exit_group */
		0xd4000001,	/* svc #0 */
	} };
	struct user_regs_struct regs;

	if (!get_regs(tid, &regs))
		return false;

	regs.regs[1] = argv;
	regs.regs[2] = envp;
	regs.regs[3] = path;
	/*
	 * Put the code at the start of the entry point's page, so that if the first
	 * write succeeds, all do. The kernel's flush_ptrace_access() keeps the
	 * instruction cache coherent.
	 */
	regs.pc &= ~0xfffULL;
	for (size_t i = 0; i < ARRAY_SIZE(code.words); i++) {
		if (ptrace(PTRACE_POKETEXT, tid, regs.pc + i * sizeof(u64), code.words[i]))
			return false;
	}
	return set_regs(tid, &regs);
}
