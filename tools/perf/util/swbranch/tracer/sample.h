/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Making a burst's samples, and putting them in the ring buffer.
 *
 * A sample describes the moment just after its newest branch: its ip is that
 * branch's target, and its registers, stack and call chain are those of the
 * copy that ran ahead.
 */
#ifndef __PERF_SWBRANCH_SAMPLE_H
#define __PERF_SWBRANCH_SAMPLE_H

#include <linux/types.h>
#include <sys/types.h>

struct perf_branch_entry;
struct runahead;
struct runahead_branch;
struct sampler;
struct swbranch_config;

struct sampler *sampler__new(const struct swbranch_config *config, struct runahead *engine);

/* A burst has begun, and has taken no branch yet. */
void sampler__begin(struct sampler *sampler, pid_t pid, pid_t tid);
/* It has just taken @branch, whether or not that passes the filter. */
void sampler__follow(struct sampler *sampler, const struct runahead_branch *branch);
/* The next sample is to describe this moment. */
void sampler__mark(struct sampler *sampler);
/* Add a sample with these entries, newest first. Returns false if there is no room. */
bool sampler__add(struct sampler *sampler, const struct perf_branch_entry *entries,
		  unsigned int nr);
/* How many samples the burst has so far. */
unsigned int sampler__count(const struct sampler *sampler);
/* Share @period among them, and let perf see them. Returns false if there are none. */
bool sampler__publish(struct sampler *sampler, u64 period);

#endif /* __PERF_SWBRANCH_SAMPLE_H */
