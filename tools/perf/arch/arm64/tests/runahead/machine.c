// SPDX-License-Identifier: GPL-2.0
/*
 * What the portable run-ahead tests need from arm64.
 */
#include <linux/kernel.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "../../util/swbranch/insn.h"
#include "tests/runahead/scenario.h"
#include "tests/runahead/stepper.h"

#define INSN_BRK	0xd4200000
/* NZCV. The rest of pstate, such as the single-step bit and BTYPE, is not compared. */
#define PSTATE_FLAGS	0xf0000000
#define MAX_RETRIES	100

void machine__pause(void)
{
	raise(SIGTRAP);
}

static u32 insn_at(const struct stepper *s, u64 addr)
{
	return ptrace(PTRACE_PEEKTEXT, s->pid, addr & ~7, NULL) >> (addr & 4) * 8;
}

static bool is_exclusive(u32 insn, bool load)
{
	return ((insn & 0x3fa00000) == 0x08000000 || (insn & 0xbfa00000) == 0x88200000) &&
	       insn_bit(insn, 22) == load;
}

static bool is_copy_or_fill(u32 insn)
{
	return (insn & 0xfb200c00) == 0x19000400;
}

/*
 * Single-stepping clears the exclusive monitor, so a store-exclusive would always
 * fail. Go back to the load, and run to just past the store without stepping.
 */
static int replay_exclusives(struct stepper *s, const struct user_regs_struct *at_load)
{
	unsigned int status = insn_rm(insn_at(s, s->regs.pc));
	u64 next = s->regs.pc + ARCH_INSN_BYTES;
	long word = ptrace(PTRACE_PEEKTEXT, s->pid, next, NULL);
	int sig, tries = 0;

	ptrace(PTRACE_POKETEXT, s->pid, next, (word & ~0xffffffffL) | INSN_BRK);
	do {
		s->regs = *at_load;
		stepper__set_regs(s);
		sig = stepper__resume(s, PTRACE_CONT);
	} while (sig == SIGTRAP && status != REG_31 && s->regs.regs[status] &&
		 tries++ < MAX_RETRIES);
	ptrace(PTRACE_POKETEXT, s->pid, next, word);
	return sig;
}

int machine__step(struct stepper *s)
{
	static struct user_regs_struct at_load, after_last_step;
	u32 insn = insn_at(s, s->regs.pc);
	u64 pc = s->regs.pc;
	int sig;

	if (memcmp(&s->regs, &after_last_step, sizeof(s->regs)))
		at_load.pc = 0;
	if (is_exclusive(insn, true))
		at_load = s->regs;

	if (is_exclusive(insn, false) && at_load.pc) {
		sig = replay_exclusives(s, &at_load);
		at_load.pc = 0;
	} else {
		do
			sig = stepper__resume(s, PTRACE_SINGLESTEP);
		while (sig == SIGTRAP && s->regs.pc == pc && is_copy_or_fill(insn));
	}
	after_last_step = s->regs;
	return sig;
}

bool machine__falls_through(struct stepper *s)
{
	u64 next = s->regs.pc + ARCH_INSN_BYTES;

	return machine__step(s) == SIGTRAP && s->regs.pc == next;
}

bool machine__is_at_call(const struct stepper *s)
{
	return insn_is_svc(insn_at(s, s->regs.pc)) ||
	       insn_is_svc(insn_at(s, s->regs.pc - ARCH_INSN_BYTES));
}

/* The engine signs no pointer, so ignore an authentication code that only the real x30 has. */
void machine__excuse(struct user_regs_struct *real, const struct user_regs_struct *predicted,
		     u64 ignored_flags)
{
	u64 pac = arm64_pac_mask();

	ignored_flags |= ~(u64)PSTATE_FLAGS;
	real->pstate = (real->pstate & ~ignored_flags) | (predicted->pstate & ignored_flags);
	if (!(predicted->regs[REG_LR] & pac))
		real->regs[REG_LR] &= ~pac;
}

/* The request is in registers: x9 the code or NULL, x10 the verdict, x11 the line. */
noinline void scenario__burst(const void *code, const void *arg, enum runahead_end end, int line)
{
	/* Call getpid() first: it would clobber the register variables below. */
	long pid = getpid();

	register const void *x9 asm("x9") = code, *x13 asm("x13") = arg;
	register long x0 asm("x0") = pid, x10 asm("x10") = end, x11 asm("x11") = line;

	/*
	 * Touch the stack, so that its page is present. The alignment keeps the svc
	 * and the code after it in one page.
	 */
	asm volatile("str xzr, [sp, #-16]!; add sp, sp, #16\n"
		     "adr x12, 1f; mov x1, %[signal]; mov x8, %[kill]\n"
		     ".balign 16; svc #0; mov x0, x13; blr x9\n"
		     "1: udf #0"
		     : "+r" (x0)
		     : "r" (x9), "r" (x10), "r" (x11), "r" (x13), [signal] "i" (SIGTRAP),
		       [kill] "i" (__NR_kill)
		     : "x1", "x8", "x12", "x30", "cc", "memory");
}

struct scenario_request machine__request(const struct user_regs_struct *regs)
{
	return (struct scenario_request) {
		regs->regs[9], regs->regs[12], regs->regs[10], regs->regs[11]
	};
}

void machine__end_request(struct user_regs_struct *regs)
{
	regs->pc = regs->regs[12] + ARCH_INSN_BYTES;
}
