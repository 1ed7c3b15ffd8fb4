// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "calls.h"
#include "../task.h"

enum timeout_form { IN_NOTHING, IN_MSEC, IN_TIMESPEC, IN_SOCKET, IN_SEND_SOCKET };

/**
 * struct call_rule - what we know of a system call
 * @name: its name
 * @kind: see &enum call_kind
 * @form: where its timeout is
 * @arg: the index of the timeout argument. For a socket, that of a receive's flags or a
 *	send's size, or 0 if it has none.
 * @timed_out: its result when the timeout has passed
 */
struct call_rule {
	const char		*name;
	enum call_kind		kind;
	enum timeout_form	form;
	int			arg;
	long			timed_out;
};

#define PLAIN(call, call_kind)	{ .name = #call, .kind = call_kind }

static const struct call_rule rules[] = {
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
	{ "io_getevents",	CALL_MENDABLE, IN_TIMESPEC,	4, 0 },
	{ "io_pgetevents",	CALL_MENDABLE, IN_TIMESPEC,	4, 0 },
	{ "read",		CALL_MENDABLE, IN_SOCKET,	0, -EAGAIN },
	{ "readv",		CALL_MENDABLE, IN_SOCKET,	0, -EAGAIN },
	{ "accept",		CALL_MENDABLE, IN_SOCKET,	0, -EAGAIN },
	{ "accept4",		CALL_MENDABLE, IN_SOCKET,	0, -EAGAIN },
	{ "recvfrom",		CALL_MENDABLE, IN_SOCKET,	3, -EAGAIN },
	{ "recvmsg",		CALL_MENDABLE, IN_SOCKET,	2, -EAGAIN },
	{ "recvmmsg",		CALL_OTHER, IN_SOCKET,		3, -EAGAIN },
	{ "write",		CALL_OTHER, IN_SEND_SOCKET,	2, -EAGAIN },
	{ "writev",		CALL_OTHER, IN_SEND_SOCKET,	0, -EAGAIN },
	{ "sendto",		CALL_OTHER, IN_SEND_SOCKET,	2, -EAGAIN },
	{ "sendmsg",		CALL_OTHER, IN_SEND_SOCKET,	0, -EAGAIN },
	{ "sendmmsg",		CALL_OTHER, IN_SEND_SOCKET,	0, -EAGAIN },
	{ "sendfile",		CALL_OTHER, IN_SEND_SOCKET,	3, -EAGAIN },
};

static const struct call_rule *by_number[1024];
static int nr_close, nr_connect, nr_io_pgetevents, nr_pidfd_open, nr_pidfd_getfd;

void calls__init(void)
{
	/* A call that this architecture lacks has a negative number. */
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		size_t nr = seccomp_syscall_resolve_name(rules[i].name);

		if (nr < ARRAY_SIZE(by_number))
			by_number[nr] = &rules[i];
	}
	nr_close = seccomp_syscall_resolve_name("close");
	nr_connect = seccomp_syscall_resolve_name("connect");
	nr_io_pgetevents = seccomp_syscall_resolve_name("io_pgetevents");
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

enum first_argument call__first_argument(long nr)
{
	const struct call_rule *rule = find_rule(nr);

	if (rule->form != IN_MSEC && rule->form != IN_TIMESPEC)
		return FIRST_VARIES;
	if (strstarts(rule->name, "epoll"))
		return FIRST_IS_EPOLL;
	/* A thread keeps to one signal set or AIO context, but may use many semaphores. */
	return strstarts(rule->name, "sem") ? FIRST_VARIES : FIRST_IS_STEADY;
}

bool call__is_final(const struct syscall *call)
{
	return call->nr == nr_close || call->nr < 0;
}

bool call__must_be_mended(const struct syscall *call)
{
	/* The kernel restarts io_pgetevents() by itself, but with its whole timeout. */
	return call->result == -EINTR ||
	       (call->result <= -ERESTARTSYS && call->nr == nr_io_pgetevents);
}

/* The kind of a read from @fd. A terminal, for one, has a timeout that we cannot see. */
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

enum call_kind call__kind(const struct syscall *call, pid_t tid)
{
	const struct call_rule *rule = find_rule(call->nr);

	if (rule->form != IN_SOCKET || rule->kind == CALL_OTHER)
		return rule->kind;
	if (rule->arg && call->args[rule->arg] & MSG_WAITALL)
		return CALL_OTHER;
	return kind_of_file(tid, call->args[0]);
}

static bool is_blocking(pid_t tid, int fd)
{
	char file[32], text[128] = "", *flags;

	scnprintf(file, sizeof(file), "fdinfo/%d", fd);
	task__read(tid, file, text, sizeof(text));
	flags = strstr(text, "flags:");
	return flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

bool call__may_fall_short(const struct syscall *call, pid_t tid)
{
	const struct call_rule *rule = find_rule(call->nr);
	u64 arg = call->args[rule->arg];
	bool is_long = rule->form == IN_SEND_SOCKET ? !rule->arg || arg > PIPE_BUF :
		       rule->form == IN_SOCKET && rule->arg && arg & MSG_WAITALL;

	/* Only a blocking pipe or socket can fall short. */
	return is_long && kind_of_file(tid, call->args[0]) != CALL_OTHER &&
	       is_blocking(tid, call->args[0]);
}

bool call__read_sleep(pid_t tid, struct syscall *call)
{
	char text[256] = "";

	*call = (struct syscall) {};
	task__read(tid, "syscall", text, sizeof(text));
	if (sscanf(text, "%ld %" SCNx64 " %" SCNx64 " %" SCNx64 " %" SCNx64 " %" SCNx64 " %*x %*x %"
		   SCNx64, &call->nr, &call->args[0], &call->args[1], &call->args[2],
		   &call->args[3], &call->args[4], &call->ip) != 7)
		call->nr = -1;
	return !strstarts(text, "running");
}

bool call__asleep_in(pid_t tid, enum call_kind *kind)
{
	struct syscall call;

	if (!call__read_sleep(tid, &call))
		return false;
	*kind = call__kind(&call, tid);
	return true;
}

static u64 read_timespec(pid_t tid, u64 addr)
{
	u64 sec = addr ? (u64)ptrace(PTRACE_PEEKDATA, tid, addr, NULL) : NO_TIMEOUT;

	if (sec > INT32_MAX)
		return NO_TIMEOUT;
	return sec * NSEC_PER_SEC + ptrace(PTRACE_PEEKDATA, tid, addr + sizeof(long), NULL);
}

/* getsockopt() on descriptor @fd of process @pid. Leaves @value as it is on failure. */
static void read_socket_option(pid_t pid, int fd, int option, void *value, socklen_t size)
{
	int process = syscall(nr_pidfd_open, pid, 0);
	int copy = syscall(nr_pidfd_getfd, process, fd, 0);

	getsockopt(copy, SOL_SOCKET, option, value, &size);
	close(copy);
	close(process);
}

static u64 socket_timeout(pid_t pid, int fd, int option)
{
	struct timeval timeout = {};

	read_socket_option(pid, fd, option, &timeout, sizeof(timeout));
	return (u64)(timeout.tv_sec * NSEC_PER_SEC + timeout.tv_usec * NSEC_PER_USEC) ?: NO_TIMEOUT;
}

bool call__can_be_interrupted(pid_t pid, pid_t tid, bool start_is_known)
{
	struct timeval timeout = { .tv_sec = -1 };
	const struct call_rule *rule;
	struct syscall call;

	if (!call__read_sleep(tid, &call) || call__kind(&call, tid) != CALL_MENDABLE)
		return false;

	rule = find_rule(call.nr);
	switch (rule->form) {
	case IN_MSEC:
		return start_is_known || (int)call.args[rule->arg] < 0;
	case IN_TIMESPEC:
		return start_is_known || !call.args[rule->arg];
	case IN_SOCKET:
	case IN_SEND_SOCKET:
		read_socket_option(pid, call.args[0], SO_RCVTIMEO, &timeout, sizeof(timeout));
		return timeout.tv_sec >= 0 && (start_is_known || !timerisset(&timeout));
	case IN_NOTHING:
	default:
		return true;
	}
}

/* Over TCP, a restarted connect() ends with another error, and any send can be cut short. */
static bool restarts_cleanly(const struct syscall *call, pid_t pid)
{
	int domain = AF_UNSPEC;

	if (call->nr != nr_connect && find_rule(call->nr)->form != IN_SEND_SOCKET)
		return true;
	read_socket_option(pid, call->args[0], SO_DOMAIN, &domain, sizeof(domain));
	return domain == AF_UNIX;
}

bool call__awaits_socket_timeout(pid_t pid, pid_t tid)
{
	struct syscall call;
	int fd;

	if (!call__read_sleep(tid, &call) || call.nr < 0 || call__kind(&call, tid) != CALL_OTHER)
		return false;
	/* A receive of several messages may have some already. */
	if (call__may_fall_short(&call, tid) ||
	    (find_rule(call.nr)->form == IN_SOCKET && call.args[2] > 1))
		return false;

	fd = call.args[0];
	return kind_of_file(tid, fd) == CALL_MENDABLE && restarts_cleanly(&call, pid) &&
	       (socket_timeout(pid, fd, SO_RCVTIMEO) != NO_TIMEOUT ||
		socket_timeout(pid, fd, SO_SNDTIMEO) != NO_TIMEOUT);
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
	if (rule->form >= IN_SOCKET && kind_of_file(tid, call->args[0]) == CALL_MENDABLE)
		return socket_timeout(pid, call->args[0],
				      rule->form == IN_SOCKET ? SO_RCVTIMEO : SO_SNDTIMEO);
	return NO_TIMEOUT;
}
