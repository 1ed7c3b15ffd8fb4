// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <linux/kernel.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "debug.h"
#include "stepper.h"

#define MAX_INSTRUCTIONS	50000

static struct runahead_branch predictions[STEPPER_MAX_BRANCHES];
/* The registers just after each predicted branch. An ip of 0 means that they are not known. */
static struct user_regs_struct predicted_regs[STEPPER_MAX_BRANCHES];

static cpu_set_t old_cpus;

static bool move_regs(struct stepper *s, int request)
{
	struct iovec iov = { &s->regs, sizeof(s->regs) };

	return !ptrace(request, s->pid, NT_PRSTATUS, &iov);
}

bool stepper__set_regs(struct stepper *s)
{
	return move_regs(s, PTRACE_SETREGSET);
}

static int wait_for_stop(struct stepper *s)
{
	int status;

	if (waitpid(s->pid, &status, 0) != s->pid || !WIFSTOPPED(status)) {
		s->pid = 0;
		return 0;
	}
	move_regs(s, PTRACE_GETREGSET);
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

	/* Wait for our SIGSTOP itself: left pending, it would end the next run at once. */
	while ((sig = wait_for_stop(s)) && sig != SIGSTOP)
		ptrace(PTRACE_CONT, s->pid, NULL, sig == SIGTRAP ? 0 : sig);
	return sig;
}

bool stepper__same_regs(const struct stepper *s, const struct user_regs_struct *predicted,
			u64 ignored_flags)
{
	struct user_regs_struct expected = s->regs;
	const unsigned long long *real = (void *)&expected, *ours = (const void *)predicted;

	machine__excuse(&expected, predicted, ignored_flags);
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
			predicted_regs[s->branches++] = (struct user_regs_struct) {};
		if (s->end == RUNAHEAD_RUNNING)
			runahead__regs(s->ra, &predicted_regs[s->branches - 1]);
		if (!runahead__has_guessed(s->ra))
			s->exact = s->branches;
	}
	return runahead__confirm(s->ra);
}

void stepper__predict(struct stepper *s, unsigned int branches)
{
	/* Reopen the child's /proc files, since it may have called exec. */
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

bool stepper__check(struct stepper *s, unsigned int branches)
{
	u64 instructions = 0;

	stepper__predict(s, branches);
	for (unsigned int i = 0; i < s->exact; i++) {
		const struct runahead_branch *branch = &predictions[i];
		const struct user_regs_struct *regs = &predicted_regs[i];
		bool same = true;

		while (same && ++instructions < branch->instructions)
			same = machine__falls_through(s);
		if (!same || stepper__ip(s) != branch->from || machine__step(s) != SIGTRAP ||
		    stepper__ip(s) != branch->to ||
		    (arch_regs__ip(regs) && !stepper__same_regs(s, regs, 0))) {
			pr_debug("branch %u: %#llx -> %#llx, but is at %#llx\n",
				 i, (unsigned long long)branch->from,
				 (unsigned long long)branch->to,
				 (unsigned long long)stepper__ip(s));
			return false;
		}
	}
	return true;
}
