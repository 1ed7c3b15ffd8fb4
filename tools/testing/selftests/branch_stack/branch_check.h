/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sample branch stacks with perf_event_open(), and compare them with a labelled
 * program. This knows no architecture, and shares no code with the kernel.
 *
 * Complaints are printed as TAP diagnostics.
 */
#ifndef SELFTESTS_BRANCH_CHECK_H
#define SELFTESTS_BRANCH_CHECK_H

#include <stdbool.h>
#include <sys/types.h>

/* The tree's own header, so that the tests build on an older system without installed ones. */
#include "../../../include/uapi/linux/perf_event.h"
#include "branch_labels.h"

#define BR(word)		((__u64)PERF_SAMPLE_BRANCH_##word)
#define BRANCH_MAX_LABELS	64

/**
 * struct branch_event - an event, and what its samples have shown so far
 * @attr: set by branch_event_init(), and may be changed before opening
 * @inspect: if set, is also shown every entry
 * @inspect_sample: if set, is shown every sample, in place of all other checks
 * @satisfied: if set, sampling goes on until it holds, and fails if it never does
 * @group_fd: the leader that it is to be opened with, or -1
 * @fd: the event
 * @ring: its ring buffer
 * @samples: the number of samples
 * @entries: the number of entries in them
 * @kernel_entries: those that land in the kernel
 * @gaps: how often a labelled branch did not follow on from the one before
 * @errors: the number of complaints
 * @seen: a bit for each label that has appeared
 */
struct branch_event {
	struct perf_event_attr attr;
	void (*inspect)(struct branch_event *event, const struct perf_branch_entry *entry);
	void (*inspect_sample)(struct branch_event *event, const __u64 *sample);
	bool (*satisfied)(struct branch_event *event);
	int group_fd;
	int fd;
	struct perf_event_mmap_page *ring;
	unsigned long samples;
	unsigned long entries;
	unsigned long kernel_entries;
	unsigned long gaps;
	unsigned long errors;
	__u64 seen;
};

/* Describe a disabled event that samples user cycles with this filter. */
void branch_event_init(struct branch_event *event, __u64 filter);

/* Return 0, or the negated errno. */
int branch_event_try_open(struct branch_event *event, pid_t pid, int cpu);

/* The same, but a refusal is a complaint. */
bool branch_event_open(struct branch_event *event, pid_t pid, int cpu);
void branch_event_close(struct branch_event *event);

/* Check the samples that have arrived. */
void branch_event_drain(struct branch_event *event);
void branch_event_complain(struct branch_event *event, const struct perf_branch_entry *entry,
			   const char *why);

/* Forget what has been seen, but not the complaints. */
void branch_event_restart(struct branch_event *event);

/*
 * Enable @nr events, and repeat @work until each has enough samples and is
 * satisfied. Stacks may be short or empty, so that can take many samples.
 */
bool branch_events_sample(struct branch_event *events, int nr, void (*work)(void));

/*
 * Sample the labelled program with @nr events at once. True if each saw every
 * branch that it asked for and no other, in order, with the right target,
 * type and privilege.
 *
 * Real hardware stops recording a little before its interrupt is taken, so a few
 * stacks may have a gap. With BRANCH_STRICT in the environment, none may.
 */
bool branch_events_exact(struct branch_event *events, int nr);

/* Open an event with this filter on the calling thread, and run branch_events_exact() on it. */
bool branch_filter_exact(__u64 filter);

/* The filter as "perf record -j" spells it, in a static buffer. */
const char *branch_filter_name(__u64 filter);

/* The PERF_BR_* type of an IS_* class. */
unsigned int branch_class_type(unsigned long class);

static inline bool branch_in_kernel(__u64 addr)
{
	return addr >> 63;
}

#endif /* SELFTESTS_BRANCH_CHECK_H */
