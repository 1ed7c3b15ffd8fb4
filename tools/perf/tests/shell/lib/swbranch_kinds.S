/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A loop that takes every kind of user-mode branch. Branch NAME is at
 * from_NAME_TYPE and goes to to_NAME. A branch without a label is never taken.
 */
#ifdef __aarch64__
#define HALT	udf 0
#else
#define HALT	ud2
#endif

	.macro	taken name, type, insn:vararg
from_\name\()_\type:
	\insn
	.endm

	/* A jump to the instruction after next. */
	.macro	hop name, type, insn:vararg
	taken	\name, \type, \insn
	HALT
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
#ifdef __aarch64__
	ldr	x19, =ROUNDS
to_again:
	hop	b, UNCOND, b to_b

	mov	x0, #4
	cmp	x0, #4
	b.ne	never
	hop	eq, COND, b.eq to_eq
	cbz	x0, never
	hop	cbz, COND, cbz wzr, to_cbz
	hop	cbnz, COND, cbnz x0, to_cbnz
	tbz	x0, #2, never
	hop	tbz, COND, tbz x0, #34, to_tbz
	hop	tbnz, COND, tbnz w0, #2, to_tbnz

	adr	x1, to_register
	hop	register, IND, br x1
	/* Not a return, though it goes to the link register. */
	adr	x30, to_link
	hop	link, IND, br x30
	taken	over, UNCOND, b to_over
never:
	HALT
to_over:

	visit	direct, CALL, ret, bl to_direct
	adr	x30, to_pointer
	visit	pointer, IND_CALL, ret, blr x30
	adr	x2, to_other
	hop	other, RET, ret x2
	taken	next, CALL, bl to_next
to_next:

	subs	x19, x19, #1
	taken	again, COND, b.ne to_again

	mov	x8, #93
	mov	x0, #0
	svc	#0
#else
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

	/* Not a branch, though its opcode byte is that of "jne", in another opcode map. */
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
#endif

	.section .note.GNU-stack, "", @progbits
