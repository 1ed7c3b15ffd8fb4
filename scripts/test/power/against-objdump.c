// SPDX-License-Identifier: GPL-2.0
/*
 * Compare the powerpc branch classifier with little-endian "objdump -d" output
 * on stdin, going by the mnemonic and the operands. With "generate", write the
 * words that cover the branch encodings instead.
 */
#include <endian.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <asm/insn-branch.h>

static void emit(u32 insn)
{
	insn = htole32(insn);
	fwrite(&insn, sizeof(insn), 1, stdout);
}

static void generate(void)
{
	static const u32 edges[] = { 0, 4, 0x7ffc, 0x8000, 0xfffc };
	u32 low, bo_bi, bh, i;

	/* I-form: AA and LK, with each displacement bit and a stride through the rest. */
	for (low = 0; low < 4; low++) {
		for (i = 2; i < 26; i++)
			emit(18U << 26 | 1U << i | low);
		for (i = 0; i < 1U << 24; i += 1021)
			emit(18U << 26 | i << 2 | low);
	}
	/* B-form: every displacement, then every BO, BI, AA and LK. */
	for (i = 0; i < 1U << 16; i++)
		emit(16U << 26 | 12 << 21 | i);
	for (bo_bi = 0; bo_bi < 1024; bo_bi++) {
		for (i = 0; i < 4 * sizeof(edges) / sizeof(*edges); i++)
			emit(16U << 26 | bo_bi << 16 | edges[i / 4] | i % 4);
	}
	/* XL-form: every BO, BI, BH and LK of the branches, then every other opcode. */
	for (bo_bi = 0; bo_bi < 1024; bo_bi++) {
		for (bh = 0; bh < 4; bh++) {
			for (low = 0; low < 2; low++) {
				i = 19U << 26 | bo_bi << 16 | bh << 11 | low;
				emit(i | 16 << 1);
				emit(i | 528 << 1);
				emit(i | 560 << 1);
			}
		}
	}
	for (i = 0; i < 1U << 12; i++) {
		emit(19U << 26 | i);
		emit(17U << 26 | i);
	}
	/* Every primary opcode. Opcode 1 is a prefix, and takes the next word as its suffix. */
	for (i = 0; i < 64; i++)
		emit(i << 26 | (i == 1 ? 0x2000000 : 0));
	emit(0x06000000);	/* pli r3,0 */
	emit(0x38600000);
}

#define CONDITIONS "|c|lt|le|eq|ge|gt|ne|so|ns|dnz[tf]?|dz[tf]?"

enum { CONDITION = 1, REGISTER, LINK, ABSOLUTE, NR_PARTS };

static regex_t branch, eret;

static bool part_is(const char *name, const regmatch_t *part, const char *text)
{
	return part->rm_eo - part->rm_so == (int)strlen(text) &&
	       (!*text || !strncmp(name + part->rm_so, text, strlen(text)));
}

static struct branch_desc from_text(const char *name, const char *operands)
{
	struct branch_desc desc = { .kind = BRANCH_KIND_NONE };
	regmatch_t parts[NR_PARTS];
	const char *last;

	if (!strcmp(name, "sc") || !strcmp(name, "scv"))
		desc.kind = BRANCH_KIND_SYSCALL;
	else if (!strcmp(name, "rfscv"))
		desc.kind = BRANCH_KIND_SYSRET;
	else if (!regexec(&eret, name, 0, NULL, 0))
		desc.kind = BRANCH_KIND_ERET;
	if (name[0] != 'b' || regexec(&branch, name, NR_PARTS, parts, 0))
		return desc;

	/* The plain "bc" forms show BO as a number, and 20 is "always". */
	desc.conditional = part_is(name, &parts[CONDITION], "c") ? atoi(operands) != 20 :
			   !part_is(name, &parts[CONDITION], "");

	if (part_is(name, &parts[LINK], "l"))
		desc.kind = BRANCH_KIND_CALL;
	else if (part_is(name, &parts[REGISTER], "lr"))
		desc.kind = BRANCH_KIND_RETURN;
	else
		desc.kind = BRANCH_KIND_JUMP;

	if (part_is(name, &parts[REGISTER], "")) {
		last = strrchr(operands, ',');
		desc.target = strtoull(last ? last + 1 : operands, NULL, 16);
		/* objdump shows an absolute target as 32 bits. */
		if (part_is(name, &parts[ABSOLUTE], "a"))
			desc.target = (s32)desc.target;
	} else {
		desc.indirect = desc.kind != BRANCH_KIND_RETURN;
	}
	return desc;
}

int main(int argc, char **argv)
{
	unsigned long branches = 0, others = 0, invalid = 0, wrong = 0;
	char line[1024];

	if (argc == 2 && !strcmp(argv[1], "generate")) {
		generate();
		return 0;
	}
	if (regcomp(&branch, "^b(" CONDITIONS ")(|lr|ctr|tar)(l?)(a?)[+-]?$", REG_EXTENDED) ||
	    regcomp(&eret, "^([hu]?rfid|rfebb|rf(|c|d|g|mc)i)$", REG_EXTENDED))
		return 2;

	while (fgets(line, sizeof(line), stdin)) {
		char name[32], operands[128] = "";
		struct branch_desc want, got;
		unsigned long long addr;
		u8 b[4];

		if (sscanf(line, "%llx: %hhx %hhx %hhx %hhx %31s %127s", &addr, b, b + 1, b + 2,
			   b + 3, name, operands) < 6)
			continue;
		if (!strcmp(name, ".long")) {
			invalid++;
			continue;
		}
		want = from_text(name, operands);
		ppc_branch_classify((u32)b[3] << 24 | b[2] << 16 | b[1] << 8 | b[0], addr, &got);
		if ((got.kind != want.kind || got.conditional != want.conditional ||
		     got.indirect != want.indirect || got.target != want.target) && wrong++ < 10)
			printf("kind %d, conditional %d, indirect %d, target %#llx: %s", got.kind,
			       got.conditional, got.indirect, (unsigned long long)got.target, line);
		branches += want.kind != BRANCH_KIND_NONE;
		others += want.kind == BRANCH_KIND_NONE;
	}
	printf("%lu branches, %lu other instructions, %lu invalid words: %lu differ\n",
	       branches, others, invalid, wrong);
	return wrong || branches < 1000;
}
