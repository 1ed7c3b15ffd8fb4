/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every form of every instruction, found by walking the opcode maps, and random
 * variations on them.
 */
#ifndef __PERF_TESTS_ENCODINGS_H
#define __PERF_TESTS_ENCODINGS_H

#include "../../util/swbranch/allowlist.h"

struct encoding {
	u8	bytes[RA_MAX_INSN_SIZE];
};

/* Call @visit with each candidate in the opcode maps. Most are no instruction. */
void encodings__walk(void (*visit)(const struct encoding *encoding));
/* Points *@forms to one encoding for each mnemonic and shape of operands. Returns how many. */
size_t encodings__forms(const struct encoding **forms);
/* One of those, often with other prefixes, registers or constants. It may be invalid. */
void encodings__random(struct encoding *encoding);

/* The same numbers in every run, unless RUNAHEAD_SEED in the environment picks others. */
u64 random_u64(void);
void random_fill(void *buf, size_t size);

static inline u64 random_below(u64 limit)
{
	return random_u64() % limit;
}

#endif /* __PERF_TESTS_ENCODINGS_H */
