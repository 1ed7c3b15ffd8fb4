/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a powerpc instruction does to the flow of control.
 *
 * perf builds this too, on every host, so it includes only what tools/ has.
 */
#ifndef _ASM_POWERPC_INSN_BRANCH_H
#define _ASM_POWERPC_INSN_BRANCH_H

#include <linux/branch_desc.h>
#include <linux/types.h>

void ppc_branch_classify(u32 insn, u64 addr, struct branch_desc *desc);

#endif /* _ASM_POWERPC_INSN_BRANCH_H */
