// SPDX-License-Identifier: GPL-2.0
/*
 * Compiled after the text of each driver, to reach its static functions.
 */
#include "lbr.h"

#ifdef INTEL
static int setup(enum model model, struct perf_event *event)
{
	static const int *const maps[NR_MODELS] = {
		[NEHALEM]	= nhm_lbr_sel_map,
		[SANDY_BRIDGE]	= snb_lbr_sel_map,
		[HASWELL]	= hsw_lbr_sel_map,
		[SKYLAKE]	= hsw_lbr_sel_map,
		[ARCH_LBR]	= arch_lbr_ctl_map,
	};

	x86_pmu.lbr_sel_map = maps[model];
	x86_pmu.lbr_sel_mask = model == ARCH_LBR ? ARCH_LBR_CTL_MASK : LBR_SEL_MASK;
	x86_pmu.lbr_has_info = model >= SKYLAKE;
	return intel_pmu_setup_lbr_filter(event);
}

static void filter(void)
{
	intel_pmu_lbr_filter(&cpu_hw_events);
}

const struct driver DRIVER = { setup, filter };
#else
static int setup(enum model model, struct perf_event *event)
{
	return amd_pmu_lbr_setup_filter(event);
}

const struct driver DRIVER = { setup, amd_pmu_lbr_filter };
#endif
