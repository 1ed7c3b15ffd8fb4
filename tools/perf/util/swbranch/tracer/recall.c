// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "calls.h"
#include "recall.h"

void recall__look(struct tracee *tracee)
{
	struct task_status status;
	struct syscall call;

	if (!ARCH_RESULT_REPLACES_ARG || tracee->stop != STOP_NONE || tracee->in_call)
		return;
	if (task__status(tracee->tid, &status) && call__read_sleep(tracee->tid, &call) &&
	    call.nr >= 0) {
		tracee->call = call;
		tracee->call_sleeps = status.sleeps;
	}
}

bool recall__would_fail(pid_t tid)
{
	struct syscall call;

	return ARCH_RESULT_REPLACES_ARG && call__read_sleep(tid, &call) && call.nr >= 0 &&
	       call__first_argument(call.nr) == FIRST_VARIES &&
	       call__kind(&call, tid) != CALL_EXACT;
}

/* Find the process's epoll descriptor. Fails unless it has exactly one. */
static bool find_only_epoll(pid_t tid, u64 *fd)
{
	unsigned int found = 0;
	struct dirent *entry;
	char path[64];
	DIR *files;

	scnprintf(path, sizeof(path), "/proc/%d/fd", tid);
	files = opendir(path);
	if (!files)
		return false;

	while (found < 2 && (entry = readdir(files))) {
		char name[32] = "";

		if (readlinkat(dirfd(files), entry->d_name, name, sizeof(name) - 1) > 0 &&
		    !strcmp(name, "anon_inode:[eventpoll]")) {
			*fd = atoi(entry->d_name);
			found++;
		}
	}
	closedir(files);
	return found == 1;
}

/*
 * A thread that is back from a signal handler has the same registers as one whose call
 * has just failed, but has to keep its EINTR. Unlike the latter, it has not slept lately.
 */
static bool may_be_back_from_handler(const struct tracee *tracee, const struct task_status *status)
{
	return status->caught && status->sleeps <= tracee->known_sleeps;
}

static bool is_same_call(const struct syscall *a, const struct syscall *b)
{
	return a->nr == b->nr && a->ip == b->ip &&
	       !memcmp(a->args + 1, b->args + 1, 3 * sizeof(a->args[0]));
}

static bool find_first(const struct tracee *tracee, struct syscall *call,
		       const struct task_status *status)
{
	enum first_argument first = call__first_argument(call->nr);

	call->args[0] = tracee->call.args[0];
	if (tracee->in_call)
		return is_same_call(&tracee->call, call);
	if (tracee->kept_eintr || first == FIRST_VARIES)
		return false;
	/* This stop counts as one sleep. After more, it may be a later call on another object. */
	if (is_same_call(&tracee->call, call) && status->sleeps <= tracee->call_sleeps + 1)
		return true;
	return first == FIRST_IS_EPOLL && !may_be_back_from_handler(tracee, status) &&
	       find_only_epoll(tracee->tid, &call->args[0]);
}

bool recall__first_argument(struct tracee *tracee, struct syscall *call)
{
	struct task_status status;

	if (!ARCH_RESULT_REPLACES_ARG)
		return true;
	if (!task__status(tracee->tid, &status) || !find_first(tracee, call, &status))
		return false;

	/* It is about to sleep in this call again. */
	tracee->call = *call;
	tracee->call_sleeps = status.sleeps + 1;
	return true;
}
