// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <linux/perf_event.h>

#include "perf-sys.h"
#include "timer.h"

static int signal_on_io(int fd, int owner_type, pid_t owner, int sig)
{
	struct f_owner_ex ex = { .type = owner_type, .pid = owner };

	if (fcntl(fd, F_SETOWN_EX, &ex) || fcntl(fd, F_SETSIG, sig) || fcntl(fd, F_SETFL, O_ASYNC))
		return -errno;
	return 0;
}

/*
 * A tracer that is killed may leave the SIGSTOP behind. So it holds a pipe on
 * which the kernel sends the process SIGCONT as the first end closes. Each of the
 * tracer's threads has its own descriptors, which close before its tracees are
 * let go, from the highest down: first the timer, then the pipe.
 */
static int arm(struct timer *timer, pid_t pid, pid_t tid)
{
	int err = 0;

	if (timer->sig == SIGSTOP)
		err = signal_on_io(timer->rescue[0], F_OWNER_PID, pid, SIGCONT) ?:
		      signal_on_io(timer->rescue[1], F_OWNER_PID, pid, SIGCONT);
	return err ?: signal_on_io(timer->fd, F_OWNER_TID, tid, timer->sig);
}

static bool is_global_root(void)
{
	unsigned int inside, outside, count;
	char map[64];

	/* A kernel without user namespaces has no map. */
	return !geteuid() && (task__read(getpid(), "uid_map", map, sizeof(map)) < 0 ||
			      (sscanf(map, "%u %u %u", &inside, &outside, &count) == 3 &&
			       !outside && count == ~0U));
}

/*
 * The kernel sends a file's signal only if whoever set its owner was the global root, or
 * had the thread's uid. Anyone else borrows that uid for a moment, by a raw system call:
 * the C library's setresuid() would change all our threads.
 */
static int arm_as(struct timer *timer, pid_t pid, pid_t tid, uid_t uid)
{
	uid_t own = getuid();
	int nr, err;

	if (uid == own || is_global_root())
		return arm(timer, pid, tid);

	/* Without KEEPCAPS, giving up a borrowed uid of 0 would cost us our capabilities. */
	prctl(PR_SET_KEEPCAPS, 1);
	nr = seccomp_syscall_resolve_name("setresuid");
	if (syscall(nr, uid, -1, -1))
		return -errno;
	err = arm(timer, pid, tid);
	syscall(nr, own, -1, -1);
	return err;
}

static int choose_signal(const struct task_status *status)
{
	u64 watched = status->caught | status->blocked;

	return watched & SIGNAL_BIT(SIGCONT) && !(watched & SIGNAL_BIT(SIGURG)) ? SIGURG : SIGSTOP;
}

bool timer__would_discard_sigcont(const struct task_status *status)
{
	return status->pending & SIGNAL_BIT(SIGCONT) && choose_signal(status) == SIGSTOP;
}

int timer__start(struct timer *timer, pid_t tid, const struct task_status *status, u64 delay)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.size		= PERF_ATTR_SIZE_VER0,
		.config		= PERF_COUNT_SW_CPU_CLOCK,
		.sample_period	= delay,
		.disabled	= 1,
		.exclude_kernel	= 1,
		.exclude_hv	= 1,
	};
	int err;

	timer->sig = choose_signal(status);
	timer->delay = delay;
	if (timer->sig == SIGSTOP && pipe2(timer->rescue, O_CLOEXEC))
		return -errno;

	timer->fd = sys_perf_event_open(&attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (timer->fd < 0)
		return -errno;

	err = arm_as(timer, status->pid, tid, status->uid);
	if (!err)
		timer__repeat(timer);
	return err;
}

void timer__repeat(struct timer *timer)
{
	ioctl(timer->fd, PERF_EVENT_IOC_REFRESH, 1);
}

unsigned int timer__laps(const struct timer *timer)
{
	u64 count;

	return read(timer->fd, &count, sizeof(count)) == sizeof(count) ? count / timer->delay : 0;
}

void timer__stop(struct timer *timer)
{
	if (timer->sig && timer->fd >= 0)
		fcntl(timer->fd, F_SETFL, 0);
}

bool timer__sent(const struct timer *timer, const siginfo_t *info)
{
	/* A signal from kill() and its like never has such a code. */
	return info->si_signo == timer->sig && info->si_fd == timer->fd &&
	       (info->si_code == POLL_IN || info->si_code == POLL_HUP);
}

void timer__finish(struct timer *timer)
{
	timer__stop(timer);
	timer->sig = 0;
	if (timer->rescue[0] < 0)
		return;

	fcntl(timer->rescue[0], F_SETFL, 0);
	fcntl(timer->rescue[1], F_SETFL, 0);
	close(timer->rescue[0]);
	close(timer->rescue[1]);
	timer->rescue[0] = -1;
}

void timer__close(struct timer *timer)
{
	timer__finish(timer);
	if (timer->fd >= 0)
		close(timer->fd);
	timer->fd = -1;
}
