/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hiding the EINTR that tracing causes.
 *
 * The kernel drops an ignored signal as it is sent, unless the thread is traced.
 * Then it wakes the thread, and calls such as epoll_wait() fail with EINTR.
 */
#ifndef __PERF_SWBRANCH_RESTART_H
#define __PERF_SWBRANCH_RESTART_H

#include <linux/types.h>
#include <sys/types.h>

/**
 * struct restart - a restarted system call with a timeout
 * @deadline: when the timeout has certainly passed; 0 if there is no such call
 * @ip: the address after its instruction
 * @sp: the stack pointer at it
 *
 * While @deadline is set, resume the thread with PTRACE_SYSCALL.
 */
struct restart {
	u64	deadline;
	u64	ip;
	u64	sp;
};

void restart__at_signal(struct restart *restart, pid_t tid, int sig);
void restart__at_syscall(struct restart *restart, pid_t tid);

#endif /* __PERF_SWBRANCH_RESTART_H */
