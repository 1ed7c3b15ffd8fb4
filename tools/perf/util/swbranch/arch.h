/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the software source asks of an architecture: registers, system
 * calls, frames, and an engine. arch/ARCH/util/swbranch has the functions, and
 * arch/ARCH/include/swbranch-state.h has these:
 *
 * struct arch_state		all of a thread's registers, with the general ones in "regs"
 * ARCH_ELF_MACHINE		e_machine of the programs that the engine can run
 * ARCH_SAMPLE_REGS		the PERF_REG_* bits that arch_regs__dump() knows
 * ARCH_CALL_STACK_BYTES	how far a call instruction moves the stack pointer
 * ARCH_INSN_BYTES		the length of every instruction, at most 4, or 0 if they differ
 * ARCH_RESULT_REPLACES_ARG	a system call's result overwrites its first argument
 * ARCH_ENGINE_PRCTL		a prctl() that the engine needs while it is confined, or 0
 */
#ifndef __PERF_SWBRANCH_ARCH_H
#define __PERF_SWBRANCH_ARCH_H

#include <linux/branch_desc.h>
#include <linux/types.h>
#include <sys/types.h>

#include "swbranch-state.h"

struct ra_target;
struct syscall;

/* Registers and frames. @tid is always a tracee in a stop. */

bool arch_state__fetch(struct arch_state *state, pid_t tid);
/*
 * Put back into @state the register that ptrace hides at a system call's exit stop (x7 on
 * arm64). @call is that call, from runahead__syscall().
 */
void arch_state__unhide(struct arch_state *state, const struct syscall *call);
u64 arch_regs__ip(const struct user_regs_struct *regs);
u64 arch_regs__sp(const struct user_regs_struct *regs);
/* The frame pointer. It points to the caller's frame pointer and then the return address. */
u64 arch_regs__frame(const struct user_regs_struct *regs);
/* Strip the signature, if any, from a return address that was saved in a frame. */
u64 arch__return_address(u64 saved);
/* Write the registers in @mask to @values, as a sample holds them. */
void arch_regs__dump(const struct user_regs_struct *regs, u64 mask, u64 *values);
/* Has @tid just run an instruction that delays interrupts, such as a system call? */
bool arch__follows_slow_instruction(pid_t tid);
/* If a breakpoint instruction raised @tid's SIGTRAP, rewind to it and return true. */
bool arch__undo_breakpoint(pid_t tid);

/* System calls */

#define SYSCALL_MAX_ARGS	6
/* Kernel-internal results that restart a call. ERESTARTNOHAND gives EINTR if a handler runs. */
#define ERESTARTSYS		512
#define ERESTARTNOHAND		514

/**
 * struct syscall - a thread's system call
 * @nr: its number, or -1 if it is made in another ABI
 * @ip: where it returns to
 * @args: its arguments
 * @result: once it is over, what it returns, or the kernel's request for a restart
 * @hidden: the value of the register that arch_state__unhide() puts back, if there is one
 */
struct syscall {
	long	nr;
	u64	ip;
	u64	args[SYSCALL_MAX_ARGS];
	long	result;
	u64	hidden;
};

/*
 * The call that @tid is returning from. Fails if it came to the stop in another way, and
 * may fail if the call was not interrupted. See tracer/recall.h for its first argument.
 */
bool arch_syscall__fetch(struct syscall *call, pid_t tid);
/* Have @tid return @call->result from its call, with @call->args in its registers. */
void arch_syscall__finish(const struct syscall *call, pid_t tid);
/*
 * Have @tid make its call again with @call->args. If a handler runs first, the call
 * fails with EINTR or, with ARCH_RESULT_REPLACES_ARG, is made after the handler.
 * Only for a stop that delivers a signal, or a PTRACE_EVENT_STOP.
 */
void arch_syscall__restart(const struct syscall *call, pid_t tid);
/* Have @tid, which has just done an exec, call execve() with these and exit if that fails. */
bool arch_syscall__exec(pid_t tid, u64 path, u64 argv, u64 envp);

/*
 * The engine finds the branches that a stopped thread is about to take, by
 * executing its instructions on a private copy of its registers and memory. It
 * makes no system call but those of memory/, and so can be confined.
 */

/* Why the engine cannot go on. runahead__end_name() describes each. */
enum runahead_end {
	RUNAHEAD_RUNNING,
	RUNAHEAD_END_LIMIT,
	RUNAHEAD_END_SYSCALL,
	RUNAHEAD_END_INSTRUCTION,
	RUNAHEAD_END_MEMORY,
	RUNAHEAD_END_FAULT,
	RUNAHEAD_END_32BIT,
	RUNAHEAD_END_MAX,
};

static inline const char *runahead__end_name(enum runahead_end end)
{
	static const char * const names[RUNAHEAD_END_MAX] = {
		[RUNAHEAD_RUNNING]		= "not ended",
		[RUNAHEAD_END_LIMIT]		= "instruction limit",
		[RUNAHEAD_END_SYSCALL]		= "system call that cannot be followed",
		[RUNAHEAD_END_INSTRUCTION]	= "instruction that cannot be run ahead",
		[RUNAHEAD_END_MEMORY]		= "memory that cannot be read or written",
		[RUNAHEAD_END_FAULT]		= "instruction that faults",
		[RUNAHEAD_END_32BIT]		= "32-bit code",
	};

	return names[end];
}

/**
 * struct runahead_branch - a taken branch
 * @from: its address
 * @to: its target
 * @instructions: how many have been executed, up to and including this one
 * @kind: with the next three, what the classifier says of it: see &struct branch_desc
 * @len: see @kind
 * @conditional: see @kind
 * @indirect: see @kind
 */
struct runahead_branch {
	u64	from;
	u64	to;
	u32	instructions;
	u8	kind;
	u8	len;
	bool	conditional;
	bool	indirect;
};

/* One engine serves any number of threads and processes, one at a time. */
struct runahead;

/*
 * A process can have one engine. It handles SIGSEGV, SIGBUS, SIGILL and SIGFPE,
 * which must stay unblocked. Returns NULL and sets errno on failure.
 */
struct runahead *runahead__new(void);
void runahead__delete(struct runahead *ra);

/*
 * Begin a new copy of a stopped thread: select its memory first, then start from its
 * registers. @target and @state must stay valid while the copy is in use.
 */
void runahead__select(struct runahead *ra, const struct ra_target *target);
void runahead__start(struct runahead *ra, const struct arch_state *state);
/*
 * Run until the copy has taken *@nr branches, and put them in @branches. If it ends
 * first, *@nr is lowered. It ends once it has executed @limit instructions in all,
 * but a loop within one page may go on until *@nr.
 */
enum runahead_end runahead__run(struct runahead *ra, u64 limit, struct runahead_branch *branches,
				unsigned int *nr);
/*
 * Check that the kept pages which the copy used (memory/kept.h) match the thread's. If
 * not, or if the process is gone, discard the branches. The thread may be running again.
 */
bool runahead__confirm(struct runahead *ra);
/* Between bursts: fault in memory that the next ones will need. */
void runahead__prefault(struct runahead *ra);
/* How many instructions the copy has executed. */
u64 runahead__instructions(const struct runahead *ra);
/* The general registers of the copy, after runahead__run() gave all its branches. */
void runahead__regs(const struct runahead *ra, struct user_regs_struct *regs);
/* After RUNAHEAD_END_SYSCALL: the call that the thread will make. Otherwise, only the ip. */
void runahead__syscall(const struct runahead *ra, struct syscall *call);
/* Has the copy read a clock or asked which CPU it is on? The thread will get other answers. */
bool runahead__has_guessed(const struct runahead *ra);
/* Read the copy's memory. Returns how many bytes from @addr on were readable. */
size_t runahead__read(struct runahead *ra, u64 addr, void *buf, size_t size);

#endif /* __PERF_SWBRANCH_ARCH_H */
