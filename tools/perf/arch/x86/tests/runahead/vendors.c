// SPDX-License-Identifier: GPL-2.0
/*
 * Check which encodings are refused because Intel and AMD differ on them. A
 * comparison with the CPU cannot do so, since it sees only one vendor.
 */
#include <linux/kernel.h>

#include "../../util/swbranch/allowlist.h"
#include "debug.h"
#include "tests/tests.h"

struct example {
	const char	*name;
	const char	*bytes;
	size_t		size;
};

#define EXAMPLE(name, bytes)	{ name, bytes, sizeof(bytes) - 1 }

/* Encodings that must be refused. Each has the length that Intel gives it. */
static const struct example disputed[] = {
	EXAMPLE("prefetch of a register",	"\x0f\x0d\xc0"),
	EXAMPLE("prefetchw of a register",	"\x0f\x0d\xc9"),
	EXAMPLE("0f 0d /7 of a register",	"\x66\x49\x0f\x0d\xff"),
	EXAMPLE("repne loope",			"\xf2\xe1\x10"),
	EXAMPLE("rep loopne",			"\xf3\xe0\x10"),
	EXAMPLE("rep loop",			"\xf3\xe2\x10"),
	EXAMPLE("repne jrcxz",			"\xf2\xe3\x10"),
	EXAMPLE("repne loope with REX.W",	"\xf2\x48\xe1\x10"),
	EXAMPLE("repne addr32 loope",		"\xf2\x67\xe1\x10"),
	EXAMPLE("16-bit call",			"\x66\xe8\x10\x00\x00\x00"),
	EXAMPLE("16-bit jmp",			"\x66\xe9\x10\x00\x00\x00"),
	EXAMPLE("16-bit short jmp",		"\x66\xeb\x10"),
	EXAMPLE("16-bit je",			"\x66\x0f\x84\x10\x00\x00\x00"),
	EXAMPLE("16-bit short je",		"\x66\x74\x10"),
	EXAMPLE("16-bit loop",			"\x66\xe2\x10"),
	EXAMPLE("16-bit jrcxz",			"\x66\xe3\x10"),
	EXAMPLE("16-bit indirect call",		"\x66\xff\xd0"),
	EXAMPLE("16-bit indirect jmp",		"\x66\xff\x20"),
	EXAMPLE("16-bit ret",			"\x66\xc3"),
	EXAMPLE("16-bit ret $8",		"\x66\xc2\x08\x00"),
	EXAMPLE("16-bit call, REX without W",	"\x66\x41\xff\xd0"),
	EXAMPLE("16-bit call, misplaced REX.W",	"\x48\x66\xe8\x10\x00\x00\x00"),
	EXAMPLE("far call with REX.W",		"\x48\xff\x18"),
	EXAMPLE("far jmp with REX.W",		"\x48\xff\x28"),
	EXAMPLE("lss with REX.W",		"\x48\x0f\xb2\x00"),
	EXAMPLE("lfs with REX.W",		"\x48\x0f\xb4\x00"),
	EXAMPLE("push %fs",			"\x0f\xa0"),
	EXAMPLE("pop %gs",			"\x0f\xa9"),
	EXAMPLE("mov to %fs",			"\x8e\xe0"),
	EXAMPLE("16-bit push",			"\x66\x50"),
	EXAMPLE("16-bit pop",			"\x66\x58"),
	EXAMPLE("16-bit pushf",			"\x66\x9c"),
	EXAMPLE("16-bit leave",			"\x66\xc9"),
	EXAMPLE("16-bit enter",			"\x66\xc8\x10\x00\x01"),
	EXAMPLE("16-bit movsxd",		"\x66\x63\x00"),
	EXAMPLE("addr32 rep movsb",		"\x67\xf3\xa4"),
	EXAMPLE("repne movsb",			"\xf2\xa4"),
	EXAMPLE("repne stosb",			"\xf2\xaa"),
	EXAMPLE("repne rep cmpsb",		"\xf2\xf3\xa6"),
	EXAMPLE("rep repne scasb",		"\xf3\xf2\xae"),
	EXAMPLE("both addss and addsd",		"\xf3\xf2\x0f\x58\xc1"),
	EXAMPLE("repne bsf",			"\xf2\x0f\xbc\xc1"),
	EXAMPLE("rep imul",			"\xf3\x0f\xaf\xc1"),
	EXAMPLE("pause with REX.B",		"\xf3\x41\x90"),
	EXAMPLE("both %fs and %gs",		"\x64\x65\x8b\x00"),
	EXAMPLE("both %fs and %ds",		"\x64\x3e\x8b\x00"),
	EXAMPLE("another lfence",		"\x0f\xae\xe9"),
	EXAMPLE("another mfence",		"\x0f\xae\xf1"),
	EXAMPLE("another sfence",		"\x0f\xae\xff"),
	EXAMPLE("sysenter",			"\x0f\x34"),
	EXAMPLE("ud0",				"\x0f\xff\xc0"),
	EXAMPLE("AMD's extrq",			"\x66\x0f\x79\xc1"),
	EXAMPLE("AMD's movntsd",		"\xf2\x0f\x2b\x00"),
	EXAMPLE("AMD's femms",			"\x0f\x0e"),
	EXAMPLE("AMD's clzero",			"\x0f\x01\xfc"),
	EXAMPLE("AMD's vprotb",			"\x8f\xe8\x78\xc0\xc1\x01"),
	EXAMPLE("Intel's xtest",		"\x0f\x01\xd6"),
};

/* Similar encodings that must be accepted: compilers, linkers and C libraries emit them. */
static const struct example ordinary[] = {
	EXAMPLE("rep ret",			"\xf3\xc3"),
	EXAMPLE("bnd ret",			"\xf2\xc3"),
	EXAMPLE("bnd call",			"\xf2\xe8\x10\x00\x00\x00"),
	EXAMPLE("bnd jmp of a PLT",		"\xf2\xff\x25\x10\x00\x00\x00"),
	EXAMPLE("bnd jne",			"\xf2\x0f\x85\x10\x00\x00\x00"),
	EXAMPLE("notrack jmp",			"\x3e\xff\xe0"),
	EXAMPLE("notrack bnd jmp",		"\x3e\xf2\xff\xe0"),
	EXAMPLE("je with a hint",		"\x2e\x74\x10"),
	EXAMPLE("a linker's addr32 call",	"\x67\xe8\x10\x00\x00\x00"),
	EXAMPLE("loope",			"\xe1\x10"),
	EXAMPLE("jrcxz",			"\xe3\x10"),
	EXAMPLE("jecxz",			"\x67\xe3\x10"),
	EXAMPLE("TLS lea",			"\x66\x48\x8d\x3d\x10\x00\x00\x00"),
	EXAMPLE("TLS call",			"\x66\x66\x48\xe8\x10\x00\x00\x00"),
	EXAMPLE("TLS call without a PLT",	"\x66\x48\xff\x15\x10\x00\x00\x00"),
	EXAMPLE("relaxed TLS load",		"\x66\x66\x66\x64\x48\x8b\x04\x25\x00\x00\x00\x00"),
	EXAMPLE("TLS load with padding",	"\x64\x64\x48\x8b\x00"),
	EXAMPLE("mov with padding",		"\x2e\x2e\x2e\x48\x89\xc1"),
	EXAMPLE("two-byte nop",			"\x66\x90"),
	EXAMPLE("long nop",			"\x66\x66\x2e\x0f\x1f\x84\x00\x00\x00\x00\x00"),
	EXAMPLE("endbr64",			"\xf3\x0f\x1e\xfa"),
	EXAMPLE("rdsspq",			"\xf3\x48\x0f\x1e\xc8"),
	EXAMPLE("pause",			"\xf3\x90"),
	EXAMPLE("prefetch",			"\x0f\x0d\x00"),
	EXAMPLE("prefetchw",			"\x0f\x0d\x08"),
	EXAMPLE("prefetcht0",			"\x0f\x18\x08"),
	EXAMPLE("lfence",			"\x0f\xae\xe8"),
	EXAMPLE("mfence",			"\x0f\xae\xf0"),
	EXAMPLE("sfence",			"\x0f\xae\xf8"),
	EXAMPLE("movslq",			"\x48\x63\x00"),
	EXAMPLE("rep movsq",			"\xf3\x48\xa5"),
	EXAMPLE("rep stosw",			"\x66\xf3\xab"),
	EXAMPLE("repe cmpsb",			"\xf3\xa6"),
	EXAMPLE("repne scasb",			"\xf2\xae"),
	EXAMPLE("rep bsf",			"\xf3\x0f\xbc\xc1"),
	EXAMPLE("16-bit popcnt",		"\x66\xf3\x0f\xb8\xc1"),
	EXAMPLE("16-bit crc32",			"\x66\xf2\x0f\x38\xf1\xc1"),
	EXAMPLE("addsd",			"\xf2\x0f\x58\xc1"),
	EXAMPLE("xacquire lock cmpxchg",	"\xf2\xf0\x0f\xb1\x08"),
	EXAMPLE("xrelease mov",			"\xf3\x89\x08"),
	EXAMPLE("syscall",			"\x0f\x05"),
};

static int check_examples(const struct example *examples, size_t nr, bool refused)
{
	int result = TEST_OK;

	for (const struct example *e = examples; e < examples + nr; e++) {
		struct ra_insn insn;
		struct ra_op op;

		if (!ZYAN_SUCCESS(ra_insn__decode(&insn, (const u8 *)e->bytes, e->size)) ||
		    insn.info.length != e->size) {
			pr_debug("%s is not one instruction\n", e->name);
			result = TEST_FAIL;
		} else if ((ra_insn__treatment(&insn, &op) == RA_REFUSE) != refused) {
			pr_debug("%s is %s\n", e->name, refused ? "accepted" : "refused");
			result = TEST_FAIL;
		}
	}
	return result;
}

static int test__disputed(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check_examples(disputed, ARRAY_SIZE(disputed), true);
}

static int test__ordinary(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check_examples(ordinary, ARRAY_SIZE(ordinary), false);
}

static struct test_case cases[] = {
	TEST_CASE("Run-ahead: what the vendors differ on is refused", disputed),
	TEST_CASE("Run-ahead: what compilers emit is accepted", ordinary),
	{ .name = NULL }
};

struct test_suite suite__runahead_vendors = {
	.desc = "Branch stacks: run-ahead on Intel and AMD",
	.test_cases = cases,
};
