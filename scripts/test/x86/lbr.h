/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The old and the new LBR drivers, as the programs in this folder see them.
 */
#ifndef X86_LBR_H
#define X86_LBR_H

#include "kernel.h"

#define BR(word)	((u64)PERF_SAMPLE_BRANCH_##word)
#define BOTH_LEVELS	(BR(USER) | BR(KERNEL))

/* STABLE is OLD with only the patch that keeps kernel branches from other events. */
enum age { OLD, NEW, STABLE };
/* For BRS only lbr_setup() runs the real driver's code. */
enum model { CORE, NEHALEM, SANDY_BRIDGE, HASWELL, SKYLAKE, ARCH_LBR, LBR_V2, BRS, NR_MODELS };

struct driver {
	int				(*setup)(enum model model, struct perf_event *event);
	void				(*add)(struct perf_event *event);
	void				(*del)(struct perf_event *event);
	void				(*enable)(void);
	struct perf_branch_stack	*(*sample)(struct perf_event *event);
};

extern const struct driver old_intel, new_intel, stable_intel, old_amd, new_amd, stable_amd;
extern const char * const model_names[NR_MODELS];

/* Code in memory, at a user or a kernel address. */
struct text {
	const u8	*start;
	size_t		size;
};

struct text text_from_bytes(const void *bytes, size_t size, bool in_kernel);
struct text text_from_file(const char *path, bool in_kernel);

/* Starts afresh, with this driver and an idle CPU. */
void lbr_boot(enum age age, enum model model);

/* Runs the driver's filter setup on @event, whose attr is filled in. Returns 0 or -errno. */
int lbr_setup(struct perf_event *event);

/* Makes an event with this filter, and puts it on the CPU. Returns 0 or -errno. */
int lbr_join(u64 filter, struct perf_event *event);

/* Removes the event that joined last. */
void lbr_leave(void);

/* lbr_boot() and lbr_join(). */
int lbr_open(enum age age, enum model model, u64 filter, struct perf_event *event);

/* The stack that the first event on the CPU gets, if the hardware holds these entries. */
const struct perf_branch_stack *lbr_sample(const struct perf_branch_entry *entries,
					   unsigned int nr);

/* What Arch LBR records for a branch of this PERF_BR_* type. */
unsigned int arch_lbr_type(unsigned int type);

#endif /* X86_LBR_H */
