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

static struct perf_branch_stack *sample(struct perf_event *event)
{
	struct perf_sample_data data;

	intel_pmu_lbr_read();
	intel_pmu_lbr_save_brstack(&data, &cpu_hw_events, event);
	return data.br_stack;
}

const struct driver DRIVER = { setup, intel_pmu_lbr_add, intel_pmu_lbr_del, NULL, sample };
#else
static int setup(enum model model, struct perf_event *event)
{
	return model == BRS ? amd_brs_setup_filter(event) : amd_pmu_lbr_setup_filter(event);
}

static struct perf_branch_stack *sample(struct perf_event *event)
{
	struct cpu_hw_events *cpuc = &cpu_hw_events;
	struct perf_sample_data data;

	AFTER_READING
	SAVING
	return data.br_stack;
}

const struct driver DRIVER = {
	setup, amd_pmu_lbr_add, amd_pmu_lbr_del, amd_pmu_lbr_enable_all, sample,
};
#endif
