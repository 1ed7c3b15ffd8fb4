// SPDX-License-Identifier: GPL-2.0
/*
 * Turn a block of the thread's instructions into code that does the same to the copy.
 */
#include <linux/kernel.h>

#include "emit.h"
#include "memo.h"
#include "xstate.h"

#define OPCODE_JCC_SHORT	0x70
#define OPCODE_JMP_SHORT	0xeb

/* Copy the instruction, with (@pointer) as its memory operand and @stack in place of rsp. */
static void copy_insn(struct ra_emitter *e, const struct ra_form *form, int pointer, int stack)
{
	const struct ra_native *native = &form->native;

	memcpy(e->at, native->head, sizeof(native->head));
	e->at += native->head_size;
	e->at[-1] |= pointer | stack * native->stack_fields;
	for (int i = native->tail; i < form->length; i++)
		ra_emit__byte(e, e->bytes[i]);
}

static void translate_native(struct ra_emitter *e, const struct ra_form *form)
{
	const struct ra_native *native = &form->native;
	int pointer = 0, stack = 0;

	e->busy = native->used;
	if (form->memory.is_there) {
		ra_emit__access(e, &form->memory);
		pointer = RA_RSI;
		if (native->read & BIT(RA_RSI)) {
			pointer = ra_emit__scratch(e);
			ra_emit__sum(e, pointer, RA_RSI, 0);
		}
	}
	if (native->used & BIT(RA_RSP)) {
		stack = pointer || native->used & BIT(RA_RSI) ? ra_emit__scratch(e) : RA_RSI;
		ra_emit__load(e, stack, RA_RSP);
	}
	for (u32 left = native->read & ~e->loaded & ~BIT(RA_RSP); left; left &= left - 1)
		ra_emit__load(e, __builtin_ctz(left), __builtin_ctz(left));
	for (int i = 0; i < native->nr_vectors; i++)
		ra_emit__vector(e, native->vectors[i], native->is_legacy, false);

	copy_insn(e, form, pointer, stack);

	for (u32 left = native->written; left; left &= left - 1) {
		int reg = __builtin_ctz(left);

		ra_emit__set(e, reg, reg == RA_RSP ? stack : reg);
	}
	for (u32 left = native->written_vectors; left; left &= left - 1)
		ra_emit__vector(e, native->vectors[__builtin_ctz(left)], native->is_legacy, true);
}

static void translate_lea(struct ra_emitter *e, const struct ra_form *form)
{
	int reg = form->first == RA_RSP ? RA_RSI : form->first;

	if (form->width == 16) {
		ra_emit__offset(e, RA_RSI, 64, &form->memory);
		ra_emit__set_low(e, form->first);
		return;
	}
	ra_emit__offset(e, reg, form->width, &form->memory);
	ra_emit__set(e, form->first, reg);
}

/* Returns a real register with the value of the first operand, which is no immediate. */
static int first_operand(struct ra_emitter *e, const struct ra_form *form)
{
	if (!form->memory.is_there)
		return ra_emit__use(e, form->first, RA_RSI);

	ra_emit__access(e, &form->memory);
	ra_emit__read(e, RA_RSI);
	return RA_RSI;
}

static void translate_push(struct ra_emitter *e, const struct ra_form *form)
{
	int slot = form->first;

	/* A memory operand, or rsp itself, must be read before the push moves rsp. */
	if (form->memory.is_there || slot == RA_RSP) {
		slot = RA_RESULT;
		ra_emit__set(e, slot, first_operand(e, form));
	}

	ra_emit__check(e, RA_STUB_PUSH);
	if (slot == RA_NO_REG)
		ra_emit__sum(e, RA_R11, RA_NO_REG, ra_field__value(form->imm, e->bytes));
	else if (slot == RA_RSI)
		ra_emit__load(e, RA_R11, slot);
	ra_emit__write(e, slot == RA_NO_REG || slot == RA_RSI ? RA_R11 :
			  ra_emit__use(e, slot, RA_R11));
}

static void pop(struct ra_emitter *e, int slot)
{
	int reg = slot == RA_RSP || slot > RA_R15 ? RA_RSI : slot;

	ra_emit__check(e, RA_STUB_POP);
	ra_emit__read(e, reg);
	ra_emit__set(e, slot, reg);
}

static void translate_pop(struct ra_emitter *e, const struct ra_form *form)
{
	if (!form->memory.is_there) {
		pop(e, form->first);
		return;
	}
	pop(e, RA_RESULT);
	ra_emit__access(e, &form->memory);
	ra_emit__write(e, ra_emit__use(e, RA_RESULT, RA_R11));
}

static void push_return_address(struct ra_emitter *e)
{
	ra_emit__check(e, RA_STUB_PUSH);
	ra_emit__relative(e, RA_R11, 0);
	ra_emit__write(e, RA_R11);
}

/* Emit a branch's effects on the stack. The target of a return or indirect branch goes in rsi. */
static void prepare_branch(struct ra_emitter *e, const struct ra_form *form)
{
	enum branch_kind kind = form->site.kind;

	if (kind == BRANCH_KIND_RETURN) {
		ra_emit__check(e, RA_STUB_POP);
		ra_emit__read(e, RA_RSI);
		if (!form->imm.size)
			return;
		ra_emit__load(e, RA_R11, RA_RSP);
		ra_emit__sum(e, RA_R11, RA_R11, (u16)ra_field__value(form->imm, e->bytes));
		ra_emit__set(e, RA_RSP, RA_R11);
	} else if (kind == BRANCH_KIND_CALL && form->site.indirect) {
		ra_emit__set(e, RA_RESULT, first_operand(e, form));
		push_return_address(e);
		ra_emit__load(e, RA_RSI, RA_RESULT);
	} else if (kind == BRANCH_KIND_CALL) {
		push_return_address(e);
	} else if (form->site.indirect) {
		ra_emit__sum(e, RA_RSI, first_operand(e, form), 0);
	}
}

static void translate_insn(struct ra_emitter *e, const struct ra_form *form)
{
	switch (form->treatment) {
	case RA_NATIVE:
		translate_native(e, form);
		break;
	case RA_LEA:
		translate_lea(e, form);
		break;
	case RA_PUSH:
		translate_push(e, form);
		break;
	case RA_POP:
		translate_pop(e, form);
		break;
	case RA_LEAVE:
		ra_emit__set(e, RA_RSP, ra_emit__use(e, RA_RBP, RA_NO_REG));
		pop(e, RA_RBP);
		break;
	case RA_BRANCH:
		prepare_branch(e, form);
		break;
	case RA_INTERPRET:
		if (form->memory.is_there) {
			ra_emit__address(e, &form->memory);
			ra_emit__set(e, RA_RESULT, RA_RSI);
		}
		break;
	default:
		break;
	}
}

static void exit_to_c(struct ra_emitter *e, enum ra_exit_kind kind, u32 next)
{
	ra_emit__call(e, RA_STUB_EXIT);
	ra_emit__bytes(e, &(struct ra_exit) { .kind = kind, .next = next }, sizeof(struct ra_exit));
}

/* The jump is in the block, not in the stub, so that the CPU predicts each one separately. */
static void jump_by_lookup(struct ra_emitter *e, int stub)
{
	ra_emit__call(e, stub);
	/* jmp *%r11 */
	ra_emit__bytes(e, "\x41\xff\xe3", 3);
}

static void fall_through(struct ra_emitter *e)
{
	if (e->next < RA_PAGE_SIZE) {
		exit_to_c(e, RA_EXIT_LINK, e->next);
		return;
	}
	ra_emit__relative(e, RA_RSI, 0);
	jump_by_lookup(e, RA_STUB_FIND);
}

static void take_branch(struct ra_emitter *e, const struct ra_form *form)
{
	struct ra_site site = form->site;
	bool is_direct = !site.indirect && site.kind != BRANCH_KIND_RETURN;
	s64 distance = ra_field__value(form->imm, e->bytes);
	u64 target = e->next + distance;
	/* An instruction in two pages belongs to neither, and so is linked to nothing. */
	bool is_near = is_direct && target < RA_PAGE_SIZE && e->next <= RA_PAGE_SIZE;

	site.from = e->next - form->length;
	site.to = is_near ? target : 0;
	if (is_direct && !is_near)
		ra_emit__relative(e, RA_RSI, distance);

	/* movabs $site, %r11 */
	ra_emit__bytes(e, "\x49\xbb", 2);
	ra_emit__bytes(e, &site, sizeof(site));
	if (is_near) {
		ra_emit__call(e, RA_STUB_NEAR);
		exit_to_c(e, RA_EXIT_LINK, target);
	} else {
		jump_by_lookup(e, RA_STUB_FAR);
	}
}

static void branch_on_condition(struct ra_emitter *e, const struct ra_form *form)
{
	u8 *skip;

	if ((form->opcode & 0xf0) == 0xe0) {
		/* loop and jrcxz have no opposites, so they jump over a jump. */
		if (form->memory.is_32bit)
			ra_emit__byte(e, 0x67);
		ra_emit__byte(e, form->opcode);
		ra_emit__byte(e, 2);
		ra_emit__byte(e, OPCODE_JMP_SHORT);
	} else {
		ra_emit__byte(e, OPCODE_JCC_SHORT | ((form->opcode & 0xf) ^ 1));
	}
	skip = e->at++;
	take_branch(e, form);
	*skip = e->at - (skip + 1);
	fall_through(e);
}

/* @last is the block's last instruction, or NULL if the next one is cut by the page's end. */
static void end_block(struct ra_emitter *e, const struct ra_form *last)
{
	if (!last) {
		exit_to_c(e, RA_EXIT_STRADDLE, e->next);
	} else if (last->treatment == RA_BRANCH && last->site.conditional) {
		branch_on_condition(e, last);
	} else if (last->treatment == RA_BRANCH) {
		take_branch(e, last);
	} else if (last->treatment == RA_INTERPRET) {
		exit_to_c(e, RA_EXIT_INTERPRET, e->next);
		ra_emit__bytes(e, &last->op, sizeof(last->op));
	} else if (last->treatment == RA_SYSCALL) {
		exit_to_c(e, last->opcode == 0x05 ? RA_EXIT_SYSCALL : RA_EXIT_SYSCALL_32, e->next);
	} else if (last->treatment == RA_REFUSE) {
		exit_to_c(e, RA_EXIT_REFUSED, e->next - last->length);
	} else {
		fall_through(e);
	}
}

/**
 * struct decoded - the instructions of a block
 * @nr: how many there are
 * @is_cut: the next one does not fit in the bytes
 * @needs: the RA_NEEDS_* bits of all of them
 * @dead_flags: a bit for each instruction before which the flags are dead
 * @forms: the form of each instruction
 * @room: for the forms that the memo does not keep
 */
struct decoded {
	unsigned int		nr;
	bool			is_cut;
	u8			needs;
	u64			dead_flags;
	const struct ra_form	*forms[RA_MAX_BLOCK_INSNS];
	struct ra_form		room[RA_MAX_BLOCK_INSNS];
};

static void decode_block(struct decoded *block, struct ra_memo *memo, const u8 *bytes, size_t size,
			 u32 offset)
{
	const struct ra_form *form;
	u64 undecided = 0;
	size_t at = 0;

	memset(block, 0, offsetof(struct decoded, forms));
	do {
		form = ra_memo__decode(memo, bytes + at, size - at, &block->room[block->nr]);
		block->is_cut = !form;
		if (!form)
			return;

		undecided |= BIT_ULL(block->nr);
		if (form->flags_use == RA_FLAGS_REPLACED)
			block->dead_flags |= undecided;
		if (form->flags_use != RA_FLAGS_IGNORED)
			undecided = 0;

		block->forms[block->nr++] = form;
		block->needs |= form->needs;
		at += form->length;
	} while (!ra_treatment__ends_block(form->treatment) && block->nr < RA_MAX_BLOCK_INSNS &&
		 offset + at < RA_PAGE_SIZE);
}

size_t ra_block__translate(struct ra_memo *memo, const u8 *bytes, size_t size, u32 offset,
			   u8 *code, const u8 *stubs)
{
	struct ra_emitter e = {
		.at = code, .stubs = stubs, .loaded = RA_PINNED, .dirty = RA_PINNED, .next = offset,
	};
	struct decoded block;

	decode_block(&block, memo, bytes, size, offset);
	e.flags_are_dead = block.dead_flags & 1;
	ra_emit__count(&e, block.nr);
	if (block.needs & RA_NEEDS_X87)
		ra_emit__call(&e, RA_STUB_LEND_X87);

	for (unsigned int i = 0; i < block.nr; i++) {
		e.bytes = bytes + (e.next - offset);
		e.next += block.forms[i]->length;
		e.flags_are_dead = block.dead_flags & BIT_ULL(i);
		translate_insn(&e, block.forms[i]);
	}

	ra_emit__repin(&e);
	if (block.needs & RA_NEEDS_VZEROUPPER && ra_xstate__has_ymm())
		ra_emit__bytes(&e, "\xc5\xf8\x77", 3);
	end_block(&e, block.is_cut ? NULL : block.forms[block.nr - 1]);
	return e.at - code;
}
