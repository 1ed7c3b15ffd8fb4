// SPDX-License-Identifier: GPL-2.0
/*
 * Compare the arm64 branch classifier with "llvm-objdump -d" output on stdin, going
 * by the mnemonic and the operands. With an argument, do something else instead:
 *
 *   generate	write the words that cover the branch encodings
 *   types	print each branch's address, its kind in a BRBE record, our type, its target
 *   integer	write each distinct word that the engine's stubs of that kind contain
 *   vector	likewise
 */
#include <endian.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <asm/insn-branch.h>
#include <linux/branch_filter.h>
#include <linux/kernel.h>

#include "native.h"

static void emit(u32 insn)
{
	insn = htole32(insn);
	fwrite(&insn, sizeof(insn), 1, stdout);
}

static int generate(void)
{
	/* Bits 20:16 and 9:5 are operands, but for branches to a register. */
	const u32 operands = 0x001f03e0, group = 0x1c000000, opcodes = ~(operands | group);
	u32 bits = 0;

	do {
		emit(0x14000000 | bits | (mrand48() & operands));
		bits = (bits - opcodes) & opcodes;
	} while (bits);

	for (bits = 0; bits < 1 << 20; bits++)
		emit(0xd61f0000 | bits >> 16 << 21 | (bits & 0xffff));
	return 0;
}

/* Every opcode, with 31 in the two fields that can make that the stack pointer. */
static int emit_stubs(bool vector)
{
	u8 *seen = calloc(1U << 29, 1);

	for (u64 insn = 0x3ff; seen && insn <= UINT32_MAX; insn += 0x400) {
		u32 stub[RA_STUB_INSNS] = {};
		enum ra_native how = ra_native__write_stub(insn, stub);
		bool is_vector = how == RA_NATIVE_VECTOR;

		if (how == RA_NOT_NATIVE || is_vector != vector)
			continue;
		for (u32 *word = stub; word < stub + RA_STUB_INSNS && *word; word++) {
			if (!(seen[*word / 8] & 1 << *word % 8))
				emit(*word);
			seen[*word / 8] |= 1 << *word % 8;
		}
	}
	return !seen;
}

/* Each with the name that Arm gives such a branch in a BRBE record. */
static struct rule {
	const char		*mnemonics;
	const char		*record;
	struct branch_desc	desc;
	regex_t			regex;
} rules[] = {
	{ "^b$", "DIRECT_UNCOND", { .kind = BRANCH_KIND_JUMP } },
	{ "^bl$", "DIRECT_LINK", { .kind = BRANCH_KIND_CALL } },
	{ "^(bc?\\...|[ct]bn?z|cb[bh]?(gt|ge|hi|hs|eq|ne|lt|lo))$", "DIRECT_COND",
	  { .kind = BRANCH_KIND_JUMP, .conditional = true } },
	{ "^br(a[ab]z?)?$", "INDIRECT", { .kind = BRANCH_KIND_JUMP, .indirect = true } },
	{ "^blr(a[ab]z?)?$", "INDIRECT_LINK", { .kind = BRANCH_KIND_CALL, .indirect = true } },
	{ "^ret(a[ab](sppcr?)?)?$", "RET", { .kind = BRANCH_KIND_RETURN } },
	{ "^(svc|hvc|smc)$", "CALL", { .kind = BRANCH_KIND_SYSCALL } },
	{ "^eret(a[ab])?$", "ERET", { .kind = BRANCH_KIND_ERET } },
	{ "", NULL, { .kind = BRANCH_KIND_NONE } },
};

static const struct rule *find_rule(const char *mnemonic)
{
	const struct rule *rule = rules;

	while (regexec(&rule->regex, mnemonic, 0, NULL, 0))
		rule++;
	return rule;
}

/* It is the last operand, and may be followed by a symbol. */
static u64 target_in(char *operands)
{
	const char *last;

	operands[strcspn(operands, "<")] = '\0';
	last = strrchr(operands, ',');
	return strtoull(last ? last + 1 : operands, NULL, 16);
}

static int compare(bool list)
{
	unsigned long branches = 0, others = 0, wrong = 0;
	char line[4096];

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		if (regcomp(&rules[i].regex, rules[i].mnemonics, REG_EXTENDED | REG_NOSUB))
			return 2;
	}

	while (fgets(line, sizeof(line), stdin)) {
		char mnemonic[32], operands[128] = "";
		struct branch_desc want, got;
		const struct rule *rule;
		unsigned long long addr;
		u32 insn;

		/* What the symbol table marks as data is printed byte by byte. */
		if (sscanf(line, "%llx: %x %31s %127[^\n]", &addr, &insn, mnemonic, operands) < 3 ||
		    strstr(line, "\t."))
			continue;

		rule = find_rule(mnemonic);
		want = rule->desc;
		if (branch_desc_is_direct(&want))
			want.target = target_in(operands);
		arm64_branch_classify(insn, addr, &got);

		if (list && rule->record)
			printf("%#llx %s %d %#llx\n", addr, rule->record,
			       branch_desc_perf_type(&got), (unsigned long long)want.target);
		if ((got.kind != want.kind || got.conditional != want.conditional ||
		     got.indirect != want.indirect || got.target != want.target) && wrong++ < 10)
			fprintf(stderr, "kind %d, conditional %d, indirect %d, target %#llx: %s",
				got.kind, got.conditional, got.indirect,
				(unsigned long long)got.target, line);
		branches += !!rule->record;
		others += !rule->record;
	}
	fprintf(stderr, "%lu branches, %lu other words: %lu differ\n", branches, others, wrong);
	return wrong || branches < 1000;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "generate"))
		return generate();
	if (!strcmp(mode, "integer") || !strcmp(mode, "vector"))
		return emit_stubs(*mode == 'v');
	return compare(!strcmp(mode, "types"));
}
