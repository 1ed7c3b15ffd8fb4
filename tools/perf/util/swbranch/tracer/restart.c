// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/user.h>
#include <unistd.h>
#include <linux/time64.h>

#include "restart.h"
#include "task.h"
#include "util/time-utils.h"

/* The kernel restarts the call, unless a handler runs first: then it is EINTR after all. */
#define ERESTARTNOHAND	514

/* x86-64 system calls. perf's own <asm/unistd_64.h> hides the system's list. */
enum {
	NR_READ			= 0,
	NR_WRITE		= 1,
	NR_CLOSE		= 3,
	NR_READV		= 19,
	NR_WRITEV		= 20,
	NR_ACCEPT		= 43,
	NR_SENDTO		= 44,
	NR_RECVFROM		= 45,
	NR_SENDMSG		= 46,
	NR_RECVMSG		= 47,
	NR_RT_SIGTIMEDWAIT	= 128,
	NR_IO_GETEVENTS		= 208,
	NR_SEMTIMEDOP		= 220,
	NR_EPOLL_WAIT		= 232,
	NR_EPOLL_PWAIT		= 281,
	NR_ACCEPT4		= 288,
	NR_IO_URING_ENTER	= 426,
	NR_PIDFD_OPEN		= 434,
	NR_PIDFD_GETFD		= 438,
	NR_EPOLL_PWAIT2		= 441,
};

/* Flags of io_uring_enter(), and where its extended argument points to a timeout. */
#define URING_EXT_ARG		0x08
#define URING_NOT_RELATIVE	0x60
#define URING_TIMEOUT_OFFSET	16

#define NO_TIMEOUT	(~0ULL)

#define IGNORED_BY_DEFAULT	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) |	\
				 SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

static bool is_ignored(pid_t tid, int sig)
{
	struct task_status status;

	return !task_status__read(tid, &status) &&
	       ((status.ignored | (IGNORED_BY_DEFAULT & ~status.caught)) & SIGNAL_BIT(sig));
}

static u64 read_timespec(pid_t tid, u64 addr)
{
	u64 sec;

	if (!addr)
		return NO_TIMEOUT;

	sec = ptrace(PTRACE_PEEKDATA, tid, addr, NULL);
	if (sec > INT32_MAX)
		return NO_TIMEOUT;
	return sec * NSEC_PER_SEC + ptrace(PTRACE_PEEKDATA, tid, addr + sizeof(long), NULL);
}

static u64 socket_timeout(pid_t tid, int fd, int option)
{
	struct timeval timeout = {};
	socklen_t size = sizeof(timeout);
	struct task_status status;
	int process, copy;

	if (task_status__read(tid, &status))
		return NO_TIMEOUT;

	process = syscall(NR_PIDFD_OPEN, status.pid, 0);
	copy = syscall(NR_PIDFD_GETFD, process, fd, 0);
	getsockopt(copy, SOL_SOCKET, option, &timeout, &size);
	close(copy);
	close(process);
	return (u64)(timeout.tv_sec * NSEC_PER_SEC + timeout.tv_usec * NSEC_PER_USEC) ?: NO_TIMEOUT;
}

/* The call's timeout in nanoseconds, and what it returns when that has passed. */
static u64 timeout_of(pid_t tid, const struct user_regs_struct *regs, long *result)
{
	*result = 0;

	switch (regs->orig_rax) {
	case NR_EPOLL_WAIT:
	case NR_EPOLL_PWAIT:
		return (int)regs->r10 < 0 ? NO_TIMEOUT : (u64)(int)regs->r10 * NSEC_PER_MSEC;
	case NR_EPOLL_PWAIT2:
		return read_timespec(tid, regs->r10);
	case NR_IO_GETEVENTS:
		return read_timespec(tid, regs->r8);
	case NR_RT_SIGTIMEDWAIT:
		*result = -EAGAIN;
		return read_timespec(tid, regs->rdx);
	case NR_SEMTIMEDOP:
		*result = -EAGAIN;
		return read_timespec(tid, regs->r10);
	case NR_READ:
	case NR_READV:
	case NR_RECVFROM:
	case NR_RECVMSG:
	case NR_ACCEPT:
	case NR_ACCEPT4:
		*result = -EAGAIN;
		return socket_timeout(tid, regs->rdi, SO_RCVTIMEO);
	case NR_WRITE:
	case NR_WRITEV:
	case NR_SENDTO:
	case NR_SENDMSG:
		*result = -EAGAIN;
		return socket_timeout(tid, regs->rdi, SO_SNDTIMEO);
	case NR_IO_URING_ENTER:
		if ((regs->r10 & (URING_EXT_ARG | URING_NOT_RELATIVE)) != URING_EXT_ARG)
			return NO_TIMEOUT;
		*result = -ETIME;
		return read_timespec(tid, ptrace(PTRACE_PEEKDATA, tid,
						 regs->r8 + URING_TIMEOUT_OFFSET, NULL));
	default:
		return NO_TIMEOUT;
	}
}

static bool is_same_call(const struct restart *restart, const struct user_regs_struct *regs)
{
	return restart->deadline && restart->ip == regs->rip && restart->sp == regs->rsp;
}

/**
 * restart__at_signal - undo the EINTR of a signal that the program would not have seen
 * @restart: the thread's state
 * @tid: the thread, in a stop
 * @sig: the signal about to be delivered, or 0 for a stop that only tracing causes
 *
 * A restarted call begins its timeout anew. So that a stream of signals cannot
 * put the timeout off for ever, it is declared over at the first interruption
 * after it has certainly passed.
 */
void restart__at_signal(struct restart *restart, pid_t tid, int sig)
{
	struct user_regs_struct regs;
	long timed_out;
	u64 timeout;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs) || (long)regs.rax != -EINTR ||
	    (long)regs.orig_rax < 0 || regs.cs != USER_CS_64)
		return;

	/* close() has done its work even when it fails. */
	if (regs.orig_rax == NR_CLOSE || (sig && !is_ignored(tid, sig)))
		return;

	regs.rax = -ERESTARTNOHAND;
	timeout = timeout_of(tid, &regs, &timed_out);
	if (timeout == NO_TIMEOUT) {
		restart->deadline = 0;
	} else if (!is_same_call(restart, &regs)) {
		restart->deadline = rdclock() + timeout;
		restart->ip = regs.rip;
		restart->sp = regs.rsp;
	} else if (rdclock() >= restart->deadline) {
		restart->deadline = 0;
		regs.rax = timed_out;
	}
	ptrace(PTRACE_SETREGS, tid, NULL, &regs);
}

/**
 * restart__at_syscall - notice that the restarted call is over
 * @restart: the thread's state
 * @tid: the thread, stopped at a system call's entry or exit
 */
void restart__at_syscall(struct restart *restart, pid_t tid)
{
	struct user_regs_struct regs;

	/* At the entry, rax is -ENOSYS. */
	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs) || !is_same_call(restart, &regs) ||
	    ((long)regs.rax != -ENOSYS && (long)regs.rax != -EINTR))
		restart->deadline = 0;
}
