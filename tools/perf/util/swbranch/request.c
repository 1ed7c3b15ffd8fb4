// SPDX-License-Identifier: GPL-2.0
/*
 * From the command line to an event that the software source can serve. What
 * it cannot do is found before anything starts.
 */
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <linux/branch_filter.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>

#include "arch.h"
#include "request.h"
#include "util/branch-event.h"
#include "util/branch-source.h"
#include "util/cgroup.h"
#include "util/command-line.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/evsel_config.h"
#include "util/parse-branch-options.h"
#include "util/pmu.h"
#include "util/pmus.h"
#include "util/record.h"
#include "util/user-threads.h"

#define SAMPLE_FIELDS	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |		\
			 PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CPU |	\
			 PERF_SAMPLE_PERIOD | PERF_SAMPLE_BRANCH_STACK |		\
			 PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER |		\
			 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR |		\
			 PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC)

/**
 * struct faults - the state of a search for what the software source cannot do
 * @request: what is asked
 * @why: the first fault, as the end of the sentence "The software source ..."
 * @size: the room in @why
 * @nr: how many were found
 */
struct faults {
	const struct swbranch_request	*request;
	char				*why;
	size_t				size;
	unsigned int			nr;
};

static __printf(2, 3) void add_fault(struct faults *faults, const char *format, ...)
{
	va_list args;

	if (faults->nr++)
		return;
	va_start(args, format);
	vscnprintf(faults->why, faults->size, format, args);
	va_end(args);
}

/* Is it a measure of time, for which cpu-clock can stand in? */
static bool is_clock(const struct evsel *evsel)
{
	return evsel__match(evsel, HARDWARE, HW_CPU_CYCLES) ||
	       evsel__match(evsel, SOFTWARE, SW_CPU_CLOCK) ||
	       evsel__match(evsel, SOFTWARE, SW_TASK_CLOCK);
}

static bool is_alone(struct evsel *evsel)
{
	return evsel__is_group_leader(evsel) && evsel->core.nr_members <= 1;
}

/* On a hybrid CPU, one name gives an event for each kind of core. */
static bool is_twin(struct evsel *evsel, const struct swbranch_request *request)
{
	struct evsel *first = request->evsel;

	return evsel->core.is_pmu_core && first->core.is_pmu_core && evsel->pmu != first->pmu &&
	       evsel->cgrp == first->cgrp && is_alone(evsel) && is_alone(first) &&
	       (request->on_branches ? evsel__counts_branches(evsel) : is_clock(evsel));
}

static bool is_by_user(const struct swbranch_request *request)
{
	return *request->user && !request->opts->target.pid && !request->opts->target.tid;
}

/* Suggest the user's filter, less what the software source refuses. */
static void mend_filter(const struct swbranch_request *request)
{
	u64 filter = request->attr.branch_sample_type;
	char words[256];

	filter &= ~(BRANCH_FILTER_OPTIONAL | PERF_SAMPLE_BRANCH_KERNEL);
	if (!(filter & BRANCH_FILTER_KINDS))
		filter |= PERF_SAMPLE_BRANCH_ANY;
	branch_modes__str(filter | PERF_SAMPLE_BRANCH_USER, words, sizeof(words));

	command_line__drop("branch-any");
	command_line__set("branch-filter", words);
}

/*
 * Suggest one event in place of the user's. A count of anything but time becomes
 * "branches", so that its -c is not read as nanoseconds.
 */
static void mend_events(const struct swbranch_request *request)
{
	struct evsel *evsel = request->evsel;

	command_line__set("event", is_clock(evsel) ? "cpu-clock:u" : "branches:u");
	command_line__drop("pfm-events");
	command_line__drop("filter");
	command_line__drop("exclude-perf");
	if (evsel->cgrp)
		command_line__set("cgroup", evsel->cgrp->name);
	else
		command_line__drop("cgroup");
	if (evsel__get_config_term(evsel, BRANCH))
		mend_filter(request);
}

static void check_filter(struct faults *faults)
{
	const struct swbranch_request *request = faults->request;
	u64 filter = request->attr.branch_sample_type;
	u64 refused = filter & PERF_SAMPLE_BRANCH_KERNEL;
	char words[256];

	/* Refuse "k" even beside "u": unlike a driver, we know that the user typed it. */
	refused |= branch_filter_refused(filter | PERF_SAMPLE_BRANCH_USER, PERF_SAMPLE_BRANCH_USER);
	if (!refused)
		return;

	add_fault(faults, "cannot record '%s': it sees %s",
		  branch_modes__str(refused, words, sizeof(words)),
		  refused == PERF_SAMPLE_BRANCH_KERNEL ? "user mode only" :
		  "plain user-mode branches, with no transactions, call stack or counters");
	mend_filter(request);
	if (evsel__get_config_term(request->evsel, BRANCH))
		mend_events(request);
}

/* The event's name as it was typed. */
static const char *typed_name(const struct swbranch_request *request)
{
	const struct branch_event_stand_in *stand_in = branch_event__stand_in();

	return request->on_branches && stand_in ? stand_in->typed : evsel__name(request->evsel);
}

static void check_events(struct faults *faults)
{
	const struct swbranch_request *request = faults->request;
	const struct perf_event_attr *own = &request->evsel->core.attr;
	struct evsel *evsel, *unfit = NULL;
	int nr_events = request->nr_events;

	evlist__for_each_entry(request->evlist, evsel) {
		nr_events -= is_twin(evsel, request);
		if (!is_clock(evsel) && !evsel__counts_branches(evsel) &&
		    !evsel__is_dummy_event(evsel) && unfit != request->evsel)
			unfit = evsel;
	}

	if (unfit && (unfit == request->evsel || nr_events > 1))
		add_fault(faults,
			  "cannot sample on '%s': it takes cycles, branches, cpu-clock or task-clock",
			  evsel__name(unfit));
	else if (nr_events > 1)
		add_fault(faults, "samples on one event, and there are %d: choose one with -e",
			  nr_events);
	else if (own->exclude_user && !request->opts->all_user)
		add_fault(faults, "sees user mode only, which '%s' leaves out",
			  typed_name(request));
	else if (!own->exclude_kernel && own->exclude_hv && !request->opts->all_user &&
		 !request->evsel->is_libpfm_event)
		add_fault(faults, "sees user mode only: take the 'k' from '%s'",
			  typed_name(request));
	else
		return;
	mend_events(request);
}

static void check_target(struct faults *faults)
{
	const struct swbranch_request *request = faults->request;
	struct target *target = &request->opts->target;

	if (!target__has_cpu(target) || request->evsel->cgrp || is_by_user(request) ||
	    request->source->choice == BRANCH_SOURCE_SW)
		return;

	add_fault(faults,
		  "would stop other people's processes if it recorded %s.\n"
		  "Allow that with --branch-source=sw, or name a command, -p PID, -u USER or -a -G CGROUP",
		  target->cpu_list ? "whole CPUs (-C)" : "system-wide (-a)");
	command_line__set("branch-source", "sw");
}

static void check_options(struct faults *faults)
{
	const struct swbranch_request *request = faults->request;
	const struct perf_event_attr *attr = &request->attr;
	const struct record_opts *opts = request->opts;
	struct evsel *evsel = request->evsel;
	unsigned int nr_before = faults->nr;
	const struct {
		bool		given;
		const char	*name;
		const char	*option;	/* to drop, or NULL if it is part of the event */
	} options[] = {
		{ opts->all_kernel,		"--all-kernel",		"all-kernel" },
		{ is_by_user(request) && evsel->cgrp, "-u together with -G", "cgroup" },
		{ opts->threads_spec,		"--threads",		"threads" },
		{ opts->nr_cblocks,		"--aio",		"aio" },
		{ opts->overwrite,		"--overwrite",		"overwrite" },
		{ opts->no_samples,		"-n (--no-samples)",	"no-samples" },
		{ opts->inherit_stat,		"-s (--stat)",		"stat" },
		{ opts->raw_samples,		"-R (--raw-samples)",	"raw-samples" },
		{ opts->sample_weight,		"-W (--weight)",	"weight" },
		{ opts->sample_transaction,	"--transaction",	"transaction" },
		{ opts->sample_phys_addr,	"--phys-data",		"phys-data" },
		{ opts->sample_data_page_size,	"--data-page-size",	"data-page-size" },
		{ opts->sample_code_page_size,	"--code-page-size",	"code-page-size" },
		{ opts->record_cgroup,		"--all-cgroups",	"all-cgroups" },
		{ opts->sample_user_regs & ~ARCH_SAMPLE_REGS, "vector registers in --user-regs",
		  "user-regs" },
		{ attr->sample_regs_intr & ~ARCH_SAMPLE_REGS, "vector registers in --intr-regs",
		  "intr-regs" },
		{ attr->write_backward && !opts->overwrite, "the 'overwrite' term", NULL },
		{ evsel->sample_read,		"the :S modifier",	NULL },
		{ evsel->filter || !list_empty(&evsel->bpf_filters), "--filter", NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (!options[i].given)
			continue;
		add_fault(faults, "does not support %s", options[i].name);
		if (options[i].option)
			command_line__drop(options[i].option);
		else
			mend_events(request);
	}

	if (faults->nr == nr_before && (attr->sample_type & ~SAMPLE_FIELDS)) {
		add_fault(faults, "does not support the sample fields of this event");
		mend_events(request);
	}
}

/**
 * swbranch_request__find_fault - find what the software source cannot do
 * @request: the request
 * @why: set to the first fault, as the end of the sentence "The software source ..."
 * @size: the room in @why
 *
 * The command line is edited to mend every fault, for command_line__suggest().
 *
 * Return: true if there is a fault.
 */
bool swbranch_request__find_fault(const struct swbranch_request *request, char *why, size_t size)
{
	struct faults faults = { .request = request, .why = why, .size = size };

	check_filter(&faults);
	check_events(&faults);
	check_options(&faults);
	check_target(&faults);
	return faults.nr;
}

/* On a hybrid CPU, keep only one of the per-core-type events: one clock serves them all. */
static void remove_twins(struct swbranch_request *request)
{
	struct evsel *evsel, *next;
	int idx = 0;

	evlist__for_each_entry_safe(request->evlist, next, evsel) {
		if (is_twin(evsel, request)) {
			evlist__remove(request->evlist, evsel);
			evsel__put(evsel);
		} else {
			evsel->core.idx = idx++;
		}
	}
	request->nr_events = 1;
}

/* A period in branches means nothing to a clock: as nanoseconds it would give few samples. */
static void forget_branch_period(struct swbranch_request *request)
{
	struct evsel *evsel = request->evsel;
	struct evsel_config_term *term, *next;
	bool typed = request->opts->user_interval != ULLONG_MAX;

	request->opts->user_interval = ULLONG_MAX;
	evsel->core.attr.sample_period = 0;
	list_for_each_entry_safe(term, next, &evsel->config_terms, list) {
		if (term->type == EVSEL__CONFIG_TERM_PERIOD) {
			typed |= !term->weak;
			list_del(&term->list);
			free(term);
		}
	}

	if (typed)
		pr_warning("Sampling on cpu-clock instead of '%s', at the default rate: its period (-c) counts branches. -F sets the rate.\n",
			   typed_name(request));
	else
		pr_warning("Sampling on cpu-clock instead of '%s'.\n", typed_name(request));
}

/* Make the event a user-mode clock, on every CPU. */
static void become_clock(struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->core.attr;

	if (attr->type != PERF_TYPE_SOFTWARE) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
		zfree(&evsel->name);

		evsel->pmu = perf_pmus__find_by_type(PERF_TYPE_SOFTWARE);
		evsel->is_libpfm_event = false;
		evsel->core.is_pmu_core = false;
		perf_cpu_map__put(evsel->core.cpus);
		perf_cpu_map__put(evsel->core.pmu_cpus);
		evsel->core.cpus = NULL;
		evsel->core.pmu_cpus = NULL;
	}
	attr->exclude_kernel = 1;
	attr->exclude_callchain_kernel = 1;
	attr->exclude_hv = 1;
	attr->exclude_guest = 0;
	attr->precise_ip = 0;
	evsel->precise_max = false;
}

/* Target the threads of the -u user. Unlike with a typed -t, descendants inherit the event. */
static int target_user(struct swbranch_request *request)
{
	/* Never freed, like the arguments of -p and -t. */
	static char *threads;
	struct target *target = &request->opts->target;

	threads = user_threads__list(*request->user);
	target->tid = threads;
	target->system_wide = false;
	return threads ? 0 : -ESRCH;
}

/**
 * swbranch_request__adapt - make the event a user-mode clock, and -u a list of threads
 * @request: a request without a fault, whose events and options are adjusted
 *
 * Call it before the events have their maps.
 *
 * Return: 0, or a negative error number after telling the user why.
 */
int swbranch_request__adapt(struct swbranch_request *request)
{
	int err = 0;

	remove_twins(request);
	if (request->on_branches)
		forget_branch_period(request);
	become_clock(request->evsel);

	request->by_user = is_by_user(request);
	if (request->by_user)
		err = target_user(request);
	*request->user = NULL;
	return err;
}

/* The file names its source in the capabilities of the software PMU, which any perf prints. */
static int add_capability(const char *name, const char *value)
{
	struct perf_pmu *pmu = perf_pmus__find("software");
	struct perf_pmu_caps *cap;

	if (!pmu || perf_pmu__caps_parse(pmu) < 0)
		return 0;

	cap = zalloc(sizeof(*cap));
	if (!cap)
		return -ENOMEM;
	cap->name = strdup(name);
	cap->value = strdup(value);
	list_add_tail(&cap->list, &pmu->caps);
	pmu->caps_initialized = true;
	pmu->nr_caps++;
	return cap->name && cap->value ? 0 : -ENOMEM;
}

/**
 * swbranch_request__accept - settle the depth and the rate, and name the source in the file
 * @request: an adapted request, whose options are adjusted
 *
 * Call it before the events are configured.
 *
 * Return: 0, or a negative error number after telling the user why.
 */
int swbranch_request__accept(struct swbranch_request *request)
{
	struct record_opts *opts = request->opts;
	char depth[16];

	request->depth = request->source->depth ?: BRANCH_DEPTH_DEFAULT;
	request->exact_rate = branch_request__has_rate(request);

	scnprintf(depth, sizeof(depth), "%u", request->depth);
	if (add_capability("branch_source", "software") || add_capability("branches", depth)) {
		pr_err("Not enough memory for the software branch source.\n");
		return -ENOMEM;
	}

	/* Some of a user's threads may have exited since they were listed. */
	opts->ignore_missing_thread |= request->by_user;

	/* Samples and side-band records need one clock, and user space cannot read perf's own. */
	if (!opts->use_clockid) {
		opts->use_clockid = true;
		opts->clockid = CLOCK_MONOTONIC;
	}
	return 0;
}

/**
 * swbranch_request__suggest_plain - suggest the user's command without branch stacks
 * @request: an accepted request that the source then failed to serve
 */
void swbranch_request__suggest_plain(const struct swbranch_request *request)
{
	branch_request__drop_branches(request);
	command_line__suggest("This works, without branch stacks");
}
