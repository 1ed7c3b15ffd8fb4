// SPDX-License-Identifier: GPL-2.0
/*
 * Choosing where "perf record" gets its branch stacks from: ask the hardware,
 * and turn to the software source only when its answer is a definite no.
 */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <subcmd/parse-options.h>

#include "branch.h"
#include "branch-advice.h"
#include "branch-event.h"
#include "branch-probe.h"
#include "branch-source.h"
#include "callchain.h"
#include "cgroup.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "evsel_config.h"
#include "record.h"
#include "sample.h"
#include "swbranch.h"

/* The argument of a -G that came before any event. */
static const char *early_cgroups;

int parse_branch_source(const struct option *opt, const char *str, int unset)
{
	static const char * const names[] = {
		[BRANCH_SOURCE_AUTO]	= "auto",
		[BRANCH_SOURCE_HW]	= "hw",
		[BRANCH_SOURCE_SW]	= "sw",
	};
	enum branch_source_choice *choice = opt->value;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcasecmp(unset ? "auto" : str, names[i])) {
			*choice = i;
			return 0;
		}
	}
	pr_err("--branch-source is auto, hw or sw, not '%s'.\n", str);
	return -1;
}

int parse_branch_depth(const struct option *opt, const char *str, int unset)
{
	unsigned int *depth = opt->value;
	long value;
	char *end;

	if (unset) {
		*depth = 0;
		return 0;
	}

	value = strtol(str, &end, 10);
	if (*end || value < 1 || value > BRANCH_DEPTH_MAX) {
		pr_err("--branch-depth is a number from 1 to %d, not '%s'.\n",
		       BRANCH_DEPTH_MAX, str);
		return -1;
	}
	*depth = value;
	return 0;
}

/**
 * parse_branch_cgroups - parse_cgroups(), which may also apply to the default event
 * @opt: the option, as for parse_cgroups()
 * @str: the cgroups
 * @unset: the option was negated
 *
 * Return: 0, or non-zero after telling the user why.
 */
int parse_branch_cgroups(const struct option *opt, const char *str, int unset)
{
	struct evlist *evlist = *(struct evlist **)opt->value;

	if (!evlist__empty(evlist))
		return parse_cgroups(opt, str, unset);
	early_cgroups = str;
	return 0;
}

static int apply_early_cgroups(struct swbranch_request *request)
{
	const struct option opt = { .value = &request->evlist };

	if (!early_cgroups)
		return 0;

	request->early_cgroups = true;
	if (!request->opts->branch_stack)
		pr_err("must define events before cgroups\n");
	else if (!request->opts->target.system_wide)
		pr_err("cgroup monitoring only available in system-wide mode: use -G with -a, and without -p or -t.\n");
	else if (parse_cgroups(&opt, early_cgroups, 0))
		pr_err("Cannot record the cgroup '%s'.\n", early_cgroups);
	else
		return 0;
	return -EINVAL;
}

static bool may_want_branches(struct evsel *evsel, const struct record_opts *opts)
{
	if (evsel__is_dummy_event(evsel) || evsel__is_aux_event(evsel))
		return false;
	return opts->branch_stack || callchain_param.record_mode == CALLCHAIN_LBR ||
	       evsel__get_config_term(evsel, BRANCH) || evsel__get_config_term(evsel, CALLGRAPH);
}

/* What @evsel will be opened with, once all the options and its own terms are applied. */
static int configured_attr(struct evsel *evsel, struct record_opts opts,
			   struct perf_event_attr *attr)
{
	struct evsel *copy = evsel__clone(evsel);
	int saved_verbose = verbose;

	if (!copy)
		return -ENOMEM;

	/* record_opts__config() may not have run yet. */
	if (opts.user_interval && opts.user_interval != ULLONG_MAX) {
		opts.default_interval = opts.user_interval;
		opts.freq = 0;
	}

	/* Any warning will come again when the event itself is configured. */
	verbose = -1;
	evsel__config(copy, &opts, &callchain_param);
	verbose = saved_verbose;

	*attr = copy->core.attr;
	evsel__put(copy);
	return 0;
}

/*
 * Finds the first event that wants branch stacks, and asks the hardware about
 * each. One yes is enough: a member of a group may open only with its leader.
 */
static int survey_events(struct branch_source_opts *source)
{
	struct swbranch_request *request = &source->request;
	struct perf_event_attr attr;
	struct branch_probe probe;
	struct evsel *evsel;
	bool refused = true;

	evlist__for_each_entry(request->evlist, evsel) {
		if (!may_want_branches(evsel, request->opts))
			continue;
		if (configured_attr(evsel, *request->opts, &attr))
			return -ENOMEM;
		if (!(attr.sample_type & PERF_SAMPLE_BRANCH_STACK))
			continue;

		if (!request->evsel) {
			request->evsel = evsel;
			request->attr = attr;
			request->on_branches = evsel__counts_branches(evsel);
		}
		request->nr_events++;

		branch_probe__init(&probe, &attr, evsel, &request->opts->target);
		refused = refused &&
			  (source->choice == BRANCH_SOURCE_SW || branch_probe__is_refused(&probe));
	}
	source->refused = request->evsel && refused;
	return 0;
}

/* AMD's BRS refuses perf's default, a frequency. If the user chose no rate, choose a period. */
static bool use_fixed_period(struct swbranch_request *request)
{
	struct branch_probe probe;

	branch_probe__init(&probe, &request->attr, request->evsel, &request->opts->target);
	if (branch_request__has_rate(request) || !branch_probe__accepts_period(&probe))
		return false;

	pr_warning("The branch hardware needs a fixed period: using -c %d.\n", BRANCH_PROBE_PERIOD);
	request->opts->user_interval = BRANCH_PROBE_PERIOD;
	return true;
}

static int check_options(const struct branch_source_opts *source)
{
	const struct branch_event_stand_in *stand_in = branch_event__stand_in();
	bool software = source->choice == BRANCH_SOURCE_SW;

	if (source->request.evsel)
		return 0;

	if (software || source->depth)
		pr_err("--branch-%s has no effect without -b or -j: add one of them.\n",
		       software ? "source" : "depth");
	else if (stand_in)
		pr_err("Bad event name: this machine has no '%s'. With -b or -j, perf uses another event for it.\n",
		       stand_in->typed);
	else
		return 0;
	return -EINVAL;
}

static int select_hardware(struct branch_source_opts *source)
{
	const struct branch_event_stand_in *stand_in = branch_event__stand_in();

	if (source->depth) {
		pr_err("The hardware's depth is fixed: drop --branch-depth, or add --branch-source=sw.\n");
		return -EINVAL;
	}
	if (stand_in)
		pr_warning("This machine has no event '%s': using '%s' instead.\n",
			   stand_in->typed, stand_in->used);

	/* Prepare the advice now: by the time the open fails, fallbacks have changed the event. */
	if (source->refused)
		branch_advice__prepare(&source->advice, &source->request);
	return 0;
}

static int select_software(struct branch_source_opts *source)
{
	struct swbranch_request *request = &source->request;

	source->software = true;
	if (!swbranch__is_built())
		return 0;
	if (branch_advice__refuse(request))
		return -EOPNOTSUPP;

	branch_advice__announce(request);
	swbranch__watch_target(request);
	return swbranch_request__adapt(request);
}

/**
 * branch_source__select - decide between the hardware and the software source
 * @source: what the user chose
 * @evlist: the events, before they have their maps
 * @opts: the other options
 * @user: the argument of -u, which is cleared if it is dealt with here
 *
 * For the software source, it adjusts the events, the rate and the target.
 *
 * Return: 0, or a negative error number after telling the user why.
 */
int branch_source__select(struct branch_source_opts *source, struct evlist *evlist,
			  struct record_opts *opts, const char **user)
{
	struct swbranch_request *request = &source->request;
	int err;

	*request = (struct swbranch_request){
		.source = source, .evlist = evlist, .opts = opts, .user = user,
	};
	err = apply_early_cgroups(request) ?: survey_events(source) ?: check_options(source);
	if (err || !request->evsel)
		return err;

	if (source->choice == BRANCH_SOURCE_SW)
		return select_software(source);
	if (source->choice == BRANCH_SOURCE_HW || !source->refused)
		return select_hardware(source);

	if (use_fixed_period(request))
		source->refused = false;
	else if (swbranch__is_built() && !branch_advice__is_call_graph(request))
		return select_software(source);
	return select_hardware(source);
}

/**
 * branch_source__create - create the software source, if that was selected
 * @source: the selection
 * @sw: set to the software source
 *
 * Call it once the events have their maps and the rate is settled.
 *
 * Return: 0, or a negative error number after telling the user why.
 */
int branch_source__create(struct branch_source_opts *source, struct swbranch **sw)
{
	struct swbranch_request *request = &source->request;

	if (!source->software)
		return 0;
	if (configured_attr(request->evsel, *request->opts, &request->attr))
		return -ENOMEM;

	*sw = swbranch__new(request);
	return *sw ? 0 : -EOPNOTSUPP;
}

/**
 * branch_source__open_failed - say why the kernel refused the events, if we know
 * @source: the selection
 */
void branch_source__open_failed(const struct branch_source_opts *source)
{
	if (source->refused && !source->software)
		branch_advice__print(&source->advice);
}

/**
 * branch_source__opened - keep the recording readable by an older perf
 * @source: the selection
 *
 * perf 6.1, which BOLT may find on the PATH, rejects attributes of over 128 bytes.
 */
void branch_source__opened(const struct branch_source_opts *source)
{
	const size_t size = PERF_ATTR_SIZE_VER7;
	struct evsel *evsel;

	if (!source->request.evsel || source->software)
		return;

	evlist__for_each_entry(source->request.evlist, evsel) {
		const struct perf_event_attr *attr = &evsel->core.attr;

		if (memchr_inv((const char *)attr + size, 0, sizeof(*attr) - size))
			return;
	}
	evlist__for_each_entry(source->request.evlist, evsel)
		evsel->core.attr.size = size;
}

/**
 * branch_source__count - count a sample, while perf reads its recording for build ids
 * @source: the selection
 * @sample: the sample
 */
void branch_source__count(struct branch_source_opts *source, const struct perf_sample *sample)
{
	if (sample->branch_stack) {
		source->nr_stacks++;
		source->nr_entries += sample->branch_stack->nr;
	}
}

/**
 * branch_source__check_recording - say why the hardware gave no branch, if it gave none
 * @source: the selection
 */
void branch_source__check_recording(const struct branch_source_opts *source)
{
	if (!source->request.evsel || source->software || !source->counted || source->nr_entries)
		return;

	if (!source->nr_stacks)
		pr_warning("No branches were recorded: the event took no sample. Record for longer, raise -F or lower -c.\n");
	else
		pr_warning("No branches were recorded: the hardware left every stack empty. Either no branch passed the filter, or a hypervisor withholds them%s.\n",
			   swbranch__is_built() ? ": try --branch-source=sw" : "");
}
