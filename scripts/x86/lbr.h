/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The old and the new LBR drivers, as the programs in this folder see them.
 */
#ifndef X86_LBR_H
#define X86_LBR_H

#include "kernel.h"

#define BR(word)	((u64)PERF_SAMPLE_BRANCH_##word)
#define BOTH_LEVELS	(BR(USER) | BR(KERNEL))

enum age { OLD, NEW };
enum model { CORE, NEHALEM, SANDY_BRIDGE, HASWELL, SKYLAKE, ARCH_LBR, LBR_V2, NR_MODELS };

struct driver {
	int	(*setup)(enum model model, struct perf_event *event);
	void	(*filter)(void);
};

extern const struct driver old_intel, new_intel, old_amd, new_amd;
extern const char * const model_names[NR_MODELS];

/* Code in memory, at a user or a kernel address. */
struct text {
	const u8	*start;
	size_t		size;
};

struct text text_from_bytes(const void *bytes, size_t size, bool in_kernel);
struct text text_from_file(const char *path, bool in_kernel);

/* Opens an event, and makes it the one that lbr_filter() serves. Returns 0 or -errno. */
int lbr_open(enum age age, enum model model, u64 filter, struct perf_event *event);

/* Returns how many entries passed. They are in cpu_hw_events.lbr_entries. */
unsigned int lbr_filter(const struct perf_branch_entry *entries, unsigned int nr);

/* What Arch LBR records for a branch of this PERF_BR_* type. */
unsigned int arch_lbr_type(unsigned int type);

#endif /* X86_LBR_H */
