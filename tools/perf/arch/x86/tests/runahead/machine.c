// SPDX-License-Identifier: GPL-2.0
/*
 * What the portable run-ahead tests need from x86-64. Instruction lengths come from
 * the kernel's decoder, so they are independent of the engine's, which is Zydis.
 */
#include <linux/kernel.h>
#include <signal.h>
#include <sys/ptrace.h>

#include "../../../../../arch/x86/include/asm/insn.h"
#include "tests/runahead/scenario.h"
#include "tests/runahead/stepper.h"

/* TF and RF, which single-stepping changes. */
#define STEPPING_FLAGS	0x10100

void machine__pause(void)
{
	asm volatile("int3" ::: "memory");
}

static long peek(const struct stepper *s, u64 addr)
{
	return ptrace(PTRACE_PEEKTEXT, s->pid, addr, NULL);
}

static void decode(const struct stepper *s, u64 ip, struct insn *insn)
{
	static long words[3];
	u64 start = ip - ip % sizeof(long);

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = peek(s, start + i * sizeof(long));
	insn_decode(insn, (u8 *)words + ip - start, MAX_INSN_SIZE, INSN_MODE_64);
}

static int run_to(struct stepper *s, u64 ip)
{
	long word = peek(s, ip);
	int sig;

	ptrace(PTRACE_POKETEXT, s->pid, ip, (word & ~0xffL) | 0xcc);
	sig = stepper__resume(s, PTRACE_CONT);
	ptrace(PTRACE_POKETEXT, s->pid, ip, word);
	if (sig == SIGTRAP) {
		s->regs.rip = ip;
		ptrace(PTRACE_SETREGS, s->pid, NULL, &s->regs);
	}
	return sig;
}

int machine__step(struct stepper *s)
{
	u64 ip = s->regs.rip;
	int sig = stepper__resume(s, PTRACE_SINGLESTEP);
	struct insn insn;

	if (sig != SIGTRAP || s->regs.rip != ip)
		return sig;

	/* A string instruction traps after every element. */
	decode(s, ip, &insn);
	return (insn.opcode.bytes[0] & 0xf0) == 0xa0 ? run_to(s, ip + insn.length) : sig;
}

bool machine__falls_through(struct stepper *s)
{
	static struct { u64 ip, next; } known[4096];
	u64 ip = s->regs.rip, slot = ip % ARRAY_SIZE(known);
	struct insn insn;

	if (machine__step(s) != SIGTRAP)
		return false;
	if (known[slot].ip != ip || known[slot].next != s->regs.rip) {
		decode(s, ip, &insn);
		known[slot].ip = ip;
		known[slot].next = ip + insn.length;
	}
	return s->regs.rip == known[slot].next;
}

bool machine__is_at_call(const struct stepper *s)
{
	return (s64)s->regs.orig_rax >= 0;
}

void machine__excuse(struct user_regs_struct *real, const struct user_regs_struct *predicted,
		     u64 ignored_flags)
{
	ignored_flags |= STEPPING_FLAGS;
	real->eflags = (real->eflags & ~ignored_flags) | (predicted->eflags & ignored_flags);
	real->orig_rax = predicted->orig_rax;
}

/* The request is in registers: rax the code or NULL, rdx the verdict, rcx the line. */
noinline void scenario__burst(const void *code, const void *arg, enum runahead_end end, int line)
{
	/*
	 * Touch the stack, so that its page is present. The alignment keeps the call
	 * and both int3 in one page.
	 */
	asm volatile("sub $128, %%rsp; push %%rax; pop %%rax\n"
		     "lea 1f(%%rip), %%rsi\n"
		     ".balign 16; int3; call *%%rax\n"
		     "1: int3; add $128, %%rsp"
		     : : "a" (code), "D" (arg), "d" (end), "c" (line) : "rsi", "cc", "memory");
}

struct scenario_request machine__request(const struct user_regs_struct *regs)
{
	return (struct scenario_request) { regs->rax, regs->rsi, regs->rdx, regs->rcx };
}

void machine__end_request(struct user_regs_struct *regs)
{
	regs->rip = regs->rsi + 1;
}
