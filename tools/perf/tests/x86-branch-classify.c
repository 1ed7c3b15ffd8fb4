// SPDX-License-Identifier: GPL-2.0
/*
 * The x86 branch classifier against labelled instructions. The encodings and
 * their meanings are from the Intel SDM, the APX and FRED specifications and
 * the AMD APM.
 */
#include <inttypes.h>
#include <string.h>
#include <linux/kernel.h>

#include "../../arch/x86/include/asm/insn-branch.h"
#include "debug.h"
#include "tests.h"

#define ADDR		0x401000
#define PADDED_SIZE	32

#define M32		1
#define M64		2
#define BOTH		(M32 | M64)

#define KIND(name)	.kind = BRANCH_KIND_##name
#define JUMP(to)	KIND(JUMP), .target = (to)
#define COND(to)	JUMP(to), .conditional = true
#define CALL(to)	KIND(CALL), .target = (to)
#define IND_JUMP	KIND(JUMP), .indirect = true
#define IND_CALL	KIND(CALL), .indirect = true

#define INSN(modes, text, code, ...) { modes, text, code, { __VA_ARGS__, .len = sizeof(code) - 1 } }

static const struct labelled {
	int			modes;
	const char		*text;
	const char		*code;
	struct branch_desc	desc;
} labelled[] = {
	INSN(BOTH, "jo .+0x12",		"\x70\x10",			COND(ADDR + 0x12)),
	INSN(BOTH, "jg .",		"\x7f\xfe",			COND(ADDR)),
	INSN(BOTH, "je,pt .+4",		"\x3e\x74\x01",			COND(ADDR + 4)),
	INSN(BOTH, "jo .+0x106",	"\x0f\x80\x00\x01\x00\x00",	COND(ADDR + 0x106)),
	INSN(BOTH, "jg .-0xfa",		"\x0f\x8f\x00\xff\xff\xff",	COND(ADDR - 0xfa)),
	INSN(BOTH, "loopne .",		"\xe0\xfe",			COND(ADDR)),
	INSN(BOTH, "loope .",		"\xe1\xfe",			COND(ADDR)),
	INSN(BOTH, "loop .",		"\xe2\xfe",			COND(ADDR)),
	INSN(BOTH, "jrcxz .+3",		"\xe3\x01",			COND(ADDR + 3)),
	INSN(BOTH, "jmp .-0x7e",	"\xeb\x80",			JUMP(ADDR - 0x7e)),
	INSN(BOTH, "jmp .+0x105",	"\xe9\x00\x01\x00\x00",		JUMP(ADDR + 0x105)),
	INSN(BOTH, "bnd jmp .+7",	"\xf2\xe9\x01\x00\x00\x00",	JUMP(ADDR + 7)),
	INSN(M64,  "jmp, below 0",	"\xe9\xfb\xdf\xbf\xff",		JUMP(-0x1000ULL)),
	INSN(M32,  "jmp, below 0",	"\xe9\xfb\xdf\xbf\xff",		JUMP(0xfffff000)),
	INSN(M32,  "jmpw .+0x14",	"\x66\xe9\x10\x00",		JUMP(0x1014)),
	INSN(M32,  "ljmp $8,$0x2000",	"\xea\x00\x20\x00\x00\x08\x00",	JUMP(0x2000)),
	INSN(M64,  "jmpabs",		"\xd5\x00\xa1\x88\x77\x66\x55\xc4\x33\x22\x11",
	     JUMP(0x112233c455667788)),
	INSN(BOTH, "jmp *%rax",		"\xff\xe0",			IND_JUMP),
	INSN(BOTH, "notrack jmp *%rax",	"\x3e\xff\xe0",			IND_JUMP),
	INSN(BOTH, "jmp *16(%rip)",	"\xff\x25\x10\x00\x00\x00",	IND_JUMP),
	INSN(BOTH, "ljmp *(%rax)",	"\xff\x28",			IND_JUMP),
	INSN(M64,  "jmp *%r16",		"\xd5\x10\xff\xe0",		IND_JUMP),

	INSN(BOTH, "call .+0x105",	"\xe8\x00\x01\x00\x00",		CALL(ADDR + 0x105)),
	INSN(BOTH, "call .+5",		"\xe8\x00\x00\x00\x00",		CALL(ADDR + 5)),
	INSN(M64,  "call, TLS padding",	"\x66\x66\x48\xe8\x08\x00\x00\x00", CALL(ADDR + 16)),
	INSN(M32,  "lcall $8,$0x2000",	"\x9a\x00\x20\x00\x00\x08\x00",	CALL(0x2000)),
	INSN(BOTH, "call *%rax",	"\xff\xd0",			IND_CALL),
	INSN(BOTH, "call *8(%rsp)",	"\xff\x54\x24\x08",		IND_CALL),
	INSN(BOTH, "lcall *(%rax)",	"\xff\x18",			IND_CALL),
	INSN(M64,  "call *%r11",	"\x41\xff\xd3",			IND_CALL),

	INSN(BOTH, "ret",		"\xc3",				KIND(RETURN)),
	INSN(BOTH, "repz ret",		"\xf3\xc3",			KIND(RETURN)),
	INSN(BOTH, "ret $8",		"\xc2\x08\x00",			KIND(RETURN)),
	INSN(BOTH, "lret",		"\xcb",				KIND(RETURN)),
	INSN(BOTH, "lret $8",		"\xca\x08\x00",			KIND(RETURN)),

	INSN(BOTH, "syscall",		"\x0f\x05",			KIND(SYSCALL)),
	INSN(BOTH, "sysenter",		"\x0f\x34",			KIND(SYSCALL)),
	INSN(BOTH, "vmcall",		"\x0f\x01\xc1",			KIND(SYSCALL)),
	INSN(BOTH, "vmmcall",		"\x0f\x01\xd9",			KIND(SYSCALL)),
	INSN(M64,  "sysretq",		"\x48\x0f\x07",			KIND(SYSRET)),
	INSN(BOTH, "sysexit",		"\x0f\x35",			KIND(SYSRET)),
	INSN(BOTH, "int $0x80",		"\xcd\x80",			KIND(IRQ)),
	INSN(BOTH, "int3",		"\xcc",				KIND(IRQ)),
	INSN(BOTH, "int1",		"\xf1",				KIND(IRQ)),
	INSN(M32,  "into",		"\xce",				KIND(IRQ)),
	INSN(BOTH, "iret",		"\xcf",				KIND(ERET)),
	INSN(M64,  "iretq",		"\x48\xcf",			KIND(ERET)),
	INSN(M64,  "eretu",		"\xf3\x0f\x01\xca",		KIND(ERET)),
	INSN(M64,  "erets",		"\xf2\x0f\x01\xca",		KIND(ERET)),
	INSN(M64,  "uiret",		"\xf3\x0f\x01\xec",		KIND(ERET)),

	/* These share an opcode byte with a branch, in another map or group. */
	INSN(BOTH, "vzeroupper",	"\xc5\xf8\x77",			KIND(NONE)),
	INSN(BOTH, "vpcmpeqb",		"\xc5\xfd\x74\xc1",		KIND(NONE)),
	INSN(BOTH, "vpor",		"\xc5\xfd\xeb\xc1",		KIND(NONE)),
	INSN(BOTH, "vcmpps",		"\xc5\xfc\xc2\xc1\x00",		KIND(NONE)),
	INSN(BOTH, "vpsubsb",		"\xc5\xfd\xe8\xc1",		KIND(NONE)),
	INSN(BOTH, "vpalignr",		"\xc4\xe3\x7d\x0f\xc1\x05",	KIND(NONE)),
	INSN(BOTH, "vpord",		"\x62\xf1\x7d\x48\xeb\xc1",	KIND(NONE)),
	INSN(BOTH, "por",		"\x66\x0f\xeb\xc1",		KIND(NONE)),
	INSN(M64,  "movnti, REX2",	"\xd5\x90\xc3\x00",		KIND(NONE)),
	INSN(M64,  "bswap %r18d",	"\xd5\x90\xca",			KIND(NONE)),
	INSN(M64,  "movabs 0,%eax",	"\xa1\0\0\0\0\0\0\0\0",		KIND(NONE)),
	INSN(BOTH, "clac",		"\x0f\x01\xca",			KIND(NONE)),
	INSN(BOTH, "inc %eax",		"\xff\xc0",			KIND(NONE)),
	INSN(BOTH, "push (%rax)",	"\xff\x30",			KIND(NONE)),
	INSN(BOTH, "xbegin",		"\xc7\xf8\x00\x00\x00\x00",	KIND(NONE)),
	INSN(BOTH, "ud2",		"\x0f\x0b",			KIND(NONE)),

	/* In 64-bit code these are prefixes of whatever follows. */
	INSN(M32,  "inc %ecx",		"\x41",				KIND(NONE)),
	INSN(M32,  "aad",		"\xd5\x0a",			KIND(NONE)),
};

static int check(const struct labelled *insn, const u8 *code, unsigned int size, int mode,
		 const struct branch_desc *want)
{
	struct branch_desc got;

	memset(&got, 1, sizeof(got));
	x86_branch_classify(code, size, ADDR, mode == M64, &got);
	if (got.kind == want->kind && got.len == want->len && got.target == want->target &&
	    got.conditional == want->conditional && got.indirect == want->indirect)
		return 0;

	pr_debug("%s, %u bytes of %d-bit code: ", insn->text, size, mode == M64 ? 64 : 32);
	pr_debug("kind %d, length %d, target %#" PRIx64 ", conditional %d, indirect %d\n",
		 got.kind, got.len, got.target, got.conditional, got.indirect);
	return 1;
}

/* What follows an instruction must not matter, so try it alone and before returns. */
static int check_mode(int mode)
{
	const struct labelled *insn;
	u8 code[PADDED_SIZE];
	int wrong = 0;

	for (insn = labelled; insn < labelled + ARRAY_SIZE(labelled); insn++) {
		if (!(insn->modes & mode))
			continue;
		memset(code, 0xc3, sizeof(code));
		memcpy(code, insn->code, insn->desc.len);
		wrong += check(insn, code, insn->desc.len, mode, &insn->desc);
		wrong += check(insn, code, sizeof(code), mode, &insn->desc);
	}
	return wrong ? TEST_FAIL : TEST_OK;
}

static int test__code64(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check_mode(M64);
}

static int test__code32(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check_mode(M32);
}

static int test__cut_short(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct branch_desc unknown;
	const struct labelled *insn;
	int wrong = 0;

	for (insn = labelled; insn < labelled + ARRAY_SIZE(labelled); insn++) {
		for (unsigned int size = 0; size < insn->desc.len; size++) {
			if (insn->modes & M32)
				wrong += check(insn, (const u8 *)insn->code, size, M32, &unknown);
			if (insn->modes & M64)
				wrong += check(insn, (const u8 *)insn->code, size, M64, &unknown);
		}
	}
	return wrong ? TEST_FAIL : TEST_OK;
}

static struct test_case tests__x86_branch_classify[] = {
	TEST_CASE("x86 classifier: labelled 64-bit code", code64),
	TEST_CASE("x86 classifier: labelled 32-bit code", code32),
	TEST_CASE("x86 classifier: an instruction cut short is unknown", cut_short),
	{ .name = NULL }
};

struct test_suite suite__x86_branch_classify = {
	.desc = "Branch stacks: x86 classifier",
	.test_cases = tests__x86_branch_classify,
};
