// SPDX-License-Identifier: GPL-2.0
/*
 * What the software source cannot do, refused by name before anything starts.
 */
#include <errno.h>
#include <string.h>
#include <time.h>
#include <linux/branch_filter.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "request.h"
#include "util/branch-source.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/evsel_config.h"
#include "util/parse-branch-options.h"
#include "util/pmu.h"
#include "util/pmus.h"
#include "util/record.h"

#define SAMPLE_FIELDS	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |		\
			 PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CPU |	\
			 PERF_SAMPLE_PERIOD | PERF_SAMPLE_BRANCH_STACK |		\
			 PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER |		\
			 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR |		\
			 PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC)

/* The general registers, ip, flags and segments: not the vector registers. */
#define SAMPLE_REGS	((1ULL << 24) - 1)

/* Is it a measure of time, for which cpu-clock can stand in? */
static bool is_clock(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_HARDWARE)
		return (attr->config & PERF_HW_EVENT_MASK) == PERF_COUNT_HW_CPU_CYCLES;
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
		attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

static const char *unsupported_option(const struct swbranch_request *request)
{
	const struct perf_event_attr *attr = &request->attr;
	const struct record_opts *opts = request->opts;
	struct target target = opts->target;
	const bool by_user = target__has_task(&target) && !target.pid && !target.tid;
	const struct {
		bool		given;
		const char	*name;
	} options[] = {
		{ by_user,			"-u (--uid)" },
		{ opts->threads_spec,		"--threads" },
		{ opts->nr_cblocks,		"--aio" },
		{ attr->write_backward,		"--overwrite" },
		{ opts->no_samples,		"-n (--no-samples)" },
		{ opts->inherit_stat,		"-s (--stat)" },
		{ opts->raw_samples,		"-R (--raw-samples)" },
		{ opts->sample_weight,		"-W (--weight)" },
		{ opts->sample_transaction,	"--transaction" },
		{ opts->sample_phys_addr,	"--phys-data" },
		{ opts->sample_data_page_size,	"--data-page-size" },
		{ opts->sample_code_page_size,	"--code-page-size" },
		{ opts->record_cgroup,		"--all-cgroups" },
		{ request->evsel->sample_read,	"the :S modifier" },
		{ request->evsel->filter || !list_empty(&request->evsel->bpf_filters), "--filter" },
		{ attr->sample_regs_user & ~SAMPLE_REGS, "vector registers in --user-regs" },
		{ attr->sample_regs_intr & ~SAMPLE_REGS, "vector registers in --intr-regs" },
		{ attr->sample_type & ~SAMPLE_FIELDS, "the sample fields of this event" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (options[i].given)
			return options[i].name;
	}
	return NULL;
}

static const char *other_branch_event(const struct swbranch_request *request)
{
	struct evsel *evsel;

	evlist__for_each_entry(request->evlist, evsel) {
		if (evsel != request->evsel && !evsel__is_dummy_event(evsel) &&
		    !is_clock(&evsel->core.attr))
			return evsel__name(evsel);
	}
	return NULL;
}

/* Completes the sentence "... the software source", or returns false if all is well. */
static bool find_fault(const struct swbranch_request *request, char *why, size_t size)
{
	const struct perf_event_attr *attr = &request->attr;
	const char *option = unsupported_option(request);
	struct target *target = &request->opts->target;
	u64 refused = attr->branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL;
	const char *event = NULL;
	char words[256];

	/* Here a typed "k" can be told from an inherited one, so it is never ignored. */
	refused |= branch_filter_refused(attr->branch_sample_type | PERF_SAMPLE_BRANCH_USER,
					 PERF_SAMPLE_BRANCH_USER);

	if (!is_clock(attr))
		event = evsel__name(request->evsel);
	else if (request->nr_events > 1)
		event = other_branch_event(request);

	if (refused)
		scnprintf(why, size, "cannot record '%s': it sees %s",
			  branch_modes__str(refused, words, sizeof(words)),
			  refused == PERF_SAMPLE_BRANCH_KERNEL ? "user mode only" :
			  "plain user-mode branches, with no transactions, call stack or counters");
	else if (event)
		scnprintf(why, size, "cannot sample on '%s': it takes cycles, cpu-clock or task-clock",
			  event);
	else if (request->nr_events > 1)
		scnprintf(why, size, "samples on one event, and there are %u: choose one with -e",
			  request->nr_events);
	else if (attr->exclude_user)
		scnprintf(why, size, "sees user mode only, which '%s' leaves out",
			  request->opts->all_kernel ? "--all-kernel" : evsel__name(request->evsel));
	else if (!attr->exclude_kernel && attr->exclude_hv)
		scnprintf(why, size, "sees user mode only: take the 'k' from '%s'",
			  evsel__name(request->evsel));
	else if (target__has_cpu(target))
		scnprintf(why, size, "cannot record system-wide (%s): it follows a command, -p or -t",
			  target->cpu_list ? "-C" : "-a");
	else if (option)
		scnprintf(why, size, "does not support %s", option);
	else
		return false;
	return true;
}

static bool refuse(const struct swbranch_request *request)
{
	char why[512];

	if (!find_fault(request, why, sizeof(why)))
		return false;

	pr_err("%s software source %s.\n",
	       request->source->choice == BRANCH_SOURCE_SW ? "The" :
	       "The hardware cannot give these branch stacks, and the", why);
	branch_source__suggest(request->source, request->opts,
			       swbranch__nearest_filter(request->attr.branch_sample_type));
	return true;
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

static bool user_chose_rate(const struct swbranch_request *request)
{
	return request->opts->user_freq != UINT_MAX ||
	       request->opts->user_interval != ULLONG_MAX ||
	       evsel__get_config_term(request->evsel, FREQ) ||
	       evsel__get_config_term(request->evsel, PERIOD);
}

/* Make the event a user-mode clock. */
static void become_clock(struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->core.attr;

	if (attr->type != PERF_TYPE_SOFTWARE) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
		zfree(&evsel->name);
	}
	attr->exclude_kernel = 1;
	attr->exclude_callchain_kernel = 1;
	attr->exclude_hv = 1;
	attr->exclude_guest = 0;
	attr->precise_ip = 0;
	evsel->precise_max = false;
}

static void announce(const struct swbranch_request *request)
{
	const struct perf_event_attr *attr = &request->attr;
	bool automatic = request->source->choice == BRANCH_SOURCE_AUTO;
	bool user_only = attr->branch_sample_type & PERF_SAMPLE_BRANCH_USER;

	if (!automatic && user_only)
		return;

	pr_warning("%s the software source%s%s.\n",
		   automatic ? "No hardware branch stacks: using" : "Using",
		   attr->type == PERF_TYPE_SOFTWARE ? "" : " on cpu-clock",
		   user_only ? "" : ", in user mode only");
}

/**
 * swbranch_request__accept - refuse a request, or make its event a user-mode clock
 * @request: the request, whose event and options are adjusted
 *
 * Call it before the events are configured.
 *
 * Return: 0, or a negative error number after telling the user why.
 */
int swbranch_request__accept(struct swbranch_request *request)
{
	struct record_opts *opts = request->opts;
	char depth[16];

	if (refuse(request))
		return -EOPNOTSUPP;

	request->depth = request->source->depth ?: BRANCH_DEPTH_DEFAULT;
	request->exact_rate = user_chose_rate(request);

	scnprintf(depth, sizeof(depth), "%u", request->depth);
	if (add_capability("branch_source", "software") || add_capability("branches", depth)) {
		pr_err("Not enough memory for the software branch source.\n");
		return -ENOMEM;
	}

	announce(request);
	become_clock(request->evsel);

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
	branch_source__suggest(request->source, request->opts, 0);
}
