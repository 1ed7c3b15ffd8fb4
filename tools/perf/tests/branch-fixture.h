/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process that maps one made-up binary, and a profile to feed its branch
 * stacks to. For the profile's property test and its fuzzer.
 */
#ifndef __PERF_TESTS_BRANCH_FIXTURE_H
#define __PERF_TESTS_BRANCH_FIXTURE_H

#include <linux/types.h>
#include "util/branch.h"

/* Where the code is in the file, and two addresses at which the file is loaded. */
#define FIXTURE_CODE		0x100
#define FIXTURE_BASE		0x10000000ULL
#define FIXTURE_OTHER_BASE	0x20000000ULL
#define FIXTURE_MAP_SIZE	0x10000

struct branch_fixture {
	int			fd;
	struct machine		*machine;
	struct thread		*thread;
	struct dso		*dso;
	struct evsel		*evsel;
	struct branch_decoder	*decoder;
	struct branch_profile	*profile;
};

/**
 * branch_fixture__init - make the process and an empty profile
 * @fixture: needs branch_fixture__exit() even after a failure
 * @e_machine: the ELF machine of the binary, which is little-endian
 * @code: its instructions
 * @size: their size
 * @recorded: the event's branch_sample_type
 * @filter: the branch filter that the profile applies afterwards, or 0
 *
 * Return: 0 or -1.
 */
int branch_fixture__init(struct branch_fixture *fixture, u16 e_machine, const void *code,
			 size_t size, u64 recorded, u64 filter);
void branch_fixture__exit(struct branch_fixture *fixture);

/* Adds a sample of @nr entries, newest first. Returns as branch_profile__add_sample(). */
int branch_fixture__add(struct branch_fixture *fixture, const struct branch_entry *entries, u64 nr);

#endif /* __PERF_TESTS_BRANCH_FIXTURE_H */
