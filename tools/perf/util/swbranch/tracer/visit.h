/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One visit: seize a thread, have a timer stop it, run a burst, and let it go.
 *
 * The engine cannot run a system call. So the burst is carried across it: the
 * thread itself runs to the call's end, and the engine goes on from there.
 * Otherwise the code just after a system call would hardly ever be seen.
 */
#ifndef __PERF_SWBRANCH_VISIT_H
#define __PERF_SWBRANCH_VISIT_H

#include "../channel.h"

/*
 * Make the visit, and report on it. It is cut short once @quit is set.
 * Returns false if the calling thread must now exit, to let go of a sleeper.
 */
bool visit__make(const struct channel *channel, const struct invitation *invitation,
		 const bool *quit);

#endif /* __PERF_SWBRANCH_VISIT_H */
