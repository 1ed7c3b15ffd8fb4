/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The event "a branch was taken", which the recipes of AutoFDO, clang and gcc
 * sample on, under a name that only some machines know.
 */
#ifndef __PERF_BRANCH_EVENT_H
#define __PERF_BRANCH_EVENT_H

#include <stdbool.h>

struct evsel;
struct option;

#if defined(__x86_64__) || defined(__i386__)
#define HAS_X86_BRANCH_EVENT	true
#else
#define HAS_X86_BRANCH_EVENT	false
#endif

/* Retired branches on Intel, and retired taken branches on AMD. */
#define X86_BRANCH_EVENT	0xc4
#define X86_BRANCH_EVENT_NAME	"rc4"

/**
 * struct branch_event_stand_in - a name that this machine lacks, and what replaced it
 * @typed: the event as the user spelt it, empty if nothing was replaced
 * @used: the name of the event that was added instead
 */
struct branch_event_stand_in {
	char		typed[256];
	const char	*used;
};

int branch_event__parse_option(const struct option *opt, const char *str, int unset);
int branch_event__parse_pfm_option(const struct option *opt, const char *str, int unset);
const struct branch_event_stand_in *branch_event__stand_in(void);
const char *branch_event__native_name(void);
bool evsel__counts_branches(const struct evsel *evsel);

#endif /* __PERF_BRANCH_EVENT_H */
