/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What tracing can do to each system call.
 *
 * The kernel drops an ignored signal as it is sent, unless the thread is traced.
 * Then the signal interrupts the call in which the thread sleeps. To mend a call is to
 * undo that interruption: see restart.h.
 */
#ifndef __PERF_SWBRANCH_CALLS_H
#define __PERF_SWBRANCH_CALLS_H

#include "../arch.h"

/**
 * enum call_kind - how a system call takes to being traced
 * @CALL_OTHER: an interruption may restart its timeout or cut it short
 * @CALL_EXACT: the kernel resumes it by itself, and nothing is lost
 * @CALL_MENDABLE: it fails with EINTR, which we can undo, timeout included
 * @CALL_UNTRACED: it may fail if traced, or make a child that would notice us
 * @CALL_EXEC: as @CALL_UNTRACED, and it ends the program
 * @CALL_EXIT: it ends the thread
 */
enum call_kind { CALL_OTHER, CALL_EXACT, CALL_MENDABLE, CALL_UNTRACED, CALL_EXEC, CALL_EXIT };

/**
 * enum first_argument - whether a call's first argument changes between invocations
 * @FIRST_VARIES: one place in a program may make the call with many, such as sockets
 * @FIRST_IS_STEADY: it stays the same, as a signal set or an AIO context does
 * @FIRST_IS_EPOLL: it stays the same, and is an epoll descriptor
 */
enum first_argument { FIRST_VARIES, FIRST_IS_STEADY, FIRST_IS_EPOLL };

#define NO_TIMEOUT	(~0ULL)

/* Call this before any other function here. */
void calls__init(void);
/* Can a burst continue past system call @nr? If not, @kind says why. */
bool call__can_be_followed(long nr, enum call_kind *kind);
/* Must @call never be restarted, even after EINTR? That is close(), or another ABI's call. */
bool call__is_final(const struct syscall *call);
/* Has a signal broken off @call, so that making it again would start its timeout anew? */
bool call__must_be_mended(const struct syscall *call);
/* Could an ignored signal make @call, which @tid is about to make, move only part of its data? */
bool call__may_fall_short(const struct syscall *call, pid_t tid);
enum first_argument call__first_argument(long nr);
enum call_kind call__kind(const struct syscall *call, pid_t tid);
/* The call in which @tid sleeps, with a number of -1 if there is none. Fails if it is running. */
bool call__read_sleep(pid_t tid, struct syscall *call);
/* The kind of the call in which @tid sleeps. Fails if it is running. */
bool call__asleep_in(pid_t tid, enum call_kind *kind);
/*
 * Does @tid sleep in a CALL_MENDABLE that would end on time if we interrupted it? If the
 * call has a timeout, that needs @start_is_known: we know when the sleep began.
 */
bool call__can_be_interrupted(pid_t pid, pid_t tid, bool start_is_known);
/* Does @tid sleep in a CALL_OTHER that any signal would fail, and that can be made again? */
bool call__awaits_socket_timeout(pid_t pid, pid_t tid);
/*
 * The timeout, in nanoseconds, of the call that stopped thread @tid of process
 * @pid has left. Sets @timed_out to what the call returns when that has passed.
 */
u64 call__timeout(const struct syscall *call, pid_t pid, pid_t tid, long *timed_out);

#endif /* __PERF_SWBRANCH_CALLS_H */
