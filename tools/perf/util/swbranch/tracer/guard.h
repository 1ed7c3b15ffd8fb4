/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Guarding the other threads of a visited process against EINTR.
 *
 * A signal for a process is addressed to its leader, and SIGCHLD to the thread
 * that forked. If that thread is traced, an ignored signal is not dropped. If it
 * is stopped too, the kernel wakes another thread, whose epoll_wait() fails.
 * We can mend that (restart.h) only in a tracee. So the threads that could be hurt are
 * seized for the length of the visit. These are the guards. They stop only for a signal
 * or an exec.
 *
 * That leaves a race. If a signal wakes a guard just as the visited thread goes on, that
 * thread may take the signal, and the guard gets EINTR without a stop. A stream of
 * signals would hit that race. So in a stream we interrupt a sleeping guard ourselves,
 * and watch the restarted call: the guard then stops at the call's end, whatever has
 * woken it.
 */
#ifndef __PERF_SWBRANCH_GUARD_H
#define __PERF_SWBRANCH_GUARD_H

#include "../task.h"
#include "parents.h"
#include "tracee.h"

/* A process with more threads gets no guards: finding them would cost more than the burst. */
#define MAX_GUARDS	64

/*
 * Seize the siblings that need it, into @guards, and count them in @nr. Those that
 * another visit holds are there too, as STOP_GONE. Returns false if another visit is
 * letting go of one, which would leave it unguarded.
 */
bool guards__seize(struct tracee *guards, unsigned int *nr, const struct claim *claim,
		   const struct task_status *status);
/* A tracee in process @pid has stopped for an ignored signal. */
void guards__note_signal(pid_t pid);
/* Has process @pid had a stream of ignored signals: two within the last second? */
bool guards__has_stream(pid_t pid);

#endif /* __PERF_SWBRANCH_GUARD_H */
