/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A loop that takes every kind of user-mode x86-64 branch. Branch NAME is at
 * from_NAME_TYPE and goes to to_NAME. A branch without a label is never taken.
 */
	.macro	taken name, type, insn:vararg
from_\name\()_\type:
	\insn
	.endm

	/* A jump to the instruction after next. */
	.macro	hop name, type, insn:vararg
	taken	\name, \type, \insn
	ud2
to_\name:
	.endm

	/* A call to a function of its own, and the return from it. */
	.macro	visit name, type, return, insn:vararg
	taken	\name, \type, \insn
to_\name\()Back:
	.pushsection .text, 1
to_\name:
	taken	\name\()Back, RET, \return
	.popsection
	.endm

	.text
	.globl	_start
_start:
	mov	$ROUNDS, %r15d
to_again:
	hop	short, UNCOND, jmp to_short
	hop	near, UNCOND, {disp32} jmp to_near
	hop	bnd, UNCOND, bnd jmp to_bnd

	xor	%ecx, %ecx
	jnz	never
	hop	jz, COND, jz to_jz
	hop	jzNear, COND, {disp32} jz to_jzNear
	hop	jrcxz, COND, jrcxz to_jrcxz
	mov	$3, %ecx
	hop	loop, COND, loop to_loop
	hop	loope, COND, loope to_loope
	loop	never

	/* Its opcode byte is that of "jne", in another map. */
	pcmpeqw	%xmm0, %xmm1

	lea	to_register(%rip), %rax
	hop	register, IND, jmp *%rax
	hop	memory, IND, jmp *memory(%rip)
	lea	to_notrack(%rip), %r9
	hop	notrack, IND, notrack jmp *%r9
	taken	over, UNCOND, jmp to_over
never:
	ud2
to_over:

	visit	direct, CALL, ret, call to_direct
	lea	to_pointer(%rip), %rdx
	visit	pointer, IND_CALL, "rep ret", call *%rdx
	push	%rax
	visit	table, IND_CALL, "ret $8", call *table(%rip)
	taken	next, CALL, call to_next
to_next:
	pop	%rax

	dec	%r15d
	taken	again, COND, jnz to_again

	mov	$60, %eax
	xor	%edi, %edi
	syscall

	.data
memory:	.quad	to_memory
table:	.quad	to_table

	.section .note.GNU-stack, "", @progbits
