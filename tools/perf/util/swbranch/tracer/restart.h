/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Undoing the EINTR that an ignored signal causes in a traced thread.
 *
 * The call is made again, which starts its timeout anew. So we stay with the
 * thread, and end the call ourselves when the first timeout would have passed.
 */
#ifndef __PERF_SWBRANCH_RESTART_H
#define __PERF_SWBRANCH_RESTART_H

#include "tracee.h"

/* Has a signal broken off the system call of this stopped thread? */
bool restart__is_interrupted(const struct tracee *tracee);
/* Undo an interrupted call at this stop. Returns true if we must see the next stop too. */
bool restart__mend(struct tracee *tracee);
/* For a thread that is not stopped: interrupt its call if the deadline has come. */
void restart__watch(const struct tracee *tracee);

#endif /* __PERF_SWBRANCH_RESTART_H */
