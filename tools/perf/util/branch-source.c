// SPDX-License-Identifier: GPL-2.0
/*
 * Choosing where "perf record" gets its branch stacks from: ask the hardware,
 * and turn to the software source only when its answer is a definite no.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/branch_filter.h>
#include <linux/kernel.h>
#include <perf/cpumap.h>
#include <subcmd/parse-options.h>

#include "../perf-sys.h"
#include "branch-source.h"
#include "callchain.h"
#include "cloexec.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "evsel_config.h"
#include "parse-branch-options.h"
#include "record.h"
#include "swbranch.h"
#include "swbranch/request.h"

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

static void print_shell_word(const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";

	if (*word && !word[strspn(word, plain)]) {
		pr_err(" %s", word);
		return;
	}

	pr_err(" '");
	for (; *word; word++) {
		if (*word == '\'')
			pr_err("'\\''");
		else
			pr_err("%c", *word);
	}
	pr_err("'");
}

/**
 * branch_source__suggest - end a refusal with a command that works
 * @source: the command line, for its workload
 * @opts: the rest of it, for its processes or threads
 * @filter: the branch filter to suggest, 0 for no branch stacks
 */
void branch_source__suggest(const struct branch_source_opts *source,
			    const struct record_opts *opts, u64 filter)
{
	char words[256];

	pr_err("This works%s: perf record", filter ? "" : ", without branch stacks");
	if (filter)
		pr_err(" -j %s", branch_modes__str(filter, words, sizeof(words)));

	if (opts->target.pid)
		pr_err(" -p %s", opts->target.pid);
	else if (opts->target.tid)
		pr_err(" -t %s", opts->target.tid);
	else if (!source->argv[0])
		pr_err(" -p PID");

	if (source->argv[0])
		pr_err(" --");
	for (const char **word = source->argv; *word; word++)
		print_shell_word(*word);
	pr_err("\n");
}

static bool may_want_branches(struct evsel *evsel, const struct record_opts *opts)
{
	return !evsel__is_dummy_event(evsel) &&
	       (opts->branch_stack || evsel__get_config_term(evsel, BRANCH));
}

/* What @evsel will be opened with, once all the options and its own terms are applied. */
static int configured_attr(struct evsel *evsel, struct record_opts *opts,
			   struct perf_event_attr *attr)
{
	struct evsel *copy = evsel__clone(evsel);

	if (!copy)
		return -ENOMEM;

	evsel__config(copy, opts, &callchain_param);
	*attr = copy->core.attr;
	evsel__put(copy);
	return 0;
}

static int try_open(struct perf_event_attr attr, pid_t pid, int cpu)
{
	int fd;

	attr.disabled = 1;
	attr.enable_on_exec = 0;
	attr.precise_ip = 0;
	fd = sys_perf_event_open(&attr, pid, cpu, -1, perf_event_open_cloexec_flag());
	if (fd < 0)
		return -errno;
	close(fd);
	return 0;
}

/* Would the event open, permissions aside? Returns 0 or a negative error number. */
static int probe(struct perf_event_attr attr, struct evsel *evsel, struct target *target)
{
	int cpu = perf_cpu_map__cpu(evsel->core.cpus, 0).cpu;
	int err = try_open(attr, target__has_cpu(target) ? -1 : 0, cpu);

	if (err != -EACCES && err != -EPERM)
		return err;

	attr.exclude_user = 0;
	attr.exclude_kernel = 1;
	attr.exclude_hv = 1;
	attr.branch_sample_type &= ~PERF_SAMPLE_BRANCH_PLM_ALL;
	return try_open(attr, 0, cpu);
}

static int probe_filter(struct perf_event_attr attr, u64 filter, struct evsel *evsel,
			struct target *target)
{
	attr.branch_sample_type = filter;
	if (!filter)
		attr.sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
	return probe(attr, evsel, target);
}

/* Any doubt goes to the hardware: the real open has its own fallbacks and messages. */
static bool hardware_refuses(const struct perf_event_attr *attr, struct evsel *evsel,
			     struct target *target)
{
	int err = probe(*attr, evsel, target);

	if (err == -ENOENT || err == -ENODEV || err == -ENXIO)
		return true;
	return (err == -EOPNOTSUPP || err == -EINVAL) && !probe_filter(*attr, 0, evsel, target);
}

/* The words that the hardware refuses even one at a time. */
static u64 words_at_fault(const struct perf_event_attr *attr, struct evsel *evsel,
			  struct target *target)
{
	u64 refused = 0;

	for (u64 word = 1; word < PERF_SAMPLE_BRANCH_MAX; word <<= 1) {
		u64 alone = word & BRANCH_FILTER_KINDS ? word : word | PERF_SAMPLE_BRANCH_ANY;

		if ((attr->branch_sample_type & word) && probe_filter(*attr, alone, evsel, target))
			refused |= word;
	}
	return refused;
}

/* Says what the hardware lacks. Returns a filter that it does accept, or 0. */
static u64 explain_hardware(const struct perf_event_attr *attr, struct evsel *evsel,
			    struct target *target)
{
	u64 filter = attr->branch_sample_type, refused;
	char words[256];

	if (probe_filter(*attr, PERF_SAMPLE_BRANCH_ANY, evsel, target)) {
		pr_err("This machine has no hardware branch stacks for event '%s'.\n",
		       evsel__name(evsel));
		return 0;
	}

	refused = words_at_fault(attr, evsel, target);
	pr_err("The branch hardware, or its driver, refuses %s'%s'.\n",
	       refused ? "" : "the combination ",
	       branch_modes__str(refused ?: filter, words, sizeof(words)));

	filter &= ~refused;
	if (!(filter & BRANCH_FILTER_KINDS) || probe_filter(*attr, filter, evsel, target))
		return PERF_SAMPLE_BRANCH_ANY;
	return filter;
}

/**
 * branch_source__select - decide between the hardware and the software source
 * @source: what the user chose
 * @evlist: the events, with their maps but not yet configured
 * @opts: the other options, which the software source adjusts
 * @sw: set to the software source if that is chosen
 *
 * Return: 0, or a negative error number after telling the user why.
 */
int branch_source__select(const struct branch_source_opts *source, struct evlist *evlist,
			  struct record_opts *opts, struct swbranch **sw)
{
	struct swbranch_request request = { .source = source, .evlist = evlist, .opts = opts };
	bool software = source->choice == BRANCH_SOURCE_SW;
	struct perf_event_attr attr;
	struct evsel *evsel;
	u64 filter;

	evlist__for_each_entry(evlist, evsel) {
		if (!may_want_branches(evsel, opts))
			continue;
		if (configured_attr(evsel, opts, &attr))
			return -ENOMEM;
		if (!(attr.sample_type & PERF_SAMPLE_BRANCH_STACK))
			continue;

		request.nr_events++;
		if (software && request.evsel)
			continue;
		request.evsel = evsel;
		request.attr = attr;
		software = software || hardware_refuses(&attr, evsel, &opts->target);
	}

	if (!request.evsel && (software || source->depth)) {
		pr_err("--branch-%s has no effect without -b or -j: add one of them.\n",
		       software ? "source" : "depth");
		return -EINVAL;
	}
	if (!software && source->depth) {
		pr_err("The hardware's depth is fixed: drop --branch-depth, or add --branch-source=sw.\n");
		return -EINVAL;
	}
	if (!software)
		return 0;

	if (source->choice == BRANCH_SOURCE_SW ||
	    (source->choice == BRANCH_SOURCE_AUTO && swbranch__is_built())) {
		*sw = swbranch__new(&request);
		return *sw ? 0 : -EOPNOTSUPP;
	}

	filter = explain_hardware(&request.attr, request.evsel, &opts->target);
	if (swbranch__is_built()) {
		pr_err("--branch-source=hw rules out the software source.\n");
		filter = filter ?: swbranch__nearest_filter(request.attr.branch_sample_type);
	}
	branch_source__suggest(source, opts, filter);
	return -EOPNOTSUPP;
}
