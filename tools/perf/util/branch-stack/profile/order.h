/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sorting millions of items by a 64-bit key. Unlike qsort(), the sort is
 * stable, so sorting twice sorts by two keys. It is also several times as fast.
 */
#ifndef __PERF_BRANCH_STACK_PROFILE_ORDER_H
#define __PERF_BRANCH_STACK_PROFILE_ORDER_H

#include <linux/types.h>

struct keyed {
	u64	key;
	void	*item;
};

/* It starts out zeroed. Free @all. */
struct keyed_list {
	struct keyed	*all;
	size_t		nr;
	size_t		room;
};

/* Both return 0 or -ENOMEM. The lowest key comes first. */
int keyed_list__add(struct keyed_list *list, u64 key, void *item);
int keyed_list__sort(struct keyed_list *list);

/* How many keys of a sorted list are under @key. */
size_t keyed_list__rank(const struct keyed_list *list, u64 key);

#endif /* __PERF_BRANCH_STACK_PROFILE_ORDER_H */
