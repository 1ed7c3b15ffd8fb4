/* SPDX-License-Identifier: GPL-2.0 */
/*
 * void ra_cpu__run_vector(struct ra_cpu *cpu, const void *stub)
 *
 * Put all the copy's registers in the CPU, but for the stack pointer, call the
 * stub, and take them out again. So nothing needs to know which ones it uses.
 */
#include "native.h"

#define FRAME_CPU	0
#define FRAME_FPCR	24
#define FRAME_SAVED	32
#define FRAME_SIZE	192

#define FIRST_16	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define SECOND_16	16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31

	.arch_extension sve

	/* In these macros, "op" is the instruction that loads or stores. */

	.macro	pair op, kind, first, second, base, offset
	\op	\kind\first, \kind\second, [\base, #\offset]
	.endm

	/* Load or store registers "first" to "last", two at a time. */
	.macro	pairs op, kind, size, first, last, base, offset
	.altmacro
	pair	\op, \kind, %(\first), %(\first + 1), \base, %(\offset)
	.noaltmacro
	.if	\first + 1 < \last
	pairs	\op, \kind, \size, (\first + 2), \last, \base, (\offset + 2 * \size)
	.endif
	.endm

	.macro	our_registers op
	pairs	\op, x, 8, 19, 30, sp, FRAME_SAVED
	pairs	\op, d, 8, 8, 15, sp, (FRAME_SAVED + 96)
	.endm

	/* x3 points to the vectors, and x4 to the predicates. */
	.macro	sve_registers op
	.irp	n, FIRST_16, SECOND_16
	\op	z\n, [x3, #\n, mul vl]
	.endr
	.irp	n, FIRST_16
	\op	p\n, [x4, #\n, mul vl]
	.endr
	.endm

	/* Set x3 and x4 from the struct in x30, and go to "label" if there is no SVE. */
	.macro	find_vectors label
	add	x3, x30, #RA_CPU_Z
	add	x4, x30, #RA_CPU_P
	ldr	x2, [x30, #RA_CPU_SVE_BYTES]
	cbz	x2, \label
	.endm

	/* Write fpcr only if it differs, since a write is slow. Clobbers x5 and the flags. */
	.macro	set_fpcr value
	mrs	x5, fpcr
	cmp	x5, \value
	b.eq	9f
	msr	fpcr, \value
9:
	.endm

	.text
	.balign	16
	.globl	ra_cpu__run_vector
	.type	ra_cpu__run_vector, %function
ra_cpu__run_vector:
	hint	#34	/* bti c */
	sub	sp, sp, #FRAME_SIZE
	our_registers stp
	str	x0, [sp, #FRAME_CPU]
	mov	x30, x0

	find_vectors 1f
	ldr	p0, [x4, #16, mul vl]
	wrffr	p0.b
	sve_registers ldr
	b	2f
1:	pairs	ldp, q, 16, 0, 31, x3, 0

2:	mrs	x2, fpcr
	str	x2, [sp, #FRAME_FPCR]
	ldp	x2, x3, [x30, #RA_CPU_FPSR]
	msr	fpsr, x2
	set_fpcr x3
	ldr	x2, [x30, #RA_CPU_NZCV]
	msr	nzcv, x2
	ldr	x2, [x30, #30 * 8]
	stp	x2, x1, [sp, #RA_FRAME_X30]
	pairs	ldp, x, 8, 0, 29, x30, 0

	ldr	x30, [sp, #RA_FRAME_RETURN]
	blr	x30

	ldr	x30, [sp, #FRAME_CPU]
	pairs	stp, x, 8, 0, 29, x30, 0
	ldr	x2, [sp, #RA_FRAME_X30]
	str	x2, [x30, #30 * 8]
	mrs	x2, nzcv
	str	x2, [x30, #RA_CPU_NZCV]
	mrs	x2, fpsr
	str	x2, [x30, #RA_CPU_FPSR]
	ldr	x2, [sp, #FRAME_FPCR]
	set_fpcr x2

	find_vectors 3f
	sve_registers str
	rdffr	p0.b
	str	p0, [x4, #16, mul vl]
	b	4f
3:	pairs	stp, q, 16, 0, 31, x3, 0

4:	our_registers ldp
	add	sp, sp, #FRAME_SIZE
	ret
	.size	ra_cpu__run_vector, . - ra_cpu__run_vector

#ifdef __ARM_FEATURE_BTI_DEFAULT
	/* One object without this note would turn BTI off for all of perf. */
	.section .note.gnu.property, "a"
	.balign	8
	.long	4, 16, 5		/* the two sizes, and NT_GNU_PROPERTY_TYPE_0 */
	.asciz	"GNU"
	.long	0xc0000000, 4, 1, 0	/* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI */
#endif

	.section .note.GNU-stack, "", %progbits
