/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Code without labels. Each loop takes a count.
 */
#include <asm/unistd.h>
#include <ppc-asm.h>

	.text
FUNC_START(direct_loop)
	mtctr	r3
1:	.rept	7
	b	. + 8
	trap
	.endr
	bdnz	1b
	blr
FUNC_END(direct_loop)

/* One direct branch in 64, so that most buffers hold none. */
FUNC_START(indirect_loop)
1:	.rept	63
	lis	r4, 2f@h
	ori	r4, r4, 2f@l
	mtctr	r4
	bctr
2:
	.endr
	addic.	r3, r3, -1
	bne	1b
	blr
FUNC_END(indirect_loop)

/* Long enough to be sampled several times, and it pushes nothing out of the buffer. */
FUNC_START(no_branches)
	.rept	16384
	nop
	.endr
	blr
FUNC_END(no_branches)

#ifdef __powerpc64__
.macro SWAPPED insn
	.long	(\insn >> 24) | ((\insn >> 8) & 0xff00) | ((\insn & 0xff00) << 8) | \
		((\insn & 0xff) << 24)
.endm

/* The system call keeps every register but r0, r3, r9 to r12 and the counter. */
FUNC_START(other_endian_loop)
	mr	r4, r3
	li	r0, __NR_switch_endian
	sc
	SWAPPED	0x7c8903a6			/* mtctr r4 */
	.globl	other_endian_start
other_endian_start:
	SWAPPED	0x48000008			/* b .+8 */
	SWAPPED	0x7fe00008			/* trap */
	SWAPPED	0x4200fff8			/* bdnz .-8 */
	SWAPPED	(0x38000000|__NR_switch_endian)	/* li r0, __NR_switch_endian */
	SWAPPED	0x44000002			/* sc */
	blr
FUNC_END(other_endian_loop)
#endif

	.section .note.GNU-stack, "", @progbits
