/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Telling the user why branch stacks cannot be had as asked, and what to type instead.
 */
#ifndef __PERF_BRANCH_ADVICE_H
#define __PERF_BRANCH_ADVICE_H

#include <stdbool.h>
#include <stddef.h>

struct evsel;
struct record_opts;
struct swbranch_request;

/**
 * struct branch_advice - a message to print if the kernel refuses the event
 * @why: the cause, as whole lines
 * @lead: the words before the edited command line, or NULL to suggest none
 */
struct branch_advice {
	char		why[512];
	const char	*lead;
};

bool branch_advice__is_call_graph(const struct swbranch_request *request);
void branch_advice__prepare(struct branch_advice *advice, const struct swbranch_request *request);
void branch_advice__print(const struct branch_advice *advice);
bool branch_advice__refuse(const struct swbranch_request *request);
void branch_advice__announce(const struct swbranch_request *request);
void branch_advice__for_top(struct evsel *evsel, struct record_opts *opts, char *msg, size_t size);

#endif /* __PERF_BRANCH_ADVICE_H */
