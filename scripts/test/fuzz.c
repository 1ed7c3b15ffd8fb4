// SPDX-License-Identifier: GPL-2.0
/*
 * A libFuzzer target for the branch classifiers and the branch profile. It is
 * no part of perf: build it and the code that it tests with -fsanitize=fuzzer,
 * and link them with the rest of perf.
 *
 * An input is a struct header, some code, and then entries.
 */
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <linux/branch_filter.h>
#include <linux/kernel.h>

#include "../../arch/arm64/include/asm/insn-branch.h"
#include "../../arch/powerpc/include/asm/insn-branch.h"
#include "../../arch/x86/include/asm/insn-branch.h"
#include "tests/branch-fixture.h"
#include "util/branch-stack/profile/flow.h"
#include "util/branch-stack/profile/profile.h"
#include "util/debug.h"

#define MAX_DEPTH	32

struct header {
	u8	machine;
	u8	code_size;
	u8	depth;
	u8	recorded;
	u8	filter;
};

struct input_entry {
	/* Two bits for the region of each end, and four for the type. */
	u8	kind;
	u8	from;
	u8	to;
	u8	flags;
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void require(bool holds)
{
	if (!holds)
		abort();
}

static void check_desc(const struct branch_desc *desc, size_t size)
{
	require(desc->kind < BRANCH_KIND_ABORT && desc->len <= size && desc->len <= MAX_INSN);
	require(!desc->len == (desc->kind == BRANCH_KIND_UNKNOWN));
	require(!desc->target || branch_desc_is_direct(desc));
	require(branch_desc_is_branch(desc) || !(desc->conditional || desc->indirect));
	require(branch_desc_is_branch(desc) == (branch_desc_perf_type(desc) != PERF_BR_UNKNOWN));
}

/* @data ends where its allocation does, so a classifier that reads on is caught. */
static void fuzz_classifiers(const u8 *data, size_t size)
{
	struct branch_desc desc;
	size_t left;
	u32 word;

	for (left = 0; left <= min_t(size_t, size, 2 * MAX_INSN); left++) {
		const u8 *code = data + size - left;

		x86_branch_classify(code, left, -left, /*is_64bit=*/true, &desc);
		check_desc(&desc, left);
		x86_branch_classify(code, left, (u32)-left, /*is_64bit=*/false, &desc);
		check_desc(&desc, left);

		if (left >= sizeof(word)) {
			memcpy(&word, code, sizeof(word));
			ppc_branch_classify(word, -4 * left, &desc);
			check_desc(&desc, 2 * sizeof(word));
			arm64_branch_classify(word, -4 * left, &desc);
			check_desc(&desc, sizeof(word));
		}
	}
}

/* The regions: the binary's two mappings, unmapped addresses from 0, and the top of memory. */
static u64 address(unsigned int region, u8 offset)
{
	static const u64 regions[] = {
		FIXTURE_BASE + FIXTURE_CODE, FIXTURE_OTHER_BASE + FIXTURE_CODE, 0, -256ULL,
	};

	return regions[region % ARRAY_SIZE(regions)] + offset;
}

static int add_entries(struct branch_fixture *fixture, const struct input_entry *in, size_t nr,
		       size_t depth)
{
	struct branch_entry entries[MAX_DEPTH];
	size_t i;

	for (i = 0; i < nr; i++) {
		struct branch_entry *entry = &entries[i % depth];

		*entry = (struct branch_entry) {
			.from	= address(in[i].kind, in[i].from),
			.to	= address(in[i].kind >> 2, in[i].to),
			.flags	= { .value = in[i].flags },
		};
		entry->flags.type = in[i].kind >> 4;
		if ((i + 1 == nr || (i + 1) % depth == 0) &&
		    branch_fixture__add(fixture, entries, i % depth + 1))
			return -1;
	}
	return 0;
}

static void check_profile(const struct branch_fixture *fixture, size_t nr_entries, u64 filter)
{
	const struct branch_profile *profile = fixture->profile;
	const struct branch_totals *totals = branch_profile__totals(profile);
	const struct branch_site *site;
	const struct branch_run *run;
	struct branch_run_walk walk;
	u64 entries = 0, runs = 0;
	struct flow_graph flow;
	size_t i, nr;

	require(totals->entries + totals->empty == nr_entries);
	require(totals->runs + totals->impossible <= totals->entries);
	require(branch_profile__has_runs(profile) || !totals->runs);

	for (site = branch_profile__all_sites(profile, &nr); nr--; site++) {
		struct branch_predictions sum = branch_site__predictions(site);

		require(site->taken <= site->count && site->not_taken <= totals->entries);
		require(sum.mispredicted + sum.predicted <= site->count + totals->not_taken);
		for (i = 0; i < site->nr_edges; i++)
			entries += site->edges[i]->count;
	}
	entries += totals->not_taken;
	require(filter ? entries <= totals->entries : entries == totals->entries);

	/* The runs of the binary, and of unmapped addresses. */
	for (i = 0; i < 2; i++) {
		walk = branch_profile__runs(profile, i ? NULL : fixture->dso, 0, ~0ULL);
		while ((run = branch_run_walk__next(&walk))) {
			require(branch_run__start(run) <= run->edge->from);
			runs += run->count;
		}
	}
	require(runs == totals->runs);

	require(!flow_graph__from_profile(&flow, &(struct flow_code) {
		profile, fixture->dso, 0, FIXTURE_MAP_SIZE, /*is_function=*/true
	}));
	for (i = 0; i < flow.nr_blocks; i++)
		require(flow.blocks[i].count <= totals->runs);
	flow_graph__exit(&flow);
}

static void fuzz_profile(const u8 *data, size_t size)
{
	static const u16 machines[] = { EM_X86_64, EM_386, EM_PPC64, EM_AARCH64, EM_S390 };
	static const u64 words[] = {
		0, PERF_SAMPLE_BRANCH_USER, PERF_SAMPLE_BRANCH_KERNEL, PERF_SAMPLE_BRANCH_COND,
		PERF_SAMPLE_BRANCH_ANY_CALL, PERF_SAMPLE_BRANCH_NO_TX, PERF_SAMPLE_BRANCH_ABORT_TX,
		PERF_SAMPLE_BRANCH_CALL_STACK,
	};
	const struct header *header = (const void *)data;
	const u8 *code = data + sizeof(*header);
	struct branch_fixture fixture;
	u64 filter;
	size_t nr;

	if (size < sizeof(*header) || size - sizeof(*header) < header->code_size)
		return;
	nr = (size - sizeof(*header) - header->code_size) / sizeof(struct input_entry);
	filter = words[header->filter % ARRAY_SIZE(words)];

	require(!branch_fixture__init(&fixture, machines[header->machine % ARRAY_SIZE(machines)],
				      code, header->code_size,
				      words[header->recorded % ARRAY_SIZE(words)], filter));
	/* The only failure is a filter that does not suit the recording. */
	if (add_entries(&fixture, (const void *)(code + header->code_size), nr,
			header->depth % MAX_DEPTH + 1)) {
		require(filter);
	} else {
		require(!branch_profile__finish(fixture.profile));
		check_profile(&fixture, nr, filter);
	}
	branch_fixture__exit(&fixture);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	perf_quiet_option();
	fuzz_classifiers(data, size);
	fuzz_profile(data, size);
	return 0;
}
