// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests for the BHRB decoder, on raw entries, and for the choice of the
 * hardware filter. They need no BHRB.
 */
#include <kunit/test.h>
#include <linux/swab.h>

#include "bhrb.h"

#define BR(word)	((u64)PERF_SAMPLE_BRANCH_##word)
#define ANY		(BR(ANY) | BR(USER))
#define TYPED		(ANY | BR(TYPE_SAVE))

/* The same text is mapped for the user and for the kernel. */
#define USER		0x1000ULL
#define KERNEL		(PAGE_OFFSET + USER)

enum { B = 0, BL = 4, BEQ = 8, BLR = 12, BCTRL = 16, NOP = 20, BA = 24, UNMAPPED = 28 };

static const u32 text[] = {
	[B / 4]		= 0x48000100,	/* b .+0x100 */
	[BL / 4]	= 0x4bffff01,	/* bl .-0x100 */
	[BEQ / 4]	= 0x41820020,	/* beq .+0x20 */
	[BLR / 4]	= 0x4e800020,
	[BCTRL / 4]	= 0x4e800421,
	[NOP / 4]	= 0x60000000,
	[BA / 4]	= 0x4bfffffe,	/* ba -4 */
};

#define TO(addr)	((addr) | BHRB_TARGET)
#define MISS		BHRB_MISPREDICTED

static struct bhrb_decoder decoder;
static struct perf_branch_entry out[BHRB_MAX_ENTRIES];
static unsigned int fetches;

static bool fetch(u64 addr, u32 *insn)
{
	u64 offset = addr - (is_kernel_addr(addr) ? KERNEL : USER);

	fetches++;
	if (offset >= sizeof(text))
		return false;
	*insn = text[offset / 4];
	if (decoder.user_swapped && !is_kernel_addr(addr))
		*insn = swab32(*insn);
	return true;
}

/* The output starts dirty, as it is after another event's sample. */
static unsigned int decode(u64 filter, const u64 *raw, size_t size)
{
	memcpy(decoder.raw, raw, size);
	decoder.nr_raw = size / sizeof(*raw);
	memset(out, 0xff, sizeof(out));
	fetches = 0;
	return bhrb_decode(&decoder, filter, out);
}

#define DECODE(filter, ...) \
	decode(filter, (const u64[]) { __VA_ARGS__ }, sizeof((const u64[]) { __VA_ARGS__ }))

static void expect_entry(struct kunit *test, int i, u64 from, u64 to, u8 type)
{
	struct perf_branch_entry want = { .from = from, .to = to, .predicted = 1, .type = type };

	KUNIT_EXPECT_MEMEQ_MSG(test, &out[i], &want, sizeof(want), "entry %d", i);
}

static int reset_decoder(struct kunit *test)
{
	memset(&decoder, 0, sizeof(decoder));
	decoder.fetch = fetch;
	return 0;
}

static void test_direct_and_paired(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, DECODE(TYPED, USER + B, TO(0x500), USER + BLR, USER + BL,
				     TO(0x600), USER + BCTRL, USER + BEQ), 5);
	expect_entry(test, 0, USER + B, USER + B + 0x100, PERF_BR_UNCOND);
	expect_entry(test, 1, USER + BLR, 0x500, PERF_BR_RET);
	expect_entry(test, 2, USER + BL, USER + BL - 0x100, PERF_BR_CALL);
	expect_entry(test, 3, USER + BCTRL, 0x600, PERF_BR_IND_CALL);
	expect_entry(test, 4, USER + BEQ, USER + BEQ + 0x20, PERF_BR_COND);
	KUNIT_EXPECT_EQ(test, fetches, 5);
}

static void test_any_fetches_only_for_targets(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, DECODE(ANY, TO(0x500), USER + BLR, KERNEL + B, USER + B), 2);
	expect_entry(test, 0, USER + BLR, 0x500, PERF_BR_UNKNOWN);
	expect_entry(test, 1, USER + B, USER + B + 0x100, PERF_BR_UNKNOWN);
	KUNIT_EXPECT_EQ(test, fetches, 1);
}

static void test_kind_filter(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, DECODE(BR(USER) | BR(ANY_RETURN) | BR(COND), USER + B, KERNEL + BEQ,
				     TO(0x500), USER + BLR, USER + BL, USER + BEQ), 2);
	expect_entry(test, 0, USER + BLR, 0x500, PERF_BR_UNKNOWN);
	expect_entry(test, 1, USER + BEQ, USER + BEQ + 0x20, PERF_BR_UNKNOWN);
}

static void test_full_buffer_and_cut_pair(struct kunit *test)
{
	u64 raw[BHRB_MAX_ENTRIES];

	memset64(raw, USER + B, BHRB_MAX_ENTRIES);
	KUNIT_EXPECT_EQ(test, decode(ANY, raw, sizeof(raw)), BHRB_MAX_ENTRIES);
	raw[BHRB_MAX_ENTRIES - 1] = TO(0x500);
	KUNIT_EXPECT_EQ(test, decode(ANY, raw, sizeof(raw)), BHRB_MAX_ENTRIES - 1);
	KUNIT_EXPECT_EQ(test, DECODE(ANY, TO(0x500)), 0);
}

static void test_zero_ends_the_list(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, DECODE(ANY, 0, USER + B), 0);
	KUNIT_EXPECT_EQ(test, DECODE(ANY, USER + B, TO(0x500), 0, USER + BLR), 1);
}

static void test_each_marker_ends_the_stack(struct kunit *test)
{
	for (u64 marker = 1; marker <= 3; marker++) {
		KUNIT_EXPECT_EQ(test, DECODE(ANY, USER + B, marker, USER + BL, USER + B), 1);
		KUNIT_EXPECT_EQ(test, DECODE(ANY, USER + B, TO(0x500), marker, USER + BLR), 1);
	}
}

static void test_two_targets_in_a_row(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, DECODE(ANY, USER + B, TO(0x500), TO(0x600), USER + BLR), 1);
}

static void test_prediction(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, DECODE(ANY, (USER + BEQ) | MISS, TO(0x500) | MISS, USER + BLR,
				     TO(0x500), (USER + BLR) | MISS, USER + BEQ), 4);
	for (int i = 0; i < 4; i++) {
		KUNIT_EXPECT_EQ_MSG(test, (bool)out[i].mispred, i < 3, "entry %d", i);
		KUNIT_EXPECT_EQ_MSG(test, (bool)out[i].predicted, i == 3, "entry %d", i);
		KUNIT_EXPECT_EQ_MSG(test, (out[i].from | out[i].to) & 3, 0, "entry %d", i);
	}
}

static void test_unreadable_text(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, DECODE(TYPED, USER + UNMAPPED, TO(0x500), USER + UNMAPPED), 2);
	expect_entry(test, 0, USER + UNMAPPED, 0, PERF_BR_UNKNOWN);
	expect_entry(test, 1, USER + UNMAPPED, 0x500, PERF_BR_UNKNOWN);
	KUNIT_EXPECT_EQ(test, DECODE(BR(USER) | (BRANCH_FILTER_KINDS & ~BR(ANY)), USER + UNMAPPED,
				     TO(0x500), USER + UNMAPPED), 0);
}

static void test_hardware_filter_vouches_for_unreadable_text(struct kunit *test)
{
	static const u64 raw[] = { USER + UNMAPPED, TO(0x500), USER + UNMAPPED };
	const u64 typed = BR(USER) | BR(TYPE_SAVE);

	decoder.hw_filter = BHRB_IFM_CALLS;
	KUNIT_EXPECT_EQ(test, decode(typed | BR(ANY_CALL), raw, sizeof(raw)), 2);
	KUNIT_ASSERT_EQ(test, decode(typed | BR(CALL), raw, sizeof(raw)), 1);
	expect_entry(test, 0, USER + UNMAPPED, 0, PERF_BR_UNKNOWN);
	KUNIT_ASSERT_EQ(test, decode(typed | BR(IND_CALL), raw, sizeof(raw)), 1);
	expect_entry(test, 0, USER + UNMAPPED, 0x500, PERF_BR_UNKNOWN);

	decoder.hw_filter = BHRB_IFM_COND;
	KUNIT_EXPECT_EQ(test, decode(typed | BR(COND), raw, sizeof(raw)), 2);
}

static void test_rewritten_text(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, DECODE(TYPED, USER + NOP, USER + BLR, TO(0x500), USER + BL), 3);
	expect_entry(test, 0, USER + NOP, 0, PERF_BR_UNKNOWN);
	expect_entry(test, 1, USER + BLR, 0, PERF_BR_UNKNOWN);
	expect_entry(test, 2, USER + BL, 0x500, PERF_BR_UNKNOWN);
}

static void test_kernel_target_is_relative_to_the_branch(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, DECODE(BR(ANY) | BR(KERNEL), USER + B, KERNEL + BL), 1);
	expect_entry(test, 0, KERNEL + BL, KERNEL + BL - 0x100, PERF_BR_UNKNOWN);
}

static void test_kernel_source_of_a_pair_is_hidden(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, DECODE(ANY, TO(0x500), KERNEL + BLR), 0);
	KUNIT_EXPECT_EQ(test, DECODE(ANY | BR(KERNEL), TO(0x500), KERNEL + BLR), 1);
}

static void test_kernel_target_takes_its_source_along(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, DECODE(ANY, TO(KERNEL), USER + BCTRL), 0);
	KUNIT_EXPECT_EQ(test, DECODE(ANY, USER + BA), 0);
	KUNIT_EXPECT_EQ(test, DECODE(BR(ANY) | BR(KERNEL), TO(KERNEL), USER + BCTRL), 1);
}

static void test_other_byte_order(struct kunit *test)
{
	decoder.user_swapped = true;
	KUNIT_ASSERT_EQ(test, DECODE(TYPED | BR(KERNEL), USER + B, KERNEL + B), 2);
	expect_entry(test, 0, USER + B, USER + B + 0x100, PERF_BR_UNCOND);
	expect_entry(test, 1, KERNEL + B, KERNEL + B + 0x100, PERF_BR_UNCOND);
}

static void test_32_bit_task(struct kunit *test)
{
	decoder.user_32bit = true;
	KUNIT_ASSERT_EQ(test, DECODE(TYPED | BR(KERNEL), USER + BA, KERNEL + B), 2);
	expect_entry(test, 0, USER + BA, 0xfffffffc, PERF_BR_UNCOND);
	expect_entry(test, 1, KERNEL + B, KERNEL + B + 0x100, PERF_BR_UNCOND);
}

static void test_hardware_mode(struct kunit *test)
{
	/* Two events' filters (0: no branch stack), and the IFM before and from ISA 3.1. */
	static const struct {
		u64 filters[2];
		u8 before_31, from_31;
	} rows[] = {
		{ { BR(ANY) },						0, 0 },
		{ { BR(ANY_CALL) },					1, 1 },
		{ { 0, BR(IND_CALL) | BR(TYPE_SAVE) },			1, 1 },
		{ { BR(CALL), BR(IND_CALL) },				1, 1 },
		{ { BR(COND), BR(COND) | BR(PRIV_SAVE) },		0, 3 },
		{ { BR(COND), BR(CALL) },				0, 0 },
		{ { BR(ANY_CALL) | BR(ANY_RETURN) },			0, 0 },
		{ { BR(IND_JUMP) },					0, 0 },
		{ { BR(ANY_CALL), BR(TYPE_SAVE) },			0, 0 },
		{ { BR(ANY_CALL) | BR(ANY) },				0, 0 },
	};
	static const struct power_pmu old = {}, new = { .flags = PPMU_ARCH_31 };
	struct perf_event *events[2];

	for (int j = 0; j < 2; j++) {
		events[j] = kunit_kzalloc(test, sizeof(*events[j]), GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, events[j]);
	}
	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		for (int j = 0; j < 2; j++) {
			u64 filter = rows[i].filters[j];

			events[j]->attr.sample_type = filter ? PERF_SAMPLE_BRANCH_STACK : 0;
			events[j]->attr.branch_sample_type = filter;
		}
		KUNIT_EXPECT_EQ_MSG(test, bhrb_hw_filter(&old, events, 2) >> 30, rows[i].before_31,
				    "row %d", i);
		KUNIT_EXPECT_EQ_MSG(test, bhrb_hw_filter(&new, events, 2) >> 30, rows[i].from_31,
				    "row %d", i);
	}
}

static void test_pmu_without_a_bhrb(struct kunit *test)
{
	static const struct power_pmu without = { .flags = PPMU_ARCH_207S };
	static const struct power_pmu with = { .flags = PPMU_ARCH_207S, .bhrb_nr = 32 };
	struct perf_event *event = kunit_kzalloc(test, sizeof(*event), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, event);
	event->attr.branch_sample_type = ANY;
	KUNIT_EXPECT_TRUE(test, bhrb_event_supported(&with, event));
	KUNIT_EXPECT_FALSE(test, bhrb_event_supported(&without, event));
}

static struct kunit_case bhrb_cases[] = {
	KUNIT_CASE(test_direct_and_paired),
	KUNIT_CASE(test_any_fetches_only_for_targets),
	KUNIT_CASE(test_kind_filter),
	KUNIT_CASE(test_full_buffer_and_cut_pair),
	KUNIT_CASE(test_zero_ends_the_list),
	KUNIT_CASE(test_each_marker_ends_the_stack),
	KUNIT_CASE(test_two_targets_in_a_row),
	KUNIT_CASE(test_prediction),
	KUNIT_CASE(test_unreadable_text),
	KUNIT_CASE(test_hardware_filter_vouches_for_unreadable_text),
	KUNIT_CASE(test_rewritten_text),
	KUNIT_CASE(test_kernel_target_is_relative_to_the_branch),
	KUNIT_CASE(test_kernel_source_of_a_pair_is_hidden),
	KUNIT_CASE(test_kernel_target_takes_its_source_along),
	KUNIT_CASE(test_other_byte_order),
	KUNIT_CASE(test_32_bit_task),
	KUNIT_CASE(test_hardware_mode),
	KUNIT_CASE(test_pmu_without_a_bhrb),
	{}
};

static struct kunit_suite bhrb_suite = {
	.name = "ppc_branch_bhrb",
	.init = reset_decoder,
	.test_cases = bhrb_cases,
};

kunit_test_suite(bhrb_suite);
