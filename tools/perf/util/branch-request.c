// SPDX-License-Identifier: GPL-2.0
/*
 * What the hardware and the software source both ask of a request for branch stacks.
 */
#include <limits.h>

#include "command-line.h"
#include "evsel.h"
#include "evsel_config.h"
#include "record.h"
#include "swbranch/request.h"

/**
 * branch_request__has_rate - was a frequency or a period given for the event?
 * @request: the request
 *
 * Return: true if one was, as an option or as a term of the event.
 */
bool branch_request__has_rate(const struct swbranch_request *request)
{
	return request->opts->user_freq != UINT_MAX ||
	       request->opts->user_interval != ULLONG_MAX ||
	       evsel__get_config_term(request->evsel, FREQ) ||
	       evsel__get_config_term(request->evsel, PERIOD);
}

/**
 * branch_request__drop_branches - edit the command into one without branch stacks
 * @request: the request
 */
void branch_request__drop_branches(const struct swbranch_request *request)
{
	struct evsel *evsel = request->evsel;

	command_line__drop("branch-any");
	command_line__drop("branch-filter");
	command_line__drop("branch-source");
	command_line__drop("branch-depth");

	/* Without branch stacks, -G must follow an -e. */
	if (request->on_branches || evsel__get_config_term(evsel, BRANCH) ||
	    request->early_cgroups) {
		command_line__drop("pfm-events");
		command_line__set("event", "cpu-clock:u");
	}
	if (request->on_branches)
		command_line__drop("count");
}
