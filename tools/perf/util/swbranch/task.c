// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/bits.h>
#include <linux/capability.h>
#include <linux/kernel.h>

#include "task.h"

#define IGNORED_BY_DEFAULT	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) |	\
				 SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))
#define IGNORED_BY_INIT		(~(SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP)))

ssize_t task__read(pid_t tid, const char *file, char *text, size_t size)
{
	char path[64];
	ssize_t length;
	int fd;

	scnprintf(path, sizeof(path), "/proc/%d/%s", tid, file);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	length = read(fd, text, size - 1);
	close(fd);
	text[max_t(ssize_t, length, 0)] = '\0';
	return length;
}

static const char *field(const char *text, const char *key)
{
	const char *line = strstr(text, key);

	return line ? line + strlen(key) : "";
}

/* @ids is the NStgid line: the process's id in each pid namespace, the innermost last. */
static bool is_namespace_init(const char *ids)
{
	const char *end = strchrnul(ids, '\n');

	return end - ids >= 2 && !strncmp(end - 2, "\t1", 2);
}

bool task__status(pid_t tid, struct task_status *status)
{
	/* The lists of groups and CPUs can be long. */
	char text[16384];
	const char *name;
	char *uids;

	if (task__read(tid, "status", text, sizeof(text)) <= 0)
		return false;

	*status = (struct task_status) {
		.state		= *field(text, "\nState:\t"),
		.pid		= atoi(field(text, "\nTgid:")),
		.tracer		= atoi(field(text, "\nTracerPid:")),
		.uid		= strtoul(field(text, "\nUid:"), &uids, 10),
		.threads	= atoi(field(text, "\nThreads:")),
		.pending	= strtoull(field(text, "\nSigPnd:"), NULL, 16) |
				  strtoull(field(text, "\nShdPnd:"), NULL, 16),
		.blocked	= strtoull(field(text, "\nSigBlk:"), NULL, 16),
		.ignored	= strtoull(field(text, "\nSigIgn:"), NULL, 16),
		.caught		= strtoull(field(text, "\nSigCgt:"), NULL, 16),
		.capabilities	= strtoull(field(text, "\nCapEff:"), NULL, 16),
		.no_new_privs	= atoi(field(text, "\nNoNewPrivs:")),
		.sleeps		= strtoull(field(text, "\nvoluntary_ctxt_switches:"), NULL, 10),
	};
	status->euid = strtoul(uids, NULL, 10);
	status->ignored |= (is_namespace_init(field(text, "\nNStgid:")) ? IGNORED_BY_INIT :
			    IGNORED_BY_DEFAULT) & ~status->caught;
	name = field(text, "Name:\t");
	scnprintf(status->name, sizeof(status->name), "%.*s", (int)strcspn(name, "\n"), name);
	return status->state != 'Z' && status->state != 'X';
}

bool task__stat(pid_t tid, struct task_stat *stat)
{
	char text[1024], *at;

	if (task__read(tid, "stat", text, sizeof(text)) <= 0)
		return false;

	*stat = (struct task_stat) {};
	/* The second field, the name, may hold anything, and ends at the last ')'. */
	at = strrchr(text, ')');
	for (int nr = 3; at && (at = strchr(at + 1, ' ')); nr++) {
		if (nr == 4)
			stat->parent = atoi(at);
		else if (nr == 14 || nr == 15)
			stat->cpu_ticks += strtoull(at, NULL, 10);
		else if (nr == 39)
			stat->cpu = atoi(at);
	}
	return true;
}

u64 task__cpu_ns(pid_t tid)
{
	char text[64] = "";

	task__read(tid, "schedstat", text, sizeof(text));
	return strtoull(text, NULL, 10);
}

bool task__has_yet_to_run(pid_t tid, u64 cpu_ns)
{
	struct task_status status;

	return task__cpu_ns(tid) == cpu_ns && task__status(tid, &status) && status.state == 'R';
}

bool task__is_real_time(pid_t tid)
{
	int policy = sched_getscheduler(tid) & ~SCHED_RESET_ON_FORK;

	return policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE;
}

bool task__ignores_child(pid_t tid, const struct task_status *status)
{
	char file[48], first[16];

	scnprintf(file, sizeof(file), "task/%d/children", tid);
	return status->ignored & SIGNAL_BIT(SIGCHLD) &&
	       task__read(tid, file, first, sizeof(first)) > 0;
}

bool task__may_trace_all(void)
{
	static __thread struct task_status self;

	return (self.pid || task__status(getpid(), &self)) &&
	       self.capabilities & BIT_ULL(CAP_SYS_PTRACE);
}
