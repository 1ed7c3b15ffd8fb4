// SPDX-License-Identifier: GPL-2.0
#include <linux/bitmap.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <stdlib.h>
#include <string.h>

#include "encodings.h"

#define MAX_FORMS	32768
#define SHAPE_BITS	26

typedef void (*visitor)(const struct encoding *encoding);

static struct encoding all_forms[MAX_FORMS];
static size_t nr_forms, nr_legacy_forms;

/* Visit @head followed by each opcode and each ModRM byte that can select an instruction. */
static void walk_map(visitor visit, const u8 *head, size_t size, bool all_registers)
{
	struct encoding e = {};

	memcpy(e.bytes, head, size);
	for (int opcode = 0; opcode < 256; opcode++) {
		e.bytes[size] = opcode;
		for (int reg = 0; reg < 8; reg++) {
			/* With a SIB byte, which gathers need: (%rbx,%rcx). */
			e.bytes[size + 1] = reg << 3 | 4;
			e.bytes[size + 2] = 0x0b;
			visit(&e);
			for (int rm = 0; rm < (all_registers ? 8 : 2); rm++) {
				e.bytes[size + 1] = 0xc0 | reg << 3 | (all_registers ? rm : 2 * rm);
				visit(&e);
			}
		}
	}
}

static void walk_legacy(visitor visit)
{
	static const char * const prefixes[] = { "", "\x66", "\xf2", "\xf3", "\x67" };
	static const char * const maps[] = { "", "\x0f", "\x0f\x38", "\x0f\x3a" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes) * ARRAY_SIZE(maps) * 2; i++) {
		char head[8], *end = stpcpy(head, prefixes[i / 2 / ARRAY_SIZE(maps)]);

		end = stpcpy(stpcpy(end, i % 2 ? "\x48" : ""), maps[i / 2 % ARRAY_SIZE(maps)]);
		walk_map(visit, (u8 *)head, end - head, true);
	}

	/* 3DNow! has its opcode last. */
	for (int opcode = 0; opcode < 256; opcode++)
		visit(&(struct encoding) { { 0x0f, 0x0f, 0xc1, opcode } });
}

void encodings__walk(visitor visit)
{
	/* EVEX's last byte: each length, masked; unmasked; broadcast or rounding; eviction hint. */
	static const u8 evex[] = { 0x09, 0x29, 0x49, 0x08, 0x48, 0x58, 0x88 };

	walk_legacy(visit);

	for (int bits = 0; bits < 16; bits++) {
		/* W, no second source, L and the implied prefix */
		u8 last = (bits & 8) << 4 | 0x78 | (bits & 7);

		for (int map = 1; map <= 3; map++) {
			walk_map(visit, (u8[]) { 0xc4, 0xe0 | map, last }, 3, false);
			walk_map(visit, (u8[]) { 0x8f, 0xe7 + map, last }, 3, false);
		}
		/* In EVEX, the bit that was L is clear only for Knights Corner. */
		for (int map = 1; map <= 6; map++) {
			for (size_t i = 0; i < ARRAY_SIZE(evex); i++)
				walk_map(visit, (u8[]) { 0x62, 0xf0 | map, last, evex[i] }, 4,
					 false);
		}
	}
}

static void add_if_new(const struct encoding *encoding)
{
	static DECLARE_BITMAP(seen, 1 << SHAPE_BITS);
	const ZydisDecodedOperand *operand;
	struct ra_insn insn;
	u64 shape;

	if (!ZYAN_SUCCESS(ra_insn__decode(&insn, encoding->bytes, sizeof(encoding->bytes))))
		return;

	shape = insn.info.mnemonic << 16 | insn.info.encoding << 8 | insn.info.opcode;
	for (operand = insn.operands; operand < insn.end; operand++)
		shape = (shape ^ shape >> 29) * GOLDEN_RATIO_64 + operand->size * 8 + operand->type;
	if (__test_and_set_bit(hash_64(shape, SHAPE_BITS), seen) || nr_forms == MAX_FORMS)
		return;

	all_forms[nr_forms++] = *encoding;
	if (insn.info.meta.isa_ext == ZYDIS_ISA_EXT_BASE &&
	    insn.info.opcode_map <= ZYDIS_OPCODE_MAP_0F)
		nr_legacy_forms = nr_forms;
}

size_t encodings__forms(const struct encoding **forms)
{
	if (!nr_forms)
		encodings__walk(add_if_new);
	*forms = all_forms;
	return nr_forms;
}

void encodings__random(struct encoding *encoding)
{
	static const u8 prefixes[] = { 0x2e, 0x36, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3 };
	const struct encoding *forms;
	size_t nr = encodings__forms(&forms);
	u8 *bytes = encoding->bytes;
	struct ra_insn insn;
	size_t keep;

	/* Favour the integer forms: they are few, but have most of the special cases. */
	*encoding = forms[random_below(random_below(2) ? nr : nr_legacy_forms)];
	ra_insn__decode(&insn, bytes, sizeof(encoding->bytes));

	keep = insn.info.raw.imm[0].size ? insn.info.raw.imm[0].offset : insn.info.length;
	if (insn.info.attributes & ZYDIS_ATTRIB_HAS_MODRM)
		keep = insn.info.raw.modrm.offset + random_below(2);
	random_fill(bytes + keep, sizeof(encoding->bytes) - keep);

	while (keep && !random_below(2))
		bytes[random_below(keep)] ^= 1 << random_below(8);
	while (!random_below(3)) {
		memmove(bytes + 1, bytes, sizeof(encoding->bytes) - 1);
		bytes[0] = random_below(2) ? 0x40 + random_below(16) :
			   prefixes[random_below(sizeof(prefixes))];
	}
}
