// SPDX-License-Identifier: GPL-2.0
/*
 * What the software source cannot do, refused by name before anything starts.
 */
#include <linux/branch_filter.h>
#include <linux/kernel.h>

#include "request.h"
#include "util/branch-source.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/parse-branch-options.h"
#include "util/record.h"
#include "util/swbranch.h"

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

/**
 * swbranch_request__refuse - check a request, and tell the user of any fault
 * @request: the request
 *
 * Return: true if the software source cannot serve it.
 */
bool swbranch_request__refuse(const struct swbranch_request *request)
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
