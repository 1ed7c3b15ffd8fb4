// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "../clock.h"
#include "engines.h"

/* A visited thread stays stopped while it waits for an engine and for its job: limit both. */
#define QUEUE_TIMEOUT	(20 * NSEC_PER_MSEC)
#define JOB_TIMEOUT	(500 * NSEC_PER_MSEC)
#define START_TIMEOUT	(10ULL * NSEC_PER_SEC)

/**
 * struct engine - a slot for an engine process
 * @booked: the key for which the slot was last chosen; under table_lock
 * @last_use: when that was; under table_lock
 * @lock: held by the thread that uses it
 * @key: the key that the process serves
 * @pid: the process, or 0
 * @is_dying: it has been told to exit
 * @job: shared with it
 * @sockets: our end and its end. The tracer's threads share no descriptors but
 *	     those that they all start with, so these outlast the process.
 */
static struct engine {
	struct engine_key	booked;
	u64			last_use;
	pthread_mutex_t		lock;
	struct engine_key	key;
	pid_t			pid;
	bool			is_dying;
	struct job		*job;
	int			sockets[2];
} engines[8];

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
/* Held from mapping a job until MADV_DONTFORK, so that no engine inherits another's job. */
static pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER;

bool engines__init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(engines); i++) {
		pthread_mutex_init(&engines[i].lock, NULL);
		if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, engines[i].sockets))
			return false;
	}
	return true;
}

static u64 time_ns_of(pid_t tid)
{
	struct stat ns = {};
	char path[64];

	scnprintf(path, sizeof(path), "/proc/%d/ns/time", tid);
	stat(path, &ns);
	return ns.st_ino;
}

struct engine_key engine_key__of(pid_t tid, const struct task_status *status)
{
	return (struct engine_key) { status->uid, status->euid, time_ns_of(tid) };
}

struct draft_layout draft_layout__of(const struct swbranch_config *config)
{
	const struct perf_event_attr *attr = &config->attr;
	struct draft_layout layout = { .depth = config->depth };

	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_user)
		layout.max_chain = min_t(u32, attr->sample_max_stack, MAX_CHAIN);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		layout.max_stack = min_t(u32, attr->sample_stack_user & ~7, MAX_RECORD);
	layout.size = sizeof(struct draft) + layout.depth * sizeof(struct perf_branch_entry) +
		      layout.max_chain * sizeof(u64) + layout.max_stack;
	return layout;
}

/* Check before kill(): any of our threads may have reaped the engine, freeing its pid. */
static bool is_alive(const struct engine *engine)
{
	siginfo_t info = {};

	return engine->pid && !waitid(P_PID, engine->pid, &info, WEXITED | WNOHANG | WNOWAIT) &&
	       !info.si_pid;
}

/* Kill and reap the engine. Gives up after QUEUE_TIMEOUT, as a tracee may be kept waiting. */
static bool stop(struct engine *engine)
{
	u64 deadline = clock__now() + QUEUE_TIMEOUT;
	char byte;

	if (!engine->is_dying && is_alive(engine) && kill(engine->pid, SIGKILL))
		send(engine->sockets[0], &(char) { ENGINE_EXIT }, 1, MSG_DONTWAIT);
	engine->is_dying = true;
	while (engine->pid && !waitpid(engine->pid, NULL, WNOHANG)) {
		if (clock__now() > deadline)
			return false;
		usleep(50);
	}
	engine->pid = 0;
	engine->is_dying = false;

	for (int i = 0; i < 2; i++) {
		while (recv(engine->sockets[i], &byte, 1, MSG_DONTWAIT) >= 0)
			;
	}
	if (engine->job)
		munmap(engine->job, sizeof(*engine->job));
	engine->job = NULL;
	return true;
}

void engines__exit(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(engines); i++) {
		if (!pthread_mutex_trylock(&engines[i].lock))
			stop(&engines[i]);
	}
}

/* recv() needs no timeout: this thread's alarm (alarm.h) interrupts it. */
static bool await_answer(struct engine *engine, void *answer, size_t size, u64 timeout)
{
	u64 deadline = clock__now() + timeout;

	while (recv(engine->sockets[0], answer, size, 0) < 0) {
		if (errno != EINTR || !is_alive(engine) || clock__now() > deadline)
			return recv(engine->sockets[0], answer, size, MSG_DONTWAIT) > 0;
	}
	return true;
}

static int open_time_ns(pid_t tid, struct engine_key key)
{
	char path[64];

	if (key.time_ns == time_ns_of(getpid()))
		return -1;
	scnprintf(path, sizeof(path), "/proc/%d/ns/time", tid);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/* Returns 0 or an error number. */
static int start(struct engine *engine, pid_t tid, const struct swbranch_config *config)
{
	struct engine_config own = {
		.socket = engine->sockets[1],
		.attr = config->attr,
		.layout = draft_layout__of(config),
		.time_ns = open_time_ns(tid, engine->key),
	};
	pid_t pid = -1;
	int err;

	pthread_mutex_lock(&fork_lock);
	own.job = mmap(NULL, sizeof(*own.job), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (own.job != MAP_FAILED) {
		pid = fork();
		if (!pid)
			engine__main(&own);
		engine->job = own.job;
	}
	err = errno;
	madvise(own.job, sizeof(*own.job), MADV_DONTFORK);
	pthread_mutex_unlock(&fork_lock);

	if (own.time_ns >= 0)
		close(own.time_ns);
	if (pid < 0)
		return err;
	engine->pid = pid;
	return await_answer(engine, &err, sizeof(err), START_TIMEOUT) ? err : ECHILD;
}

static bool same_key(struct engine_key a, struct engine_key b)
{
	return a.uid == b.uid && a.euid == b.euid && a.time_ns == b.time_ns;
}

static struct engine *book(struct engine_key key, u64 now)
{
	struct engine *chosen = engines;

	pthread_mutex_lock(&table_lock);
	for (struct engine *engine = engines; engine < engines + ARRAY_SIZE(engines); engine++) {
		if (same_key(engine->booked, key)) {
			chosen = engine;
			break;
		}
		if (engine->last_use < chosen->last_use)
			chosen = engine;
	}
	chosen->booked = key;
	chosen->last_use = now;
	pthread_mutex_unlock(&table_lock);
	return chosen;
}

struct engine *engine__take(struct engine_key key, pid_t tid, const struct swbranch_config *config)
{
	u64 now = clock__now();
	struct timespec deadline = clock__timespec(now + QUEUE_TIMEOUT);
	struct engine *engine = book(key, now);
	int err = pthread_mutex_clocklock(&engine->lock, CLOCK_MONOTONIC, &deadline);

	if (!err && (!engine->pid || engine->is_dying || !same_key(engine->key, key))) {
		engine->key = key;
		err = stop(engine) ? start(engine, tid, config) : ETIMEDOUT;
		if (err) {
			stop(engine);
			engine__put(engine);
		}
	}
	errno = err;
	return err ? NULL : engine;
}

struct job *engine__job(struct engine *engine)
{
	return engine->job;
}

static bool stop_unless(struct engine *engine, bool is_well)
{
	if (!is_well)
		stop(engine);
	return is_well;
}

bool engine__select(struct engine *engine, const struct ra_target *target)
{
	char byte = ENGINE_SELECT, control[CMSG_SPACE(sizeof(target->fds))] __aligned(8) = {};
	struct iovec iov = { &byte, 1 };
	struct msghdr message = {
		.msg_iov = &iov, .msg_iovlen = 1,
		.msg_control = control, .msg_controllen = sizeof(control),
	};
	struct cmsghdr *files = (void *)control;

	files->cmsg_level = SOL_SOCKET;
	files->cmsg_type = SCM_RIGHTS;
	files->cmsg_len = CMSG_LEN(sizeof(target->fds));
	memcpy(CMSG_DATA(files), target->fds, sizeof(target->fds));
	engine->job->target_id = target->id;
	engine->job->may_assume = target->may_assume;
	return stop_unless(engine, sendmsg(engine->sockets[0], &message, MSG_DONTWAIT) == 1);
}

bool engine__ask(struct engine *engine, enum engine_request request)
{
	char byte = request;

	return stop_unless(engine, send(engine->sockets[0], &byte, 1, MSG_DONTWAIT) == 1);
}

bool engine__await(struct engine *engine)
{
	char byte;

	return stop_unless(engine, await_answer(engine, &byte, 1, JOB_TIMEOUT));
}

void engine__put(struct engine *engine)
{
	pthread_mutex_unlock(&engine->lock);
}
