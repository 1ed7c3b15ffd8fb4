/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A loop that takes every kind of x86-64 user branch once.
 *
 * Some follow a comparison, with which a CPU may fuse them.
 */
#include "branch_labels.h"

/* A branch to 1f. */
.macro TAKE class, insn:vararg
0:	\insn
	int3
1:	nop
	LABEL	\class, 0b, 1b
.endm

/* A call of a function that is nothing but @return. */
.macro CALL_AND_RETURN class, call, return
	lea	2f(%rip), %rax
	mov	%rax, (%rsp)
0:	\call
1:	jmp	3f
2:	\return
3:	LABEL	\class, 0b, 2b
	LABEL	IS_RETURN, 2b, 1b
	LABEL	IS_JUMP, 1b, 3b
.endm

	.text
	.globl	labelled_loop, labelled_start, labelled_end
	.type	labelled_loop, @function
labelled_loop:
	push	%rax

labelled_start:
	TAKE	IS_JUMP, jmp 1f
	TAKE	IS_JUMP, {disp32} jmp 1f

	cmp	%rax, %rax
	TAKE	IS_COND_JUMP, je 1f
	test	%rsp, %rsp
	TAKE	IS_COND_JUMP, {disp32} jne 1f
	xor	%ecx, %ecx
	TAKE	IS_COND_JUMP, jrcxz 1f
	mov	$2, %ecx
	TAKE	IS_COND_JUMP, loop 1f

	lea	1f(%rip), %rax
	TAKE	IS_IND_JUMP, jmp *%rax
	lea	1f(%rip), %rax
	mov	%rax, (%rsp)
	TAKE	IS_IND_JUMP, notrack jmp *(%rsp)

	CALL_AND_RETURN IS_CALL, "call 2f", "ret"
	CALL_AND_RETURN IS_IND_CALL, "call *%rax", "rep ret"
	CALL_AND_RETURN IS_IND_CALL, "call *(%rsp)", "ret $0"

	dec	%rdi
0:	jnz	labelled_start
	LABEL	IS_COND_JUMP, 0b, labelled_start
labelled_end:

	pop	%rax
	ret
	.size	labelled_loop, . - labelled_loop

	.section .note.GNU-stack, "", @progbits
