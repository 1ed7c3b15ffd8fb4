/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Labelled assembly: a loop that says, beside each branch that it takes, what
 * the branch is and where it goes. branch_check.h compares samples with that.
 *
 * The program provides labelled_loop(count). The loop lies between the symbols
 * labelled_start and labelled_end, and every branch taken there has a LABEL.
 * The labels come in the order in which one pass takes them.
 */
#ifndef SELFTESTS_BRANCH_LABELS_H
#define SELFTESTS_BRANCH_LABELS_H

#define IS_JUMP			0
#define IS_COND_JUMP		1
#define IS_IND_JUMP		2
#define IS_COND_IND_JUMP	3
#define IS_CALL			4
#define IS_COND_CALL		5
#define IS_IND_CALL		6
#define IS_COND_IND_CALL	7
#define IS_RETURN		8
#define IS_COND_RETURN		9

#ifdef __ASSEMBLER__

.macro LABEL class, from, to
	.pushsection branch_labels, "aw"
	.balign	__SIZEOF_POINTER__
	.dc.a	\from, \to, \class
	.popsection
.endm

#else

struct branch_label {
	unsigned long from;
	unsigned long to;
	unsigned long class;
};

extern const struct branch_label __start_branch_labels[], __stop_branch_labels[];
extern const char labelled_start[], labelled_end[];

void labelled_loop(unsigned long count);

#endif /* __ASSEMBLER__ */
#endif /* SELFTESTS_BRANCH_LABELS_H */
