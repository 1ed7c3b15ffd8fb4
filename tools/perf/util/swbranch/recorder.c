// SPDX-License-Identifier: GPL-2.0
/*
 * The software source inside perf record: start and stop the tracer, and hand
 * its samples to perf's writer.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "channel.h"
#include "request.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/mmap.h"
#include "util/record.h"
#include "util/swbranch.h"

/* Room for many bursts, even with a copy of the stack in every sample. */
#define RING_SIZE	(8 << 20)

struct swbranch {
	struct swbranch_request	request;
	struct swbranch_config	config;
	struct mmap		ring;
	pid_t			tracer;
};

/* Runs in the workload before its exec. Yama otherwise admits only an ancestor as tracer. */
static void allow_tracer(void)
{
	prctl(PR_SET_PTRACER, getppid());
}

/**
 * swbranch__new - take over an event that wants branch stacks
 * @request: the event and the options, both of which are adjusted
 *
 * Call it before the workload is forked and the events are configured.
 *
 * Return: the source, or NULL after telling the user why not.
 */
struct swbranch *swbranch__new(struct swbranch_request *request)
{
	struct record_opts *opts = request->opts;
	struct swbranch *sw;

	if (swbranch_request__accept(request))
		return NULL;

	sw = zalloc(sizeof(*sw));
	if (!sw)
		return NULL;
	sw->request = *request;
	sw->config.wakeup_fd = -1;
	sw->config.depth = request->depth;
	sw->config.exact_rate = request->exact_rate;
	sw->config.pids = opts->target.pid;
	sw->config.before_exec = target__none(&opts->target);

	if (pthread_atfork(NULL, NULL, allow_tracer)) {
		pr_err("Not enough memory for the software branch source.\n");
		free(sw);
		return NULL;
	}
	return sw;
}

/**
 * swbranch__before_open - reduce the event to one that only tracks the workload
 * @sw: the source
 *
 * Call it once the events are configured. swbranch__start() undoes it.
 *
 * Return: 0 or a negative error number.
 */
int swbranch__before_open(struct swbranch *sw)
{
	struct perf_event_attr *attr;

	if (!sw)
		return 0;

	attr = &sw->request.evsel->core.attr;
	attr->branch_sample_type |= PERF_SAMPLE_BRANCH_USER;
	/* A period can differ from the one asked for, so each sample states its own. */
	if (!sw->request.opts->period_set)
		evsel__set_sample_bit(sw->request.evsel, PERIOD);
	sw->config.attr = *attr;
	/* The name is kept from its first use, which must not see the dummy. */
	evsel__name(sw->request.evsel);

	attr->config = PERF_COUNT_SW_DUMMY;
	attr->sample_type &= ~(PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_INTR);
	attr->branch_sample_type = 0;
	attr->freq = 0;
	attr->sample_period = 1;

	sw->config.wakeup_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	if (sw->config.wakeup_fd < 0 ||
	    evlist__add_wakeup_eventfd(sw->request.evlist, sw->config.wakeup_fd) < 0) {
		pr_err("Cannot set up the software branch source: %m\n");
		return -1;
	}
	return 0;
}

static void restore_event(struct swbranch *sw)
{
	const struct perf_event_attr *wanted = &sw->config.attr;
	struct evsel *evsel = sw->request.evsel;
	struct perf_event_attr *attr = &evsel->core.attr;

	attr->config = wanted->config;
	attr->sample_type = wanted->sample_type;
	attr->branch_sample_type = wanted->branch_sample_type;
	attr->freq = wanted->freq;
	attr->sample_period = wanted->sample_period;
	sw->config.id = evsel->core.ids ? evsel->core.id[0] : 0;
	sw->config.threads = evsel->core.threads;

	/* perf 6.1, which BOLT may find on the PATH, rejects any larger attribute. */
	evlist__for_each_entry(sw->request.evlist, evsel) {
		if (!evsel->core.attr.config3)
			evsel->core.attr.size = PERF_ATTR_SIZE_VER7;
	}
}

static void *map_shared(size_t size)
{
	void *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return area == MAP_FAILED ? NULL : area;
}

static int create_ring(struct swbranch *sw)
{
	bool compress = sw->request.opts->comp_level;
	/* Readers decompress into a buffer the size of the kernel's rings. */
	size_t size = compress ? sw->request.evlist->core.mmap_len - page_size : RING_SIZE;

	sw->config.shared = map_shared(sizeof(*sw->config.shared));
	sw->config.ring = map_shared(page_size + size);
	sw->ring.core.base = sw->config.ring;
	sw->ring.core.mask = size - 1;
	sw->ring.core.flush = 1;
	/* At 1, an empty ring would be taken for that of a task that has exited. */
	refcount_set(&sw->ring.core.refcnt, 2);
	sw->ring.data = compress ? malloc(page_size + size) : NULL;
	if (!sw->config.shared || !sw->config.ring || (compress && !sw->ring.data))
		return -ENOMEM;

	sw->config.ring->data_offset = page_size;
	sw->config.ring->data_size = size;
	return 0;
}

/* Follows --delay and --control, which act on the event. */
static bool event_is_enabled(const struct swbranch *sw)
{
	struct evsel *leader = evsel__leader(sw->request.evsel);

	return !leader->disabled &&
	       (sw->request.evlist->enabled || leader->core.attr.enable_on_exec);
}

/**
 * swbranch__start - start the tracer, and wait until it has attached
 * @sw: the source
 *
 * Call it once the events are open, before the header is written and while
 * perf has a single thread.
 *
 * Return: 0, or a negative error number after telling the user why.
 */
int swbranch__start(struct swbranch *sw)
{
	static char stack[1 << 20] __aligned(16);
	int ready[2];
	bool attached;
	char byte;

	if (!sw)
		return 0;

	restore_event(sw);
	if (create_ring(sw) || pipe2(ready, O_CLOEXEC))
		goto out_errno;
	sw->config.parent = getpid();
	sw->config.ready_fd = ready[1];
	sw->config.shared->enabled = event_is_enabled(sw);

	/* A fork with no exit signal: perf takes any SIGCHLD or wait() for the workload's. */
	sw->tracer = clone(tracer__main, stack + sizeof(stack), 0, &sw->config);

	close(ready[1]);
	attached = readn(ready[0], &byte, 1) == 1;
	close(ready[0]);
	if (sw->tracer < 0)
		goto out_errno;
	if (attached)
		return 0;

	waitpid(sw->tracer, NULL, __WCLONE);
	sw->tracer = 0;
	swbranch_request__suggest_plain(&sw->request);
	return -1;

out_errno:
	pr_err("Cannot start the software branch source: %m\n");
	return -1;
}

/**
 * swbranch__push - pass on the samples that have arrived
 * @sw: the source
 * @to: for @push
 * @push: as for perf_mmap__push()
 *
 * Call it in every round, after the kernel's rings are read, so that the
 * mappings come first in a file that is cut short.
 *
 * Return: negative if @push failed.
 */
int swbranch__push(struct swbranch *sw, void *to, swbranch_push_fn *push)
{
	eventfd_t count;

	if (!sw || !sw->config.ring)
		return 0;

	if (sw->tracer > 0 && event_is_enabled(sw) != sw->config.shared->enabled) {
		WRITE_ONCE(sw->config.shared->enabled, event_is_enabled(sw));
		kill(sw->tracer, SWBRANCH_SIG_UPDATE);
	}

	eventfd_read(sw->config.wakeup_fd, &count);
	return perf_mmap__push(&sw->ring, to, push);
}

static void print_summary(const struct swbranch_shared *stats)
{
	int worst = RUNAHEAD_RUNNING;
	u64 bursts = 0;

	for (int end = 0; end < RUNAHEAD_END_MAX; end++) {
		bursts += stats->bursts[end];
		if (stats->bursts[end] > stats->bursts[worst])
			worst = end;
	}

	pr_info("[ perf record: Software source: %" PRIu64 " branches in %" PRIu64
		" bursts, %" PRIu64 " ended early ]\n",
		stats->entries, bursts, bursts - stats->bursts[RUNAHEAD_RUNNING]);
	for (int end = RUNAHEAD_RUNNING + 1; end < RUNAHEAD_END_MAX; end++) {
		if (stats->bursts[end])
			pr_debug("  %" PRIu64 " ended early: %s\n", stats->bursts[end],
				 runahead__end_name(end));
	}
	pr_debug("  %" PRIu64 " instructions run ahead in %.1f ms; %" PRIu64 " stops had no burst, for other threads' sake\n",
		 stats->instructions, stats->burst_ns / 1e6, stats->skipped);

	if (!stats->entries && worst != RUNAHEAD_RUNNING)
		pr_warning("No burst found a branch: %s.\n", runahead__end_name(worst));
	if (stats->lost)
		pr_warning("%" PRIu64 " samples were lost, because the output could not keep up: lower -F, or with -z raise -m.\n",
			   stats->lost);
}

/**
 * swbranch__stop - detach from the program, and print the summary
 * @sw: the source
 *
 * The last samples are left for one more swbranch__push().
 */
void swbranch__stop(struct swbranch *sw)
{
	int status = 0;

	if (!sw || sw->tracer <= 0)
		return;

	kill(sw->tracer, SWBRANCH_SIG_QUIT);
	while (waitpid(sw->tracer, &status, __WCLONE) < 0 && errno == EINTR)
		;
	sw->tracer = 0;

	print_summary(sw->config.shared);
	if (WIFSIGNALED(status))
		pr_warning("The software source's tracer died (%s): the samples end there.\n",
			   strsignal(WTERMSIG(status)));
}

/**
 * swbranch__delete - stop the source if need be, and free it
 * @sw: the source
 */
void swbranch__delete(struct swbranch *sw)
{
	if (!sw)
		return;

	swbranch__stop(sw);
	if (sw->config.ring)
		munmap(sw->config.ring, mmap__mmap_len(&sw->ring));
	if (sw->config.shared)
		munmap(sw->config.shared, sizeof(*sw->config.shared));
	if (sw->config.wakeup_fd >= 0)
		close(sw->config.wakeup_fd);
	free(sw->ring.data);
	free(sw);
}
