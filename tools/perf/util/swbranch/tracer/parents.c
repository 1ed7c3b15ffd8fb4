// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <linux/kernel.h>

#include "../clock.h"
#include "parents.h"

/* A thread that forks again and again may be between two children. */
#define PARENT_MEMORY	NSEC_PER_SEC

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
		if (other->pid == pid && (is_parent || other->is_parent))
			return true;
	}
	return false;
}

bool claim__make(struct claim *claim, pid_t tid, const struct task_status *status)
{
	bool has_child = status->threads > 1 && task__ignores_child(tid, status);
	struct parent *parent = &parents[tid % ARRAY_SIZE(parents)];
	u64 now = clock__now();

	pthread_mutex_lock(&lock);
	if (has_child)
		*parent = (struct parent) { tid, now + PARENT_MEMORY };
	claim->is_parent = parent->tid == tid && now < parent->until;
	if (!is_in_conflict(status->pid, claim->is_parent)) {
		claim->pid = status->pid;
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
}
