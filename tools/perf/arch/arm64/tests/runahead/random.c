// SPDX-License-Identifier: GPL-2.0
/*
 * Run a random instruction from a random state, on the engine and on the CPU.
 * Unless the engine refuses it, both must fault or both must leave the same state.
 */
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <asm/ptrace.h>

#include "../../util/swbranch/cpu.h"
#include "debug.h"
#include "tests/runahead/chance.h"
#include "tests/runahead/stepper.h"
#include "tests/tests.h"

#define TRIALS		2000
/* The number of trials between changes of the SVE vector length. */
#define TRIALS_A_LENGTH	50
#define DATA_SIZE	SZ_16K
/* Large enough that no offset from the data reaches any of the child's memory but the code. */
#define ARENA_SIZE	SZ_8M

/* The data and the code are shared with the child. The rest of the arena is inaccessible. */
static u8 *arena, *data;
static u32 *code;

struct group {
	u32	mask;
	u32	value;
};

/* Encoding groups from Arm's manual, independent of the engine's own tables. */
static const struct group integers[] = {
	{ 0x1c000000, 0x10000000 }, { 0x0e000000, 0x0a000000 }, { 0x1fe00000, 0x1ac00000 },
	{ 0x7fff0000, 0x5ac00000 }, { 0x1fe00000, 0x1a400000 }, { 0x1fe0fc00, 0x1a000000 },
	{ 0xfffff01f, 0xd503201f }, { 0xffdffe00, 0xd51b4400 }, { 0xffdfffe0, 0xd51b4200 },
	{ 0x7f007c00, 0x1b007c00 }, { 0x7fe0c000, 0x1ac00000 }, { 0x7fffc000, 0x5ac00000 }, {}
};

static const struct group branches[] = {
	{ 0xff000000, 0x54000000 }, { 0x7c000000, 0x34000000 }, { 0x7c000000, 0x14000000 },
	{ 0xff9ffc1f, 0xd61f0000 }, {}
};

static const struct group loads[] = {
	{ 0x0a000000, 0x08000000 }, { 0x3b200000, 0x38000000 }, { 0x3b200c00, 0x38200800 },
	{ 0x3b3c0000, 0x39000000 }, { 0x3a000000, 0x28000000 }, { 0x3b000c00, 0x19000000 },
	{ 0x3f007c00, 0x08007c00 }, { 0x3f1f7c00, 0x081f7c00 }, { 0x3f200c00, 0x38200000 },
	{ 0xbe000000, 0x0c000000 }, { 0xbe1f0000, 0x0c000000 }, { 0xbf3f0000, 0x0c1f0000 },
	{ 0x3bfff000, 0x18000000 }, {}
};

static const struct group neon[] = {
	{ 0x0e000000, 0x0e000000 }, { 0x7f200000, 0x1e200000 }, { 0x7f20fc00, 0x1e200000 },
	{ 0x9f200400, 0x0e200400 }, { 0x9fe08400, 0x0e000400 }, {}
};

static const struct group sve[] = {
	{ 0x9e000000, 0x04000000 }, { 0xff200000, 0x04200000 }, { 0xffa0f800, 0x04205000 },
	{ 0xfe000000, 0xa4000000 }, { 0xfe000000, 0xe4000000 }, { 0xfe000000, 0x84000000 },
	{ 0xfe000000, 0xc4000000 }, { 0xff800000, 0x85800000 }, { 0xffc00000, 0xe5800000 }, {}
};

static u32 random_insn(const struct group *groups)
{
	const struct group *group;
	size_t nr = 0;
	u32 insn = random_u64();

	while (groups[nr].mask)
		nr++;
	group = &groups[random_below(nr)];

	/* Put 31, which is sp or zr, in the register fields more often than chance would. */
	for (int shift = 0; shift <= 16; shift += shift < 10 ? 5 : 6)
		insn |= random_below(12) ? 0 : REG_31 << shift;
	return (insn & ~group->mask) | group->value;
}

static u64 random_pointer(void)
{
	u64 pointer = (u64)data + DATA_SIZE / 4 + random_below(DATA_SIZE / 2);

	/* Often across the end of one of the engine's pages. */
	if (!random_below(4))
		pointer = (u64)data + DATA_SIZE / 2 - random_below(64);
	return (pointer & -(1ULL << random_below(6))) | (random_below(4) ? 0 : random_u64() << 56);
}

static u64 random_value(void)
{
	const u64 values[] = {
		0, random_below(64), -random_below(64), 1ULL << random_below(64), (u32)random_u64(),
		random_u64(), random_u64(),
	};

	return values[random_below(ARRAY_SIZE(values))];
}

static bool touches_memory(u32 insn)
{
	return (insn & 0x0a000000) == 0x08000000 || (insn & 0x9e000000) == 0x84000000;
}

static bool set_general(struct stepper *s, u32 insn)
{
	/* x0 to x30, and then sp. */
	u64 x[32];

	for (int i = 0; i < 32; i++)
		x[i] = random_value();
	if (touches_memory(insn)) {
		x[insn_rm(insn)] = random_below(2) ? random_below(64) : -random_below(64);
		x[insn_rn(insn)] = random_pointer();
		/* So that a compare-and-swap can succeed. */
		if ((insn & 0x3f200000) == 0x08200000 && random_below(2))
			memset(data + DATA_SIZE / 4, x[insn_rm(insn)] = 0, DATA_SIZE / 2 + 16);
	} else if (insn_bits(insn, 31, 25) == 0x6b) {
		x[insn_rn(insn)] = (u64)code + 4 * random_below(100);
	}

	memcpy(s->regs.regs, x, sizeof(s->regs.regs));
	s->regs.sp = x[REG_31] & -16;
	s->regs.pc = (u64)code;
	s->regs.pstate = random_u64() & RA_FLAGS;
	return stepper__set_regs(s);
}

/* Fill a vector with the offsets or the pointers that a gather will use. */
static void fill_for_gather(u8 *vector, unsigned int bytes, bool pointers)
{
	for (unsigned int at = 0; at < bytes; at += sizeof(u64)) {
		u64 offset = random_below(2) ? random_below(200) : -random_below(200);

		if (random_below(bytes) < 2)
			offset = random_below(200) << 32 | random_below(200);
		ra_put(vector + at, sizeof(u64), pointers ? random_pointer() : offset);
	}
}

/*
 * A Neon load of one lane must clear the SVE vector above 128 bits, but QEMU 10 does
 * not. So set_vectors() clears those bits beforehand.
 */
static bool is_lane_load(u32 insn)
{
	return (insn & 0xbf400000) == 0x0d400000 && insn_bits(insn, 15, 14) != 3;
}

static bool set_vectors(struct stepper *s, u32 insn, unsigned int bytes)
{
	static union {
		struct user_sve_header		header;
		struct user_fpsimd_struct	neon;
		u8				bytes[SZ_16K];
	} set;
	unsigned int vq = bytes / SVE_VQ_BYTES;
	struct iovec iov = { &set, bytes ? SVE_PT_SIZE(vq, SVE_PT_REGS_SVE) : sizeof(set.neon) };
	u8 *z = set.bytes + SVE_PT_SVE_ZREG_OFFSET(vq, 0);
	/* The rounding mode, and flushing to zero. */
	u32 controls[] = { 0, random_below(8) << 22 };

	random_fill(&set, iov.iov_len);
	if (!bytes) {
		memcpy(&set.neon.fpsr, controls, sizeof(controls));
		return !ptrace(PTRACE_SETREGSET, s->pid, NT_PRFPREG, &iov);
	}

	set.header = (struct user_sve_header) {
		.size = iov.iov_len, .vl = bytes, .flags = SVE_PT_REGS_SVE,
	};
	memcpy(set.bytes + SVE_PT_SVE_FPSR_OFFSET(vq), controls, sizeof(controls));
	memset(set.bytes + SVE_PT_SVE_FFR_OFFSET(vq), 0xff, bytes / 8);
	if (is_lane_load(insn)) {
		for (int i = 0; i < 32; i++)
			memset(z + i * bytes + ARM64_NEON_BYTES, 0, bytes - ARM64_NEON_BYTES);
	} else if (touches_memory(insn)) {
		fill_for_gather(z + insn_rm(insn) * bytes, bytes, false);
		fill_for_gather(z + insn_rn(insn) * bytes, bytes, true);
	}
	return !ptrace(PTRACE_SETREGSET, s->pid, NT_ARM_SVE, &iov);
}

/* A random SVE vector length, which the kernel rounds to one that the CPU has. 0 without SVE. */
static unsigned int random_length(void)
{
	int ours = prctl(PR_SVE_GET_VL), length;

	if (ours < 0)
		return 0;
	length = prctl(PR_SVE_SET_VL, SVE_VQ_BYTES << random_below(5)) & PR_SVE_VL_LEN_MASK;
	prctl(PR_SVE_SET_VL, ours);
	return length;
}

static bool same_vectors(struct stepper *s)
{
	const struct arm64_vectors *ours = &runahead__cpu(s->ra)->vectors;
	static struct arch_state real;

	return arch_state__fetch(&real, s->pid) && real.vectors.fpsr == ours->fpsr &&
	       real.vectors.fpcr == ours->fpcr &&
	       !memcmp(real.vectors.p, ours->p, ARM64_NR_PREDICATES * ours->sve_bytes / 8) &&
	       !memcmp(real.vectors.z, ours->z, 32 * arm64_vectors__bytes(ours));
}

/* Instructions that use the signing keys. The engine neither signs nor checks pointers. */
static bool uses_keys(u32 insn)
{
	return (insn & 0xffffc000) == 0xdac10000 || (insn & 0xff200400) == 0xf8200400 ||
	       (insn & 0xfffffd1f) == 0xd503211f;
}

/* movprfx, and MOPS's copies and fills, have a defined result only with what follows them. */
static bool needs_successor(u32 insn)
{
	return (insn & 0xfffffc00) == 0x0420bc00 || (insn & 0xff3ee000) == 0x04102000 ||
	       (insn & 0x3b200c00) == 0x19000400;
}

/* Does this CPU lack @insn? The engine would run it all the same, so the two would differ. */
static bool is_missing(u32 insn)
{
	unsigned long caps = getauxval(AT_HWCAP);

	return ((insn & 0x3f200c00) == 0x19000000 && !(caps & HWCAP_ILRCPC)) ||
	       ((insn & 0xffff0000) == 0xdac10000 && !(caps & HWCAP_PACA)) ||
	       ((insn & 0x3f200c00) == 0x38200000 && !(caps & HWCAP_LRCPC)) ||
	       ((insn & 0x3f200000) == 0x08200000 && !(caps & HWCAP_ATOMICS)) ||
	       ((insn & 0x3fa08000) == 0x08800000 && !(caps & HWCAP_ATOMICS)) ||
	       (insn & 0xff000010) == 0x54000010;
}

/* Returns how the engine ended, or -1 if the CPU disagrees. */
static int try(struct stepper *s, u32 insn, unsigned int vector_bytes)
{
	static u8 predicted_data[DATA_SIZE];
	struct user_regs_struct predicted;
	struct runahead_branch branch;
	enum runahead_end end;
	unsigned int nr = 1;

	code[0] = insn;
	__builtin___clear_cache((char *)code, (char *)(code + 1));
	if (!set_general(s, insn) || !set_vectors(s, insn, vector_bytes) ||
	    !arch_state__fetch(&s->state, s->pid))
		return -1;

	runahead__select(s->ra, &s->target);
	runahead__start(s->ra, &s->state);
	end = runahead__run(s->ra, 1, &branch, &nr);
	if (end == RUNAHEAD_END_INSTRUCTION)
		return end;
	if (end != RUNAHEAD_RUNNING && end != RUNAHEAD_END_LIMIT)
		return machine__step(s) == SIGTRAP ? -1 : (int)end;

	runahead__regs(s->ra, &predicted);
	runahead__read(s->ra, (u64)data, predicted_data, DATA_SIZE);
	if (machine__step(s) == SIGTRAP && stepper__same_regs(s, &predicted, 0) &&
	    same_vectors(s) && !memcmp(data, predicted_data, DATA_SIZE))
		return RUNAHEAD_RUNNING;
	return -1;
}

static int run_trials(struct stepper *s, const struct group *groups)
{
	const char *wanted = getenv("RUNAHEAD_TRIALS");
	unsigned int trials = wanted ? atoi(wanted) : TRIALS, wrong = 0, bytes = 0;
	unsigned int ends[RUNAHEAD_END_MAX] = {};

	s->target.id = s->pid;
	TEST_ASSERT_VAL("cannot read the child", !ra_target__open(&s->target, s->pid));

	for (unsigned int i = 0; i < trials; i++) {
		u32 insn;
		int end;

		do
			insn = random_insn(groups);
		while (uses_keys(insn) || needs_successor(insn) || is_missing(insn));

		if (!(i % TRIALS_A_LENGTH)) {
			bytes = random_length();
			random_fill(data, DATA_SIZE);
		}
		end = try(s, insn, bytes);
		if (end >= 0)
			ends[end]++;
		else if (wrong++ < 20)
			pr_debug("%#010x differs, with vectors of %u bytes\n", insn, bytes);
	}

	pr_debug("%u agree, %u fault in both, %u are refused, %u differ\n", ends[RUNAHEAD_RUNNING],
		 ends[RUNAHEAD_END_FAULT] + ends[RUNAHEAD_END_MEMORY],
		 ends[RUNAHEAD_END_INSTRUCTION], wrong);
	TEST_ASSERT_EQUAL("instructions that differ", wrong, 0);
	TEST_ASSERT_VAL("too few ran", ends[RUNAHEAD_RUNNING] > trials / 4);
	return TEST_OK;
}

static void child(const void *arg __maybe_unused)
{
	machine__pause();
}

static int check(const struct group *groups)
{
	const int flags = MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE;
	struct stepper s;
	int result = TEST_FAIL;

	arena = mmap(NULL, ARENA_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	TEST_ASSERT_VAL("no memory", arena != MAP_FAILED);
	data = mmap(arena + ARENA_SIZE / 2, DATA_SIZE, PROT_READ | PROT_WRITE, flags, -1, 0);
	code = mmap(arena + ARENA_SIZE / 4, 1, PROT_READ | PROT_WRITE | PROT_EXEC, flags, -1, 0);
	TEST_ASSERT_VAL("no memory", data != MAP_FAILED && code != MAP_FAILED);
	random_fill(code, RA_PAGE_SIZE);

	if (stepper__init(&s, child, NULL))
		result = run_trials(&s, groups);
	stepper__exit(&s);
	munmap(arena, ARENA_SIZE);
	return result;
}

static int test__group(struct test_suite *test __maybe_unused, int subtest)
{
	static const struct group * const groups[] = { integers, branches, loads, neon, sve };

	if (groups[subtest] == sve && !(getauxval(AT_HWCAP) & HWCAP_SVE))
		return TEST_SKIP;
	return check(groups[subtest]);
}

static struct test_case cases[] = {
	TEST_CASE("Run-ahead: random integer instructions", group),
	TEST_CASE("Run-ahead: random branches", group),
	TEST_CASE("Run-ahead: random loads and stores", group),
	TEST_CASE("Run-ahead: random floating point and Neon", group),
	TEST_CASE_REASON("Run-ahead: random SVE", group, "the CPU has no SVE"),
	{ .name = NULL }
};

struct test_suite suite__runahead_random = {
	.desc = "Branch stacks: run-ahead against the CPU",
	.test_cases = cases,
};
