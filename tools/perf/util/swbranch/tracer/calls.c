// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "calls.h"
#include "../task.h"

enum timeout_form { IN_NOTHING, IN_MSEC, IN_TIMESPEC, IN_SOCKET };

/**
 * struct call_rule - what we know of a system call
 * @name: its name
 * @kind: see &enum call_kind
 * @form: where its timeout is
 * @arg: the argument that holds the timeout; for a socket, the MSG_* flags if not 0
 * @timed_out: its result when the timeout has passed
 */
static const struct call_rule {
	const char		*name;
	enum call_kind		kind;
	enum timeout_form	form;
	int			arg;
	long			timed_out;
} rules[] = {
#define PLAIN(call, call_kind)	{ .name = #call, .kind = call_kind }
	PLAIN(futex, CALL_EXACT),		PLAIN(restart_syscall, CALL_EXACT),
	PLAIN(nanosleep, CALL_EXACT),		PLAIN(clock_nanosleep, CALL_EXACT),
	PLAIN(poll, CALL_EXACT),		PLAIN(ppoll, CALL_EXACT),
	PLAIN(select, CALL_EXACT),		PLAIN(pselect6, CALL_EXACT),
	PLAIN(wait4, CALL_EXACT),		PLAIN(waitid, CALL_EXACT),
	PLAIN(pause, CALL_EXACT),		PLAIN(rt_sigsuspend, CALL_EXACT),
	PLAIN(flock, CALL_EXACT),		PLAIN(semop, CALL_MENDABLE),
	PLAIN(clone, CALL_UNTRACED),		PLAIN(clone3, CALL_UNTRACED),
	PLAIN(fork, CALL_UNTRACED),		PLAIN(vfork, CALL_UNTRACED),
	PLAIN(ptrace, CALL_UNTRACED),
	PLAIN(execve, CALL_EXEC),		PLAIN(execveat, CALL_EXEC),
	PLAIN(exit, CALL_EXIT),			PLAIN(exit_group, CALL_EXIT),
	{ "epoll_wait",		CALL_MENDABLE, IN_MSEC,		3, 0 },
	{ "epoll_pwait",	CALL_MENDABLE, IN_MSEC,		3, 0 },
	{ "epoll_pwait2",	CALL_MENDABLE, IN_TIMESPEC,	3, 0 },
	{ "rt_sigtimedwait",	CALL_MENDABLE, IN_TIMESPEC,	2, -EAGAIN },
	{ "semtimedop",		CALL_MENDABLE, IN_TIMESPEC,	3, -EAGAIN },
	{ "read",		CALL_MENDABLE, IN_SOCKET,	0, -EAGAIN },
	{ "readv",		CALL_MENDABLE, IN_SOCKET,	0, -EAGAIN },
	{ "accept",		CALL_MENDABLE, IN_SOCKET,	0, -EAGAIN },
	{ "accept4",		CALL_MENDABLE, IN_SOCKET,	0, -EAGAIN },
	{ "recvfrom",		CALL_MENDABLE, IN_SOCKET,	3, -EAGAIN },
	{ "recvmsg",		CALL_MENDABLE, IN_SOCKET,	2, -EAGAIN },
};

static const struct call_rule *by_number[1024];
static int nr_close, nr_pidfd_open, nr_pidfd_getfd;

void calls__init(void)
{
	/* A call that this architecture lacks has a negative number. */
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		size_t nr = seccomp_syscall_resolve_name(rules[i].name);

		if (nr < ARRAY_SIZE(by_number))
			by_number[nr] = &rules[i];
	}
	nr_close = seccomp_syscall_resolve_name("close");
	nr_pidfd_open = seccomp_syscall_resolve_name("pidfd_open");
	nr_pidfd_getfd = seccomp_syscall_resolve_name("pidfd_getfd");
}

static const struct call_rule *find_rule(long nr)
{
	static const struct call_rule other = { .kind = CALL_OTHER };

	return (size_t)nr < ARRAY_SIZE(by_number) && by_number[nr] ? by_number[nr] : &other;
}

bool call__can_be_followed(long nr, enum call_kind *kind)
{
	*kind = nr < 0 ? CALL_UNTRACED : find_rule(nr)->kind;
	return *kind < CALL_UNTRACED;
}

bool call__is_final(const struct syscall *call)
{
	return call->nr == nr_close || call->nr < 0;
}

/* Reading is as safe as what is read. A terminal, for one, has a timeout that we cannot see. */
static enum call_kind kind_of_file(pid_t tid, int fd)
{
	char path[64], name[32] = "";

	scnprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, fd);
	if (readlink(path, name, sizeof(name) - 1) < 0)
		return CALL_OTHER;
	if (strstarts(name, "socket:"))
		return CALL_MENDABLE;
	return strstarts(name, "pipe:") || strstarts(name, "anon_inode:[") ? CALL_EXACT :
									     CALL_OTHER;
}

static enum call_kind kind_of(const struct syscall *call, pid_t tid)
{
	const struct call_rule *rule = find_rule(call->nr);

	if (rule->form != IN_SOCKET)
		return rule->kind;
	if (rule->arg && call->args[rule->arg] & MSG_WAITALL)
		return CALL_OTHER;
	return kind_of_file(tid, call->args[0]);
}

bool call__asleep_in(pid_t tid, enum call_kind *kind)
{
	struct syscall call = { .nr = -1 };
	char text[256] = "";

	task__read(tid, "syscall", text, sizeof(text));
	if (strstarts(text, "running"))
		return false;
	if (sscanf(text, "%ld %" SCNx64 " %" SCNx64 " %" SCNx64 " %" SCNx64, &call.nr,
		   &call.args[0], &call.args[1], &call.args[2], &call.args[3]) != 5)
		call.nr = -1;
	*kind = kind_of(&call, tid);
	return true;
}

static u64 read_timespec(pid_t tid, u64 addr)
{
	u64 sec = addr ? (u64)ptrace(PTRACE_PEEKDATA, tid, addr, NULL) : NO_TIMEOUT;

	if (sec > INT32_MAX)
		return NO_TIMEOUT;
	return sec * NSEC_PER_SEC + ptrace(PTRACE_PEEKDATA, tid, addr + sizeof(long), NULL);
}

static u64 socket_timeout(pid_t pid, int fd)
{
	int process = syscall(nr_pidfd_open, pid, 0);
	int copy = syscall(nr_pidfd_getfd, process, fd, 0);
	struct timeval timeout = {};
	socklen_t size = sizeof(timeout);

	getsockopt(copy, SOL_SOCKET, SO_RCVTIMEO, &timeout, &size);
	close(copy);
	close(process);
	return (u64)(timeout.tv_sec * NSEC_PER_SEC + timeout.tv_usec * NSEC_PER_USEC) ?: NO_TIMEOUT;
}

u64 call__timeout(const struct syscall *call, pid_t pid, pid_t tid, long *timed_out)
{
	const struct call_rule *rule = find_rule(call->nr);
	u64 arg = call->args[rule->arg];

	*timed_out = rule->timed_out;
	if (rule->form == IN_MSEC && (int)arg >= 0)
		return (u64)(int)arg * NSEC_PER_MSEC;
	if (rule->form == IN_TIMESPEC)
		return read_timespec(tid, arg);
	if (rule->form == IN_SOCKET && kind_of(call, tid) == CALL_MENDABLE)
		return socket_timeout(pid, call->args[0]);
	return NO_TIMEOUT;
}
