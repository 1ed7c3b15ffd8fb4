// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <perf/threadmap.h>

#include "../clock.h"
#include "guard.h"
#include "parents.h"
#include "util/thread_map.h"

/* A thread counts as a parent for this long after a child, as it may soon fork again. */
#define PARENT_MEMORY	NSEC_PER_SEC
#define SIBLING_WAIT	(20 * NSEC_PER_MSEC)

static struct parent {
	pid_t	tid;
	u64	until;
} parents[64];
static LIST_HEAD(claims);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_in_conflict(pid_t pid, bool is_parent)
{
	struct claim *other;

	list_for_each_entry(other, &claims, node) {
		if (other->pid == pid && !other->is_lent && (is_parent || other->is_parent))
			return true;
	}
	return false;
}

bool claim__make(struct claim *claim, pid_t tid, const struct task_status *status, u64 forked)
{
	bool has_child = status->threads > 1 && task__ignores_child(tid, status);
	struct parent *parent = &parents[tid % ARRAY_SIZE(parents)];
	u64 now = clock__now();
	bool has_forked = status->threads > 1 && status->ignored & SIGNAL_BIT(SIGCHLD) &&
			  forked && now < forked + PARENT_MEMORY;

	pthread_mutex_lock(&lock);
	if (has_child)
		*parent = (struct parent) { tid, now + PARENT_MEMORY };
	claim->is_parent = has_forked || (parent->tid == tid && now < parent->until);
	claim->needs_guards = status->threads > 1 && (claim->is_parent || tid == status->pid);
	if (!is_in_conflict(status->pid, claim->is_parent)) {
		claim->pid = status->pid;
		claim->tid = tid;
		claim->tracer = gettid();
		list_add(&claim->node, &claims);
	}
	pthread_mutex_unlock(&lock);
	return claim->pid;
}

void claim__drop(struct claim *claim)
{
	if (!claim->pid)
		return;
	pthread_mutex_lock(&lock);
	list_del(&claim->node);
	pthread_mutex_unlock(&lock);
	claim->pid = 0;
}

void claim__lend(struct claim *claim)
{
	pthread_mutex_lock(&lock);
	claim->is_lent = true;
	pthread_mutex_unlock(&lock);
}

bool claim__take_back(struct claim *claim)
{
	bool is_borrowed = false;
	struct claim *other;

	if (!claim->is_lent)
		return true;

	pthread_mutex_lock(&lock);
	list_for_each_entry(other, &claims, node)
		is_borrowed |= other->pid == claim->pid && other->needs_guards && !other->is_lent;
	claim->is_lent = is_borrowed;
	pthread_mutex_unlock(&lock);
	return !is_borrowed;
}

bool claims__hold(pid_t tracer, pid_t tid)
{
	struct claim *claim;
	bool holds = false;

	pthread_mutex_lock(&lock);
	list_for_each_entry(claim, &claims, node)
		holds |= claim->tracer == tracer && (claim->is_lent || claim->tid == tid);
	pthread_mutex_unlock(&lock);
	return holds;
}

bool parent__await_siblings(pid_t pid, pid_t tid)
{
	struct perf_thread_map *threads = thread_map__new_by_pid(pid);
	int nr = threads ? min(perf_thread_map__nr(threads), MAX_GUARDS) : 0;
	u64 deadline = clock__now() + SIBLING_WAIT, cpu_ns[MAX_GUARDS];

	for (int i = 0; i < nr; i++)
		cpu_ns[i] = task__cpu_ns(perf_thread_map__pid(threads, i));
	for (int i = 0; i < nr; i++) {
		pid_t sibling = perf_thread_map__pid(threads, i);

		while (sibling != tid && task__has_yet_to_run(sibling, cpu_ns[i]) &&
		       clock__now() < deadline)
			usleep(200);
	}
	perf_thread_map__put(threads);
	return clock__now() < deadline;
}
