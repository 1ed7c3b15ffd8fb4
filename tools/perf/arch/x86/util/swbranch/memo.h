/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The forms that have been met. Decoding is most of the cost of translating, and
 * even a compiler's million instructions have only some thousands of forms.
 */
#ifndef __PERF_RUNAHEAD_MEMO_H
#define __PERF_RUNAHEAD_MEMO_H

#include "form.h"

#define RA_MEMO_NODES	4096
#define RA_MEMO_FORMS	24576

/**
 * struct ra_memo - a trie over the bytes that decide a form. All zeroes is empty.
 * @last_node: the last of @nodes in use
 * @nr_forms: how many of @forms are in use
 * @forms: the leaves
 * @nodes: for each next byte: 0, another node, or RA_MEMO_NODES plus a leaf
 */
struct ra_memo {
	unsigned int	last_node;
	unsigned int	nr_forms;
	struct ra_form	forms[RA_MEMO_FORMS];
	u16		nodes[RA_MEMO_NODES][256];
};

/*
 * The form of the instruction at @bytes, or NULL if it is longer than @size. A form
 * that the memo lacks is built in @room. Invalid bytes give a form with RA_REFUSE.
 */
const struct ra_form *ra_memo__decode(struct ra_memo *memo, const u8 *bytes, size_t size,
				      struct ra_form *room);

#endif /* __PERF_RUNAHEAD_MEMO_H */
