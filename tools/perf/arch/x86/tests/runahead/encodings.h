/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every form of every instruction, found by walking the opcode maps, and random
 * variations on them.
 */
#ifndef __PERF_TESTS_ENCODINGS_H
#define __PERF_TESTS_ENCODINGS_H

#include "../../util/swbranch/allowlist.h"
#include "tests/runahead/chance.h"

struct encoding {
	u8	bytes[RA_MAX_INSN_SIZE];
};

/* Call @visit with each candidate in the opcode maps. Most are no instruction. */
void encodings__walk(void (*visit)(const struct encoding *encoding));
/* Points *@forms to one encoding for each mnemonic and shape of operands. Returns how many. */
size_t encodings__forms(const struct encoding **forms);
/* A random form, often with other prefixes, registers or constants. It may be invalid. */
void encodings__random(struct encoding *encoding);

#endif /* __PERF_TESTS_ENCODINGS_H */
