// SPDX-License-Identifier: GPL-2.0
/*
 * Histogram entries for functions that have branches, but in which no sample fell.
 */
#include <errno.h>

#include "util/addr_location.h"
#include "util/annotate.h"
#include "util/branch-stack/annotate/internal.h"
#include "util/branch-stack/binary/object.h"
#include "util/branch-stack/sample-kind.h"
#include "util/evlist.h"
#include "util/hist.h"
#include "util/map.h"
#include "util/symbol.h"
#include "util/thread.h"

static bool has_entry(struct evlist *evlist, const struct symbol *sym)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		struct rb_node *node = rb_first_cached(evsel__hists(evsel)->entries_in);

		for (; node; node = rb_next(node)) {
			if (rb_entry(node, struct hist_entry, rb_node_in)->ms.sym == sym)
				return true;
		}
	}
	return false;
}

static bool needs_entry(struct symbol *sym, const char *name)
{
	/* A function with a time sample has an annotation histogram, and an entry already. */
	if (!name)
		return !symbol__annotation(sym)->src;
	return annotate_branch__selects(name, sym) && !has_entry(annotated.evsel->evlist, sym);
}

static int add_entry(struct map *map, struct symbol *sym)
{
	struct hists *hists = evsel__hists(annotated.evsel);
	struct perf_sample weightless = {};
	struct addr_location al;
	bool added;

	/* Look up address 0 only to fill in the thread's fields of al. */
	addr_location__init(&al);
	thread__find_map(annotated.thread, PERF_RECORD_MISC_USER, 0, &al);
	map__put(al.map);
	al.map = map__get(map);
	al.sym = sym;
	al.addr = sym->start;
	added = symbol__hists(sym, annotated.evsel->evlist->core.nr_entries) &&
		hists__add_entry(hists, &al, NULL, NULL, NULL, NULL, &weightless, true);
	addr_location__exit(&al);
	if (!added)
		return -ENOMEM;

	/* An event without samples is not shown. */
	if (!hists->stats.nr_samples)
		hists__inc_nr_samples(hists, true);
	return 0;
}

static void show_name(const char *name, const struct branch_object *object, u64 offset,
		      struct symbol **last)
{
	struct symbol *sym = annotate_branch__find_function(name, object->map, offset);

	if (sym != *last)
		annotate_branch__may_select(name, sym);
	*last = sym;
}

/* Shows the name list every function with a branch: what @name selects depends on all of them. */
static void show_names(const char *name, const struct branch_site *site, size_t nr)
{
	struct symbol *last = NULL;

	for (; nr--; site++) {
		show_name(name, branch_site__object(site), site->offset, &last);
		for (size_t i = 0; i < site->nr_edges; i++)
			show_name(name, site->edges[i]->to_object, site->edges[i]->to, &last);
	}
}

/* Zeroes the entries that fitted @name until a better match came, to keep percentages right. */
static void discount_others(const char *name)
{
	struct evsel *evsel;

	evlist__for_each_entry(annotated.evsel->evlist, evsel) {
		struct rb_node *node = rb_first_cached(evsel__hists(evsel)->entries_in);

		for (; node; node = rb_next(node)) {
			struct hist_entry *he = rb_entry(node, struct hist_entry, rb_node_in);

			if (!he->branch_info && he->ms.sym &&
			    !annotate_branch__selects(name, he->ms.sym)) {
				he->stat.period = 0;
				he->stat.nr_events = 0;
			}
		}
	}
}

int annotate_branch__add_entries(const char *name)
{
	const struct branch_site *sites;
	struct symbol *last = NULL;
	size_t nr;
	int err = 0;

	if (!annotated.finished || (!name && !evsel__splits_samples(annotated.evsel)))
		return 0;

	sites = branch_profile__all_sites(annotated.profile, &nr);
	if (name) {
		show_names(name, sites, nr);
		discount_others(name);
	}
	for (size_t i = 0; i < nr && !err; i++) {
		struct map *map = branch_site__object(&sites[i])->map;
		struct symbol *sym = map ? map__find_symbol(map, sites[i].offset) : NULL;

		if (sym && sym != last && needs_entry(sym, name))
			err = add_entry(map, sym);
		last = sym;
	}
	return err;
}
