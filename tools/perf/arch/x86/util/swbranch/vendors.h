/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RUNAHEAD_VENDORS_H
#define __PERF_RUNAHEAD_VENDORS_H

#include "allowlist.h"

/**
 * ra_insn__depends_on_vendor() - Whether Intel and AMD may read an encoding differently.
 * @insn: the decoded instruction
 *
 * Zydis decodes as Intel does. The engine relies on it for an instruction's
 * length, for the memory that it touches and for whether it exists at all.
 *
 * A result that differs, such as an undefined flag or the last bits of rcpps,
 * does not count: the real CPU computes it.
 *
 * Return: true if the manuals disagree about @insn, or leave its meaning open.
 */
bool ra_insn__depends_on_vendor(const struct ra_insn *insn);

#endif /* __PERF_RUNAHEAD_VENDORS_H */
