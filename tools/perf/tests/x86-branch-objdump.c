// SPDX-License-Identifier: GPL-2.0
/*
 * The x86 branch classifier against objdump, on every instruction of real
 * libraries. What is expected comes from objdump's text alone.
 */
#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <subcmd/run-command.h>

#include "../../arch/x86/include/asm/insn-branch.h"
#include "debug.h"
#include "tests.h"

#define MIN_INSNS	50000
#define MAX_SHOWN	20
#define FWAIT		0x9b

#define LIB64(name)	"/usr/{lib/x86_64-linux-gnu,lib64}/" name
#define LIB32(name)	"/usr/{lib/i386-linux-gnu,lib32}/" name

/* The first pattern that matches a mnemonic decides. */
static const struct {
	const char	*pattern;
	u8		kind;
	bool		conditional;
} mnemonics[] = {
	{ "?(l)jmp*",			BRANCH_KIND_JUMP,	false },
	{ "@(j|loop)*",			BRANCH_KIND_JUMP,	true },
	{ "?(l)call*",			BRANCH_KIND_CALL,	false },
	{ "?(l)ret*",			BRANCH_KIND_RETURN,	false },
	{ "@(sys|vm|vmm)@(call|enter)",	BRANCH_KIND_SYSCALL,	false },
	{ "sys@(ret|exit)*",		BRANCH_KIND_SYSRET,	false },
	{ "@(int?([13o])|icebp)",	BRANCH_KIND_IRQ,	false },
	{ "@(i|ui|e)ret*",		BRANCH_KIND_ERET,	false },
};

static bool is_prefix(const char *word)
{
	static const char * const prefixes[] = {
		"addr", "bnd", "cs ", "data", "ds ", "notrack", "rep", "rex",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!strncmp(word, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return false;
}

static void describe_text(const char *text, struct branch_desc *desc)
{
	char mnemonic[32] = "", operand[32] = "";

	while (is_prefix(text) && strchr(text, ' '))
		text = strchr(text, ' ') + 1;
	desc->kind = BRANCH_KIND_NONE;
	if (sscanf(text, "%31s %31s", mnemonic, operand) < 1)
		return;

	for (size_t i = 0; i < ARRAY_SIZE(mnemonics); i++) {
		if (fnmatch(mnemonics[i].pattern, mnemonic, FNM_EXTMATCH))
			continue;
		desc->kind = mnemonics[i].kind;
		desc->conditional = mnemonics[i].conditional;
		break;
	}
	if (desc->kind != BRANCH_KIND_JUMP && desc->kind != BRANCH_KIND_CALL)
		return;

	desc->indirect = operand[0] == '*';
	if (!desc->indirect)
		desc->target = strtoull(operand, NULL, 16);
}

/* "  ADDRESS:\tBYTES\tTEXT". Returns 1 if the classifier agrees, 0 if not, -1 for other lines. */
static int check_line(char *line, bool is_64bit)
{
	struct branch_desc got, want = {};
	u8 code[32] = {}, *start = code;
	char *pos, *text;
	u64 addr = strtoull(line, &pos, 16);

	text = strncmp(pos, ":\t", 2) ? NULL : strchr(pos + 2, '\t');
	if (!text)
		return -1;

	for (pos += 2; pos < text && *pos != ' ' && want.len < sizeof(code); pos += 3)
		code[want.len++] = strtoul(pos, NULL, 16);
	describe_text(text + 1, &want);

	/* objdump prints FWAIT and the x87 instruction after it as one. */
	if (code[0] == FWAIT && want.len > 1) {
		start++;
		want.len--;
	}

	x86_branch_classify(start, sizeof(code) - 1, addr, is_64bit, &got);
	return got.kind == want.kind && got.len == want.len && got.target == want.target &&
	       got.conditional == want.conditional && got.indirect == want.indirect;
}

static int check_file(const char *path, bool is_64bit)
{
	const char *argv[5] = { test_objdump_path, "-d", "--insn-width=16", path };
	struct child_process objdump = { .argv = argv, .out = -1 };
	unsigned long insns = 0, wrong = 0;
	char *line = NULL;
	size_t size;
	FILE *out;

	TEST_ASSERT_VAL("cannot run objdump", !start_command(&objdump));
	out = fdopen(objdump.out, "r");
	TEST_ASSERT_VAL("cannot read from objdump", out);

	while (getline(&line, &size, out) > 0) {
		int agrees = check_line(line, is_64bit);

		insns += agrees >= 0;
		if (!agrees && wrong++ < MAX_SHOWN)
			pr_debug("disagreement: %s", line);
	}
	free(line);
	fclose(out);

	pr_debug("%s: %lu instructions, %lu disagreements\n", path, insns, wrong);
	TEST_ASSERT_VAL("objdump failed", !finish_command(&objdump));
	TEST_ASSERT_VAL("too few instructions", insns >= MIN_INSNS);
	return wrong ? TEST_FAIL : TEST_OK;
}

static int check_library(const char *pattern, bool is_64bit)
{
	glob_t found;
	int ret;

	if (glob(pattern, GLOB_BRACE, NULL, &found))
		return TEST_SKIP;
	ret = check_file(found.gl_pathv[0], is_64bit);
	globfree(&found);
	return ret;
}

static int test__libc64(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check_library(LIB64("libc.so.6"), true);
}

static int test__libc32(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check_library(LIB32("libc.so.6"), false);
}

/* A video decoder, mostly SSE, AVX2 and AVX-512 assembly. */
static int test__dav1d(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check_library(LIB64("libdav1d.so.*"), true);
}

static struct test_case tests__x86_branch_objdump[] = {
	TEST_CASE_REASON("x86 classifier agrees with objdump: 64-bit libc", libc64,
			 "no x86-64 libc"),
	TEST_CASE_REASON("x86 classifier agrees with objdump: 32-bit libc", libc32,
			 "no i386 libc"),
	TEST_CASE_REASON("x86 classifier agrees with objdump: libdav1d", dav1d,
			 "no x86-64 libdav1d"),
	{ .name = NULL }
};

struct test_suite suite__x86_branch_objdump = {
	.desc = "Branch stacks: x86 classifier against objdump",
	.test_cases = tests__x86_branch_objdump,
};
