/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A parent is a thread that has siblings, ignores SIGCHLD, and has had a child of late.
 *
 * While it is traced, SIGCHLD wakes it. A sibling that comes back from a stop of its own
 * may then take the signal, and the parent gets EINTR without a stop. So no sibling is
 * visited at the same time as a parent. To enforce that, each visit registers a claim on
 * its process.
 */
#ifndef __PERF_SWBRANCH_PARENTS_H
#define __PERF_SWBRANCH_PARENTS_H

#include <linux/list.h>

#include "../task.h"

/**
 * struct claim - a visit's claim on a process. All zeroes is none.
 * @node: among all claims
 * @pid: the process
 * @tid: the visited thread
 * @tracer: our thread that makes the visit
 * @is_parent: the visited thread is a parent
 * @needs_guards: the visited thread is a parent, or a leader with siblings; see guard.h
 * @is_lent: see claim__lend()
 */
struct claim {
	struct list_head	node;
	pid_t			pid;
	pid_t			tid;
	pid_t			tracer;
	bool			is_parent;
	bool			needs_guards;
	bool			is_lent;
};

/*
 * Returns false if thread @tid cannot be visited beside the visits that are going on.
 * @forked: see &struct invitation.
 */
bool claim__make(struct claim *claim, pid_t tid, const struct task_status *status, u64 forked);
void claim__drop(struct claim *claim);
/*
 * The visit is over, but must keep its guards until their timeouts end. Let other visits
 * to the process begin meanwhile. They cannot seize those guards and rely on ours, so
 * release no guard until claim__take_back() returns true.
 */
void claim__lend(struct claim *claim);
bool claim__take_back(struct claim *claim);
/* Is our thread @tracer visiting @tid, or keeping it as a guard for other visits? */
bool claims__hold(pid_t tracer, pid_t tid);
/*
 * A sibling that an earlier visit let go may still wait for a CPU, on its way back
 * from its stop. Wait until each has run. Returns false if that takes too long.
 */
bool parent__await_siblings(pid_t pid, pid_t tid);

#endif /* __PERF_SWBRANCH_PARENTS_H */
