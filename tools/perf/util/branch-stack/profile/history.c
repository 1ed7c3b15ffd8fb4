// SPDX-License-Identifier: GPL-2.0
/*
 * Estimating how often a predictor would miss a branch.
 *
 * A trial is one execution of the branch, and its context is the taken branches
 * just before it. A trial is predicted to go the way that most other trials with
 * the same context went, for the longest context that enough others had.
 *
 * The trials come from a random part of the stacks, of limited size.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/zalloc.h>

#include "util/branch-stack/profile/history.h"
#include "util/branch-stack/profile/order.h"
#include "util/branch-stack/stack.h"

#define MAX_LOG		262144
/* A burst is kept in the log, or dropped, in pieces of about this many entries. */
#define PIECE		256
#define MAX_TRIALS	4096
/* A context predicts a trial only if at least this many other trials share it. */
#define MIN_OTHERS	4
/* An estimate needs at least this many trials, from at least this many tally groups. */
#define MIN_TRIALS	32
#define MIN_GROUPS	4
#define MAX_CONTEXT	32
#define SHARE_UNITS	10000
#define HASH_FACTOR	0x9e3779b97f4a7c15ULL

static const u8 context_lengths[] = { 0, 1, 2, 4, 8, 12, 16, 24, MAX_CONTEXT };

struct logged {
	const struct branch_run	*run;
	/* Random, and shared by a whole piece, which is kept while this is under history->bar. */
	u32			ticket;
	/* How many consecutive entries precede this one in the log, up to MAX_CONTEXT. */
	u8			depth;
	u8			group;
};

struct trial {
	u32	position;
	u32	outcome;
	/* For the current context length: the trial's slots in estimator.contexts and .pairs. */
	u16	context;
	u16	pair;
	/* 1 if the trial was mispredicted, 0 if not, and 0.5 if the other trials tied. */
	float	missed;
};

/* How many trials had a context or, in the second table, a context and an outcome. */
struct counter {
	u64	key;
	u16	count;
	/* For a context: its top outcome count, how many outcomes have it, and the runner-up's. */
	u16	most;
	u16	leaders;
	u16	second;
};

struct branch_history {
	struct branch_profile	*profile;
	struct logged		*log;
	size_t			nr;
	u64			bar;
	unsigned short		random[3];
	/* The current piece's ticket, and how many entries it has so far. */
	u32			ticket;
	size_t			piece;
	u8			deepest;
	/* The sites that have an estimate, as keys. An item is a share, in SHARE_UNITS. */
	struct keyed_list	estimates;
};

struct estimator {
	struct branch_history	*history;
	/* The log's positions, ordered by run. */
	struct keyed_list	by_run;
	/* A rolling hash of the edges before each position. Two of them give the hash of a span. */
	u64			*hashes;
	struct trial		trials[MAX_TRIALS];
	size_t			nr;
	u64			seen;
	struct counter		contexts[2 * MAX_TRIALS];
	struct counter		pairs[2 * MAX_TRIALS];
};

/* Drops about half of the pieces. */
static void thin_out(struct branch_history *history)
{
	size_t kept = 0;

	history->bar /= 2;
	for (size_t i = 0; i < history->nr; i++) {
		if (history->log[i].ticket < history->bar)
			history->log[kept++] = history->log[i];
	}
	history->nr = kept;
}

static int observe(void *arg, const struct observed_stack *stack)
{
	struct branch_history *history = arg;
	size_t nr = min_t(size_t, stack->nr, MAX_LOG / 4), depth;

	if (!stack->continues || history->piece >= PIECE) {
		history->ticket = nrand48(history->random);
		history->piece = 0;
	}
	depth = history->piece;
	history->piece += nr;
	while (history->ticket < history->bar && history->nr + nr > MAX_LOG)
		thin_out(history);
	if (history->ticket >= history->bar)
		return 0;

	for (size_t i = 0; i < nr; i++) {
		if (!stack->runs[i]) {
			history->piece = nr - i - 1;
			depth = 0;
			continue;
		}
		history->log[history->nr++] = (struct logged) {
			stack->runs[i], history->ticket, min_t(size_t, depth, MAX_CONTEXT),
			stack->group
		};
		history->deepest = max(history->deepest, history->log[history->nr - 1].depth);
		depth++;
	}
	return 0;
}

struct branch_history *branch_history__new(struct branch_profile *profile)
{
	struct branch_history *history = zalloc(sizeof(*history));

	if (history)
		history->log = calloc(MAX_LOG, sizeof(*history->log));
	if (!history || !history->log) {
		free(history);
		return NULL;
	}
	history->profile = profile;
	history->bar = 1ULL << 31;
	history->random[0] = 1;
	branch_profile__observe(profile, observe, history);
	return history;
}

void branch_history__delete(struct branch_history *history)
{
	if (!history)
		return;
	free(history->log);
	free(history->estimates.all);
	free(history);
}

/* Adds a trial for each time that @run was logged. Past MAX_TRIALS, keeps a random sample. */
static void add_trials(struct estimator *estimator, const struct branch_run *run, u32 outcome)
{
	const struct keyed_list *list = &estimator->by_run;

	for (size_t i = keyed_list__rank(list, (uintptr_t)run);
	     i < list->nr && list->all[i].key == (uintptr_t)run; i++) {
		const struct logged *logged = list->all[i].item;
		u64 slot = estimator->seen++;

		if (slot < MAX_TRIALS)
			estimator->nr++;
		else
			slot = nrand48(estimator->history->random) % estimator->seen;
		if (slot < MAX_TRIALS)
			estimator->trials[slot] = (struct trial) {
				.position = logged - estimator->history->log, .outcome = outcome,
			};
	}
}

static void gather_trials(struct estimator *estimator, const struct branch_site *site)
{
	struct branch_run_walk walk = branch_site__passing(site);
	const struct branch_run *run;

	estimator->nr = 0;
	estimator->seen = 0;
	for (size_t i = 0; i < site->nr_edges; i++) {
		for (run = site->edges[i]->runs; run; run = run->next) {
			if (run->count && !run->edge->interrupt)
				add_trials(estimator, run, i + 1);
		}
	}
	while (site->not_taken && (run = branch_run_walk__next(&walk)))
		add_trials(estimator, run, 0);
}

static u16 count_in(struct counter *table, int bits, u64 key)
{
	u16 slot = (key ^ key >> 29) * HASH_FACTOR >> (64 - bits);

	while (table[slot].count && table[slot].key != key)
		slot = (slot + 1) & ((1 << bits) - 1);
	table[slot].key = key;
	table[slot].count++;
	return slot;
}

static void rank_outcome(struct counter *context, u16 count)
{
	if (count > context->most) {
		context->second = context->most;
		context->most = count;
		context->leaders = 1;
	} else if (count == context->most) {
		context->second = count;
		context->leaders++;
	} else {
		context->second = max(context->second, count);
	}
}

/*
 * Takes one trial out of @context, where @count trials had its outcome. Returns 0 if
 * that outcome is still the commonest, 0.5 if it ties, and otherwise 1.
 */
static float judge(const struct counter *context, u16 count)
{
	if (count < context->most || context->leaders > 1)
		return 1;
	return count - 1 == context->second ? 0.5 : 0;
}

/*
 * Predicts the first @nr trials from contexts of @length that enough other trials share. Moves
 * the trials that a longer context could change to the front, and returns how many they are.
 */
static size_t predict(struct estimator *estimator, size_t nr, int length)
{
	const struct logged *log = estimator->history->log;
	struct trial *trials = estimator->trials;
	int bits = ilog2(2 * nr - 1) + 1;
	size_t i, open = 0;
	u64 shift = 1;

	for (int n = 0; n < length; n++)
		shift *= HASH_FACTOR;
	memset(estimator->contexts, 0, sizeof(struct counter) << bits);
	memset(estimator->pairs, 0, sizeof(struct counter) << bits);

	for (i = 0; i < nr; i++) {
		const u64 *hash = &estimator->hashes[trials[i].position];
		/* A trial with less history is in a context of its own. */
		u64 key = log[trials[i].position].depth < length ? i + 1 :
			  *hash - hash[-length] * shift;

		trials[i].context = count_in(estimator->contexts, bits, key);
		trials[i].pair = count_in(estimator->pairs, bits,
					  (u64)trials[i].outcome << 16 | trials[i].context);
	}
	for (i = 0; i < 1U << bits; i++) {
		if (estimator->pairs[i].count)
			rank_outcome(&estimator->contexts[(u16)estimator->pairs[i].key],
				     estimator->pairs[i].count);
	}

	for (i = 0; i < nr; i++) {
		const struct counter *context = &estimator->contexts[trials[i].context];
		struct trial trial = trials[i];

		if (context->count <= MIN_OTHERS)
			continue;
		trials[i].missed = judge(context, estimator->pairs[trial.pair].count);
		if (context->most < context->count) {
			trial = trials[i];
			trials[i] = trials[open];
			trials[open++] = trial;
		}
	}
	return open;
}

static double estimate_site(struct estimator *estimator, const struct branch_site *site)
{
	const struct branch_history *history = estimator->history;
	/* The oldest entries of a stack have too little history to be judged by. */
	int least = history->deepest == MAX_CONTEXT ? MAX_CONTEXT : history->deepest / 2;
	size_t i, open, judged = 0;
	double missed = 0;
	u32 groups = 0;

	gather_trials(estimator, site);
	open = estimator->nr < MIN_TRIALS ? 0 : estimator->nr;
	for (i = 0; i < ARRAY_SIZE(context_lengths) && open; i++)
		open = predict(estimator, open, context_lengths[i]);

	for (i = 0; i < estimator->nr; i++) {
		const struct logged *logged = &history->log[estimator->trials[i].position];

		if (logged->depth < least)
			continue;
		missed += estimator->trials[i].missed;
		groups |= 1 << logged->group;
		judged++;
	}
	return judged >= MIN_TRIALS && hweight32(groups) >= MIN_GROUPS ? missed / judged : NAN;
}

/* Guesses that an untyped @site is a return if it mostly goes to just after its likely callers. */
static bool looks_like_return(const struct branch_profile *profile, const struct branch_site *site)
{
	u64 returned = 0;

	for (size_t i = 0; i < site->nr_edges && !site->not_taken; i++) {
		const struct branch_edge *edge = site->edges[i];
		const struct branch_site *call =
			branch_profile__site_before(profile, edge->to_object, edge->to);

		if (call && !call->not_taken && branch_may_resume_at(call->offset, edge->to) &&
		    call->edges[0]->to_object == edge->from_object &&
		    call->edges[0]->to <= edge->from &&
		    (edge->to_object != edge->from_object || edge->to < call->edges[0]->to ||
		     edge->to > edge->from))
			returned += edge->count;
	}
	return 2 * returned > site->count;
}

static bool needs_predicting(const struct branch_profile *profile, const struct branch_site *site)
{
	if (site->taken + site->not_taken < MIN_TRIALS)
		return false;
	if (site->desc->kind == BRANCH_KIND_UNKNOWN)
		return !looks_like_return(profile, site);
	return site->desc->conditional || site->desc->indirect;
}

static int estimate_sites(struct estimator *estimator)
{
	struct branch_history *history = estimator->history;
	const struct branch_site *site;
	size_t nr;

	for (size_t i = 0; i < history->nr; i++) {
		const struct branch_run *run = history->log[i].run;
		u64 edge = (uintptr_t)run->edge * HASH_FACTOR;

		estimator->hashes[i + 1] = estimator->hashes[i] * HASH_FACTOR + (edge ^ edge >> 32);
		if (keyed_list__add(&estimator->by_run, (uintptr_t)run, &history->log[i]))
			return -ENOMEM;
	}
	if (keyed_list__sort(&estimator->by_run))
		return -ENOMEM;

	for (site = branch_profile__all_sites(history->profile, &nr); nr--; site++) {
		double share = needs_predicting(history->profile, site) ?
			       estimate_site(estimator, site) : NAN;

		if (!isnan(share) &&
		    keyed_list__add(&history->estimates, (uintptr_t)site,
				    (void *)(uintptr_t)lround(share * SHARE_UNITS)))
			return -ENOMEM;
	}
	return 0;
}

int branch_history__estimate(struct branch_history *history)
{
	struct estimator *estimator = zalloc(sizeof(*estimator));
	int err = -ENOMEM;

	if (!estimator)
		return err;

	estimator->history = history;
	estimator->hashes = calloc(history->nr + 1, sizeof(*estimator->hashes));
	if (estimator->hashes)
		err = estimate_sites(estimator);
	free(estimator->hashes);
	free(estimator->by_run.all);
	free(estimator);
	zfree(&history->log);
	return err;
}

double branch_history__miss_share(const struct branch_history *history,
				  const struct branch_site *site)
{
	const struct keyed_list *list = &history->estimates;
	size_t i = keyed_list__rank(list, (uintptr_t)site);

	if (i == list->nr || list->all[i].key != (uintptr_t)site)
		return NAN;
	return (double)(uintptr_t)list->all[i].item / SHARE_UNITS;
}
