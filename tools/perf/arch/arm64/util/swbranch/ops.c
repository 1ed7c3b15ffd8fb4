// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "../../../../../arch/arm64/include/asm/insn-branch.h"
#include "ops.h"

static enum runahead_end refuse(struct ra_cpu *cpu __maybe_unused, u32 insn __maybe_unused)
{
	return RUNAHEAD_END_INSTRUCTION;
}

static ra_run_fn *find_function(u32 insn)
{
	static const struct ra_form * const tables[] = {
		ra_load_forms, ra_system_forms, ra_atomic_forms, ra_structure_forms, ra_sve_forms,
		ra_copy_forms,
	};

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct ra_form *form = tables[i]; form->run; form++) {
			if ((insn & form->mask) == form->value)
				return form->run;
		}
	}
	return refuse;
}

/*
 * Make a stub that was just written through the writable mapping safe to run at @runnable.
 *
 * The barrier completes those writes. The builtin then does what the kernel's
 * caches_clean_inval_pou() does: dc cvau, dsb ish, ic ivau, dsb ish and isb, less
 * what CTR_EL0 says is not needed. It gets the address that will be run, because an
 * instruction cache may be indexed by it. The invalidation reaches every CPU, and
 * a thread gets to another one only by an exception return, which is as good as an isb.
 */
static void publish(u8 *runnable)
{
	asm volatile("dsb ishst" : : : "memory");
	__builtin___clear_cache((char *)runnable, (char *)runnable + RA_STUB_SIZE);
}

static void decode(struct ra_ops *ops, struct ra_op *op)
{
	static const u8 types[] = {
		[RA_NOT_NATIVE] = RA_OP_CALL, [RA_NATIVE_INTEGER] = RA_OP_CALL,
		[RA_NATIVE_GUESS] = RA_OP_GUESS, [RA_NATIVE_VECTOR] = RA_OP_VECTOR,
	};
	size_t at = ops->nr_stubs * RA_STUB_SIZE;
	enum ra_native native;

	arm64_branch_classify(op->insn, 0, &op->desc);
	if (branch_desc_is_branch(&op->desc)) {
		op->type = RA_OP_BRANCH;
		return;
	}

	native = ra_native__write_stub(op->insn, (u32 *)(ops->writable + at));
	op->type = types[native];
	if (native == RA_NOT_NATIVE) {
		op->run = find_function(op->insn);
		return;
	}
	publish(ops->runnable + at);
	op->run = (ra_run_fn *)(ops->runnable + at);
	ops->nr_stubs++;
}

const struct ra_op *ra_ops__add(struct ra_ops *ops, u32 insn)
{
	struct ra_op *op;

	if (ops->nr == RA_MAX_OPS) {
		memset(ops->slots, 0, sizeof(ops->slots));
		ops->nr = 0;
		ops->nr_stubs = 0;
	}

	op = ra_ops__slot(ops, insn);
	op->insn = insn;
	decode(ops, op);
	ops->nr++;
	return op;
}
