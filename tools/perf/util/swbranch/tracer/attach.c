// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <perf/threadmap.h>

#include "attach.h"
#include "../channel.h"
#include "task.h"
#include "util/debug.h"
#include "util/thread_map.h"

/* The ptrace options for a process of which exec__judge() said @verdict. */
long attach__options(const struct swbranch_config *config, enum exec_verdict verdict)
{
	long options = PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD;

	if (!config->attr.inherit)
		return options;
	if (verdict != EXEC_TRACES_CHILDREN)
		options |= PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
	return options | PTRACE_O_TRACECLONE;
}

static void explain_refusal(const struct swbranch_config *config,
			    const struct task_status *status, int err)
{
	struct task_status tracer;
	int scope = 0;

	sysctl__read_int("kernel/yama/ptrace_scope", &scope);
	pr_err("The software branch source needs ptrace, and cannot attach to process %d: ",
	       status->pid);

	if (status->tracer)
		pr_err("it is already traced, by process %d (%s). Detach that first.\n",
		       status->tracer,
		       task_status__read(status->tracer, &tracer) ? "unknown" : tracer.name);
	else if (scope == 3)
		pr_err("kernel.yama.ptrace_scope is 3, which forbids it until the next boot.\n");
	else if (geteuid() && scope > (config->before_exec ? 1 : 0))
		pr_err("kernel.yama.ptrace_scope is %d. Record as root, or run: sudo sysctl kernel.yama.ptrace_scope=0\n",
		       scope);
	else
		pr_err("%s. Either it has another owner, or a seccomp filter or security module forbids ptrace (in a container, add CAP_SYS_PTRACE).\n",
		       strerror(err));
}

/* Returns 1 if the thread is newly ours, 0 if there is nothing to do, or -1. */
static int attach_thread(const struct swbranch_config *config, struct tasks *tasks, pid_t tid)
{
	enum exec_verdict verdict = EXEC_SAMPLE;
	struct traced_thread *thread;
	struct task_status status;
	int err;

	if (tasks__find(tasks, tid) || task_status__read(tid, &status))
		return 0;

	/* A workload is still a copy of perf, and is judged at its exec. */
	if (!config->before_exec)
		verdict = exec__judge(tid);
	if (verdict == EXEC_PRIVILEGED || verdict == EXEC_UNREADABLE)
		verdict = EXEC_SAMPLE;
	exec__tell(status.pid, verdict);
	if (verdict == EXEC_LEAK_CHECKER)
		return 0;

	/* The kernel delivers a timer's signal only to its owner's processes, or root's. */
	if (geteuid() && status.uid != getuid()) {
		pr_err("The software branch source cannot sample process %d, which has another owner. Record as that user, or as root.\n",
		       status.pid);
		return -1;
	}

	if (ptrace(PTRACE_SEIZE, tid, NULL, attach__options(config, verdict))) {
		err = errno;
		/* It has exited, or it is a new child of one of ours and its first stop is due. */
		if (task_status__read(tid, &status) || status.state == 'Z' || status.state == 'X' ||
		    status.tracer == getpid())
			return 0;
		explain_refusal(config, &status, err);
		return -1;
	}

	thread = tasks__add(tasks, status.pid, tid);
	if (thread)
		thread->process->unsampled = config->before_exec || verdict == EXEC_32BIT;
	return 1;
}

/* Returns how many of @threads are newly ours, or -1. */
static int attach_threads(const struct swbranch_config *config, struct tasks *tasks,
			  struct perf_thread_map *threads)
{
	int attached = 0;

	for (int i = 0; i < perf_thread_map__nr(threads); i++) {
		int ret = attach_thread(config, tasks, perf_thread_map__pid(threads, i));

		if (ret < 0)
			return ret;
		attached += ret;
	}
	return attached;
}

/* @pids is a list with commas, which perf record has checked. */
static int attach_processes(const struct swbranch_config *config, struct tasks *tasks, char *pids)
{
	int total = 0;

	do {
		struct perf_thread_map *now = thread_map__new_by_pid(strtol(pids, &pids, 10));
		int attached = now ? attach_threads(config, tasks, now) : 0;

		perf_thread_map__put(now);
		if (attached < 0)
			return attached;
		total += attached;
	} while (*pids++ == ',');
	return total;
}

/**
 * attach__all - seize every thread to be recorded
 * @config: says which
 * @tasks: where they are entered, with no timers yet
 *
 * Return: 0, or -1 after telling the user why not.
 */
int attach__all(const struct swbranch_config *config, struct tasks *tasks)
{
	int attached = attach_threads(config, tasks, config->threads);

	/* A thread that was not yet ours may have started another. */
	while (attached > 0 && config->pids)
		attached = attach_processes(config, tasks, (char *)config->pids);
	return attached < 0 ? -1 : 0;
}
