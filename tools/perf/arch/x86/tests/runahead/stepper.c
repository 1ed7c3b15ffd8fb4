// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <linux/kernel.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../../../../arch/x86/include/asm/insn.h"
#include "debug.h"
#include "stepper.h"

#define MAX_INSTRUCTIONS	50000
/* TF and RF, which are the debugger's. */
#define STEPPING_FLAGS		0x10100

static struct runahead_branch predictions[STEPPER_MAX_BRANCHES];
/* Those just after each. An rip of 0 means that they are not known. */
static struct user_regs_struct predicted_regs[STEPPER_MAX_BRANCHES];

static cpu_set_t old_cpus;

static int wait_for_stop(struct stepper *s)
{
	int status;

	if (waitpid(s->pid, &status, 0) != s->pid || !WIFSTOPPED(status)) {
		s->pid = 0;
		return 0;
	}
	ptrace(PTRACE_GETREGS, s->pid, NULL, &s->regs);
	return WSTOPSIG(status);
}

bool stepper__init(struct stepper *s, void (*child)(const void *arg), const void *arg)
{
	cpu_set_t cpus;

	/* Steps are several times quicker when neither side has to wake another CPU. */
	sched_getaffinity(0, sizeof(old_cpus), &old_cpus);
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);

	*s = (struct stepper) { .pid = fork(), .batch = 1 };
	if (!s->pid) {
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			child(arg);
		_exit(1);
	}
	memset(s->target.fds, -1, sizeof(s->target.fds));
	s->ra = runahead__new();
	return s->pid > 0 && s->ra && wait_for_stop(s) == SIGTRAP &&
	       !ptrace(PTRACE_SETOPTIONS, s->pid, NULL, PTRACE_O_EXITKILL);
}

void stepper__exit(struct stepper *s)
{
	if (s->pid > 0) {
		kill(s->pid, SIGKILL);
		waitpid(s->pid, NULL, 0);
	}
	runahead__delete(s->ra);
	ra_target__close(&s->target);
	sched_setaffinity(0, sizeof(old_cpus), &old_cpus);
}

int stepper__resume(struct stepper *s, int request)
{
	int sig;

	/* Job control and the terminal may signal the child too. */
	do {
		sig = ptrace(request, s->pid, NULL, NULL) ? 0 : wait_for_stop(s);
	} while (sig == SIGSTOP || sig == SIGTSTP || sig == SIGCONT || sig == SIGWINCH);
	return sig;
}

bool stepper__run(struct stepper *s, unsigned int usecs)
{
	long sig;

	if (ptrace(PTRACE_CONT, s->pid, NULL, NULL))
		return false;
	usleep(usecs);
	kill(s->pid, SIGSTOP);

	/* Left pending behind another signal, it would end the next run before that began. */
	while ((sig = wait_for_stop(s)) && sig != SIGSTOP)
		ptrace(PTRACE_CONT, s->pid, NULL, sig == SIGTRAP ? 0 : sig);
	return sig;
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

int stepper__step(struct stepper *s)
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

bool stepper__same_regs(const struct stepper *s, const struct user_regs_struct *predicted,
			u64 ignored_flags)
{
	struct user_regs_struct expected = s->regs;
	const unsigned long long *real = (void *)&expected, *ours = (const void *)predicted;

	ignored_flags |= STEPPING_FLAGS;
	expected.eflags = (expected.eflags & ~ignored_flags) | (predicted->eflags & ignored_flags);
	expected.orig_rax = predicted->orig_rax;

	for (size_t i = 0; i < sizeof(expected) / sizeof(u64); i++) {
		if (real[i] != ours[i]) {
			pr_debug("word %zu of the registers is %#llx, not %#llx\n",
				 i, real[i], ours[i]);
			return false;
		}
	}
	return true;
}

static bool run_burst(struct stepper *s, unsigned int branches, bool may_assume)
{
	s->target.may_assume = may_assume;
	runahead__select(s->ra, &s->target);
	runahead__start(s->ra, &s->state);
	s->end = RUNAHEAD_RUNNING;
	s->exact = 0;

	for (s->branches = 0; s->branches < branches && s->end == RUNAHEAD_RUNNING;) {
		unsigned int nr = min(s->batch, branches - s->branches);

		s->end = runahead__run(s->ra, MAX_INSTRUCTIONS, predictions + s->branches, &nr);
		while (nr--)
			predicted_regs[s->branches++].rip = 0;
		if (s->end == RUNAHEAD_RUNNING)
			runahead__regs(s->ra, &predicted_regs[s->branches - 1]);
		if (!runahead__has_guessed(s->ra))
			s->exact = s->branches;
	}
	return runahead__confirm(s->ra);
}

void stepper__predict(struct stepper *s, unsigned int branches)
{
	/* The child may have called exec. */
	ra_target__close(&s->target);
	s->target.id = s->pid;
	s->target.shares_clock = true;
	ra_target__open(&s->target, s->pid);
	arch_state__fetch(&s->state, s->pid);
	s->state.regs = s->regs;

	if (!run_burst(s, branches, true)) {
		s->voids++;
		run_burst(s, branches, false);
	}
}

/* Step over an instruction that the engine did not call a taken branch. */
static bool falls_through(struct stepper *s)
{
	static struct { u64 ip, next; } known[4096];
	u64 ip = s->regs.rip, slot = ip % ARRAY_SIZE(known);
	struct insn insn;

	if (stepper__step(s) != SIGTRAP)
		return false;
	if (known[slot].ip != ip || known[slot].next != s->regs.rip) {
		decode(s, ip, &insn);
		known[slot].ip = ip;
		known[slot].next = ip + insn.length;
	}
	return s->regs.rip == known[slot].next;
}

bool stepper__check(struct stepper *s, unsigned int branches)
{
	u64 instructions = 0;

	stepper__predict(s, branches);
	for (unsigned int i = 0; i < s->exact; i++) {
		const struct runahead_branch *branch = &predictions[i];
		bool same = true;

		while (same && ++instructions < branch->instructions)
			same = falls_through(s);
		if (!same || s->regs.rip != branch->from || stepper__step(s) != SIGTRAP ||
		    s->regs.rip != branch->to ||
		    (predicted_regs[i].rip && !stepper__same_regs(s, &predicted_regs[i], 0))) {
			pr_debug("branch %u: %#" PRIx64 " -> %#" PRIx64 ", but it is at %#llx\n",
				 i, branch->from, branch->to, s->regs.rip);
			return false;
		}
	}
	return true;
}
