/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The x86 branch classifier. perf builds it too, on every architecture.
 */
#ifndef _ASM_X86_INSN_BRANCH_H
#define _ASM_X86_INSN_BRANCH_H

#include <linux/branch_desc.h>
#include <linux/types.h>

void x86_branch_classify(const u8 *code, unsigned int size, u64 addr, bool is_64bit,
			 struct branch_desc *desc);

#endif /* _ASM_X86_INSN_BRANCH_H */
