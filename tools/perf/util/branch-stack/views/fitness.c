// SPDX-License-Identifier: GPL-2.0
/*
 * Judging whether a recording, and its program, suit BOLT and AutoFDO.
 */
#include <stdarg.h>
#include <linux/kernel.h>

#include "util/branch-stack/binary/object.h"
#include "util/branch-stack/views/advice.h"
#include "util/dso.h"
#include "util/map.h"
#include "util/namespaces.h"
#include "util/symbol.h"

#define FOR_BOTH		(FOR_BOLT | FOR_AUTOFDO)
#define MIN_OBSERVATIONS	100
/* If the two halves of a recording agree less, an optimiser would mostly follow noise. */
#define MIN_AGREEMENT		0.8

/* The sites of one object. */
struct span {
	const struct branch_site	*first;
	const struct branch_site	*end;
};

static __printf(4, 5) void add_problem(struct fitness *fitness, const char *name,
				       unsigned int hinders, const char *format, ...)
{
	struct problem *problem = &fitness->problems[fitness->nr_problems++];
	va_list args;

	problem->name = name;
	problem->hinders = hinders;
	va_start(args, format);
	vsnprintf(problem->text, sizeof(problem->text), format, args);
	va_end(args);
}

/* A program comes before its libraries, and they before the kernel. */
static int rank_of(const struct branch_object *object)
{
	struct dso *dso = object->map ? map__dso(object->map) : NULL;

	if (!dso || dso__kernel(dso) || dso__long_name(dso)[0] != '/')
		return 0;
	return strstr(dso__short_name(dso), ".so") ? 1 : 2;
}

/* A library is chosen only if it has ten times the program's branches. */
static struct span busiest_object(const struct branch_recording *recording)
{
	static const double weights[] = { 1 / 1e9, 1, 10 };
	struct span best = {}, span;
	const struct branch_site *end;
	double most = 0;
	size_t nr;

	span.first = branch_profile__all_sites(recording->profile, &nr);
	for (end = span.first + nr; span.first < end; span.first = span.end) {
		const struct branch_object *object = branch_site__object(span.first);
		double count = 0;

		for (span.end = span.first;
		     span.end < end && branch_site__object(span.end) == object; span.end++)
			count += site_is_selected(recording, span.end) ? span.end->count : 0;
		count *= weights[rank_of(object)];
		if (count > most) {
			most = count;
			best = span;
		}
	}
	return best;
}

const struct branch_site *main_object_site(const struct branch_recording *recording)
{
	return busiest_object(recording).first;
}

static void split(const struct branch_edge *edge, double halves[2])
{
	struct tally tally = {};

	branch_edge__tally(edge, &tally);
	for (int i = 0; i < TALLY_GROUPS; i++)
		halves[i % 2] += tally.groups[i];
}

/* The overlap of the even and the odd groups: the sum over edges of the smaller of their shares. */
static double find_agreement(struct span span)
{
	double all[2] = {}, overlap = 0;
	const struct branch_site *site;
	size_t i;

	for (site = span.first; site < span.end; site++) {
		for (i = 0; i < site->nr_edges; i++)
			split(site->edges[i], all);
	}
	for (site = span.first; site < span.end && all[0] && all[1]; site++) {
		for (i = 0; i < site->nr_edges; i++) {
			double halves[2] = {};

			split(site->edges[i], halves);
			overlap += min(halves[0] / all[0], halves[1] / all[1]);
		}
	}
	return overlap;
}

static void check_amount(struct fitness *fitness, const struct branch_totals *totals)
{
	const char *unit = totals->bursts ? "bursts" : "samples";

	if (totals->observations < MIN_OBSERVATIONS)
		add_problem(fitness, "too_few", FOR_BOTH,
			    "Too few %s: %llu, where %d are the least. Record for longer, or add up several recordings.",
			    unit, (unsigned long long)totals->observations, MIN_OBSERVATIONS);
	else if (fitness->agreement < MIN_AGREEMENT)
		add_problem(fitness, "too_few", FOR_BOTH,
			    "Too few %s: one half of them agrees with the other by %.0f%%, where %.0f%% is the least. Record for longer, or add up several recordings.",
			    unit, floor(100 * fitness->agreement), 100 * MIN_AGREEMENT);
}

static void check_binary(struct fitness *fitness, struct branch_place place)
{
	const struct branch_object *object = place.object;
	struct nscookie nsc;

	if (object && branch_object__mismatched(object)) {
		add_problem(fitness, "mismatched_binary", FOR_BOTH,
			    "The binary does not match the recording. Give the recorded build with --symfs, or record again.");
		return;
	}
	if (!object || !object->path) {
		add_problem(fitness, "missing_binary", FOR_BOTH,
			    "The binary is missing. Put it where it was recorded, or give its folder with --symfs.");
		return;
	}

	nsinfo__mountns_enter(dso__nsinfo(map__dso(object->map)), &nsc);
	if (!filename__has_section(object->path, ".symtab") ||
	    !filename__has_section(object->path, ".rela.text"))
		add_problem(fitness, "no_relocations", FOR_BOLT,
			    "The binary has no relocations. Link it with -Wl,--emit-relocs, and do not strip it.");
	nsinfo__mountns_exit(&nsc);

	if (!branch_place__lines(&place))
		add_problem(fitness, "no_lines", FOR_AUTOFDO,
			    "The binary has no line tables. Build it with -g, or with -gline-tables-only.");
}

void fitness__judge(struct fitness *fitness, const struct branch_recording *recording)
{
	const struct branch_totals *totals = branch_profile__totals(recording->profile);
	struct span span = busiest_object(recording);
	struct branch_place place;

	fitness->agreement = find_agreement(span);
	check_amount(fitness, totals);
	if (totals->filtered || totals->call_stack)
		add_problem(fitness, "filtered", FOR_BOTH,
			    "A filter left out branches that they need. Record with -j any,u.");
	if (!span.first)
		return;

	place = site_place(recording, span.first);
	fitness->object = branch_place__dso(&place);
	check_binary(fitness, place);
	if (place.object && place.object->moved)
		add_problem(fitness, "two_addresses", FOR_AUTOFDO,
			    "The binary was loaded at two addresses, and llvm-profgen follows one. Record one process, run under setarch -R, or link with -no-pie.");
}
