// SPDX-License-Identifier: GPL-2.0
/*
 * Which branches "perf report -b" shows.
 */
#include "util/addr_location.h"
#include "util/branch-stack/report/select.h"
#include "util/branch.h"
#include "util/hist.h"

static bool end_is_selected(const struct addr_map_symbol *end)
{
	struct addr_location al = {
		.map	= end->ms.map,
		.sym	= end->ms.sym,
		.addr	= end->al_addr,
	};

	addr_location__apply_filters(&al);
	return !al.filtered;
}

bool hists__select_branch(struct hists *hists, struct addr_location *al,
			  const struct branch_info *bi)
{
	al->filtered &= ~(1 << HIST_FILTER__DSO | 1 << HIST_FILTER__SYMBOL);
	if (!al->filtered && (end_is_selected(&bi->from) || end_is_selected(&bi->to)))
		return true;

	hists->unselected_period++;
	if (hists__samples_are_branches())
		hists__inc_nr_samples(hists, true);
	return false;
}
