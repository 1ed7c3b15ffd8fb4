// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "memo.h"

static const struct ra_form *recall(const struct ra_memo *memo, const u8 *bytes, size_t size)
{
	unsigned int next = 0;

	for (size_t i = 0; i < size; i++) {
		next = memo->nodes[next][bytes[i]];
		if (!next)
			break;
		if (next >= RA_MEMO_NODES)
			return &memo->forms[next - RA_MEMO_NODES];
	}
	return NULL;
}

/* A full memo learns no more: it has the commonest forms by then. */
static void learn(struct ra_memo *memo, const u8 *key, unsigned int size,
		  const struct ra_form *form)
{
	u16 *slot;

	if (!size || memo->nr_forms == RA_MEMO_FORMS || memo->last_node + size >= RA_MEMO_NODES)
		return;

	for (slot = &memo->nodes[0][*key]; --size; slot = &memo->nodes[*slot][*++key]) {
		if (!*slot)
			*slot = ++memo->last_node;
	}
	memo->forms[memo->nr_forms] = *form;
	*slot = RA_MEMO_NODES + memo->nr_forms++;
}

const struct ra_form *ra_memo__decode(struct ra_memo *memo, const u8 *bytes, size_t size,
				      struct ra_form *room)
{
	const struct ra_form *form = recall(memo, bytes, size);
	struct ra_insn insn;
	ZyanStatus status;

	if (form)
		return form->length <= size ? form : NULL;

	status = ra_insn__decode(&insn, bytes, min_t(size_t, size, RA_MAX_INSN_SIZE));
	if (status == ZYDIS_STATUS_NO_MORE_DATA && size < RA_MAX_INSN_SIZE)
		return NULL;
	if (!ZYAN_SUCCESS(status)) {
		*room = (struct ra_form) { .treatment = RA_REFUSE };
		return room;
	}

	ra_form__describe(room, &insn);
	learn(memo, bytes, ra_form__key_size(room, &insn), room);
	return room;
}
