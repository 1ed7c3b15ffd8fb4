/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading perf.data files, or a pipe, into one branch profile.
 */
#ifndef __PERF_BRANCH_STACK_PROFILE_READER_H
#define __PERF_BRANCH_STACK_PROFILE_READER_H

#include "util/branch-stack/binary/place.h"
#include "util/branch-stack/profile/profile.h"

struct itrace_synth_opts;

/**
 * struct branch_read_opts - what to read of each file
 * @filter: from -j, or 0
 * @time: the argument of --time, or NULL
 * @itrace: how to make stacks from a trace
 * @force: read a file whoever owns it
 */
struct branch_read_opts {
	u64				filter;
	const char			*time;
	struct itrace_synth_opts	*itrace;
	bool				force;
};

/**
 * struct branch_recording - the files that are added up, and their profile. It starts zeroed.
 * @files: the files
 * @nr_files: how many
 * @name: the paths that were given, for messages
 * @decoder: what is known of their binaries
 * @profile: the counts
 * @kinds: the BRANCH_FILTER_KINDS that their events recorded
 * @unselected: samples that --comms, --pid, --tid or --time left out
 * @interrupted: the user stopped the reading early
 */
struct branch_recording {
	struct branch_file	**files;
	size_t			nr_files;
	char			*name;
	struct branch_decoder	*decoder;
	struct branch_profile	*profile;
	u64			kinds;
	u64			unselected;
	bool			interrupted;
};

/*
 * These return 0 or a negative errno, and print a message for any error but
 * -ENOMEM. @path is a recording, a folder of them, or NULL for the default.
 */
int branch_recording__add(struct branch_recording *recording, const char *path);
int branch_recording__open(struct branch_recording *recording, const struct branch_read_opts *opts);
int branch_recording__read(struct branch_recording *recording);
void branch_recording__close(struct branch_recording *recording);

/* Is @path a perf.data file, or a folder that is one recording? */
bool path_is_recording(const char *path);

const char *branch_recording__name(const struct branch_recording *recording);

/* A reference to an object with that short name, or NULL. */
struct dso *branch_recording__find_dso(const struct branch_recording *recording, const char *name);

/* Says what was left out, a line at a time. */
void branch_recording__fprintf_notes(struct branch_recording *recording, FILE *fp,
				     const char *prefix);

static inline struct branch_place site_place(const struct branch_recording *recording,
					     const struct branch_site *site)
{
	return branch_place(recording->decoder, branch_site__object(site), site->offset);
}

/* Do --dsos and --symbols select @site? */
bool site_is_selected(const struct branch_recording *recording, const struct branch_site *site);

static inline struct branch_place source_place(const struct branch_recording *recording,
					       const struct branch_edge *edge)
{
	return branch_place(recording->decoder, edge->from_object, edge->from);
}

static inline struct branch_place target_place(const struct branch_recording *recording,
					       const struct branch_edge *edge)
{
	return branch_place(recording->decoder, edge->to_object, edge->to);
}

#endif /* __PERF_BRANCH_STACK_PROFILE_READER_H */
