// SPDX-License-Identifier: GPL-2.0
/*
 * Pairing the sites of two recordings.
 *
 * In one build, sites pair by address. Across builds addresses mean nothing, so
 * further rounds go by line, by offset and by order in the function. Each sorts
 * the unpaired sites by a key, and pairs those that share a key, in order, if
 * both sides have equally many.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/branch-stack/binary/decoder.h"
#include "util/branch-stack/views/pairs.h"
#include "util/build-id.h"
#include "util/dso.h"
#include "util/map.h"
#include "util/symbol.h"
#include "util/util.h"

const char * const pair_round_names[] = {
	[PAIR_BY_ADDRESS]	= "address",
	[PAIR_BY_LINE]		= "line",
	[PAIR_BY_OFFSET]	= "offset",
	[PAIR_BY_ORDER]		= "order",
};

struct partner {
	u32	index:29;
	u32	round:3;
};

struct site_pairs {
	const struct branch_recording	*recordings;
	const struct branch_site	*sites[SIDES];
	size_t				nr[SIDES];
	/* For each site, its partner among the other side's. */
	struct partner			*partners[SIDES];
};

/* An unpaired site and its sort key, in a round after PAIR_BY_ADDRESS. */
struct item {
	const char	*symbol;
	/* The object's name, or "" if the other recording has none by that name. */
	const char	*object;
	u64		numbers[2];
	u32		index;
	u8		type;
	u8		side;
};

struct items {
	struct item	*all;
	size_t		nr;
	size_t		room;
};

static void pair(struct site_pairs *pairs, size_t old, size_t new, enum pair_round round)
{
	pairs->partners[OLD][old] = (struct partner) { new, round };
	pairs->partners[NEW][new] = (struct partner) { old, round };
}

static struct dso *dso_of(const struct branch_site *site)
{
	struct map *map = branch_site__object(site)->map;

	return map ? map__dso(map) : NULL;
}

static bool has_build_id(const struct dso *dso)
{
	return dso && dso__has_build_id(dso);
}

static bool same_build(struct dso *a, struct dso *b)
{
	return has_build_id(a) && has_build_id(b) &&
	       !memcmp(dso__bid(a)->data, dso__bid(b)->data, BUILD_ID_SIZE);
}

/* The site's place, with no symbol if that is an UNNAMED_FUNCTION, which differs between builds. */
static struct branch_place named_place(const struct site_pairs *pairs, int side, size_t index)
{
	struct branch_place place = site_place(&pairs->recordings[side],
					       &pairs->sites[side][index]);

	if (place.sym && branch_place__is_unnamed(&place))
		place.sym = NULL;
	return place;
}

static bool is_left(const struct site_pairs *pairs, int side, size_t index)
{
	return !pairs->partners[side][index].round &&
	       site_is_selected(&pairs->recordings[side], &pairs->sites[side][index]);
}

/* The index after the last site that is in the same object as site @index. */
static size_t object_end(const struct site_pairs *pairs, int side, size_t index)
{
	const struct branch_site *site = &pairs->sites[side][index];
	size_t nr;

	branch_profile__sites(pairs->recordings[side].profile, dso_of(site), site->offset,
			      ~0ULL, &nr);
	return index + (nr ?: 1);
}

/*
 * Pairs two objects' sites by address, if they are the same code. @old and @new
 * index the first site of each.
 */
static void pair_addresses(struct site_pairs *pairs, size_t old, size_t new)
{
	struct dso *a = dso_of(&pairs->sites[OLD][old]);
	struct dso *b = dso_of(&pairs->sites[NEW][new]);
	bool identified = has_build_id(a) || has_build_id(b);
	size_t old_end, new_end;

	if (identified ? !same_build(a, b) :
			 strcmp(a ? dso__short_name(a) : "", b ? dso__short_name(b) : ""))
		return;

	old_end = object_end(pairs, OLD, old);
	new_end = object_end(pairs, NEW, new);
	while (old < old_end && new < new_end) {
		int order = cmp_u64(pairs->sites[OLD][old].offset, pairs->sites[NEW][new].offset);

		/* Without a build id, leave sites that have symbols to the later, surer rounds. */
		if (!order && is_left(pairs, OLD, old) && is_left(pairs, NEW, new) &&
		    (identified ||
		     (!named_place(pairs, OLD, old).sym && !named_place(pairs, NEW, new).sym)))
			pair(pairs, old, new, PAIR_BY_ADDRESS);
		old += order <= 0;
		new += order >= 0;
	}
}

static bool line_of(struct branch_place place, u64 offset, u64 *line)
{
	const char *srcline;

	place.offset = offset;
	srcline = branch_place__srcline(&place);
	if (srcline)
		*line = strtoul(strrchr(srcline, ':') + 1, NULL, 10);
	return srcline;
}

/* Lines are counted from the function's first, since edits above it move them all. */
static bool make_line_key(struct item *item, struct branch_place place)
{
	struct branch_place entry = place;
	const char *own = branch_place__srcline(&place), *first;
	u64 first_line;

	entry.offset = entry.sym->start;
	if (!line_of(place, place.offset, &item->numbers[0]) ||
	    !line_of(entry, entry.offset, &first_line))
		return false;

	/* Code that was inlined from another file keeps its own line. */
	first = branch_place__srcline(&entry);
	item->numbers[1] = strncmp(own, first, strrchr(own, ':') + 1 - own) != 0;
	if (!item->numbers[1])
		item->numbers[0] -= first_line;
	return true;
}

/* False if the item takes no part in @round. */
static bool make_key(const struct site_pairs *pairs, struct item *item, enum pair_round round)
{
	struct branch_place place = named_place(pairs, item->side, item->index);

	if (!place.sym)
		return false;
	item->symbol = place.sym->name;
	item->type = pairs->sites[item->side][item->index].type;
	if (round == PAIR_BY_OFFSET) {
		item->numbers[0] = place.offset - place.sym->start;
		item->numbers[1] = place.sym->end - place.sym->start;
	}
	return round != PAIR_BY_LINE || make_line_key(item, place);
}

/* Adds the unpaired, selected sites of the object whose first site is at @index. */
static int add_items(const struct site_pairs *pairs, int side, size_t index, enum pair_round round,
		     struct items *items)
{
	struct dso *dso = dso_of(&pairs->sites[side][index]), *namesake;
	size_t end = object_end(pairs, side, index);
	const char *name;
	bool same;

	if (!dso)
		return 0;

	namesake = branch_recording__find_dso(&pairs->recordings[!side], dso__short_name(dso));
	name = namesake ? dso__short_name(dso) : "";
	/* Within one build, sites that did not pair by address are different branches. */
	same = same_build(dso, namesake);
	dso__put(namesake);

	for (; !same && index < end; index++) {
		struct item item = { .object = name, .index = index, .side = side };

		if (!is_left(pairs, side, index) || !make_key(pairs, &item, round))
			continue;
		if (realloc_array_as_needed(items->all, items->room, items->nr, NULL))
			return -ENOMEM;
		items->all[items->nr++] = item;
	}
	return 0;
}

static int key_cmp(const struct item *a, const struct item *b)
{
	return a->type - b->type ?: memcmp(a->numbers, b->numbers, sizeof(a->numbers)) ?:
	       strcmp(a->symbol, b->symbol) ?: strcmp(a->object, b->object);
}

static int item_cmp(const void *pa, const void *pb)
{
	const struct item *a = pa, *b = pb;

	return key_cmp(a, b) ?: a->side - b->side ?: cmp_u64(a->index, b->index);
}

static int pair_by_key(struct site_pairs *pairs, enum pair_round round, struct items *items)
{
	const struct item *all;
	size_t i, next;

	items->nr = 0;
	for (int side = OLD; side < SIDES; side++) {
		for (i = 0; i < pairs->nr[side]; i = object_end(pairs, side, i)) {
			if (add_items(pairs, side, i, round, items))
				return -ENOMEM;
		}
	}
	if (items->nr)
		qsort(items->all, items->nr, sizeof(*items->all), item_cmp);

	for (i = 0, all = items->all; i < items->nr; i = next) {
		size_t nr_old = 0;

		for (next = i; next < items->nr && !key_cmp(&all[i], &all[next]); next++)
			nr_old += all[next].side == OLD;
		for (size_t j = i; 2 * nr_old == next - i && j < i + nr_old; j++)
			pair(pairs, all[j].index, all[j + nr_old].index, round);
	}
	return 0;
}

static int pair_all(struct site_pairs *pairs)
{
	struct keyed_list objects = {};
	struct items items = {};
	size_t i;
	int err = 0;

	for (i = 0; i < pairs->nr[NEW] && !err; i = object_end(pairs, NEW, i))
		err = keyed_list__add(&objects, i, NULL);
	for (size_t old = 0; old < pairs->nr[OLD]; old = object_end(pairs, OLD, old)) {
		for (i = 0; i < objects.nr; i++)
			pair_addresses(pairs, old, objects.all[i].key);
	}
	free(objects.all);

	for (enum pair_round round = PAIR_BY_LINE; round <= PAIR_BY_ORDER && !err; round++)
		err = pair_by_key(pairs, round, &items);
	free(items.all);
	return err;
}

struct site_pairs *site_pairs__new(const struct branch_recording *recordings)
{
	struct site_pairs *pairs = zalloc(sizeof(*pairs));

	if (!pairs)
		return NULL;

	pairs->recordings = recordings;
	for (int side = OLD; side < SIDES; side++) {
		pairs->sites[side] = branch_profile__all_sites(recordings[side].profile,
							       &pairs->nr[side]);
		pairs->partners[side] = calloc(pairs->nr[side] + 1, sizeof(struct partner));
	}
	if (pairs->partners[OLD] && pairs->partners[NEW] && !pair_all(pairs))
		return pairs;

	site_pairs__delete(pairs);
	return NULL;
}

void site_pairs__delete(struct site_pairs *pairs)
{
	if (!pairs)
		return;
	free(pairs->partners[OLD]);
	free(pairs->partners[NEW]);
	free(pairs);
}

enum pair_round site_pairs__find(const struct site_pairs *pairs, const struct branch_site *site,
				 const struct branch_site *sites[SIDES])
{
	bool is_old = (uintptr_t)site - (uintptr_t)pairs->sites[OLD] <
		      pairs->nr[OLD] * sizeof(*site);
	int side = is_old ? OLD : NEW;
	struct partner partner = pairs->partners[side][site - pairs->sites[side]];

	sites[side] = site;
	sites[!side] = partner.round ? &pairs->sites[!side][partner.index] : NULL;
	return partner.round;
}
