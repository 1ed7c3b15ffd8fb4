// SPDX-License-Identifier: GPL-2.0
/*
 * Describing recorded branches, from their recorded types and their binaries.
 */
#include <stdlib.h>
#include <linux/branch_filter.h>
#include <linux/zalloc.h>

#include "util/branch-stack/binary/decoder.h"
#include "util/branch.h"

struct branch_decoder *branch_decoder__new(void)
{
	struct branch_decoder *decoder = zalloc(sizeof(*decoder));

	if (decoder)
		branch_objects__init(&decoder->objects);
	return decoder;
}

void branch_decoder__delete(struct branch_decoder *decoder)
{
	if (!decoder)
		return;
	branch_objects__exit(&decoder->objects);
	free(decoder->stack);
	free(decoder);
}

static const struct branch_desc recorded_types[PERF_BR_MAX] = {
	[PERF_BR_COND]		= { .kind = BRANCH_KIND_JUMP, .conditional = true },
	[PERF_BR_UNCOND]	= { .kind = BRANCH_KIND_JUMP },
	[PERF_BR_IND]		= { .kind = BRANCH_KIND_JUMP, .indirect = true },
	[PERF_BR_CALL]		= { .kind = BRANCH_KIND_CALL },
	[PERF_BR_IND_CALL]	= { .kind = BRANCH_KIND_CALL, .indirect = true },
	[PERF_BR_RET]		= { .kind = BRANCH_KIND_RETURN },
	[PERF_BR_SYSCALL]	= { .kind = BRANCH_KIND_SYSCALL },
	[PERF_BR_SYSRET]	= { .kind = BRANCH_KIND_SYSRET },
	[PERF_BR_COND_CALL]	= { .kind = BRANCH_KIND_CALL, .conditional = true },
	[PERF_BR_COND_RET]	= { .kind = BRANCH_KIND_RETURN, .conditional = true },
	[PERF_BR_ERET]		= { .kind = BRANCH_KIND_ERET },
	[PERF_BR_IRQ]		= { .kind = BRANCH_KIND_IRQ },
	[PERF_BR_SERROR]	= { .kind = BRANCH_KIND_IRQ },
	[PERF_BR_EXTEND_ABI]	= { .kind = BRANCH_KIND_IRQ },
};

/* Could the instruction at @offset have made this branch? */
static bool explains(const struct branch_desc *insn, u64 offset, const struct branch_entry *entry)
{
	if (entry->flags.not_taken)
		return insn->conditional;
	if (!branch_desc_is_direct(insn) || !entry->to)
		return branch_desc_is_branch(insn);
	/* Compare 32 bits, as a 32-bit program's targets wrap. POWER also has absolute targets. */
	return (u32)(insn->target - offset) == (u32)(entry->to - entry->from) ||
	       insn->target == entry->to;
}

static void describe_from_binary(struct branch_decoder *decoder, struct branch_object *object,
				 u64 offset, const struct branch_entry *entry,
				 struct branch_desc *desc)
{
	u64 kernel_start = decoder->objects.kernel_start;
	bool to_kernel = entry->to >= kernel_start;

	*desc = *branch_objects__insn(&decoder->objects, object, offset);
	if (desc->kind == BRANCH_KIND_UNKNOWN || desc->kind == BRANCH_KIND_SYSCALL)
		return;

	if (to_kernel && entry->from < kernel_start) {
		if (desc->kind != BRANCH_KIND_IRQ)
			*desc = recorded_types[PERF_BR_IRQ];
		return;
	}
	/* Accept any call in kernel code: a module's binary lacks the targets of its calls. */
	if (explains(desc, offset, entry) || (object->patched && desc->kind == BRANCH_KIND_CALL)) {
		object->confirmed++;
		/* Returns and indirect branches fit any target: distrust them in a wrong binary. */
		if (!branch_desc_is_direct(desc) && branch_object__mismatched(object))
			*desc = recorded_types[PERF_BR_UNKNOWN];
		return;
	}

	/*
	 * Count against the binary only a source that is no branch, as most are in a
	 * wrong binary. A branch with another target may just have been recorded wrongly.
	 */
	if (!to_kernel && !object->patched && !branch_desc_is_branch(desc))
		object->contradicted++;
	*desc = recorded_types[to_kernel && !object->patched ? PERF_BR_IRQ : PERF_BR_UNKNOWN];
}

void branch_entry__describe(const struct branch_entry *entry, struct branch_desc *desc)
{
	*desc = recorded_types[entry->flags.type];
	if (entry->flags.abort)
		*desc = (struct branch_desc) { .kind = BRANCH_KIND_ABORT };
}

void branch_decoder__describe_entry(struct branch_decoder *decoder, struct branch_object *object,
				    u64 offset, const struct branch_entry *entry,
				    struct branch_desc *desc)
{
	struct branch_desc decoded;

	branch_entry__describe(entry, desc);
	if (desc->kind == BRANCH_KIND_ABORT)
		return;

	describe_from_binary(decoder, object, offset, entry, &decoded);
	if (desc->kind == BRANCH_KIND_UNKNOWN ||
	    branch_desc_perf_type(&decoded) == entry->flags.type)
		*desc = decoded;
}

u8 branch_decoder__type(struct branch_decoder *decoder, struct branch_object *object, u64 offset,
			const struct branch_entry *entry)
{
	struct branch_desc desc;

	if (entry->flags.type != PERF_BR_UNKNOWN)
		return entry->flags.type;
	branch_decoder__describe_entry(decoder, object, offset, entry, &desc);
	return branch_desc_perf_type(&desc);
}
