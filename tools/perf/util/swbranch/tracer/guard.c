// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <sys/ptrace.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <perf/threadmap.h>

#include "calls.h"
#include "guard.h"
#include "recall.h"
#include "util/thread_map.h"

/* When each guard was first seen in its present sleep, so that its timeout can be kept. */
static struct sighting {
	pid_t	tid;
	u64	sleeps;
	u64	since;
	bool	start_is_known;
} sightings[256];

/* When each process was last searched for guards. A sleep not seen then has begun since. */
static struct search {
	pid_t	pid;
	u64	at;
} searches[64];

/* A sleep's start counts as known if it can be off by no more than this. */
#define START_ERROR	(200 * NSEC_PER_MSEC)

/* Visits see few of a process's ignored signals. Two within this time are a stream. */
#define STREAM_MEMORY	NSEC_PER_SEC

static struct stream {
	pid_t	pid;
	u64	last;
	u64	last_but_one;
} streams[64];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void guards__note_signal(pid_t pid)
{
	struct stream *stream = &streams[pid % ARRAY_SIZE(streams)];

	pthread_mutex_lock(&lock);
	*stream = (struct stream) { pid, clock__now(), stream->pid == pid ? stream->last : 0 };
	pthread_mutex_unlock(&lock);
}

bool guards__has_stream(pid_t pid)
{
	const struct stream *stream = &streams[pid % ARRAY_SIZE(streams)];
	u64 since;

	pthread_mutex_lock(&lock);
	since = stream->pid == pid ? stream->last_but_one : 0;
	pthread_mutex_unlock(&lock);
	return since && clock__now() < since + STREAM_MEMORY;
}

/* Returns whether the last search was so recent that we know when new sleeps began. */
static bool note_search(pid_t pid)
{
	struct search *search = &searches[pid % ARRAY_SIZE(searches)];
	u64 now = clock__now();
	bool is_recent;

	pthread_mutex_lock(&lock);
	is_recent = search->pid == pid && now < search->at + START_ERROR;
	*search = (struct search) { pid, now };
	pthread_mutex_unlock(&lock);
	return is_recent;
}

/*
 * Record @guard's sleep, and return whether we know when it began. For a sleep that was
 * not seen before, the answer is @start_is_known.
 */
static bool note_sleep(struct tracee *guard, const struct task_status *status, bool start_is_known)
{
	struct sighting *seen = &sightings[guard->tid % ARRAY_SIZE(sightings)];

	pthread_mutex_lock(&lock);
	if (seen->tid == guard->tid) {
		guard->sleeps = seen->sleeps;
		guard->since = seen->since;
	}
	tracee__note_status(guard, status);
	if (seen->tid == guard->tid && seen->sleeps == guard->sleeps)
		start_is_known = seen->start_is_known;
	*seen = (struct sighting) { guard->tid, guard->sleeps, guard->since, start_is_known };
	pthread_mutex_unlock(&lock);
	return start_is_known;
}

static bool is_another_tracer(pid_t tracer)
{
	struct task_status status;

	return task__status(tracer, &status) && status.pid != getpid();
}

/*
 * Seize @guard. Returns false if another visit is letting go of it, so that ours should
 * wait. A thread that cannot be seized at all does not hold up the visit.
 */
static bool seize(struct tracee *guard, bool searched_recently)
{
	struct task_status status;
	bool start_is_known;

	if (!task__status(guard->tid, &status))
		return true;
	if (status.tracer)
		return claims__hold(status.tracer, guard->tid) || is_another_tracer(status.tracer);

	start_is_known = note_sleep(guard, &status, searched_recently);
	guard->known_sleeps = status.sleeps;
	if (tracee__seize(guard))
		return true;

	recall__look(guard);
	if (guards__has_stream(guard->pid) && !recall__would_fail(guard->tid) &&
	    call__can_be_interrupted(guard->pid, guard->tid, start_is_known)) {
		guard->is_watched = !ptrace(PTRACE_INTERRUPT, guard->tid, NULL, NULL);
		guard->owes_stop = guard->is_watched;
	}
	return true;
}

bool guards__seize(struct tracee *guards, unsigned int *nr, const struct claim *claim,
		   const struct task_status *status)
{
	struct perf_thread_map *threads;
	bool is_safe = true, searched_recently;

	*nr = 0;
	if (!claim->needs_guards || status->threads > MAX_GUARDS)
		return true;

	searched_recently = note_search(status->pid);
	/* Backwards, so that the leader is last: tracing it is what lets most signals in. */
	threads = thread_map__new_by_pid(status->pid);
	for (int i = threads ? perf_thread_map__nr(threads) : 0; i-- && *nr < MAX_GUARDS;) {
		pid_t tid = perf_thread_map__pid(threads, i);
		enum call_kind kind;

		/* A running thread is hardly ever hurt, unless SIGCHLDs come in numbers. */
		if (tid == claim->tid ||
		    (call__asleep_in(tid, &kind) ? kind == CALL_EXACT : !claim->is_parent) ||
		    task__is_real_time(tid))
			continue;

		guards[*nr] = (struct tracee) {
			.pid = status->pid, .tid = tid, .stop = STOP_GONE, .is_guard = true,
			.sleeps = NOT_ASLEEP,
		};
		is_safe = seize(&guards[(*nr)++], searched_recently);
		if (!is_safe)
			break;
	}
	perf_thread_map__put(threads);
	return is_safe;
}
