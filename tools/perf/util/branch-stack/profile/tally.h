/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How far a share can be trusted.
 *
 * The entries of one observation, a burst or a hardware sample, are not
 * independent: they come from the same moment of a program. So observations are
 * dealt at random into groups, and everything is counted by group. A share's
 * error comes from how much the groups disagree about it.
 */
#ifndef __PERF_BRANCH_STACK_PROFILE_TALLY_H
#define __PERF_BRANCH_STACK_PROFILE_TALLY_H

#include <linux/types.h>

#define TALLY_GROUPS	20

/* A count, by group. */
struct tally {
	double	groups[TALLY_GROUPS];
};

/* A count, and the whole of which it is a share. */
struct tally_share {
	struct tally	part;
	struct tally	whole;
};

static inline void tally__add(struct tally *sum, const struct tally *more)
{
	for (int i = 0; i < TALLY_GROUPS; i++)
		sum->groups[i] += more->groups[i];
}

/**
 * tally__error - the error of a share
 * @part: a count
 * @whole: the count that it is a part of
 *
 * Return: half the width of a 95% interval, or NAN if under two groups have any of @whole.
 */
double tally__error(const struct tally *part, const struct tally *whole);

/**
 * tally__differ - do two recordings differ in a share by more than chance?
 * @a: the share in one
 * @b: and in the other
 * @risk: the accepted probability of a false positive
 *
 * Return: true if they do.
 */
bool tally__differ(const struct tally_share *a, const struct tally_share *b, double risk);

#endif /* __PERF_BRANCH_STACK_PROFILE_TALLY_H */
