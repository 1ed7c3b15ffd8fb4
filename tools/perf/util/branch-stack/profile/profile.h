/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The branch profile: how often each edge was taken, and how often each piece
 * of code ran straight through, by object and offset (see decoder.h).
 *
 * Add every sample, call branch_profile__finish(), then query. Memory grows
 * with the number of distinct edges and runs, not with the number of samples.
 */
#ifndef __PERF_BRANCH_STACK_PROFILE_PROFILE_H
#define __PERF_BRANCH_STACK_PROFILE_PROFILE_H

#include <limits.h>
#include <linux/branch_desc.h>
#include <linux/perf_event.h>
#include <linux/types.h>
#include <stdio.h>

#include "util/branch-stack/profile/tally.h"

struct branch_decoder;
struct branch_object;
struct branch_profile;
struct dso;
struct evsel;
struct perf_sample;
struct thread;

static inline int cmp_u64(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

/**
 * struct branch_edge - a branch and one of its targets
 * @from_object: the source's object. If that has no map, @from is an address.
 * @to_object: the same for the target. An unknown target is 0, with no map.
 * @from: the source's offset
 * @to: the target's offset
 * @runs: the list of the runs that end in this edge
 * @count: entries, including the oldest of each stack
 * @taken: runs that ended here; @count if the recording has no runs
 * @mispredicted: entries that were flagged as mispredicted
 * @predicted: entries that were flagged as predicted. Both are 0 where prediction was not recorded.
 * @desc: from the binary, or else as much as the recorded type tells
 * @type: PERF_BR_*, as recorded or else as decoded
 * @interrupt: an interrupt or abort, which the instruction at @from did not ask for
 * @fell_through: the entries say that it was not taken. No site lists such an edge.
 */
struct branch_edge {
	struct branch_object	*from_object;
	struct branch_object	*to_object;
	u64			from;
	u64			to;
	struct branch_run	*runs;
	u64			mispredicted;
	u64			predicted;
	u8			type;
	bool			interrupt:1;
	bool			fell_through:1;
	/* private: */
	bool			in_tx:1;
	bool			aborted:1;
	/* Does the filter keep this edge? Does it keep the runs that end in this edge? */
	bool			passes:1;
	bool			in_scope:1;
	u8			recorded_type;
	/* How far before @from the earliest run of this or of a later edge starts. */
	u32			reach;
	/* public: */
	union {
		struct {
			u64	count;
			u64	taken;
		};
		/* private: the addresses of its first entry, until the profile is finished */
		struct {
			u64	from;
			u64	to;
		} recorded;
		/* public: */
	};
	struct branch_desc	desc;
};

/**
 * struct branch_site - a branch instruction that was taken or passed over
 * @offset: where it is
 * @count: the sum over @edges, less interrupts if the instruction is a branch itself
 * @taken: the same sum, of &branch_edge.taken
 * @not_taken: runs that passed over it; see branch_profile__has_odds()
 * @edges: where it went, most frequent first
 * @nr_edges: 0 if it was never taken
 * @type: PERF_BR_*
 * @branches: the instruction is a branch itself, and not just where interrupts came
 * @desc: from the binary, or else as much as the recorded type tells
 */
struct branch_site {
	u64				offset;
	u64				count;
	u64				taken;
	u64				not_taken;
	struct branch_edge		**edges;
	u32				nr_edges;
	u8				type;
	bool				branches;
	const struct branch_desc	*desc;
};

/* edges[0] is valid even if nr_edges is 0: it is then an edge at or after the site. */
static inline struct branch_object *branch_site__object(const struct branch_site *site)
{
	return site->edges[0]->from_object;
}

/* Counts of entries by their prediction flag. Both are 0 where prediction was not recorded. */
struct branch_predictions {
	u64	mispredicted;
	u64	predicted;
};

/* Sums over the entries in the site's count, and those which record that it fell through. */
struct branch_predictions branch_site__predictions(const struct branch_site *site);

/* Is @edge included in @site's counts? Not if it is an interrupt that hit a branch instruction. */
static inline bool branch_site__counts(const struct branch_site *site,
				       const struct branch_edge *edge)
{
	return !site->branches || !edge->interrupt;
}

/* Does a run that passes over @site count as the branch not being taken? */
static inline bool branch_site__may_fall_through(const struct branch_site *site)
{
	return site->desc->conditional || site->type == PERF_BR_UNKNOWN;
}

/**
 * struct branch_run - code that ran straight through, from a target to a branch
 * @edge: how it was left: its last instruction is at &branch_edge.from
 * @next: the next run that ends in the same edge
 * @count: how many times; 0 if it was discarded, or stands for entries with no run
 * @priv: for the profile's observer, until the profile is finished
 * @length: how far before its last instruction it starts
 *
 * Each entry is counted in exactly one branch_run.
 */
struct branch_run {
	struct branch_edge	*edge;
	struct branch_run	*next;
	union {
		u64		count;
		void		*priv;
	};
	u32			length;
	/* private: the count by tally group, as a low byte and what has overflowed from it */
	u8			low[TALLY_GROUPS];
	struct tally		*high;
};

/* A &branch_run.length of this or more is no length: it marks entries that end no run. */
#define BRANCH_NO_RUN	(UINT_MAX - 2)

static inline u64 branch_run__start(const struct branch_run *run)
{
	return run->edge->from - run->length;
}

/**
 * struct branch_totals - what went into a profile, and what was left out
 * @samples: samples with a branch stack
 * @observations: independent observations: hardware samples, and @bursts
 * @bursts: of the software source, each of which has several samples
 * @time_samples: the software source's samples without a stack, which nothing else counts
 * @entries: the entries of @samples, less the empty slots
 * @empty: empty slots
 * @not_taken: entries of branches that fell through
 * @unjudged: entries that the filter left out for want of a binary
 * @runs: runs that were counted
 * @impossible: runs that were discarded: they went backwards, left their
 *	object, or passed an unconditional branch
 * @filtered: entries of events that recorded only some branches
 * @call_stack: entries of events that recorded call stacks
 * @with_prediction: entries that say whether they were predicted
 * @run_tally: @runs, by group
 * @unjudged_tally: @unjudged, by group
 */
struct branch_totals {
	u64		samples;
	u64		observations;
	u64		bursts;
	u64		time_samples;
	u64		entries;
	u64		empty;
	u64		not_taken;
	u64		unjudged;
	u64		runs;
	u64		impossible;
	u64		filtered;
	u64		call_stack;
	u64		with_prediction;
	struct tally	run_tally;
	struct tally	unjudged_tally;
};

/*
 * @filter is from branch_decoder__parse_filter(), or 0. It selects edges and
 * sites; runs still come from the whole stacks. Delete a profile before its decoder.
 */
struct branch_profile *branch_profile__new(struct branch_decoder *decoder, u64 filter);
void branch_profile__delete(struct branch_profile *profile);

/**
 * struct observed_stack - a stack that has runs, as the profile has counted it
 * @runs: for each entry, oldest first; NULL for an empty slot
 * @nr: how many
 * @group: the tally group of its observation
 * @continues: it follows the last stack, in the same burst
 */
struct observed_stack {
	struct branch_run *const	*runs;
	size_t				nr;
	unsigned int			group;
	bool				continues;
};

/* Returns 0 or a negative errno. */
typedef int (*branch_observer_fn)(void *arg, const struct observed_stack *stack);
void branch_profile__observe(struct branch_profile *profile, branch_observer_fn fn, void *arg);

/* Both return 0 or a negative errno. A sample without a branch stack is ignored. */
int branch_profile__add_sample(struct branch_profile *profile, struct evsel *evsel,
			       struct thread *thread, struct perf_sample *sample);
int branch_profile__finish(struct branch_profile *profile);

const struct branch_totals *branch_profile__totals(const struct branch_profile *profile);

/* Was every taken branch recorded, so that the code between two entries is known? */
bool branch_profile__has_runs(const struct branch_profile *profile);

/* Is it known how often a branch was not taken? */
bool branch_profile__has_odds(const struct branch_profile *profile);

/* Such as "Independent observations: 85 bursts". */
size_t branch_profile__fprintf_basis(const struct branch_profile *profile, FILE *fp);

/* Says what was left out and how to record it, starting each line with @prefix. */
size_t branch_profile__fprintf_notes(const struct branch_profile *profile, FILE *fp,
				     const char *prefix);

/* The instruction at @offset, or all zeroes if there is no binary. */
struct branch_desc branch_profile__insn(const struct branch_profile *profile, const struct dso *dso,
					u64 offset);

/* The site at @offset, or NULL. */
const struct branch_site *branch_profile__site(const struct branch_profile *profile,
					       const struct dso *dso, u64 offset);

/* The last site of @object before @offset, or NULL. */
const struct branch_site *branch_profile__site_before(const struct branch_profile *profile,
						      const struct branch_object *object,
						      u64 offset);

/* The *@nr sites in [@start, @end), by offset. */
const struct branch_site *branch_profile__sites(const struct branch_profile *profile,
						const struct dso *dso, u64 start, u64 end,
						size_t *nr);

/* Every site, by object and offset. */
const struct branch_site *branch_profile__all_sites(const struct branch_profile *profile,
						    size_t *nr);

/* An iterator over runs. Lowering @last during the walk skips the runs that start after it. */
struct branch_run_walk {
	const struct branch_object	*object;
	u64				last;
	struct branch_edge		**edges;
	const struct branch_run		*run;
};

/* The runs that end at @first or later and start at @last or earlier, ordered by their ends. */
struct branch_run_walk branch_profile__runs(const struct branch_profile *profile,
					    const struct dso *dso, u64 first, u64 last);

/* The runs that pass over @site. */
struct branch_run_walk branch_site__passing(const struct branch_site *site);

/* NULL after the last. */
const struct branch_run *branch_run_walk__next(struct branch_run_walk *walk);

/* How many runs include the instruction at @offset. */
u64 branch_profile__coverage(const struct branch_profile *profile, const struct dso *dso,
			     u64 offset);

/* The highest coverage in [@start, @end). */
u64 branch_profile__max_coverage(const struct branch_profile *profile, const struct dso *dso,
				 u64 start, u64 end);

/* How many runs start at @offset: the part of its coverage that came by a branch. */
u64 branch_profile__entries(const struct branch_profile *profile, const struct dso *dso,
			    u64 offset);

/* These add &branch_run.count, &branch_edge.count and &branch_site.count to @sum, by group. */
void branch_run__tally(const struct branch_run *run, struct tally *sum);
void branch_edge__tally(const struct branch_edge *edge, struct tally *sum);
void branch_site__tally_entries(const struct branch_site *site, struct tally *sum);

/* Sets @odds, by group: the part is &branch_site.taken, and the whole is taken plus not_taken. */
void branch_site__tally_odds(const struct branch_profile *profile, const struct branch_site *site,
			     struct tally_share *odds);

#endif /* __PERF_BRANCH_STACK_PROFILE_PROFILE_H */
