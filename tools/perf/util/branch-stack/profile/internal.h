/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Shared by the parts of the branch profile: profile.c counts into the tables
 * of store.c, index.c checks and orders the counts, and query.c answers.
 */
#ifndef __PERF_BRANCH_STACK_PROFILE_INTERNAL_H
#define __PERF_BRANCH_STACK_PROFILE_INTERNAL_H

#include "util/branch-stack/filter/judge.h"
#include "util/branch-stack/profile/profile.h"
#include "util/branch-stack/profile/store.h"
#include "util/branch.h"
#include "util/hashmap.h"

/* Values of &branch_run.length for an entry that ends no run. Each says what came before it. */
#define LEAD_GAP	BRANCH_NO_RUN		/* an entry from whose target no run leads here */
#define LEAD_OLDEST	(BRANCH_NO_RUN + 1)	/* the stack's end, or an unknown address */
#define LEAD_FILTERED	(BRANCH_NO_RUN + 2)	/* branches that were not recorded */

struct branch_profile {
	struct branch_decoder	*decoder;
	struct branch_objects	*objects;
	u64			filter;
	const struct evsel	*checked;
	struct branch_totals	totals;
	/* Did any stack that keeps every taken branch have two entries, and so room for a run? */
	bool			has_runs;
	struct run_store	store;

	/* The group of each thread's last burst. */
	struct hashmap		bursts;
	bool			has_flagged_bursts;
	/* The time and thread of the last sample with a stack. The thread is never dereferenced. */
	u64			last_time;
	const void		*last_thread;
	unsigned short		random[3];

	branch_observer_fn	observer;
	void			*observer_arg;
	struct branch_run	**observed;
	size_t			observed_room;

	/* Made by branch_profile__finish(), by object and offset. NULL follows the last edge. */
	struct branch_edge	**edges;
	size_t			nr_edges;
	struct branch_site	*sites;
	size_t			nr_sites;
};

void branch_edge__describe(struct branch_edge *edge, struct branch_decoder *decoder);

/* Rebuilds the first entry counted in @edge. Invalid once the profile is finished. */
static inline struct branch_entry branch_edge__entry(const struct branch_edge *edge)
{
	return (struct branch_entry) {
		.from	= edge->recorded.from,
		.to	= edge->recorded.to,
		.flags	= {
			.in_tx		= edge->in_tx,
			.abort		= edge->aborted,
			.type		= edge->recorded_type,
			.not_taken	= edge->fell_through,
		},
	};
}

/* The first of the profile's edges whose source is not before @offset in @object. */
struct branch_edge **branch_profile__edge_from(const struct branch_profile *profile,
					       const struct branch_object *object, u64 offset);

#endif /* __PERF_BRANCH_STACK_PROFILE_INTERNAL_H */
