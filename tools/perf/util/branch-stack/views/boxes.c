// SPDX-License-Identifier: GPL-2.0
/*
 * Showing as many of the hottest blocks as fit a screen.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/branch-stack/profile/order.h"
#include "util/branch-stack/profile/profile.h"
#include "util/branch-stack/views/boxes.h"

#define MAX_BOXES	14
/* The search for what fits starts from at most this many of the hottest blocks. */
#define MAX_BLOCKS	256
/* A block or an arc is cold if the hottest block ran this many times as often. */
#define COLD_RATIO	100

bool flow_arc__is_return(const struct flow_arc *arc)
{
	return arc->edge && arc->edge->desc.kind == BRANCH_KIND_RETURN;
}

bool boxes__show_arc(const struct boxes *boxes, const struct flow_arc *arc)
{
	/* The returns to all callers are drawn as one. */
	if (flow_arc__is_return(arc))
		return true;
	return arc->count >= boxes->least && (!arc->to || boxes__block(boxes, arc->to)->shown);
}

/*
 * Returns @block's shown arc if it has just one, or NULL. Counts the shown arcs into their
 * targets' nr_in or, if they leave the graph and are not returns, into *@nr_leaving.
 */
static const struct flow_arc *count_arcs(struct boxes *boxes, const struct flow_block *block,
					 size_t *nr_leaving)
{
	const struct flow_arc *arc, *only = NULL;
	size_t nr = 0;

	flow_block__for_each_arc(block, arc) {
		if (!boxes__show_arc(boxes, arc))
			continue;
		if (arc->to)
			boxes__block(boxes, arc->to)->nr_in++;
		else
			*nr_leaving += !flow_arc__is_return(arc);
		only = nr++ ? NULL : arc;
	}
	return only;
}

/* May @arc join its two blocks into one box? It must carry 80% of the count of each. */
static bool may_join(const struct flow_arc *arc)
{
	const struct flow_block *to = arc->to;

	/* A loop's header starts a box, so that no chain is a ring. */
	return to && (!arc->edge || arc->edge->to == to->start) &&
	       !(to->loop && to->loop->header == to) &&
	       10 * arc->count >= 8 * max(arc->from->count, to->count);
}

/* Shows the first @nr blocks of @order. Returns the number of boxes. */
static size_t show(struct boxes *boxes, const struct keyed_list *order, size_t nr)
{
	size_t i, nr_boxes = nr;

	memset(boxes->blocks, 0, boxes->flow->nr_blocks * sizeof(*boxes->blocks));
	for (i = 0; i < nr; i++)
		boxes__block(boxes, order->all[i].item)->shown = true;

	for (i = 0; i < nr; i++) {
		const struct flow_arc *only = count_arcs(boxes, order->all[i].item, &nr_boxes);

		if (only && may_join(only))
			boxes__block(boxes, only->from)->next = only->to;
	}

	for (i = 0; i < nr; i++) {
		struct drawn_block *drawn = boxes__block(boxes, order->all[i].item);

		if (drawn->next && boxes__block(boxes, drawn->next)->nr_in > 1)
			drawn->next = NULL;
		if (drawn->next) {
			boxes__block(boxes, drawn->next)->follows = true;
			nr_boxes--;
		}
	}
	boxes->nr_hidden = order->nr - nr;
	return nr_boxes;
}

int boxes__choose(struct boxes *boxes, const struct flow_graph *flow, bool all)
{
	struct keyed_list order = {};
	size_t i, nr = 0;
	int err = 0;

	*boxes = (struct boxes) {
		.flow	= flow,
		.blocks	= calloc(flow->nr_blocks + 1, sizeof(*boxes->blocks)),
	};
	for (i = 0; i < flow->nr_blocks && !err; i++) {
		boxes->hottest = max(boxes->hottest, flow->blocks[i].count);
		err = keyed_list__add(&order, ~flow->blocks[i].count, &flow->blocks[i]);
	}
	err = err ?: boxes->blocks ? keyed_list__sort(&order) : -ENOMEM;

	boxes->least = all ? 0 : DIV_ROUND_UP(boxes->hottest, COLD_RATIO);
	while (nr < order.nr && (all || nr < MAX_BLOCKS) && ~order.all[nr].key >= boxes->least)
		nr++;
	while (!err && show(boxes, &order, nr) > MAX_BOXES && !all && nr > 1)
		nr--;
	free(order.all);
	return err;
}
