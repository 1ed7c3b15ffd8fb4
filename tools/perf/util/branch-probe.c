// SPDX-License-Identifier: GPL-2.0
/*
 * Asking the kernel what the branch hardware can do, by opening events and
 * closing them again.
 */
#include <errno.h>
#include <unistd.h>
#include <linux/branch_filter.h>
#include <perf/cpumap.h>

#include "../perf-sys.h"
#include "branch-event.h"
#include "branch-probe.h"
#include "evsel.h"
#include "target.h"

/* The branch_sample_type bits that evsel__open() drops when the kernel returns EINVAL. */
#define DISPENSABLE_WORDS	(PERF_SAMPLE_BRANCH_COUNTERS | PERF_SAMPLE_BRANCH_HW_INDEX |	\
				 PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES)

/**
 * branch_probe__init - prepare to ask about an event
 * @probe: the probe
 * @attr: the event's attributes, once it is configured
 * @evsel: the event, for its CPUs
 * @target: what is to be recorded
 *
 * The other attributes are left out. An older kernel refuses some, such as
 * PERF_FORMAT_LOST, and that would hide its answer about branches.
 */
void branch_probe__init(struct branch_probe *probe, const struct perf_event_attr *attr,
			const struct evsel *evsel, struct target *target)
{
	*probe = (struct branch_probe){
		.attr = {
			.size			= sizeof(*attr),
			.type			= attr->type,
			.config			= attr->config,
			.config1		= attr->config1,
			.config2		= attr->config2,
			.config3		= attr->config3,
			.bp_type		= attr->bp_type,
			.disabled		= 1,
			.freq			= attr->freq,
			/* One sample a second is under any perf_event_max_sample_rate. */
			.sample_period		= attr->freq ? 1 : attr->sample_period,
			.sample_type		= PERF_SAMPLE_IP | PERF_SAMPLE_BRANCH_STACK,
			.branch_sample_type	= attr->branch_sample_type,
			.exclude_user		= attr->exclude_user,
			.exclude_kernel		= attr->exclude_kernel,
			.exclude_hv		= attr->exclude_hv,
			.exclude_host		= attr->exclude_host,
			.exclude_guest		= attr->exclude_guest,
		},
		.cpu = perf_cpu_map__cpu(evsel->core.cpus, 0).cpu,
	};

	if (target__has_cpu(target)) {
		probe->pid = -1;
		if (probe->cpu < 0)
			probe->cpu = 0;
	}
}

static int try_open(struct branch_probe *probe)
{
	int fd = sys_perf_event_open(&probe->attr, probe->pid, probe->cpu, -1,
				     PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return -errno;
	close(fd);
	return 0;
}

/* Would the event open, given perf's usual fallbacks and permission? Returns 0 or -errno. */
static int ask(struct branch_probe probe)
{
	struct perf_event_attr *attr = &probe.attr;
	int err = try_open(&probe);

	if (err == -EINVAL && (attr->branch_sample_type & DISPENSABLE_WORDS)) {
		attr->branch_sample_type &= ~DISPENSABLE_WORDS;
		return ask(probe);
	}
	if (err == -EACCES || err == -EPERM) {
		probe.pid = 0;
		attr->exclude_user = 0;
		attr->exclude_kernel = 1;
		attr->exclude_hv = 1;
		attr->branch_sample_type &= ~PERF_SAMPLE_BRANCH_PLM_ALL;
		err = try_open(&probe);
	}
	if (err == -EOPNOTSUPP && !attr->exclude_guest) {
		attr->exclude_guest = 1;
		return ask(probe);
	}
	return err;
}

/* A @filter of 0 asks about the event without branch stacks. */
static bool accepts_filter(const struct branch_probe *probe, u64 filter)
{
	struct branch_probe changed = *probe;

	changed.attr.branch_sample_type = filter;
	if (!filter)
		changed.attr.sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
	return !ask(changed);
}

/**
 * branch_probe__is_refused - is the hardware's answer a definite no?
 * @probe: the probe
 *
 * Return: false in any doubt, since the real open has its own fallbacks and messages.
 */
bool branch_probe__is_refused(const struct branch_probe *probe)
{
	int err = ask(*probe);

	if (err == -EINVAL)
		return accepts_filter(probe, 0);
	return err == -ENOENT || err == -ENODEV || err == -ENXIO || err == -EOPNOTSUPP;
}

/**
 * branch_probe__accepts_period - would BRANCH_PROBE_PERIOD help, as on AMD's BRS?
 * @probe: the probe
 *
 * Return: true if the event opens with that period.
 */
bool branch_probe__accepts_period(const struct branch_probe *probe)
{
	struct branch_probe changed = *probe;

	changed.attr.freq = 0;
	changed.attr.sample_period = BRANCH_PROBE_PERIOD;
	return !ask(changed);
}

/**
 * branch_probe__accepts_taken_branches - would another event help, as on AMD's BRS?
 * @probe: the probe
 *
 * Return: true if X86_BRANCH_EVENT opens, with BRANCH_PROBE_PERIOD.
 */
bool branch_probe__accepts_taken_branches(const struct branch_probe *probe)
{
	struct branch_probe changed = *probe;

	changed.attr.type = PERF_TYPE_RAW;
	changed.attr.config = X86_BRANCH_EVENT;
	return HAS_X86_BRANCH_EVENT && probe->attr.type != PERF_TYPE_SOFTWARE &&
	       branch_probe__accepts_period(&changed);
}

/**
 * branch_probe__nearest_filter - find a filter that the hardware does accept
 * @probe: a probe that was refused
 * @refused: set to the filter bits that the hardware refuses even one at a time
 *
 * Return: the filter, or 0 if the event has no branch stacks at all.
 */
u64 branch_probe__nearest_filter(const struct branch_probe *probe, u64 *refused)
{
	u64 filter = probe->attr.branch_sample_type;

	*refused = 0;
	if (!accepts_filter(probe, PERF_SAMPLE_BRANCH_ANY))
		return 0;

	for (u64 word = 1; word < PERF_SAMPLE_BRANCH_MAX; word <<= 1) {
		u64 alone = word & BRANCH_FILTER_KINDS ? word : word | PERF_SAMPLE_BRANCH_ANY;

		if ((filter & word) && !accepts_filter(probe, alone))
			*refused |= word;
	}

	filter &= ~*refused;
	if (!(filter & BRANCH_FILTER_KINDS) || !accepts_filter(probe, filter))
		return PERF_SAMPLE_BRANCH_ANY;
	return filter;
}
