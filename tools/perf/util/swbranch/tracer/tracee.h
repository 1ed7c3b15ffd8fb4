/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread that we have seized.
 */
#ifndef __PERF_SWBRANCH_TRACEE_H
#define __PERF_SWBRANCH_TRACEE_H

#include "../arch.h"
#include "../clock.h"
#include "../task.h"

/**
 * enum stop - the state of a tracee
 * @STOP_NONE: it runs, or sleeps
 * @STOP_GONE: it has exited, or we have let it go
 * @STOP_TIMER: stopped by our timer
 * @STOP_ENTRY: about to make a system call
 * @STOP_EXIT: back from one
 * @STOP_SIGNAL: about to take a signal
 * @STOP_TRAP: stopped at our request, or to tell of a SIGCONT
 * @STOP_BREAKPOINT: it has hit a breakpoint instruction, and will again when it goes on
 * @STOP_JOB: stopped by job control
 * @STOP_EXEC: it has just loaded a new program
 */
enum stop {
	STOP_NONE, STOP_GONE, STOP_TIMER, STOP_ENTRY, STOP_EXIT, STOP_SIGNAL, STOP_TRAP,
	STOP_BREAKPOINT, STOP_JOB, STOP_EXEC,
};

/**
 * struct tracee - a thread that we have seized
 * @pid: its process
 * @tid: its id
 * @stop: its state
 * @sig: at @STOP_SIGNAL, the signal; otherwise 0
 * @call: at @STOP_ENTRY its number, ip and arguments; at @STOP_EXIT its result too. Until
 *	  it has been at either, what recall__look() has found.
 * @call_sleeps: its count of sleeps while it slept in @call, for recall.c
 * @in_call: we saw it enter the call that it is in
 * @since: when it entered that call or, if we did not see that, was first found asleep in it
 * @sleeps: its count of sleeps at @since, or NOT_ASLEEP
 * @known_sleeps: its count of sleeps when it was seized, plus its stops since
 * @kept_eintr: we let one of its calls fail with EINTR, since a handler was to run
 * @deadline: we restarted its call, and must end that at this time; or 0
 * @owes_stop: it is on its way to a stop, and would get EINTR if we left before
 * @is_guard: it is a sibling of the visited thread; see guard.h
 * @is_watched: it is a guard whose present call we follow to its end; see guard.h
 * @is_alone: its process has no other thread
 */
struct tracee {
	pid_t		pid;
	pid_t		tid;
	enum stop	stop;
	int		sig;
	struct syscall	call;
	u64		call_sleeps;
	bool		in_call;
	u64		since;
	u64		sleeps;
	u64		known_sleeps;
	bool		kept_eintr;
	u64		deadline;
	bool		owes_stop;
	bool		is_guard;
	bool		is_watched;
	bool		is_alone;
};

#define NOT_ASLEEP	(~0ULL)

/*
 * Attach to @tracee without stopping it. Returns 0 or a negative error number. -EBUSY
 * means that the attempt timed out and may yet have succeeded, so @tracee->stop treats it
 * as attached.
 */
int tracee__seize(struct tracee *tracee);

/*
 * A detached thread counts as having a signal pending until it next runs. If it is
 * traced again before that, the kernel wakes a sibling for its ignored signals. It
 * may then take one first, and the sibling gets EINTR without a stop.
 *
 * So note each detach, and before the next visit wait until the thread has run.
 * tracee__await_return() returns false if that takes too long.
 */
void tracee__note_detach(pid_t tid);
bool tracee__await_return(pid_t tid);

/* Keep @tracee->since up to date, for a thread whose system calls we do not see. */
static inline void tracee__note_status(struct tracee *tracee, const struct task_status *status)
{
	u64 sleeps = status->state == 'R' ? NOT_ASLEEP : status->sleeps;

	if (!tracee->since || sleeps == NOT_ASLEEP || sleeps != tracee->sleeps)
		tracee->since = clock__now();
	tracee->sleeps = sleeps;
}

#endif /* __PERF_SWBRANCH_TRACEE_H */
