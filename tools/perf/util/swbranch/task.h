/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What /proc says of a thread.
 */
#ifndef __PERF_SWBRANCH_TASK_H
#define __PERF_SWBRANCH_TASK_H

#include <linux/types.h>
#include <sys/types.h>

#define SIGNAL_BIT(sig)	(1ULL << ((sig) - 1))

/**
 * struct task_status - from /proc/TID/status
 * @name: its name
 * @state: 'R', 'S', 'Z' and so on
 * @pid: its process
 * @tracer: the thread that traces it, or 0
 * @uid: its real user id
 * @euid: its effective one
 * @threads: how many its process has
 * @pending: the SIGNAL_BIT()s of the signals that wait for it or its process
 * @blocked: those that it blocks
 * @caught: those that have a handler
 * @ignored: those that the kernel would drop if it were not traced
 * @capabilities: its effective ones
 * @no_new_privs: no exec can raise its privilege
 * @sleeps: how often it has gone to sleep or stopped
 */
struct task_status {
	char	name[16];
	char	state;
	pid_t	pid;
	pid_t	tracer;
	uid_t	uid;
	uid_t	euid;
	int	threads;
	u64	pending;
	u64	blocked;
	u64	caught;
	u64	ignored;
	u64	capabilities;
	bool	no_new_privs;
	u64	sleeps;
};

/**
 * struct task_stat - from /proc/PID/stat
 * @parent: its parent
 * @cpu_ticks: its CPU time, in clock ticks
 * @cpu: where it last ran
 */
struct task_stat {
	pid_t	parent;
	u64	cpu_ticks;
	u32	cpu;
};

/* Read the start of /proc/@tid/@file as a string. Returns its length, or -1. */
ssize_t task__read(pid_t tid, const char *file, char *text, size_t size);
/* These two fail if the thread is gone. */
bool task__status(pid_t tid, struct task_status *status);
bool task__stat(pid_t tid, struct task_stat *stat);
/* The thread's CPU time, or 0 if the kernel does not tell. */
u64 task__cpu_ns(pid_t tid);
/* Is @tid runnable, with its CPU time still at @cpu_ns? That can lag by a scheduler tick. */
bool task__has_yet_to_run(pid_t tid, u64 cpu_ns);
bool task__is_real_time(pid_t tid);
/* Does @tid have a child, and ignore SIGCHLD? */
bool task__ignores_child(pid_t tid, const struct task_status *status);
/* Do we have CAP_SYS_PTRACE? Root in a container often has not. */
bool task__may_trace_all(void);

#endif /* __PERF_SWBRANCH_TASK_H */
