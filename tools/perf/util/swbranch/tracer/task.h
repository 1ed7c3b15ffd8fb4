/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The traced threads and processes, and the timers that stop them.
 *
 * A timer is a cpu-clock event that counts in user mode and sends its thread
 * SIGSTOP, which the tracer swallows. It fires between two user instructions,
 * so it interrupts no system call. SIGSTOP is the one signal that a thread can
 * neither block, catch nor wait for, so it reaches all and shows to none.
 */
#ifndef __PERF_SWBRANCH_TASK_H
#define __PERF_SWBRANCH_TASK_H

#include <signal.h>
#include <linux/types.h>
#include <sys/types.h>

#include "restart.h"
#include "util/hashmap.h"

/**
 * struct traced_process - a process with traced threads
 * @pid: its id
 * @nr_threads: how many are traced
 * @rescue: a pipe that sends it SIGCONT if the tracer dies
 * @unsampled: its threads get no timers
 */
struct traced_process {
	pid_t		pid;
	unsigned int	nr_threads;
	int		rescue[2];
	bool		unsampled;
};

/**
 * struct traced_thread - a traced thread
 * @tid: its id
 * @process: its process
 * @timer: the timer's descriptor, -1 while it has none
 * @period: the CPU time, in nanoseconds, that the timer's next stop stands for
 * @delay: the timer's setting until its first stop, which comes early; then 0
 * @delay_start: the timer's count when that was set
 * @unsampled_ns: that of earlier stops which gave no sample
 * @held: it has a SIGCONT pending, which a timer's signal would discard
 * @restart: a system call that is being resumed
 */
struct traced_thread {
	pid_t			tid;
	struct traced_process	*process;
	int			timer;
	u64			period;
	u64			delay;
	u64			delay_start;
	u64			unsampled_ns;
	bool			held;
	struct restart		restart;
};

/* Threads by tid, and processes by pid. */
struct tasks {
	struct hashmap	threads;
	struct hashmap	processes;
};

/* From /proc/TID/status. Signal N is bit N - 1 of a set. */
struct task_status {
	char	name[32];
	char	state;
	pid_t	pid;
	pid_t	tracer;
	uid_t	uid;
	u64	pending;
	u64	shared_pending;
	u64	ignored;
	u64	caught;
};

#define SIGNAL_BIT(sig)	(1ULL << ((sig) - 1))

/* The code segment of a thread that is running 64-bit code. */
#define USER_CS_64	0x33

int task_status__read(pid_t tid, struct task_status *status);

void tasks__init(struct tasks *tasks);
struct traced_thread *tasks__find(struct tasks *tasks, pid_t tid);
struct traced_thread *tasks__add(struct tasks *tasks, pid_t pid, pid_t tid);
pid_t tasks__remove(struct tasks *tasks, pid_t tid);
void tasks__cancel_rescue(struct tasks *tasks);

int timer__open(struct traced_thread *thread, u64 delay);
void timer__set(struct traced_thread *thread, u64 period);
bool timer__is_due(struct traced_thread *thread);
void timer__close(struct traced_thread *thread);
bool timer__sent(const siginfo_t *info);

#endif /* __PERF_SWBRANCH_TASK_H */
