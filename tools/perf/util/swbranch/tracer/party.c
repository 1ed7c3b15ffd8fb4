// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "alarm.h"
#include "calls.h"
#include "exec.h"
#include "party.h"
#include "recall.h"
#include "restart.h"

#define SYSCALL_STOP	(SIGTRAP | 0x80)
#define OUR_TRACEES	(WEXITED | WSTOPPED | __WALL | __WNOTHREAD)

/* How long to wait for a thread to take a signal that is on its way. */
#define SIGNAL_WAIT	NSEC_PER_SEC
#define GUARD_WAIT	(4 * ALARM_PERIOD)

#define party__for_each(party, t)	\
	for (struct tracee *t = (party)->tracees; t < (party)->tracees + (party)->nr; t++)

int party__seize(struct party *party, const struct claim *claim, const struct task_status *status)
{
	struct tracee *visited = party->tracees;
	unsigned int nr_guards;
	bool is_safe;
	int err;

	*visited = (struct tracee) {
		.pid = status->pid, .tid = claim->tid, .stop = STOP_GONE,
		.is_alone = status->threads < 2, .known_sleeps = status->sleeps,
	};
	party->ignored = status->ignored;
	/* The guards first: once the thread is traced, an ignored signal can wake them. */
	is_safe = guards__seize(visited + 1, &nr_guards, claim, status);
	party->nr = 1 + nr_guards;
	if (!is_safe)
		return -EBUSY;

	err = tracee__seize(visited);
	tracee__note_status(visited, status);
	recall__look(visited);
	/* The thread may be gone because a guard is in an exec: see may_be_in_exec(). */
	party->has_died = err != 0;
	return err;
}

static struct tracee *find_tracee(struct party *party, pid_t tid)
{
	party__for_each(party, tracee) {
		if (tracee->tid == tid && tracee->stop != STOP_GONE)
			return tracee;
	}
	return NULL;
}

static void reap(pid_t tid)
{
	siginfo_t info;

	waitid(P_PID, tid, &info, OUR_TRACEES | WNOHANG);
}

/* The thread that did the exec has taken the leader's id, and is the only one left. */
static struct tracee *find_after_exec(struct party *party, pid_t pid)
{
	unsigned long former = pid;
	struct tracee *survivor;

	/* The kernel refuses requests under the new id until the stop is reaped. */
	reap(pid);
	ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former);
	survivor = find_tracee(party, former);
	party__for_each(party, tracee) {
		if (tracee != survivor)
			tracee->stop = STOP_GONE;
	}
	if (survivor)
		survivor->tid = pid;
	return survivor;
}

static enum stop read_call(struct tracee *tracee)
{
	struct __ptrace_syscall_info info = {};

	ptrace(PTRACE_GET_SYSCALL_INFO, tracee->tid, sizeof(info), &info);
	tracee->call.ip = info.instruction_pointer;
	if (info.op == PTRACE_SYSCALL_INFO_EXIT) {
		tracee->call.result = info.exit.rval;
		return STOP_EXIT;
	}
	tracee->call.nr = info.arch == seccomp_arch_native() ? (long)info.entry.nr : -1;
	memcpy(tracee->call.args, info.entry.args, sizeof(tracee->call.args));
	return STOP_ENTRY;
}

static enum stop read_stop(struct party *party, struct tracee *tracee, int status)
{
	int sig = status & 0xff;
	siginfo_t info;

	if (status >> 8 == PTRACE_EVENT_EXEC)
		return STOP_EXEC;
	if (status >> 8 == PTRACE_EVENT_STOP)
		return sig == SIGTRAP ? STOP_TRAP : STOP_JOB;
	if (sig == SYSCALL_STOP)
		return read_call(tracee);

	if (sig == party->timer.sig && !ptrace(PTRACE_GETSIGINFO, tracee->tid, NULL, &info) &&
	    timer__sent(&party->timer, &info)) {
		reap(tracee->tid);
		return STOP_TIMER;
	}
	/* While the init of a pid namespace is traced, it would ignore the SIGTRAP and live. */
	if (sig == SIGTRAP && arch__undo_breakpoint(tracee->tid))
		return STOP_BREAKPOINT;
	if (party->ignored & SIGNAL_BIT(sig))
		guards__note_signal(tracee->pid);
	tracee->sig = sig;
	return STOP_SIGNAL;
}

/*
 * The next tracee to stop or exit, or NULL at the alarm. Stops are not reaped (WNOWAIT):
 * if we were killed, the signal of a reaped stop would be lost.
 */
static struct tracee *next_event(struct party *party, int flags)
{
	for (;;) {
		siginfo_t info = {};
		struct tracee *tracee;

		if (waitid(P_ALL, 0, &info, OUR_TRACEES | WNOWAIT | flags) && errno == ECHILD) {
			party__for_each(party, lost)
				lost->stop = STOP_GONE;
		}
		if (!info.si_pid)
			return NULL;

		if (info.si_code == CLD_TRAPPED && info.si_status >> 8 == PTRACE_EVENT_EXEC)
			tracee = find_after_exec(party, info.si_pid);
		else
			tracee = find_tracee(party, info.si_pid);

		if (tracee && info.si_code == CLD_TRAPPED) {
			tracee->sig = 0;
			tracee->owes_stop = false;
			tracee->stop = read_stop(party, tracee, info.si_status);
			tracee->known_sleeps++;
			party->stops++;
			return tracee;
		}

		/* It has exited, or is an engine that this thread started. */
		reap(info.si_pid);
		if (tracee) {
			tracee->stop = STOP_GONE;
			party->has_died |= !tracee->is_guard;
			return tracee;
		}
	}
}

static void go_on(struct tracee *tracee, int request)
{
	if (tracee->stop == STOP_ENTRY) {
		tracee->in_call = true;
		tracee->since = clock__now();
	} else if (tracee->stop != STOP_EXIT || !call__must_be_mended(&tracee->call)) {
		tracee->in_call = false;
	}

	/* ptrace() fails only if the tracee was killed, and then it is still to be reaped. */
	if (ptrace(request, tracee->tid, NULL, (long)tracee->sig) || request != PTRACE_DETACH) {
		tracee->stop = STOP_NONE;
		return;
	}
	tracee->stop = STOP_GONE;
	if (!tracee->is_alone)
		tracee__note_detach(tracee->tid);
}

static bool is_stopped(const struct tracee *tracee)
{
	return tracee->stop != STOP_NONE && tracee->stop != STOP_GONE;
}

static bool timer_signal_is_queued(struct party *party)
{
	struct task_status status;

	if (!party->timer.sig)
		return false;
	timer__stop(&party->timer);
	return party->tracees[0].stop != STOP_TIMER &&
	       task__status(party->tracees[0].tid, &status) &&
	       status.pending & ~status.blocked & SIGNAL_BIT(party->timer.sig);
}

/* Undo tracing's side effects at this stop. Returns true if @tracee cannot be let go yet. */
static bool mend(struct party *party, struct tracee *tracee)
{
	enum call_kind kind;

	if (tracee->stop == STOP_EXEC && exec__lost_privilege(tracee->tid))
		party->lost_privilege |= !exec__repeat(tracee->tid);
	if (restart__mend(tracee))
		return true;
	/* A detach here would interrupt the call, as a signal does. */
	if (tracee->stop == STOP_ENTRY && call__can_be_followed(tracee->call.nr, &kind))
		return true;
	if (tracee->is_guard)
		return false;

	/* Wait to swallow the timer's signal, except in a job-control stop: SIGCONT discards it. */
	if (tracee->stop != STOP_JOB && timer_signal_is_queued(party))
		return true;
	timer__finish(&party->timer);
	return false;
}

/* Can an ignored signal still wake @guard? Yes, while a visited thread or the leader is traced. */
static bool needs_guards(struct party *party, const struct tracee *guard)
{
	return party->tracees[0].stop != STOP_GONE || party->is_borrowed ||
	       (guard->tid != guard->pid && find_tracee(party, guard->pid));
}

/* Answer a guard's stop. It stays ours for as long as a visit needs it. */
static void serve_guard(struct party *party, struct tracee *guard)
{
	bool is_needed = needs_guards(party, guard) && guard->stop != STOP_JOB &&
			 guard->stop != STOP_BREAKPOINT;

	if (!is_stopped(guard))
		return;
	if (!mend(party, guard) && !is_needed) {
		go_on(guard, PTRACE_DETACH);
		return;
	}
	if (guard->is_watched && guard->stop != STOP_ENTRY) {
		guard->is_watched = restart__is_interrupted(guard);
		guard->owes_stop |= guard->is_watched;
	}
	go_on(guard, guard->deadline || guard->is_watched ? PTRACE_SYSCALL : PTRACE_CONT);
}

static bool has_ignored_signal(pid_t tid)
{
	struct task_status status;

	return task__status(tid, &status) && status.pending & status.ignored & ~status.blocked;
}

static bool a_guard_runs(struct party *party)
{
	struct task_status status;

	party__for_each(party, tracee) {
		if (tracee->is_guard && task__status(tracee->tid, &status) && status.state == 'R')
			return true;
	}
	return false;
}

/*
 * The kernel has woken a guard for any ignored signal that came while the visited
 * thread was stopped. If that thread took the signal first, the guard would get
 * EINTR without a stop. So the guard is given the time to take it.
 */
static void yield_to_guards(struct party *party)
{
	struct tracee *visited = party->tracees;
	struct __ptrace_peeksiginfo_args first = { .flags = PTRACE_PEEKSIGINFO_SHARED, .nr = 1 };
	u64 deadline = 0;
	siginfo_t info;

	if (party->nr < 2 || restart__is_interrupted(visited))
		return;

	while (ptrace(PTRACE_PEEKSIGINFO, visited->tid, &first, &info) > 0 &&
	       has_ignored_signal(visited->tid) && a_guard_runs(party)) {
		deadline = deadline ?: clock__now() + GUARD_WAIT;
		if (clock__now() > deadline)
			return;
		usleep(20);
	}
}

void party__resume(struct party *party, bool to_call)
{
	yield_to_guards(party);
	go_on(party->tracees, to_call ? PTRACE_SYSCALL : PTRACE_CONT);
}

enum stop party__wait(struct party *party)
{
	struct tracee *tracee;

	while ((tracee = next_event(party, 0)) && tracee->is_guard) {
		serve_guard(party, tracee);
		/* A flood of signals must not keep the caller from giving up. */
		if (!(party->stops % 16))
			break;
	}
	party__for_each(party, guard) {
		restart__watch(guard);
		if (!tracee)
			recall__look(guard);
	}
	return party->tracees[0].stop;
}

void party__release(struct party *party)
{
	struct tracee *visited = party->tracees;

	if (!party->nr || !is_stopped(visited))
		return;

	if (mend(party, visited)) {
		/* Stop at its exit, or recall.c would reuse this call's first argument later. */
		bool needs_exit = ARCH_RESULT_REPLACES_ARG && visited->stop == STOP_ENTRY;

		party__resume(party, visited->deadline || needs_exit);
	} else {
		yield_to_guards(party);
		go_on(visited, PTRACE_DETACH);
	}
}

/* A traced exec loses a set-uid program's privilege, which we can restore only at its end. */
static bool may_be_in_exec(struct party *party, struct tracee *tracee)
{
	struct task_status status;
	enum call_kind kind;

	/* A thread changes its id in an exec, after it has killed the others. */
	if (!task__status(tracee->tid, &status))
		return true;
	if (status.state != 'R' && call__asleep_in(tracee->tid, &kind))
		return kind == CALL_EXEC;
	return party->has_died;
}

/*
 * Would exiting now harm a tracee? One that has already dequeued a signal is
 * stopped for it, and the caller's next wait sees that.
 */
static bool must_stay(struct party *party, bool is_late, bool quit)
{
	party__for_each(party, tracee) {
		if (tracee->stop == STOP_GONE)
			continue;
		if (party->is_borrowed || (tracee->deadline && !quit))
			return true;
		if (!tracee->is_guard && timer_signal_is_queued(party))
			return true;
		if (!is_late && (tracee->owes_stop || has_ignored_signal(tracee->tid) ||
				 (!task__may_trace_all() && may_be_in_exec(party, tracee))))
			return true;
	}
	return false;
}

/*
 * We leave a sleeping tracee by exiting, and cannot undo an EINTR in that instant. So if
 * the thread has just begun to sleep on a socket with a timeout, interrupt it, to detach
 * it in a stop. A timeout that we cannot read then starts again, up to 10 ms late.
 */
static bool wake_to_leave(struct tracee *tracee)
{
	if (tracee->stop != STOP_NONE || !call__awaits_socket_timeout(tracee->pid, tracee->tid))
		return false;
	if (!tracee->in_call && recall__would_fail(tracee->tid))
		return false;
	return !ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
}

bool party__leave(struct party *party, struct claim *claim, const bool *quit)
{
	u64 start = clock__now(), deadline = start + SIGNAL_WAIT;
	bool all_gone = true, is_woken = party->nr && wake_to_leave(party->tracees);

	while (party->nr) {
		bool is_late = clock__now() > deadline;
		bool stay = (is_woken && !is_late && party->tracees->stop != STOP_GONE) ||
			    must_stay(party, is_late, READ_ONCE(*quit));
		struct tracee *tracee;

		/* A guard's timeout can be long, and must not keep other visits away. */
		if (stay && party->tracees->stop == STOP_GONE && clock__now() > start + GUARD_WAIT)
			claim__lend(claim);
		tracee = next_event(party, stay ? 0 : WNOHANG);
		party->is_borrowed = !claim__take_back(claim);

		if (!tracee && !stay && party->timer.fd < 0)
			break;
		/* Closing the timer is slow, so afterwards look once more for a signal's stop. */
		if (!tracee && !stay)
			timer__close(&party->timer);
		if (tracee && tracee->is_guard)
			serve_guard(party, tracee);
		else if (tracee)
			party__release(party);
		party__for_each(party, watched) {
			restart__watch(watched);
			/* The wait for signals begins only after the last timeout. */
			if (watched->stop != STOP_GONE && (watched->deadline || party->is_borrowed))
				deadline = clock__now() + SIGNAL_WAIT;
		}
	}

	timer__close(&party->timer);
	party__for_each(party, tracee)
		all_gone &= tracee->stop == STOP_GONE;
	return all_gone;
}
