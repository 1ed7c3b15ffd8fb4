/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Matching the sites of one recording with those of another.
 */
#ifndef __PERF_BRANCH_STACK_VIEWS_PAIRS_H
#define __PERF_BRANCH_STACK_VIEWS_PAIRS_H

#include "util/branch-stack/views/view.h"

enum { OLD, NEW, SIDES };

/* The evidence for a pair, from the surest to the weakest. */
enum pair_round { PAIR_NONE, PAIR_BY_ADDRESS, PAIR_BY_LINE, PAIR_BY_OFFSET, PAIR_BY_ORDER };

extern const char * const pair_round_names[];

struct site_pairs;

/* Pairs the selected sites of @recordings[OLD] and @recordings[NEW]. NULL without memory. */
struct site_pairs *site_pairs__new(const struct branch_recording *recordings);
void site_pairs__delete(struct site_pairs *pairs);

/* Sets @sites, by side, to @site and to its partner or NULL. */
enum pair_round site_pairs__find(const struct site_pairs *pairs, const struct branch_site *site,
				 const struct branch_site *sites[SIDES]);

#endif /* __PERF_BRANCH_STACK_VIEWS_PAIRS_H */
