// SPDX-License-Identifier: GPL-2.0
/*
 * Counting branch stacks into a profile.
 *
 * An entry costs one table lookup. Whatever is dearer, such as decoding and
 * filtering, is done once for each distinct edge.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/branch_filter.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/branch-stack/profile/internal.h"
#include "util/branch-stack/sample-kind.h"
#include "util/branch-stack/stack.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/thread.h"

#define TRANSACTION_WORDS	(PERF_SAMPLE_BRANCH_IN_TX | PERF_SAMPLE_BRANCH_NO_TX)

#define FEW_OBSERVATIONS	30

/* The stack in hand, and how far the counting has got in it. */
struct stack_state {
	bool			complete;
	bool			by_transaction;
	unsigned int		group;
	bool			continues;
	struct branch_range	range;
	/* The object and offset of the previous target, if a run can start there. */
	struct branch_object	*landed;
	u64			start;
};

struct branch_profile *branch_profile__new(struct branch_decoder *decoder, u64 filter)
{
	struct branch_profile *profile = zalloc(sizeof(*profile));

	if (!profile)
		return NULL;

	profile->decoder = decoder;
	profile->objects = &decoder->objects;
	profile->filter = filter;
	hashmap__init(&profile->bursts, hash_pointer, same_pointer, NULL);
	if (!run_store__init(&profile->store))
		return profile;

	branch_profile__delete(profile);
	return NULL;
}

void branch_profile__delete(struct branch_profile *profile)
{
	if (!profile)
		return;

	run_store__exit(&profile->store);
	hashmap__clear(&profile->bursts);
	free(profile->observed);
	free(profile->edges);
	free(profile->sites);
	free(profile);
}

void branch_profile__observe(struct branch_profile *profile, branch_observer_fn fn, void *arg)
{
	profile->observer = fn;
	profile->observer_arg = arg;
}

void branch_edge__describe(struct branch_edge *edge, struct branch_decoder *decoder)
{
	const struct branch_entry entry = branch_edge__entry(edge);

	branch_decoder__describe_entry(decoder, edge->from_object, edge->from, &entry, &edge->desc);
	edge->type = edge->recorded_type ?: branch_desc_perf_type(&edge->desc);
	/* An IRQ with a length is a decoded instruction, such as x86's "int", not an interrupt. */
	edge->interrupt = edge->desc.kind == BRANCH_KIND_ABORT ||
			  (edge->desc.kind == BRANCH_KIND_IRQ && !edge->desc.len);
}

static noinline struct branch_run *add_run(struct branch_profile *profile,
					   const struct run_key *key, u32 hash,
					   const struct branch_entry *entry)
{
	struct branch_run *run = run_store__add(&profile->store, key, hash);

	/* A run with no next is its edge's first, so the edge is new: describe it. */
	if (run && !run->next) {
		run->edge->recorded.from = entry->from;
		run->edge->recorded.to = entry->to;
		run->edge->recorded_type = entry->flags.type;
		run->edge->aborted = entry->flags.abort;
		branch_edge__describe(run->edge, profile->decoder);
	}
	return run;
}

/* Carries into run->high after run->low[@group] has wrapped to 0. */
static noinline int carry(struct branch_profile *profile, struct branch_run *run,
			  unsigned int group)
{
	run->high = run->high ?: run_store__alloc(&profile->store, sizeof(*run->high));
	if (!run->high)
		return -ENOMEM;
	run->high->groups[group] += UCHAR_MAX + 1;
	return 0;
}

static __always_inline void make_key(struct branch_objects *objects, struct stack_state *stack,
				     const struct branch_entry *entry, struct run_key *key)
{
	if (unlikely(!entry->from))
		stack->landed = NULL;

	key->from = branch_objects__locate(objects, &stack->range, entry->from);
	key->from_object = stack->range.object;
	key->to = branch_objects__locate(objects, &stack->range, entry->to);
	key->to_object = stack->range.object;
	key->in_tx = stack->by_transaction & entry->flags.in_tx;
	key->fell_through = entry->flags.not_taken;

	if (likely(key->from_object == stack->landed && stack->start <= key->from))
		key->length = min_t(u64, key->from - stack->start, LEAD_GAP);
	else if (!stack->complete)
		key->length = LEAD_FILTERED;
	else
		key->length = stack->landed ? LEAD_GAP : LEAD_OLDEST;

	stack->landed = stack->complete && entry->to ? key->to_object : NULL;
	stack->start = key->to;
}

/* Counts the @nr entries before @end, last (oldest) first, and fills @runs if it is given. */
static __always_inline int add_batch(struct branch_profile *profile, struct stack_state *stack,
				     const struct branch_entry *end, int nr,
				     struct branch_run **runs)
{
	struct run_key keys[STORE_BATCH];
	u32 hashes[STORE_BATCH];
	int i;

	for (i = 0; i < nr; i++) {
		make_key(profile->objects, stack, &end[-1 - i], &keys[i]);
		hashes[i] = run_key__hash(&keys[i], keys[i].length);
	}
	run_store__prefetch(&profile->store, keys, hashes, nr);

	for (i = 0; i < nr; i++) {
		const struct branch_entry *entry = &end[-1 - i];
		struct branch_run *run;

		if (runs)
			runs[i] = NULL;
		if (unlikely(branch_slot__is_empty(entry->from, entry->to))) {
			profile->totals.empty++;
			continue;
		}

		run = run_store__find(&profile->store, &keys[i], hashes[i]) ?:
		      add_run(profile, &keys[i], hashes[i], entry);
		if (unlikely(!run || (!++run->low[stack->group] &&
				      carry(profile, run, stack->group))))
			return -ENOMEM;
		run->edge->mispredicted += entry->flags.mispred;
		run->edge->predicted += branch_flags__was_predicted(entry->flags);
		if (runs)
			runs[i] = run;
	}
	return 0;
}

static __always_inline int add_entries(struct branch_profile *profile, struct stack_state stack,
				       const struct branch_entry *entries, u64 nr,
				       struct branch_run **runs)
{
	for (u64 done = 0; done < nr; done += STORE_BATCH) {
		if (add_batch(profile, &stack, entries + nr - done,
			      min_t(u64, nr - done, STORE_BATCH), runs ? runs + done : NULL))
			return -ENOMEM;
	}
	return 0;
}

static int add_observed(struct branch_profile *profile, struct stack_state stack,
			const struct branch_entry *entries, u64 nr)
{
	if (nr > profile->observed_room) {
		free(profile->observed);
		profile->observed = calloc(nr, sizeof(*profile->observed));
		profile->observed_room = profile->observed ? nr : 0;
		if (!profile->observed)
			return -ENOMEM;
	}
	return add_entries(profile, stack, entries, nr, profile->observed) ?:
	       profile->observer(profile->observer_arg, &(struct observed_stack) {
			profile->observed, nr, stack.group, stack.continues
	       });
}

/*
 * Returns the tally group of a sample's observation, or -ENOMEM. The stacks of a
 * burst share a group. The software source flags a burst's first stack; in recordings
 * without time samples, a burst's stacks have consecutive timestamps instead.
 */
static int choose_group(struct branch_profile *profile, const struct evsel *evsel,
			struct thread *thread, const struct perf_sample *sample)
{
	bool follows = evsel__splits_samples(evsel) ? !(sample->misc & SAMPLE_MISC_STARTS_BURST) :
						      sample->time == profile->last_time + 1;
	struct branch_totals *totals = &profile->totals;
	bool in_burst = evsel__has_bursts(evsel);
	long group;

	profile->last_time = sample->time;
	profile->has_flagged_bursts |= in_burst && (sample->misc & SAMPLE_MISC_STARTS_BURST);
	if (in_burst && follows && hashmap__find(&profile->bursts, RC_CHK_ACCESS(thread), &group))
		return group;

	/* The first observations get a group each. Later ones get a random group. */
	group = totals->observations < TALLY_GROUPS ? (long)totals->observations :
						      nrand48(profile->random) % TALLY_GROUPS;
	totals->observations++;
	totals->bursts += in_burst;
	if (in_burst && hashmap__set(&profile->bursts, RC_CHK_ACCESS(thread), group, NULL, NULL))
		return -ENOMEM;
	return group;
}

int branch_profile__add_sample(struct branch_profile *profile, struct evsel *evsel,
			       struct thread *thread, struct perf_sample *sample)
{
	const struct branch_entry *entries = perf_sample__branch_entries(sample);
	u64 recorded = evsel->core.attr.branch_sample_type;
	bool call_stack = recorded & PERF_SAMPLE_BRANCH_CALL_STACK;
	struct stack_state stack = {
		.complete	= branch_stack__has_runs(recorded),
		/* Split edges by in_tx only if the filter has just one of in_tx and no_tx. */
		.by_transaction	= __builtin_parityll(profile->filter & TRANSACTION_WORDS),
	};
	struct branch_totals *totals = &profile->totals;
	u64 nr, empty = totals->empty, observations = totals->observations;
	int err, group;

	if (!entries)
		return 0;

	if (profile->filter && evsel != profile->checked) {
		err = branch_decoder__check_filter(profile->decoder, profile->filter, evsel);
		if (err)
			return err;
		profile->checked = evsel;
	}

	if (evsel__sample_kind(evsel, sample) == SAMPLE_KIND_TIME) {
		/* If the starts of bursts are not flagged, take a time sample to end a burst. */
		if (!profile->has_flagged_bursts)
			hashmap__delete(&profile->bursts, RC_CHK_ACCESS(thread), NULL, NULL);
		totals->time_samples++;
		return 0;
	}

	group = choose_group(profile, evsel, thread, sample);
	if (group < 0)
		return group;
	stack.group = group;
	stack.continues = observations == totals->observations &&
			  profile->last_thread == RC_CHK_ACCESS(thread);
	profile->last_thread = RC_CHK_ACCESS(thread);

	nr = sample->branch_stack->nr;
	branch_objects__enter(profile->objects, thread);
	if (stack.complete && profile->observer)
		err = add_observed(profile, stack, entries, nr);
	else
		err = add_entries(profile, stack, entries, nr, NULL);

	nr -= totals->empty - empty;
	profile->has_runs |= stack.complete && nr > 1;
	totals->samples++;
	totals->entries += nr;
	if (call_stack)
		totals->call_stack += nr;
	else if (!stack.complete)
		totals->filtered += nr;
	return profile->objects->out_of_memory ? -ENOMEM : err;
}

const struct branch_totals *branch_profile__totals(const struct branch_profile *profile)
{
	return &profile->totals;
}

bool branch_profile__has_runs(const struct branch_profile *profile)
{
	return profile->has_runs;
}

bool branch_profile__has_odds(const struct branch_profile *profile)
{
	return profile->has_runs || profile->totals.not_taken;
}

size_t branch_profile__fprintf_basis(const struct branch_profile *profile, FILE *fp)
{
	const struct branch_totals *totals = &profile->totals;
	u64 nr = totals->observations;
	const char *kind = !totals->bursts ? "hardware sample" :
			   totals->bursts == nr ? "burst" : "bursts and hardware sample";

	return fprintf(fp, "Independent observations: %" PRIu64 " %s%s.%s", nr, kind,
		       nr == 1 ? "" : "s", nr && nr < FEW_OBSERVATIONS ?
		       " So few can miss whole phases: record for longer." : "");
}

size_t branch_profile__fprintf_notes(const struct branch_profile *profile, FILE *fp,
				     const char *prefix)
{
	const struct branch_totals *totals = &profile->totals;
	size_t printed = 0;

	if (totals->filtered)
		printed += fprintf(fp,
				   "%s%llu entries were recorded with a filter, so what ran between them is unknown: for not-taken counts, record with \"perf record -j any\".\n",
				   prefix, (unsigned long long)totals->filtered);
	if (totals->call_stack)
		printed += fprintf(fp,
				   "%s%llu entries are from call stacks, so what ran between them is unknown: for not-taken counts, record with \"perf record -j any\".\n",
				   prefix, (unsigned long long)totals->call_stack);
	if (totals->impossible)
		printed += fprintf(fp,
				   "%sLeft out %llu of %llu straight-line runs as impossible: interrupts, signals and unrecorded privilege levels leave gaps.\n",
				   prefix, (unsigned long long)totals->impossible,
				   (unsigned long long)(totals->impossible + totals->runs));
	return printed;
}
