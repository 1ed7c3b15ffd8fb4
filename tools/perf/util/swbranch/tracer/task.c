// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "perf-sys.h"
#include "task.h"

/**
 * task_status__read - read a thread's state and signal sets
 * @tid: the thread
 * @status: the result
 *
 * Return: 0, or a negative error number if the thread is gone.
 */
int task_status__read(pid_t tid, struct task_status *status)
{
	char path[64], line[128];
	bool complete = false;
	FILE *file;

	scnprintf(path, sizeof(path), "/proc/%d/task/%d/status", tid, tid);
	file = fopen(path, "re");
	if (!file)
		return -errno;

	memset(status, 0, sizeof(*status));
	while (!complete && fgets(line, sizeof(line), file)) {
		const char *value = strchrnul(line, '\t');

		if (strstarts(line, "Name:"))
			scnprintf(status->name, sizeof(status->name), "%.*s",
				  (int)strcspn(value + 1, "\n"), value + 1);
		else if (strstarts(line, "State:"))
			status->state = value[1];
		else if (strstarts(line, "Tgid:"))
			status->pid = atoi(value);
		else if (strstarts(line, "TracerPid:"))
			status->tracer = atoi(value);
		else if (strstarts(line, "Uid:"))
			status->uid = strtoul(value, NULL, 10);
		else if (strstarts(line, "SigPnd:"))
			status->pending = strtoull(value, NULL, 16);
		else if (strstarts(line, "ShdPnd:"))
			status->shared_pending = strtoull(value, NULL, 16);
		else if (strstarts(line, "SigIgn:"))
			status->ignored = strtoull(value, NULL, 16);
		else if (strstarts(line, "SigCgt:"))
			status->caught = strtoull(value, NULL, 16);

		complete = strstarts(line, "SigCgt:");
	}
	fclose(file);
	return complete ? 0 : -ESRCH;
}

static size_t id_hash(long id, void *ctx __maybe_unused)
{
	return id;
}

static bool id_equal(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

void tasks__init(struct tasks *tasks)
{
	hashmap__init(&tasks->threads, id_hash, id_equal, NULL);
	hashmap__init(&tasks->processes, id_hash, id_equal, NULL);
}

static int signal_on_io(int fd, int owner_type, pid_t owner, int sig)
{
	struct f_owner_ex ex = { .type = owner_type, .pid = owner };

	if (fcntl(fd, F_SETOWN_EX, &ex) || fcntl(fd, F_SETSIG, sig) || fcntl(fd, F_SETFL, O_ASYNC))
		return -errno;
	return 0;
}

/*
 * A tracer that is killed may leave a timer's SIGSTOP behind. So it holds a pipe
 * for each process, on which the kernel sends that process SIGCONT as the first
 * end closes. That happens before the threads are let go, and cancels the stop.
 */
static int rescue__arm(struct traced_process *process)
{
	if (process->rescue[0] >= 0)
		return 0;
	if (pipe2(process->rescue, O_CLOEXEC))
		return -errno;
	return signal_on_io(process->rescue[0], F_OWNER_PID, process->pid, SIGCONT) ?:
	       signal_on_io(process->rescue[1], F_OWNER_PID, process->pid, SIGCONT);
}

static void rescue__cancel(struct traced_process *process)
{
	if (process->rescue[0] < 0)
		return;

	fcntl(process->rescue[0], F_SETFL, 0);
	fcntl(process->rescue[1], F_SETFL, 0);
	close(process->rescue[0]);
	close(process->rescue[1]);
	process->rescue[0] = -1;
}

/* Call it once no timer is left, nor any signal from one. */
void tasks__cancel_rescue(struct tasks *tasks)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&tasks->processes), entry, bucket)
		rescue__cancel(entry->pvalue);
}

struct traced_thread *tasks__find(struct tasks *tasks, pid_t tid)
{
	struct traced_thread *thread;

	return hashmap__find(&tasks->threads, tid, &thread) ? thread : NULL;
}

static struct traced_process *find_or_add_process(struct tasks *tasks, pid_t pid)
{
	struct traced_process *process;

	if (hashmap__find(&tasks->processes, pid, &process))
		return process;

	process = zalloc(sizeof(*process));
	if (!process || hashmap__add(&tasks->processes, pid, process)) {
		free(process);
		return NULL;
	}
	process->pid = pid;
	process->rescue[0] = -1;
	return process;
}

/* Returns the new thread, with no timer yet, or NULL if memory ran out. */
struct traced_thread *tasks__add(struct tasks *tasks, pid_t pid, pid_t tid)
{
	struct traced_process *process = find_or_add_process(tasks, pid);
	struct traced_thread *thread = zalloc(sizeof(*thread));

	if (!process || !thread || hashmap__add(&tasks->threads, tid, thread)) {
		free(thread);
		return NULL;
	}
	thread->tid = tid;
	thread->timer = -1;
	thread->process = process;
	process->nr_threads++;
	return thread;
}

/* Returns the pid of the thread's process if this was the last of it, otherwise 0. */
pid_t tasks__remove(struct tasks *tasks, pid_t tid)
{
	struct traced_thread *thread = tasks__find(tasks, tid);
	struct traced_process *process;
	pid_t pid;

	if (!thread)
		return 0;

	process = thread->process;
	timer__close(thread);
	hashmap__delete(&tasks->threads, tid, NULL, NULL);
	free(thread);
	if (--process->nr_threads)
		return 0;

	pid = process->pid;
	rescue__cancel(process);
	hashmap__delete(&tasks->processes, pid, NULL, NULL);
	free(process);
	return pid;
}

/*
 * A dying process's files are released from the highest descriptor down. Timers
 * are kept above the rescue pipes, so that none can fire after the rescue.
 */
static int above_rescue_pipes(int fd)
{
	struct rlimit limit;
	int high;

	getrlimit(RLIMIT_NOFILE, &limit);
	high = fcntl(fd, F_DUPFD_CLOEXEC, (int)min_t(rlim_t, limit.rlim_cur / 2, 1 << 14));
	if (high < 0)
		high = -errno;
	close(fd);
	return high;
}

/**
 * timer__open - give a thread its timer
 * @thread: the thread, which has none
 * @delay: the CPU time to its first stop, in nanoseconds
 *
 * Return: 0 or a negative error number.
 */
int timer__open(struct traced_thread *thread, u64 delay)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.size		= sizeof(attr),
		.config		= PERF_COUNT_SW_CPU_CLOCK,
		.sample_period	= delay,
		.exclude_kernel	= 1,
		.exclude_hv	= 1,
	};
	int fd, err = rescue__arm(thread->process);

	if (err)
		return err;

	fd = sys_perf_event_open(&attr, thread->tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	fd = fd < 0 ? -errno : above_rescue_pipes(fd);
	if (fd < 0)
		return fd;

	thread->timer = fd;
	thread->delay = delay;
	thread->delay_start = 0;
	err = signal_on_io(fd, F_OWNER_TID, thread->tid, SIGSTOP);
	if (err)
		timer__close(thread);
	return err;
}

void timer__set(struct traced_thread *thread, u64 period)
{
	thread->period = period;
	thread->delay = 0;
	if (thread->timer >= 0)
		ioctl(thread->timer, PERF_EVENT_IOC_PERIOD, &period);
}

/**
 * timer__is_due - does this stop stand for a whole period?
 * @thread: the thread, stopped by its timer
 *
 * A timer that expires in the kernel is silent, and tries again after the same
 * time. If that was a short first delay, short threads would be sampled too
 * often, so the timer is set to the rest of a period instead.
 *
 * Return: false if the thread is to run on without a sample.
 */
bool timer__is_due(struct traced_thread *thread)
{
	u64 count, late;

	if (!thread->delay || read(thread->timer, &count, sizeof(count)) != sizeof(count) ||
	    count < thread->delay_start + 2 * thread->delay)
		return true;

	late = count - thread->delay_start - thread->delay;
	if (late >= thread->period)
		return true;

	thread->delay = thread->period - late;
	thread->delay_start = count;
	ioctl(thread->timer, PERF_EVENT_IOC_PERIOD, &thread->delay);
	return false;
}

/* A signal that it has already sent is still to be swallowed. */
void timer__close(struct traced_thread *thread)
{
	if (thread->timer >= 0)
		close(thread->timer);
	thread->timer = -1;
}

/* A SIGSTOP from kill() and its like never has this code. */
bool timer__sent(const siginfo_t *info)
{
	return info->si_signo == SIGSTOP && info->si_code == POLL_IN;
}
