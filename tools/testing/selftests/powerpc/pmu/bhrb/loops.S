/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Code without labels. Each loop takes a count.
 */
#include <asm/unistd.h>
#include <ppc-asm.h>

/* Save or load r5 in the caller's frame, in the slot for the return address. */
#ifdef __powerpc64__
#define SAVE_LR	std r5, 16(sp)
#define LOAD_LR	ld r5, 16(sp)
#else
#define SAVE_LR	stw r5, 4(sp)
#define LOAD_LR	lwz r5, 4(sp)
#endif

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

/* One call and one conditional branch among more jumps than any buffer holds. */
FUNC_START(sparse_loop)
	mflr	r4
	mtctr	r3
	.globl	sparse_call, sparse_cond
sparse_call:
	bl	. + 8
	trap
	.rept	40
	b	. + 8
	trap
	.endr
sparse_cond:
	bdnz	sparse_call
	mtlr	r4
	blr
FUNC_END(sparse_loop)

/*
 * Jump to the code at r3, with CR0 saying "equal". It returns by bctr. Then run
 * long enough to be sampled several times, pushing nothing out of the buffer.
 */
.macro CALL_AND_LINGER unmap
	mflr	r5
	SAVE_LR
	lis	r5, 1f@h
	ori	r5, r5, 1f@l
	mtctr	r5
	mtlr	r3
	cmpw	r3, r3
	blr
1:	.if	\unmap
	li	r0, __NR_munmap
	sc
	.endif
	.rept	16384
	nop
	.endr
	LOAD_LR
	mtlr	r5
	blr
.endm

FUNC_START(call_and_linger)
	CALL_AND_LINGER 0
FUNC_END(call_and_linger)

FUNC_START(call_unmap_and_linger)
	CALL_AND_LINGER 1
FUNC_END(call_unmap_and_linger)

#ifdef __powerpc64__
.macro SWAPPED insn
	.long	(\insn >> 24) | ((\insn >> 8) & 0xff00) | ((\insn & 0xff00) << 8) | \
		((\insn & 0xff) << 24)
.endm

/* switch_endian() keeps every register but r0, r3, r9 to r12 and the counter. */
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
