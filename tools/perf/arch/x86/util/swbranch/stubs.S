/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Entering translated code, and the routines that it calls. See cpu.h.
 */
#include "cpu.h"

.macro save_flags
	lahf
	seto	%al
.endm

.macro restore_flags
	add	$0x7f, %al
	sahf
.endm

/* Return from ra_cpu__run(), with rsp at the struct ra_cpu. */
.macro leave_block result
	mov	$\result, %eax
	mov	RA_CPU_HOST_RSP(%rsp), %rsp
	.irp	reg, r15, r14, r13, r12, rbp, rbx
	pop	%\reg
	.endr
	ret
.endm

	.text
	.globl	ra_cpu__run, ra_cpu__run_fault
	.type	ra_cpu__run, @function
	.balign	64
ra_cpu__run:
	.irp	reg, rbx, rbp, r12, r13, r14, r15
	push	%\reg
	.endr
	mov	%rsp, RA_CPU_HOST_RSP(%rdi)
	mov	%rdi, %rsp
	movzwl	RA_CPU_AH_OF(%rsp), %eax
	restore_flags
	call	*%rsi
	save_flags
	mov	%ax, RA_CPU_AH_OF(%rsp)
	leave_block RA_RUN_DONE
ra_cpu__run_fault:
	add	$8, %rsp
	leave_block RA_RUN_FAULT
	.size	ra_cpu__run, . - ra_cpu__run

/* The struct ra_cpu is above two return addresses and two saved registers. */
#define CPU	32
#define ENTRY(field)	CPU + RA_CPU_TLB + field(%rsp, %rcx)

.macro begin_stub
	.balign	RA_STUB_SIZE, 0xcc
	push	%rax
	push	%rcx
	save_flags
.endm

.macro end_stub
	restore_flags
	pop	%rcx
	pop	%rax
	ret
.endm

/* One comparison finds both a wrong page and an access that runs off its end. */
.macro look_up size, tag
	mov	%esi, %ecx
	shr	$12 - 5, %ecx
	and	$(RA_TLB_ENTRIES - 1) << 5, %ecx
	sub	ENTRY(\tag), %rsi
	cmp	$RA_PAGE_SIZE - \size, %rsi
	ja	1f
	add	ENTRY(RA_TLB_DATA), %rsi
	end_stub
1:	add	ENTRY(\tag), %rsi
	mov	$\size << 1 | \tag / RA_TLB_WRITE, %ecx
	jmp	.Lmiss
.endm

	.section .rodata
	.globl	ra_stubs, ra_stubs_end, ra_access_sizes
	.subsection 1
ra_access_sizes:
	.subsection 2
	.byte	0
	.subsection 0
	.balign	RA_STUB_SIZE
ra_stubs:
	begin_stub
	mov	CPU + RA_CPU_RSP(%rsp), %rsi
	sub	$8, %rsi
	mov	%rsi, CPU + RA_CPU_RSP(%rsp)
	look_up	8, RA_TLB_WRITE

	begin_stub
	mov	CPU + RA_CPU_RSP(%rsp), %rsi
	addq	$8, CPU + RA_CPU_RSP(%rsp)
	look_up	8, RA_TLB_READ

	.irp	size, 1, 2, 4, 8, 10, 16, 28, 32, 64
	.subsection 1
	.byte	\size
	.subsection 0
	begin_stub
	look_up	\size, RA_TLB_READ
	begin_stub
	look_up	\size, RA_TLB_WRITE
	.endr

/* No vector register is live here: an instruction loads them after its address. */
.Lmiss:
	.irp	reg, rax, rdx, rdi, r8, r9, r10, r11, r11
	push	%\reg
	.endr
	lea	CPU + 64(%rsp), %rdi
	mov	%ecx, %edx
	shr	%edx
	and	$1, %ecx
	call	*RA_CPU_MISS(%rdi)
	mov	%rax, %rsi
	.irp	reg, r11, r11, r10, r9, r8, rdi, rdx, rax
	pop	%\reg
	.endr
	test	%rsi, %rsi
	jz	1f
	end_stub
1:	add	$CPU, %rsp
	leave_block RA_RUN_MEMORY
ra_stubs_end:

	.section .note.GNU-stack, "", @progbits
