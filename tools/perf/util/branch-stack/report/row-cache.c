// SPDX-License-Identifier: GPL-2.0
/*
 * The row that a branch belongs in depends on the branch and on a few things
 * about its sample, called the context here. An edge is a branch in a context.
 *
 * The first time that an edge is seen it goes through hist_entry_iter__add(),
 * which alone decides on its row. Repeats are only counted, and are added to the
 * row in one go. When the tables are full everything is forgotten, which costs
 * time and changes no result.
 *
 * Most sort keys cannot tell two addresses in a function apart. With those, once
 * there are many edges, their ends become whole functions, and there are far fewer.
 * That is not done for the TUI, whose annotation needs each address.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hashtable.h>
#include <linux/zalloc.h>

#include "util/addr_location.h"
#include "util/branch-stack/report/functions.h"
#include "util/branch-stack/report/row-cache.h"
#include "util/branch.h"
#include "util/callchain.h"
#include "util/comm.h"
#include "util/evsel.h"
#include "util/hist.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/sort.h"
#include "util/symbol.h"
#include "util/thread.h"

#define EDGE_BITS	19
#define CONTEXT_BITS	14
/* With fewer edges than this, finding their functions costs more than it saves. */
#define MANY_EDGES	32768

/* What the sort keys look at, besides the functions and one-bit flags of a branch. */
enum {
	USES_CYCLES	= 1 << 0,
	USES_COMM	= 1 << 1,
	USES_THREAD	= 1 << 2,
	USES_CPU	= 1 << 3,
	USES_TIME	= 1 << 4,
	USES_ADDRESS	= 1 << 5,
	/* The cache cannot model the key, so it is flushed for every sample. */
	USES_ANYTHING	= 1 << 6,
};

/* Hashed and compared as words. What no sort key looks at is left 0. */
struct context_key {
	struct hists		*hists;
	unsigned long		user_maps;
	unsigned long		kernel_maps;
	const void		*comm;
	u64			time;
	s32			tid;
	s32			cpu;
	u16			ins_lat;
	u16			weight3;
	u16			filtered;
	u8			cpumode;
	char			level;
};

struct context {
	struct hlist_node	node;
	struct context_key	key;
	/* Keeps key.comm from being freed, and its address from being used again. */
	struct thread		*thread;
};

struct edge_key {
	u64			from;
	u64			to;
	struct branch_flags	flags;
	u32			context;
};

struct edge {
	struct hlist_node	node;
	struct edge_key		key;
	u64			repeats;
	u64			weight;
	/* The edge's row, or NULL if the branch was left out. */
	struct hist_entry	*row;
	/* The resolved branch, kept only if the iterator's callback must see every repeat. */
	struct branch_info	*info;
	/* Left out of the rows, but not of the total. */
	bool			unselected;
	/* The type that the callback first saw, which may be decoded and not recorded. */
	u8			type;
};

struct row_cache {
	struct branch_type_stat	*types;
	bool			every_branch;
	unsigned int		uses;
	/* The flags that tell edges apart. */
	u64			mask;
	unsigned int		nr_contexts;
	unsigned int		nr_edges;
	/* The ends of edges are functions. */
	bool			by_function;
	struct function_cache	functions;
	DECLARE_HASHTABLE(context_table, CONTEXT_BITS);
	DECLARE_HASHTABLE(edge_table, EDGE_BITS - 1);
	struct context		contexts[1 << CONTEXT_BITS];
	struct edge		edges[1 << EDGE_BITS];
};

static unsigned int sort_key__uses(struct perf_hpp_fmt *fmt)
{
	int column;

	if (perf_hpp__is_dynamic_entry(fmt))
		return USES_ANYTHING;

	/* Overheads and counts order the rows, but do not tell them apart. */
	if (!perf_hpp__is_sort_entry(fmt))
		return 0;

	column = perf_hpp__sort_column(fmt);
	switch (column) {
	case HISTC_ABORT:
	case HISTC_DSO:
	case HISTC_DSO_FROM:
	case HISTC_DSO_TO:
	case HISTC_IN_TX:
	case HISTC_MISPREDICT:
	case HISTC_SYMBOL:
	case HISTC_SYMBOL_FROM:
	case HISTC_SYMBOL_IPC:
	case HISTC_SYMBOL_TO:
		return 0;
	case HISTC_ADDR_FROM:
	case HISTC_ADDR_TO:
	case HISTC_BRANCH_KIND:
	case HISTC_SRCFILE:
	case HISTC_SRCLINE:
	case HISTC_SRCLINE_FROM:
	case HISTC_SRCLINE_TO:
	case HISTC_SYMBOL_OFFSET:
		return USES_ADDRESS;
	case HISTC_CYCLES:
	case HISTC_GLOBAL_WEIGHT:
	case HISTC_LOCAL_WEIGHT:
		return USES_CYCLES;
	case HISTC_COMM:
		return USES_COMM;
	case HISTC_THREAD:
		return USES_THREAD;
	case HISTC_CPU:
	case HISTC_SOCKET:
		return USES_CPU;
	case HISTC_TIME:
		return symbol_conf.time_quantum ? USES_TIME : USES_ANYTHING;
	default:
		return USES_ANYTHING;
	}
}

struct row_cache *row_cache__new(struct branch_type_stat *types, bool every_branch)
{
	/* The cache is large, but most of it is never touched, and takes no memory. */
	struct row_cache *cache = zalloc(sizeof(*cache));
	struct branch_flags mask = { .value = ~0ULL };
	struct perf_hpp_fmt *fmt;

	if (!cache)
		return NULL;

	cache->types = types;
	cache->every_branch = every_branch;
	cache->uses = symbol_conf.res_sample ? USES_ANYTHING : 0;
	perf_hpp_list__for_each_sort_list(&perf_hpp_list, fmt)
		cache->uses |= sort_key__uses(fmt);
	if (every_branch || symbol_conf.addr_list)
		cache->uses |= USES_ADDRESS;

	mask.reserved = 0;
	if (!(cache->uses & USES_CYCLES))
		mask.cycles = 0;
	cache->mask = mask.value;
	return cache;
}

static void edge__add_repeats(const struct edge *edge, const struct context_key *context)
{
	struct hists *hists = context->hists;
	u64 nr = edge->repeats;
	struct he_stat *stat;

	if (hists__samples_are_branches() && (edge->row || edge->unselected))
		hists->stats.nr_samples += nr;
	if (edge->unselected)
		hists->unselected_period += nr;
	if (!edge->row)
		return;

	if (hists__samples_are_branches() && !edge->row->filtered)
		hists->stats.nr_non_filtered_samples += nr;

	stat = &edge->row->stat;
	stat->nr_events += nr;
	stat->period += nr;
	stat->weight1 += edge->weight;
	stat->weight2 += nr * context->ins_lat;
	stat->weight3 += nr * context->weight3;
	he_stat__add_cpumode_period(stat, context->cpumode, nr);
}

static void edge__add_types(const struct edge *edge, struct branch_type_stat *types)
{
	struct branch_flags flags = edge->key.flags;
	struct branch_type_stat one = {};

	flags.type = edge->type;
	branch_type_count(&one, &flags, edge->key.from, edge->key.to);

	for (int i = 0; i < PERF_BR_MAX; i++)
		types->counts[i] += edge->repeats * one.counts[i];
	for (int i = 0; i < PERF_BR_NEW_MAX; i++)
		types->new_counts[i] += edge->repeats * one.new_counts[i];
	types->cond_fwd += edge->repeats * one.cond_fwd;
	types->cond_bwd += edge->repeats * one.cond_bwd;
	types->cross_4k += edge->repeats * one.cross_4k;
	types->cross_2m += edge->repeats * one.cross_2m;
}

static void row_cache__flush(struct row_cache *cache)
{
	while (cache->nr_edges) {
		struct edge *edge = &cache->edges[--cache->nr_edges];

		edge__add_repeats(edge, &cache->contexts[edge->key.context].key);
		hash_del(&edge->node);
		if (edge->info) {
			map_symbol__exit(&edge->info->from.ms);
			map_symbol__exit(&edge->info->to.ms);
			free(edge->info);
		} else if (edge->type != PERF_BR_UNKNOWN && !cache->by_function) {
			edge__add_types(edge, cache->types);
		}
	}

	while (cache->nr_contexts) {
		struct context *context = &cache->contexts[--cache->nr_contexts];

		hash_del(&context->node);
		thread__put(context->thread);
	}

	if (cache->by_function)
		memset(&cache->functions, 0, sizeof(cache->functions));
}

void row_cache__finish(struct row_cache **cache)
{
	if (*cache)
		row_cache__flush(*cache);
	zfree(cache);
}

static void context_key__init(struct context_key *key, unsigned int uses, struct hists *hists,
			      const struct hist_entry_iter *iter, const struct addr_location *al)
{
	struct maps *maps = thread__maps(al->thread);
	struct comm *comm = thread__comm(al->thread);

	memset(key, 0, sizeof(*key));
	key->hists = hists;
	key->user_maps = maps__generation(maps);
	key->kernel_maps = maps__generation(machine__kernel_maps(maps__machine(maps)));
	key->ins_lat = iter->sample->ins_lat;
	key->weight3 = iter->sample->weight3;
	key->cpumode = al->cpumode;
	key->filtered = al->filtered & ~(1 << HIST_FILTER__DSO | 1 << HIST_FILTER__SYMBOL);
	key->level = al->level;

	/*
	 * Key on the name's string, which threads of one name share. A thread with
	 * no name yet will have its string replaced, so key on its struct comm.
	 */
	if (uses & USES_COMM)
		key->comm = thread__comm_set(al->thread) ? (const void *)comm__str(comm) : comm;
	if (uses & USES_THREAD)
		key->tid = thread__tid(al->thread);
	if (uses & USES_CPU)
		key->cpu = al->cpu;
	if (uses & USES_TIME)
		key->time = iter->sample->time / symbol_conf.time_quantum;
}

/* Returns the index of the sample's context. */
static unsigned int row_cache__findnew_context(struct row_cache *cache, struct hists *hists,
					       const struct hist_entry_iter *iter,
					       const struct addr_location *al)
{
	struct context *context;
	struct context_key key;
	u64 hash;

	context_key__init(&key, cache->uses, hists, iter, al);
	hash = key.user_maps ^ key.kernel_maps << 16 ^ key.time << 24 ^ (u64)key.cpu << 32 ^
	       (u64)key.tid << 40 ^ (u64)key.ins_lat << 48 ^ (unsigned long)key.comm;

	hash_for_each_possible(cache->context_table, context, node, hash) {
		if (!memcmp(&context->key, &key, sizeof(key)))
			return context - cache->contexts;
	}

	context = &cache->contexts[cache->nr_contexts];
	memcpy(&context->key, &key, sizeof(key));
	context->thread = thread__get(al->thread);
	hash_add(cache->context_table, &context->node, hash);
	return cache->nr_contexts++;
}

static u64 edge_key__hash(const struct edge_key *key)
{
	return (key->from * GOLDEN_RATIO_32 + key->to) * GOLDEN_RATIO_32 + key->flags.value +
	       ((u64)key->context << 40);
}

static __always_inline struct edge *row_cache__find_edge(struct row_cache *cache,
							 const struct edge_key *key)
{
	struct edge *edge;

	hash_for_each_possible(cache->edge_table, edge, node, edge_key__hash(key)) {
		if (edge->key.from == key->from && edge->key.to == key->to &&
		    edge->key.flags.value == key->flags.value && edge->key.context == key->context)
			return edge;
	}
	return NULL;
}

/* Looks up the functions at the ends of @entry, and then for an edge between them. */
static struct edge *row_cache__find_by_function(struct row_cache *cache, struct edge_key *key,
						const struct branch_entry *entry,
						struct thread *thread)
{
	key->from = function_cache__learn(&cache->functions, key->context, thread, entry->from);
	key->to = function_cache__learn(&cache->functions, key->context, thread, entry->to);
	return row_cache__find_edge(cache, key);
}

/* Stands in for the caller's iterator while an edge is added for the first time. */
struct first_iter {
	struct hist_entry_iter		iter;
	const struct hist_entry_iter	*caller;
	struct edge			*edge;
	bool				keep_info;
};

static int first_iter__callback(struct hist_entry_iter *iter, struct addr_location *al,
				bool single, void *arg)
{
	struct first_iter *first = container_of(iter, struct first_iter, iter);
	struct branch_info *info;

	first->edge->row = iter->he;
	first->edge->type = iter->bi->flags.type;
	if (first->keep_info) {
		info = malloc(sizeof(*info));
		if (!info)
			return -ENOMEM;

		*info = (struct branch_info) {
			.from	= iter->bi->from,
			.to	= iter->bi->to,
		};
		map_symbol__copy(&info->from.ms, &iter->bi->from.ms);
		map_symbol__copy(&info->to.ms, &iter->bi->to.ms);
		first->edge->info = info;
	}
	return first->caller->add_entry_cb(iter, al, single, arg);
}

/* Passes the branch at @index to hist_entry_iter__add() as a stack of one, and notes its row. */
static int row_cache__add_edge(struct row_cache *cache, const struct edge_key *key,
			       const struct hist_entry_iter *iter, unsigned int index,
			       struct addr_location *al, void *arg)
{
	struct hists *hists = cache->contexts[key->context].key.hists;
	struct edge *edge = &cache->edges[cache->nr_edges++];
	u64 unselected = hists->unselected_period;
	struct perf_sample sample = *iter->sample;
	struct first_iter first = {
		.iter		= *iter,
		.caller		= iter,
		.edge		= edge,
		.keep_info	= cache->every_branch,
	};
	struct {
		u64			nr;
		struct branch_entry	entry;
	} stack = { 1, perf_sample__branch_entries(iter->sample)[index] };
	int err;

	*edge = (struct edge) { .key = *key };
	hash_add(cache->edge_table, &edge->node, edge_key__hash(key));

	sample.callchain = NULL;
	sample.branch_stack = (struct branch_stack *)&stack;
	sample.no_hw_idx = true;
	if (sample.branch_stack_cntr)
		sample.branch_stack_cntr += index;
	first.iter.sample = &sample;
	first.iter.he = NULL;
	first.iter.add_entry_cb = first_iter__callback;

	err = hist_entry_iter__add(&first.iter, al, 0, arg);
	edge->unselected = hists->unselected_period != unselected;
	return err;
}

static int edge__call_back(const struct edge *edge, const struct branch_entry *entry,
			   struct hist_entry_iter *iter, struct addr_location *al, void *arg)
{
	edge->info->flags = entry->flags;
	edge->info->flags.type = edge->type;
	iter->sample->period = 1;
	iter->he = edge->row;
	iter->bi = edge->info;
	iter->curr = 1;
	iter->total = 1;
	return iter->add_entry_cb(iter, al, false, arg);
}

static __always_inline int row_cache__add_entries(struct row_cache *cache, unsigned int context,
						  struct hist_entry_iter *iter,
						  struct addr_location *al, void *arg,
						  bool by_function)
{
	struct branch_entry *entries = perf_sample__branch_entries(iter->sample);
	struct hists *hists = cache->contexts[context].key.hists;
	u32 nr_non_filtered = hists->stats.nr_non_filtered_samples;
	unsigned int nr = iter->sample->branch_stack->nr;
	u32 nr_samples = hists->stats.nr_samples;
	bool has_row = false;
	int err = 0;

	for (unsigned int i = 0; i < nr && !err; i++) {
		struct branch_entry *entry = &entries[i];
		struct edge_key key = {
			.from		= entry->from,
			.to		= entry->to,
			.flags.value	= entry->flags.value & cache->mask,
			.context	= context,
		};
		struct edge *edge;

		if (by_function) {
			key.from = function_cache__start(&cache->functions, context, key.from);
			key.to = function_cache__start(&cache->functions, context, key.to);
		}
		edge = row_cache__find_edge(cache, &key);
		if (!edge && by_function)
			edge = row_cache__find_by_function(cache, &key, entry, al->thread);
		if (!edge) {
			err = row_cache__add_edge(cache, &key, iter, i, al, arg);
			has_row |= !!cache->edges[cache->nr_edges - 1].row;
			continue;
		}

		has_row |= !!edge->row;
		edge->repeats++;
		edge->weight += entry->flags.cycles ?: 1;
		if (edge->info)
			err = edge__call_back(edge, entry, iter, al, arg);
		else if (by_function && edge->type != PERF_BR_UNKNOWN)
			branch_type_count(cache->types, &entry->flags, entry->from, entry->to);
	}

	/* Each new edge went in as a sample of its own. Count the stack once instead. */
	if (!hists__samples_are_branches() && nr) {
		hists->stats.nr_samples = nr_samples + 1;
		hists->stats.nr_non_filtered_samples = nr_non_filtered + has_row;
	}
	return err;
}

int row_cache__add(struct row_cache *cache, struct hists *hists, struct hist_entry_iter *iter,
		   struct addr_location *al, int max_stack, void *arg)
{
	unsigned int nr_edges = cache->nr_edges + iter->sample->branch_stack->nr;
	unsigned int context;

	/* The parent sort key and --ignore-callees need the call chain: bypass the cache. */
	if (perf_hpp_list.parent || have_ignore_callees)
		return hist_entry_iter__add(iter, al, max_stack, arg);

	if ((cache->uses & USES_ANYTHING) || cache->nr_contexts == ARRAY_SIZE(cache->contexts) ||
	    nr_edges > ARRAY_SIZE(cache->edges)) {
		row_cache__flush(cache);
	} else if (nr_edges > MANY_EDGES && !cache->by_function && !(cache->uses & USES_ADDRESS)) {
		row_cache__flush(cache);
		cache->by_function = true;
	}
	context = row_cache__findnew_context(cache, hists, iter, al);

	/* Pass by_function as a constant, so that the compiler specialises the loop. */
	if (cache->by_function)
		return row_cache__add_entries(cache, context, iter, al, arg, true);
	return row_cache__add_entries(cache, context, iter, al, arg, false);
}
