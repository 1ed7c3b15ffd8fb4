// SPDX-License-Identifier: GPL-2.0
/*
 * The registers and system calls of a stopped x86-64 thread.
 */
#include <asm/perf_regs.h>
#include <linux/kernel.h>
#include <string.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "util/swbranch/arch.h"
#include "xstate.h"

#ifndef NT_X86_SHSTK
#define NT_X86_SHSTK	0x204
#endif

bool arch_state__fetch(struct arch_state *state, pid_t tid)
{
	u64 shadow_sp;
	struct iovec iov = { &shadow_sp, sizeof(shadow_sp) };

	state->has_shadow_stack = !ptrace(PTRACE_GETREGSET, tid, NT_X86_SHSTK, &iov);
	return !ptrace(PTRACE_GETREGS, tid, NULL, &state->regs) && ra_xstate__fetch(state, tid);
}

/* Nothing to do: on x86, every ptrace stop shows all the registers. */
void arch_state__unhide(struct arch_state *state __maybe_unused,
			const struct syscall *call __maybe_unused)
{
}

u64 arch_regs__ip(const struct user_regs_struct *regs)
{
	return regs->rip;
}

u64 arch_regs__sp(const struct user_regs_struct *regs)
{
	return regs->rsp;
}

u64 arch_regs__frame(const struct user_regs_struct *regs)
{
	return regs->rbp;
}

u64 arch__return_address(u64 saved)
{
	return saved;
}

void arch_regs__dump(const struct user_regs_struct *regs, u64 mask, u64 *values)
{
	const u64 all[PERF_REG_X86_64_MAX] = {
		regs->rax, regs->rbx, regs->rcx, regs->rdx, regs->rsi, regs->rdi, regs->rbp,
		regs->rsp, regs->rip, regs->eflags, regs->cs, regs->ss, regs->ds, regs->es,
		regs->fs, regs->gs, regs->r8, regs->r9, regs->r10, regs->r11, regs->r12,
		regs->r13, regs->r14, regs->r15,
	};

	for (; mask; mask &= mask - 1)
		*values++ = all[__builtin_ctzll(mask)];
}

/* cpuid, which a hypervisor has to emulate, or syscall, which returns with interrupts off. */
bool arch__follows_slow_instruction(pid_t tid)
{
	struct user_regs_struct regs;
	u16 opcode;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs))
		return false;
	opcode = ptrace(PTRACE_PEEKTEXT, tid, regs.rip - sizeof(opcode), NULL);
	return opcode == 0xa20f || opcode == 0x050f;
}

bool arch__undo_breakpoint(pid_t tid)
{
	struct user_regs_struct regs;
	siginfo_t info;

	if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) || info.si_code != SI_KERNEL ||
	    ptrace(PTRACE_GETREGS, tid, NULL, &regs))
		return false;
	regs.rip--;
	return (u8)ptrace(PTRACE_PEEKTEXT, tid, regs.rip, NULL) == 0xcc &&
	       !ptrace(PTRACE_SETREGS, tid, NULL, &regs);
}

bool arch_syscall__fetch(struct syscall *call, pid_t tid)
{
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs) || (long)regs.orig_rax < 0)
		return false;

	*call = (struct syscall) {
		.nr	= regs.cs == X86_USER_CS ? (long)regs.orig_rax : -1,
		.ip	= regs.rip,
		.args	= { regs.rdi, regs.rsi, regs.rdx, regs.r10, regs.r8, regs.r9 },
		.result	= regs.rax,
	};
	return true;
}

static void store_call(pid_t tid, const u64 *args, long result)
{
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs))
		return;
	regs.rdi = args[0];
	regs.rsi = args[1];
	regs.rdx = args[2];
	regs.r10 = args[3];
	regs.r8 = args[4];
	regs.r9 = args[5];
	regs.rax = result;
	ptrace(PTRACE_SETREGS, tid, NULL, &regs);
}

void arch_syscall__finish(const struct syscall *call, pid_t tid)
{
	store_call(tid, call->args, call->result);
}

void arch_syscall__restart(const struct syscall *call, pid_t tid)
{
	store_call(tid, call->args, -ERESTARTNOHAND);
}

bool arch_syscall__exec(pid_t tid, u64 path, u64 argv, u64 envp)
{
	static const union {
		u8	bytes[24];
		u64	words[3];
	} code = { {
		0xb8, 59, 0, 0, 0,	/* mov $SYS_execve, %eax */
		0x0f, 0x05,		/* syscall */
		0xbf, 126, 0, 0, 0,	/* mov $126, %edi */
		0xb8, 231, 0, 0, 0,	/* mov $SYS_exit_group, %eax */
		0x0f, 0x05,		/* syscall */
	} };
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs) || regs.cs != X86_USER_CS)
		return false;

	regs.rdi = path;
	regs.rsi = argv;
	regs.rdx = envp;
	/* Use the start of the entry point's page, so that if the first write succeeds, all do. */
	regs.rip &= PAGE_MASK;
	for (size_t i = 0; i < ARRAY_SIZE(code.words); i++) {
		if (ptrace(PTRACE_POKETEXT, tid, regs.rip + i * sizeof(u64), code.words[i]))
			return false;
	}
	return !ptrace(PTRACE_SETREGS, tid, NULL, &regs);
}
