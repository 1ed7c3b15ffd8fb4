// SPDX-License-Identifier: GPL-2.0
/*
 * The software source inside perf record: open the event as a plain clock, read
 * its ring buffers, and keep the tracer supplied with threads to visit.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/zalloc.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>

#include "children.h"
#include "clock.h"
#include "containers.h"
#include "launch.h"
#include "output.h"
#include "request.h"
#include "summary.h"
#include "task.h"
#include "util/branch-source.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/record.h"
#include "util/util.h"
#include "wakeups.h"

/* The clock's period. A tick can cost 10 us in a virtual machine. */
#define DEFAULT_TICK	NSEC_PER_MSEC
#define SERVER_TICK	(20 * NSEC_PER_MSEC)
#define MIN_TICK	(250 * NSEC_PER_USEC)
/* The kernel wakes perf after this much CPU time. */
#define WAKEUP_NS	(4 * NSEC_PER_MSEC)

/* The burst at a command's exec stands for this much CPU time. */
#define EXEC_BURST_NS	NSEC_PER_MSEC

/**
 * struct swbranch - the software source
 * @request: what it was asked to do
 * @channel: to the tracer
 * @tracer: the tracer, if it is our child and has not been reaped
 * @is_started: swbranch__start() has succeeded
 * @is_stopped: swbranch__stop() has run
 * @tracer_is_gone: it has closed its end of the socket
 * @tick: the clock's period, in nanoseconds
 * @stack_period: see &struct pace
 * @told_rate: the user knows that the rate was lowered
 * @sampled_ns: the CPU time that the clock has counted
 * @heartbeat: a timerfd that wakes perf
 * @heartbeat_ns: its period
 * @schedule: chooses the threads
 * @output: gathers the records
 * @summary: counts the visits
 * @children: for the hint about -p, or NULL
 * @containers: keeps their symbols, or NULL
 * @processes: those that have had a tick
 */
struct swbranch {
	struct swbranch_request	request;
	struct channel		channel;
	pid_t			tracer;
	bool			is_started;
	bool			is_stopped;
	bool			tracer_is_gone;
	u64			tick;
	u64			stack_period;
	bool			told_rate;
	u64			sampled_ns;
	int			heartbeat;
	u64			heartbeat_ns;
	struct schedule		schedule;
	struct output		output;
	struct summary		summary;
	struct children		*children;
	struct containers	*containers;
	struct hashmap		processes;
};

/**
 * swbranch__new - take over an event that wants branch stacks
 * @request: the event and the options, both of which are adjusted
 *
 * Call it while perf has a single thread, before the workload is forked and the
 * events are configured. Under Yama, the caller may return as another process.
 *
 * Return: the source, or NULL after telling the user why not.
 */
struct swbranch *swbranch__new(struct swbranch_request *request)
{
	struct target *target = &request->opts->target;
	struct swbranch *sw;

	if (swbranch_request__accept(request))
		return NULL;

	sw = zalloc(sizeof(*sw));
	if (!sw)
		return NULL;
	sw->request = *request;
	sw->heartbeat = -1;
	idmap__init(&sw->processes);

	if (!launch__tracer(&sw->channel, target__none(target), &sw->tracer)) {
		pr_err("Cannot start the software branch source: %m\n");
		swbranch__delete(sw);
		return NULL;
	}
	sw->channel.config->depth = request->depth;
	sw->channel.config->per_cpu = target__has_cpu(target);
	sw->channel.config->wide = target__has_cpu(target) || request->by_user;
	summary__init(&sw->summary, sw->channel.config->wide);
	return sw;
}

/**
 * swbranch__watch_target - see whether the processes of -p call for a slow clock
 * @request: takes the answer
 *
 * Call it before perf lists their threads, as it takes a moment.
 */
void swbranch__watch_target(struct swbranch_request *request)
{
	const char *pids = request->opts->target.pid;

	request->slow_clock = pids && !branch_request__has_rate(request) &&
			      wakeups__call_for_slow_clock(pids);
	if (request->slow_clock)
		pr_warning("These threads wake often. To spare them, time is sampled only %d times a second.\n",
			   (int)(NSEC_PER_SEC / SERVER_TICK));
}

/* The file states the rate that the user chose, or else that of the clock. */
static void choose_rate(struct swbranch *sw, struct perf_event_attr *attr)
{
	if (!sw->request.exact_rate) {
		sw->tick = sw->request.slow_clock ? SERVER_TICK : DEFAULT_TICK;
		attr->freq = 1;
		attr->sample_freq = NSEC_PER_SEC / sw->tick;
		return;
	}
	sw->stack_period = (attr->freq ? NSEC_PER_SEC / (attr->sample_freq ?: 1) :
					 attr->sample_period) ?: 1;
	sw->tick = max_t(u64, sw->stack_period, MIN_TICK);
}

static s64 time_namespace_offset(clockid_t clock)
{
	const char *name = clock == CLOCK_BOOTTIME ? "boottime" : "monotonic";
	char text[128] = "", *at;
	s64 seconds;

	task__read(getpid(), "timens_offsets", text, sizeof(text));
	at = strstr(text, name);
	if (!at || clock == CLOCK_REALTIME || clock == CLOCK_TAI)
		return 0;
	seconds = strtoll(at + strlen(name), &at, 10);
	return seconds * NSEC_PER_SEC + strtoll(at, NULL, 10);
}

/**
 * swbranch__before_open - reduce the event to a plain clock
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
	/* The period tells a time sample from a stack sample. */
	evsel__set_sample_bit(sw->request.evsel, PERIOD);
	/* DWARF call chains ask for every register: keep those that the engine supplies. */
	attr->sample_regs_user &= ARCH_SAMPLE_REGS;
	choose_rate(sw, attr);
	sw->channel.config->attr = *attr;
	sw->channel.config->attr.sample_max_stack = attr->sample_max_stack ?: sysctl__max_stack();
	sw->channel.config->clock_offset = time_namespace_offset(attr->clockid);

	attr->sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = 0;
	attr->freq = 0;
	attr->sample_period = sw->tick;
	attr->watermark = 0;
	attr->wakeup_events = sw->request.opts->no_buffering ? 1 : (WAKEUP_NS / sw->tick ?: 1);
	/* A record's size has 16 bits, and the empty branch stack is yet to go in. */
	attr->sample_stack_user = min_t(u32, attr->sample_stack_user, SZ_64K - SZ_1K);

	sw->heartbeat = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (sw->heartbeat < 0 ||
	    evlist__add_wakeup_eventfd(sw->request.evlist, sw->heartbeat) < 0) {
		pr_err("Cannot set up the software branch source: %m\n");
		return -1;
	}
	return 0;
}

static void restore_event(struct swbranch *sw)
{
	const struct perf_event_attr *wanted = &sw->channel.config->attr;
	struct evsel *evsel = sw->request.evsel;
	struct perf_event_attr *attr = &evsel->core.attr;

	attr->sample_type = wanted->sample_type;
	attr->branch_sample_type = wanted->branch_sample_type;
	attr->freq = wanted->freq;
	attr->sample_period = wanted->sample_period;
	attr->sample_stack_user = wanted->sample_stack_user;
	sw->channel.config->id = evsel->core.ids ? evsel->core.id[0] : 0;

	/* perf 6.1, which BOLT may find on the PATH, rejects any larger attribute. */
	evlist__for_each_entry(sw->request.evlist, evsel) {
		if (!evsel->core.attr.config3)
			evsel->core.attr.size = PERF_ATTR_SIZE_VER7;
	}
}

static bool receive_report(struct swbranch *sw, struct visit_report *report, int flags)
{
	ssize_t size;

	do {
		size = recv(sw->channel.socket, report, sizeof(*report), flags);
	} while (size < 0 && errno == EINTR);

	if (!size || (size < 0 && errno != EAGAIN))
		sw->tracer_is_gone = true;
	return size == sizeof(*report);
}

static void note_report(struct swbranch *sw, const struct visit_report *report)
{
	schedule__note_report(&sw->schedule, report);
	summary__add(&sw->summary, report);

	if (pace__is_lowered(&sw->schedule.pace) && !sw->told_rate) {
		pr_warning("Software branch source: %llu stacks a second would starve the program: lowering the rate.\n",
			   (unsigned long long)(NSEC_PER_SEC / sw->stack_period));
		sw->told_rate = true;
	}
}

static void read_reports(struct swbranch *sw, int flags)
{
	struct visit_report report;

	while (!sw->tracer_is_gone && receive_report(sw, &report, flags))
		note_report(sw, &report);
}

/* Ask the tracer whether it can visit @tid. Returns false after telling the user why not. */
static bool probe(struct swbranch *sw, enum invitation_kind kind, pid_t pid, pid_t tid)
{
	struct visit_report report;

	if (!schedule__invite(&sw->schedule, kind, pid, tid, EXEC_BURST_NS) ||
	    !receive_report(sw, &report, 0)) {
		pr_err("Cannot start the software branch source: its tracer has exited. It needs Linux 5.9, and leave to start threads.\n");
		return false;
	}
	if (summary__refuses(&report))
		return false;

	/* At an exec, the report on the burst is still to come. */
	if (kind == INVITE_PROBE || report.end != VISIT_COMPLETE)
		note_report(sw, &report);
	return true;
}

static bool probe_threads(struct swbranch *sw)
{
	struct perf_thread_map *threads = sw->request.evsel->core.threads;
	pid_t last = 0;

	for (int i = 0; i < perf_thread_map__nr(threads); i++) {
		pid_t tid = perf_thread_map__pid(threads, i);
		struct task_status status;

		if (!task__status(tid, &status) || status.pid == last)
			continue;
		last = status.pid;
		if (!probe(sw, INVITE_PROBE, status.pid, tid))
			return false;
	}
	return true;
}

static bool probe_target(struct swbranch *sw)
{
	struct target *target = &sw->request.opts->target;
	pid_t command = perf_thread_map__pid(sw->request.evsel->core.threads, 0);

	if (sw->channel.config->wide)
		return !summary__yama_refuses();
	if (!target__none(target))
		return probe_threads(sw);
	return probe(sw, target->initial_delay ? INVITE_PROBE : INVITE_EXEC, command, command);
}

/**
 * swbranch__start - see that the threads can be visited
 * @sw: the source
 *
 * Call it once the events are open, and before the header is written.
 *
 * Return: 0, or a negative error number after telling the user why.
 */
int swbranch__start(struct swbranch *sw)
{
	struct record_opts *opts;

	if (!sw)
		return 0;

	opts = sw->request.opts;
	restore_event(sw);
	schedule__init(&sw->schedule, &sw->channel, sw->tick, sw->stack_period);
	/* Readers decompress into a buffer the size of the kernel's rings. */
	if (!output__init(&sw->output, &sw->channel,
			  opts->comp_level ? sw->request.evlist->core.mmap_len - page_size : 0)) {
		pr_err("Not enough memory for the software branch source.\n");
		return -ENOMEM;
	}
	if (!probe_target(sw)) {
		swbranch_request__suggest_plain(&sw->request);
		return -EPERM;
	}

	sw->children = children__new(opts->target.pid);
	sw->is_started = true;
	return 0;
}

/**
 * swbranch__keep_symbols - keep the symbols of containers that exit before perf does
 * @sw: the source
 * @cache: their files are to go into the build-id cache too
 */
void swbranch__keep_symbols(struct swbranch *sw, bool cache)
{
	if (sw)
		sw->containers = containers__new(cache);
}

static bool is_tick(struct swbranch *sw, union perf_event *event)
{
	return event->header.type == PERF_RECORD_SAMPLE &&
	       evlist__event2evsel(sw->request.evlist, event) == sw->request.evsel;
}

/* The kernel has no record of what a process mapped before the recording began. */
static void note_process(struct swbranch *sw, pid_t pid)
{
	if (idmap__get(&sw->processes, pid))
		return;
	idmap__set(&sw->processes, pid, true);
	containers__note_process(sw->containers, pid);
}

/**
 * swbranch__read - read one of the kernel's ring buffers, in place of perf_mmap__push()
 * @sw: the source
 * @map: the ring buffer
 * @to: for @push
 * @push: the writer
 *
 * Return: negative if @push failed.
 */
int swbranch__read(struct swbranch *sw, struct mmap *map, void *to, swbranch_push_fn *push)
{
	union perf_event *event;
	struct tick newest = {};
	unsigned int nr = 0;
	int err = 0;

	if (!sw || map->core.overwrite)
		return perf_mmap__push(map, to, push);
	if (perf_mmap__read_init(&map->core))
		return 0;

	sw->output.to = to;
	sw->output.push = push;
	while (!err && (event = perf_mmap__read_event(&map->core))) {
		if (is_tick(sw, event)) {
			err = output__add_tick(&sw->output, event, &newest);
			note_process(sw, newest.pid);
			nr++;
		} else {
			err = output__add(&sw->output, event);
			births__note(&sw->schedule.births, event);
			containers__note_mmap(sw->containers, event);
		}
		perf_mmap__consume(&map->core);
	}

	sw->sampled_ns += nr * sw->tick;
	if (nr && !sw->is_stopped) {
		/* Reports first: no thread is invited until its last visit is reported. */
		read_reports(sw, MSG_DONTWAIT);
		schedule__note_ticks(&sw->schedule, map, nr, &newest);
	}
	return err;
}

static void set_heartbeat(struct swbranch *sw, u64 period)
{
	struct itimerspec when = { clock__timespec(period), clock__timespec(period) };
	ssize_t size __maybe_unused;
	u64 beats;

	if (period == sw->heartbeat_ns)
		size = read(sw->heartbeat, &beats, sizeof(beats));
	else
		timerfd_settime(sw->heartbeat, 0, &when, NULL);
	sw->heartbeat_ns = period;
}

/**
 * swbranch__push - add the tracer's samples, and write the records when it is time
 * @sw: the source
 * @to: for @push
 * @push: the writer
 * @all: write them now
 *
 * Call it in every round, after the kernel's ring buffers are read, so that the
 * mappings come first in a file that is cut short.
 *
 * Return: negative if @push failed.
 */
int swbranch__push(struct swbranch *sw, void *to, swbranch_push_fn *push, bool all)
{
	bool is_late;

	if (!sw || !sw->is_started)
		return 0;

	if (!sw->is_stopped) {
		set_heartbeat(sw, schedule__end_look(&sw->schedule));
		read_reports(sw, MSG_DONTWAIT);
	}

	sw->output.to = to;
	sw->output.push = push;
	is_late = !all && !sw->tracer_is_gone && sw->channel.config->nr_late;
	return output__add_stacks(&sw->output) ?:
	       output__end_look(&sw->output, all || sw->request.opts->no_buffering, is_late);
}

/**
 * swbranch__end_file - complete a file, before its header is written
 * @sw: the source
 * @machine: has the objects whose build ids go into the header
 */
void swbranch__end_file(struct swbranch *sw, struct machine *machine)
{
	if (!sw)
		return;
	containers__finish_file(sw->containers, machine);
	output__end_file(&sw->output);
}

/**
 * swbranch__stop - end the visits, and print the summary
 * @sw: the source
 *
 * The last samples are left for one more swbranch__push().
 */
void swbranch__stop(struct swbranch *sw)
{
	bool died_early;
	int status = 0;

	if (!sw || sw->is_stopped)
		return;

	sw->is_stopped = true;
	if (sw->is_started)
		read_reports(sw, MSG_DONTWAIT);
	died_early = sw->tracer_is_gone;
	shutdown(sw->channel.socket, SHUT_WR);
	if (sw->is_started)
		read_reports(sw, 0);
	while (sw->tracer && waitpid(sw->tracer, &status, __WCLONE) < 0 && errno == EINTR)
		;
	if (!sw->is_started)
		return;

	summary__print(&sw->summary, sw->sampled_ns);
	children__hint(sw->children, sw->sampled_ns);
	if (sw->request.slow_clock && sw->schedule.births.total)
		pr_warning("%u threads or processes were started, and the slow clock misses short ones: record with -F 1000.\n",
			   sw->schedule.births.total);
	if (died_early || WIFSIGNALED(status))
		pr_warning("The software source's tracer died (%s): the branch stacks end there.\n",
			   WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "cause unknown");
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
	hashmap__clear(&sw->processes);
	containers__delete(sw->containers);
	children__delete(sw->children);
	summary__exit(&sw->summary);
	output__exit(&sw->output);
	schedule__exit(&sw->schedule);
	launch__close(&sw->channel);
	if (sw->heartbeat >= 0)
		close(sw->heartbeat);
	free(sw);
}
