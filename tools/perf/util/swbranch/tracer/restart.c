// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/ptrace.h>

#include "alarm.h"
#include "calls.h"
#include "recall.h"
#include "restart.h"
#include "../task.h"

/* The kernel's restart codes run from ERESTARTSYS to this one, ERESTART_RESTARTBLOCK. */
#define LAST_RESTART	516

/* If a restart lengthens a timeout by no more than this, we set no deadline for it. */
#define NEGLIGIBLE	NSEC_PER_MSEC

static bool is_interruption(long result)
{
	return result == -EINTR || (result <= -ERESTARTSYS && result >= -LAST_RESTART);
}

bool restart__is_interrupted(const struct tracee *tracee)
{
	struct syscall call;

	if (tracee->stop == STOP_EXIT)
		return is_interruption(tracee->call.result);
	return arch_syscall__fetch(&call, tracee->tid) && is_interruption(call.result);
}

/* For how long the thread has certainly been in its call. */
static u64 time_in_call(const struct tracee *tracee, u64 now)
{
	struct task_status status;

	/* This stop counts as one sleep. After more, the thread is in a later call. */
	if (tracee->in_call ||
	    (task__status(tracee->tid, &status) && status.sleeps == tracee->sleeps + 1))
		return now - tracee->since;
	return 0;
}

static void set_deadline(struct tracee *tracee, u64 timeout, u64 now)
{
	u64 elapsed = time_in_call(tracee, now);

	/* A guard always gets a deadline, or the delays from each visit would add up. */
	if (timeout != NO_TIMEOUT && (elapsed > NEGLIGIBLE || tracee->is_guard))
		tracee->deadline = now - elapsed + timeout;
}

static bool takes_signal(const struct tracee *tracee)
{
	struct task_status status;

	return tracee->sig && task__status(tracee->tid, &status) &&
	       !(status.ignored & SIGNAL_BIT(tracee->sig));
}

/* Is a handler about to run? With ARCH_RESULT_REPLACES_ARG, our restart would hide its EINTR. */
static bool has_handler_to_run(const struct tracee *tracee)
{
	struct task_status status;

	return ARCH_RESULT_REPLACES_ARG && task__status(tracee->tid, &status) &&
	       status.pending & status.caught & ~status.blocked;
}

static void undo_interruption(struct tracee *tracee)
{
	u64 now = clock__now(), timeout;
	struct syscall call;
	long timed_out;

	if (!arch_syscall__fetch(&call, tracee->tid) || !is_interruption(call.result) ||
	    call__is_final(&call)) {
		tracee->deadline = 0;
		return;
	}
	if (takes_signal(tracee) || has_handler_to_run(tracee)) {
		tracee->kept_eintr = true;
		tracee->deadline = 0;
		return;
	}
	if (!call__must_be_mended(&call) ||
	    (call.result == -EINTR && !recall__first_argument(tracee, &call)))
		return;

	timeout = call__timeout(&call, tracee->pid, tracee->tid, &timed_out);
	if (!tracee->deadline)
		set_deadline(tracee, timeout, now);

	if (tracee->deadline && now >= tracee->deadline) {
		tracee->deadline = 0;
		call.result = timed_out;
		arch_syscall__finish(&call, tracee->tid);
	} else {
		arch_syscall__restart(&call, tracee->tid);
		/* Drop the ignored signal, or the thread's restored mask may keep it pending. */
		if (ARCH_RESULT_REPLACES_ARG)
			tracee->sig = 0;
	}
}

bool restart__mend(struct tracee *tracee)
{
	if (tracee->stop == STOP_EXIT && call__must_be_mended(&tracee->call)) {
		/* The kernel restarts a call only on its way through signal delivery. */
		tracee->owes_stop = !ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
		return true;
	}

	if (tracee->stop == STOP_SIGNAL || tracee->stop == STOP_TRAP || tracee->stop == STOP_TIMER)
		undo_interruption(tracee);
	else if (tracee->stop != STOP_ENTRY)
		tracee->deadline = 0;
	return tracee->deadline;
}

void restart__watch(const struct tracee *tracee)
{
	u64 now = clock__now();

	if (!tracee->deadline)
		return;
	if (now >= tracee->deadline)
		ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
	else if (tracee->deadline - now < ALARM_PERIOD)
		alarm__set(tracee->deadline - now);
}
