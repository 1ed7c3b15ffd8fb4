// SPDX-License-Identifier: GPL-2.0
/*
 * The tracer process. Each visit has a tracer thread, a visitor, to itself, so that a
 * tracee which is slow to stop delays no other. One spare visitor always waits for an
 * invitation.
 */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "alarm.h"
#include "calls.h"
#include "engines.h"
#include "sample.h"
#include "tracer.h"
#include "visit.h"

/* How long to wait, at the end, for threads to take their timers' last signals. */
#define DRAIN_TIMEOUT	(5ULL * NSEC_PER_SEC)

static atomic_int nr_idle, nr_busy;
static bool quit;

static void add_visitor(const struct channel *channel);

static bool await_invitation(const struct channel *channel, struct invitation *invitation)
{
	ssize_t size;

	do {
		size = recv(channel->socket, invitation, sizeof(*invitation), 0);
	} while (size < 0 && errno == EINTR);
	return size == sizeof(*invitation);
}

struct newcomer {
	const struct channel	*channel;
	pthread_barrier_t	started;
};

static void *visitor(void *arg)
{
	struct newcomer *newcomer = arg;
	const struct channel *channel = newcomer->channel;
	/* Unshare the descriptor table: arm() in timer.c says why. */
	bool goes_on = !close_range(~0U, ~0U, CLOSE_RANGE_UNSHARE) && alarm__create();
	struct invitation invitation;

	nr_idle += goes_on;
	pthread_barrier_wait(&newcomer->started);
	if (!goes_on)
		return NULL;

	while (goes_on && await_invitation(channel, &invitation)) {
		nr_busy++;
		if (!--nr_idle)
			add_visitor(channel);
		goes_on = !READ_ONCE(quit) && visit__make(channel, &invitation, &quit);
		nr_idle += goes_on;
		nr_busy--;
	}
	samplers__exit_thread(channel);
	alarm__delete();
	return NULL;
}

/* Wait until the new thread has its own copy of the descriptors, so it gets none of a visit's. */
static void add_visitor(const struct channel *channel)
{
	struct newcomer newcomer = { .channel = channel };
	pthread_t thread;

	pthread_barrier_init(&newcomer.started, NULL, 2);
	if (!pthread_create(&thread, NULL, visitor, &newcomer)) {
		pthread_detach(thread);
		pthread_barrier_wait(&newcomer.started);
	}
	pthread_barrier_destroy(&newcomer.started);
}

/* Get out of the way of the terminal's signals, of "pkill perf", and of perf's files. */
void tracer__leave_perf(const struct channel *channel, int keep_fd)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP };
	int low = min(channel->socket, keep_fd), high = max(channel->socket, keep_fd);
	sigset_t blocked;

	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		signal(faults[i], SIG_DFL);
		sigdelset(&blocked, faults[i]);
	}
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_SETMASK, &blocked, NULL);

	setsid();
	prctl(PR_SET_NAME, TRACER_NAME);
	if (low)
		close_range(0, low - 1, 0);
	close_range(low + 1, high - 1, 0);
	close_range(high + 1, ~0U, 0);

	/* The engines, which we fork, must not inherit the ring buffer or the config. */
	madvise(channel->ring, channel->ring->data_offset + channel->ring->data_size,
		MADV_DONTFORK);
	madvise(channel->config, sizeof(*channel->config), MADV_DONTFORK);
}

void tracer__serve(const struct channel *channel)
{
	struct pollfd closed = { .fd = channel->socket, .events = POLLRDHUP };
	u64 deadline;

	srandom(clock__now());
	calls__init();
	if (engines__init() && samplers__init())
		add_visitor(channel);

	/* If starting a visitor failed, none may be waiting for invitations: try again. */
	while ((nr_idle || nr_busy) && poll(&closed, 1, MSEC_PER_SEC) <= 0) {
		if (!nr_idle)
			add_visitor(channel);
	}

	WRITE_ONCE(quit, true);
	deadline = clock__now() + DRAIN_TIMEOUT;
	while (nr_busy && clock__now() < deadline)
		usleep(200);
	engines__exit();
	shutdown(channel->socket, SHUT_RDWR);
}
