// SPDX-License-Identifier: GPL-2.0
/*
 * Telling the user why branch stacks cannot be had as asked, and what to type
 * instead. A suggestion is the user's own command, with the fewest changes.
 */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/stringify.h>

#include "branch-advice.h"
#include "branch-event.h"
#include "branch-probe.h"
#include "branch-source.h"
#include "callchain.h"
#include "command-line.h"
#include "debug.h"
#include "evsel.h"
#include "evsel_config.h"
#include "parse-branch-options.h"
#include "record.h"
#include "swbranch.h"

#define WORKS			"This works"
#define WORKS_WITHOUT_BRANCHES	"This works, without branch stacks"

#define USE_RECORD \
	"'perf record -b' has a software source: use that, and then 'perf report'.\n"

static bool is_call_graph(const struct perf_event_attr *attr, const struct record_opts *opts)
{
	return !opts->branch_stack && (attr->sample_type & PERF_SAMPLE_CALLCHAIN) &&
	       (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

/**
 * branch_advice__is_call_graph - are the branch stacks wanted for --call-graph lbr?
 * @request: the request
 *
 * Return: true if they are.
 */
bool branch_advice__is_call_graph(const struct swbranch_request *request)
{
	return is_call_graph(&request->attr, request->opts);
}

static void advise_call_graph(struct branch_advice *advice, const struct perf_event_attr *attr)
{
	scnprintf(advice->why, sizeof(advice->why),
		  "--call-graph lbr needs hardware that keeps a call stack, as Intel's LBR does.\n"
		  "Use 'fp', or 'dwarf' for a program without frame pointers.\n");
	advice->lead = callchain_param.record_mode == CALLCHAIN_LBR ? WORKS : NULL;
	command_line__set("call-graph", "fp");
	/* Recent kernels deny kernel frames to an unprivileged user, even with exclude_kernel. */
	if (attr->exclude_kernel)
		command_line__set("user-callchains", "");
	command_line__drop("stitch-lbr");
	command_line__drop("branch-source");
	command_line__drop("branch-depth");
}

static void set_fixed_period(void)
{
	command_line__drop("freq");
	command_line__set("count", __stringify(BRANCH_PROBE_PERIOD));
}

/* Edits the command into one that the hardware accepts, or returns false if there is none. */
static bool advise_hardware(struct branch_advice *advice, const struct swbranch_request *request)
{
	struct branch_probe probe;
	u64 filter, refused;
	char words[256];

	branch_probe__init(&probe, &request->attr, request->evsel, &request->opts->target);
	filter = branch_probe__nearest_filter(&probe, &refused);

	if (branch_probe__accepts_period(&probe)) {
		scnprintf(advice->why, sizeof(advice->why),
			  "The branch hardware needs a fixed period (-c), and not too short a one.\n");
		set_fixed_period();
	} else if (filter) {
		branch_modes__str(refused ?: probe.attr.branch_sample_type, words, sizeof(words));
		scnprintf(advice->why, sizeof(advice->why),
			  "The branch hardware, or its driver, refuses %s'%s'.\n",
			  refused ? "" : "the combination ", words);
		command_line__drop("branch-any");
		command_line__set("branch-filter", branch_modes__str(filter, words, sizeof(words)));
	} else if (branch_probe__accepts_taken_branches(&probe)) {
		const char *name = branch_event__native_name() ?: X86_BRANCH_EVENT_NAME;

		scnprintf(advice->why, sizeof(advice->why),
			  "The branch hardware samples only on taken branches, with a fixed period (-c).\n");
		scnprintf(words, sizeof(words), "%s%s", name,
			  request->attr.exclude_kernel ? ":u" : "");
		command_line__drop("pfm-events");
		command_line__set("event", words);
		set_fixed_period();
	} else {
		return false;
	}
	command_line__drop("branch-depth");
	advice->lead = WORKS;
	return true;
}

/**
 * branch_advice__prepare - work out what to say if the kernel refuses the hardware's event
 * @advice: the result, for branch_advice__print()
 * @request: a request that the hardware is expected to refuse
 */
void branch_advice__prepare(struct branch_advice *advice, const struct swbranch_request *request)
{
	char unused[8];

	if (branch_advice__is_call_graph(request)) {
		advise_call_graph(advice, &request->attr);
		return;
	}
	if (advise_hardware(advice, request))
		return;

	scnprintf(advice->why, sizeof(advice->why),
		  "This machine has no hardware branch stacks for event '%s'.\n%s",
		  evsel__name(request->evsel),
		  swbranch__is_built() ?
			"--branch-source=hw rules out the software source.\n" : "");
	if (swbranch__is_built()) {
		command_line__drop("branch-source");
		swbranch_request__find_fault(request, unused, sizeof(unused));
		advice->lead = WORKS;
	} else {
		branch_request__drop_branches(request);
		advice->lead = WORKS_WITHOUT_BRANCHES;
	}
}

/**
 * branch_advice__print - print the cause, and the command that works
 * @advice: from branch_advice__prepare()
 */
void branch_advice__print(const struct branch_advice *advice)
{
	pr_err("%s", advice->why);
	if (advice->lead)
		command_line__suggest(advice->lead);
}

/* Would the hardware serve a similar command? Only asked if the choice was left to us. */
static bool hardware_is_near(struct branch_advice *advice, const struct swbranch_request *request)
{
	if (request->source->choice != BRANCH_SOURCE_AUTO || !advise_hardware(advice, request))
		return false;
	advice->lead = "To use the hardware";
	return true;
}

/**
 * branch_advice__refuse - refuse what the software source cannot do
 * @request: the request
 *
 * Return: true if it was refused, with a message.
 */
bool branch_advice__refuse(const struct swbranch_request *request)
{
	struct branch_advice advice;

	if (branch_advice__is_call_graph(request)) {
		advise_call_graph(&advice, &request->attr);
		branch_advice__print(&advice);
		return true;
	}
	if (!swbranch_request__find_fault(request, advice.why, sizeof(advice.why)))
		return false;

	pr_err("%s software source %s.\n",
	       request->source->choice == BRANCH_SOURCE_SW ? "The" :
	       "The hardware cannot give these branch stacks, and the", advice.why);
	command_line__suggest(WORKS);
	if (hardware_is_near(&advice, request))
		branch_advice__print(&advice);
	return true;
}

/**
 * branch_advice__announce - say that the software source is used, and in user mode only
 * @request: the request, before its event is adapted
 *
 * Nothing is said if the user asked for both.
 */
void branch_advice__announce(const struct swbranch_request *request)
{
	const struct perf_event_attr *attr = &request->attr;
	bool user_only = attr->branch_sample_type & PERF_SAMPLE_BRANCH_USER;
	const char *opening = "No hardware branch stacks: using";
	struct branch_advice advice;
	bool near = hardware_is_near(&advice, request);

	if (request->source->choice == BRANCH_SOURCE_SW && user_only)
		return;

	if (request->source->choice == BRANCH_SOURCE_SW)
		opening = "Using";
	else if (near)
		opening = "The hardware cannot give these branch stacks: using";
	pr_warning("%s the software source%s%s.\n", opening,
		   attr->type == PERF_TYPE_SOFTWARE ? "" : " on cpu-clock",
		   user_only ? "" : ", in user mode only");
	if (near)
		branch_advice__print(&advice);
}

/**
 * branch_advice__for_top - add advice to perf top's message about an event that failed to open
 * @evsel: the event that failed to open
 * @opts: the options
 * @msg: the message, which is left alone unless branch stacks are the cause
 * @size: the room in @msg
 */
void branch_advice__for_top(struct evsel *evsel, struct record_opts *opts, char *msg, size_t size)
{
	struct branch_advice advice = { .lead = WORKS_WITHOUT_BRANCHES };
	const struct perf_event_attr *attr = &evsel->core.attr;
	size_t len = strlen(msg);
	struct branch_probe probe;
	char *command;

	branch_probe__init(&probe, attr, evsel, &opts->target);
	if (!evsel__has_br_stack(evsel) || !branch_probe__is_refused(&probe))
		return;

	if (is_call_graph(attr, opts)) {
		advise_call_graph(&advice, attr);
	} else {
		scnprintf(advice.why, sizeof(advice.why),
			  "perf top takes branch stacks only from hardware, which cannot give these.\n%s",
			  swbranch__is_built() ? USE_RECORD : "");
		command_line__drop("branch-any");
		command_line__drop("branch-filter");
		command_line__drop("branch-history");
		if (!opts->branch_stack)
			advice.lead = NULL;
	}

	len += scnprintf(msg + len, size - len, "\n%s", advice.why);
	command = advice.lead ? command_line__str() : NULL;
	if (command)
		scnprintf(msg + len, size - len, "%s: %s", advice.lead, command);
	free(command);
	command_line__undo();
}
