// SPDX-License-Identifier: GPL-2.0
/*
 * The error of a share, and whether two differ, by the method of random groups.
 */
#include <math.h>
#include <linux/kernel.h>

#include "util/branch-stack/profile/tally.h"

/* Sums are made in this many independent parts, which the compiler can vectorise. */
#define LANES	4

/* Student's t for a 95% interval, indexed by the number of groups less two. */
static const float t95[TALLY_GROUPS - 1] = {
	12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23,
	2.20, 2.18, 2.16, 2.14, 2.13, 2.12, 2.11, 2.10, 2.09,
};

static double add_lanes(const double *lanes)
{
	return lanes[0] + lanes[1] + (lanes[2] + lanes[3]);
}

static double sum(const struct tally *tally)
{
	double lanes[LANES] = {};

	for (int i = 0; i < TALLY_GROUPS; i++)
		lanes[i % LANES] += tally->groups[i];
	return add_lanes(lanes);
}

/* The sum over groups of (@part - @share * @whole) squared. */
static double scatter(const struct tally *part, const struct tally *whole, double share)
{
	double lanes[LANES] = {};

	for (int i = 0; i < TALLY_GROUPS; i++) {
		double excess = part->groups[i] - share * whole->groups[i];

		lanes[i % LANES] += excess * excess;
	}
	return add_lanes(lanes);
}

static int count_groups(const struct tally *tally)
{
	int groups = 0;

	for (int i = 0; i < TALLY_GROUPS; i++)
		groups += tally->groups[i] > 0;
	return groups;
}

double tally__error(const struct tally *part, const struct tally *whole)
{
	double some = sum(part), all = sum(whole), variance, error, smoothed;
	int groups = count_groups(whole);

	if (groups < 2)
		return NAN;

	variance = scatter(part, whole, some / all) * groups / (groups - 1) / (all * all);
	error = t95[groups - 2] * sqrt(variance);

	/*
	 * Groups can agree by luck, so use at least the Agresti-Coull error,
	 * which would hold if the entries were independent.
	 */
	smoothed = (min(some, all) + 2) / (all + 4);
	error = max(error, 1.96 * sqrt(smoothed * (1 - smoothed) / (all + 4)));
	return min(error, 1.0);
}

/*
 * If each group were dealt to the second recording with the probability @odds,
 * would their @excess add up to @observed less often than @risk, on either
 * side? This is Chernoff's bound, which holds however few the groups are.
 */
static bool is_unlikely(const double *excess, double observed, double odds, double risk)
{
	double largest = 0, best = INFINITY;

	for (int i = 0; i < 2 * TALLY_GROUPS; i++)
		largest = max(largest, fabs(excess[i]));

	/* Every t gives a valid bound, and there is one minimum: stop once the bound rises. */
	for (double t = 0.1; t < 500; t *= 1.25) {
		double slope = copysign(t / largest, observed), bound = -slope * observed;

		for (int i = 0; i < 2 * TALLY_GROUPS; i++)
			bound += log1p(odds * expm1(slope * excess[i]));
		if (bound < log(risk / 2))
			return true;
		if (!(bound < best))
			break;
		best = bound;
	}
	return false;
}

bool tally__differ(const struct tally_share *a, const struct tally_share *b, double risk)
{
	double some_a = sum(&a->part), all_a = sum(&a->whole);
	double some_b = sum(&b->part), all_b = sum(&b->whole);
	double excess[2 * TALLY_GROUPS], share, change, variance, groups_b;

	if (!all_a || !all_b)
		return false;

	/* Shortcut: reject a change that would be chance even if all entries were independent. */
	share = (some_a + some_b) / (all_a + all_b);
	change = some_b / all_b - some_a / all_a;
	variance = share * (1 - share) * (1 / all_a + 1 / all_b);
	if (change * change <= 2 * variance * -log(risk / 2))
		return false;

	for (int i = 0; i < TALLY_GROUPS; i++) {
		excess[2 * i] = a->part.groups[i] - share * a->whole.groups[i];
		excess[2 * i + 1] = b->part.groups[i] - share * b->whole.groups[i];
	}
	/*
	 * The odds of a group falling to @b can be taken from the counts or
	 * from the numbers of groups. The change must be unlikely under both.
	 */
	groups_b = count_groups(&b->whole);
	return is_unlikely(excess, some_b - share * all_b, all_b / (all_a + all_b), risk) &&
	       is_unlikely(excess, some_b - share * all_b,
			   groups_b / (count_groups(&a->whole) + groups_b), risk);
}
