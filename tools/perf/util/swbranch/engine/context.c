// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/kernel.h>

#include "context.h"

void context__follow(struct context *context, struct runahead *engine,
		     const struct runahead_branch *branch)
{
	bool is_call = branch->kind == BRANCH_KIND_CALL;
	struct user_regs_struct regs;
	u64 sp;

	if (branch->kind == BRANCH_KIND_JUMP && !branch->indirect)
		return;

	/* Drop the calls that a return, a longjmp() or an exception has unwound. */
	runahead__regs(engine, &regs);
	sp = arch_regs__sp(&regs) + (is_call ? ARCH_CALL_STACK_BYTES : 0);
	/* If calls push nothing (arm64), a call that has returned has this very stack pointer. */
	sp += !ARCH_CALL_STACK_BYTES && branch->kind != BRANCH_KIND_JUMP;
	while (context->nr_calls && context->calls[context->nr_calls - 1].sp < sp)
		context->nr_calls--;

	if (!is_call)
		return;
	if (context->nr_calls == MAX_OPEN_CALLS)
		memmove(context->calls, context->calls + 1,
			--context->nr_calls * sizeof(*context->calls));
	context->calls[context->nr_calls++] = (struct open_call) {
		.return_address	= branch->from + branch->len,
		.sp		= arch_regs__sp(&regs),
		.frame		= arch_regs__frame(&regs),
	};
}

static u32 walk_frames(const struct context *context, struct runahead *engine,
		       const struct user_regs_struct *regs, u64 *chain, u32 room)
{
	u64 frame = context->nr_calls ? context->calls[0].frame : arch_regs__frame(regs);
	u64 floor = arch_regs__sp(regs), words[2];
	u32 nr = 0;

	chain[nr++] = arch_regs__ip(regs);
	for (unsigned int i = context->nr_calls; i-- && nr < room;)
		chain[nr++] = context->calls[i].return_address;

	while (nr < room && frame >= floor &&
	       runahead__read(engine, frame, words, sizeof(words)) == sizeof(words)) {
		chain[nr++] = arch__return_address(words[1]);
		floor = frame + sizeof(words);
		frame = words[0];
	}
	return nr;
}

void context__save(const struct context *context, struct runahead *engine, struct draft *draft,
		   const struct draft_layout *layout)
{
	runahead__regs(engine, &draft->regs);
	if (layout->max_chain)
		draft->chain_size = walk_frames(context, engine, &draft->regs,
						draft__chain(draft, layout), layout->max_chain);
	if (layout->max_stack)
		draft->stack_size = runahead__read(engine, arch_regs__sp(&draft->regs),
						   draft__stack(draft, layout), layout->max_stack);
}
