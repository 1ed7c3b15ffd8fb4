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

/* Do "\op REGISTER, ITS SLOT" for each of the thread's registers that stay in the CPU. */
.macro for_pinned op
	.set	slot, RA_CPU_REGS
	.irp	reg, rax, rcx, rdx, rbx, no, rbp, no, rdi, r8, r9, r10, no, r12, r13, r14, r15
	.ifnc	\reg, no
	\op	%\reg, slot(%rsp)
	.endif
	.set	slot, slot + 8
	.endr
.endm

.macro load reg, from
	mov	\from, \reg
.endm

/* Return from ra_cpu__run(), with rsp at the struct ra_cpu. */
.macro end_run result
	mov	\result, %rax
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
	for_pinned load
	jmp	*%rsi
ra_cpu__run_fault:
	end_run	$RA_RUN_FAULT
	.size	ra_cpu__run, . - ra_cpu__run

/* A field of the struct ra_cpu, which is "depth" bytes above rsp. */
#define CPU(field)	depth + RA_CPU_##field(%rsp)
#define ENTRY(field)	depth + RA_CPU_TLB + field(%rsp, %r11)

.macro begin_stub number, keeps_flags=0
	.org	ra_stubs + (\number) * RA_STUB_SIZE, 0xcc
	.set	depth, 8
	.if	\keeps_flags
	push	%rax
	.set	depth, 16
	save_flags
	.endif
.endm

.macro end_stub keeps_flags
	.if	\keeps_flags
	restore_flags
	pop	%rax
	.endif
	ret
.endm

/* One comparison finds both a wrong page and an access that runs off its end. */
.macro look_up size, tag, keeps_flags
	mov	%esi, %r11d
	shr	$12 - 5, %r11d
	and	$(RA_TLB_ENTRIES - 1) << 5, %r11d
	sub	ENTRY(\tag), %rsi
	cmp	$RA_PAGE_SIZE - \size, %rsi
	ja	1f
	add	ENTRY(RA_TLB_DATA), %rsi
	end_stub \keeps_flags
1:	add	ENTRY(\tag), %rsi
	mov	$\size << 1 | \tag / RA_TLB_WRITE, %r11d
	.if	!\keeps_flags
	push	%rax
	.endif
	jmp	.Lmiss
.endm

#define ACCESS_SIZES	1, 2, 4, 8, 10, 16, 28, 32, 64

.macro access_stubs first, keeps_flags
	begin_stub \first + RA_STUB_PUSH, \keeps_flags
	mov	CPU(RSP), %rsi
	sub	$8, %rsi
	mov	%rsi, CPU(RSP)
	look_up	8, RA_TLB_WRITE, \keeps_flags

	begin_stub \first + RA_STUB_POP, \keeps_flags
	mov	CPU(RSP), %rsi
	lea	8(%rsi), %r11
	mov	%r11, CPU(RSP)
	look_up	8, RA_TLB_READ, \keeps_flags

	.set	number, \first + RA_STUB_ACCESS
	.irp	size, ACCESS_SIZES
	.irp	tag, RA_TLB_READ, RA_TLB_WRITE
	begin_stub number, \keeps_flags
	look_up	\size, \tag, \keeps_flags
	.set	number, number + 1
	.endr
	.endr
.endm

/* Start a log entry for the ra_site in r11. Leaves the entry in rsi and the page in rcx. */
.macro begin_entry
	mov	CPU(LOG), %rsi
	mov	%r11, RA_BRANCH_INSTRUCTIONS(%rsi)
	mov	CPU(PAGE), %rcx
	movzwl	%r11w, %r11d
	lea	(%rcx, %r11), %r11
	mov	%r11, RA_BRANCH_FROM(%rsi)
.endm

/* Finish the entry with the target in r11. Go to 1f if the log is full. Keeps the flags. */
.macro finish_entry
	mov	%r11, RA_BRANCH_TO(%rsi)
	mov	CPU(INSTRUCTIONS), %ecx
	mov	%ecx, RA_BRANCH_INSTRUCTIONS(%rsi)
	lea	RA_BRANCH_SIZE(%rsi), %rsi
	mov	%rsi, CPU(LOG)
	mov	CPU(BRANCHES_LEFT), %rcx
	lea	-1(%rcx), %rcx
	mov	%rcx, CPU(BRANCHES_LEFT)
	jrcxz	1f
.endm

.macro end_at_full_log
1:	pop	%rcx
	movq	$RA_RUN_LOG_FULL, (%rsp)
	jmp	.Lexit
.endm

	.section .rodata
	.globl	ra_stubs, ra_stubs_end, ra_access_sizes
ra_access_sizes:
	.byte	ACCESS_SIZES, 0

	.balign	RA_STUB_SIZE
ra_stubs:
	access_stubs 0, 0
	access_stubs RA_STUB_KEEPING_FLAGS, 1

	begin_stub RA_STUB_LEND_X87, 1
	cmpb	$0, CPU(X87_IS_LENT)
	jne	1f
	movb	$1, CPU(X87_IS_LENT)
	stmxcsr	CPU(MXCSR)
	fxrstor64 CPU(FX)
1:	end_stub 1

	/* The run's result is on the stack: the ra_exit's address, or an RA_RUN_* value. */
	begin_stub RA_STUB_EXIT
.Lexit:
	pop	%r11
	for_pinned mov
	jmp	.Lend_run

	begin_stub RA_STUB_NEAR
	push	%rcx
	.set	depth, 16
	begin_entry
	movzwl	RA_BRANCH_INSTRUCTIONS + 2(%rsi), %r11d
	lea	(%rcx, %r11), %r11
	finish_entry
	pop	%rcx
	ret
	end_at_full_log

	begin_stub RA_STUB_FAR
	push	%rcx
	.set	depth, 16
	mov	%rsi, CPU(IP)
	begin_entry
	mov	CPU(IP), %r11
	finish_entry
	mov	%r11, %rsi
	jmp	.Lfind
	end_at_full_log

	begin_stub RA_STUB_FIND
	push	%rcx
	.set	depth, 16
	mov	%rsi, CPU(IP)
.Lfind:
	push	%rax
	.set	depth, 24
	save_flags
	mov	CPU(INSTRUCTIONS), %rcx
	cmp	CPU(LIMIT), %rcx
	jae	2f

	mov	%esi, %ecx
	shr	$12 - 4, %ecx
	and	$(RA_CODE_TLB_ENTRIES - 1) << 4, %ecx
	mov	%rsi, %r11
	and	$-RA_PAGE_SIZE, %r11
	cmp	depth + RA_CPU_CODE_TLB(%rsp, %rcx), %r11
	jne	2f
	mov	%r11, CPU(PAGE)

	mov	depth + RA_CPU_CODE_TLB + 8(%rsp, %rcx), %r11
	mov	%esi, %ecx
	and	$RA_PAGE_SIZE - 4, %ecx
	add	%r11, %rcx
	and	$(1 << RA_TAG_BITS) - 1, %esi
	.set	slot, 0
	.rept	RA_PROBES
	mov	slot(%rcx), %r11d
	xor	%esi, %r11d
	test	$(1 << RA_TAG_BITS) - 1, %r11b
	jz	1f
	.set	slot, slot + 4
	.endr
	jmp	2f

1:	shr	$RA_TAG_BITS, %r11d
	jz	2f
	add	CPU(CODE), %r11
	restore_flags
	pop	%rax
	pop	%rcx
	ret

2:	restore_flags
	pop	%rax
	pop	%rcx
	movq	$RA_RUN_NOT_FOUND, (%rsp)
	jmp	.Lexit

.Lend_run:
	save_flags
	mov	%ax, RA_CPU_AH_OF(%rsp)
	end_run	%r11

/*
 * A miss in the TLB: call ra_cpu::miss for the address in rsi, with size << 1 | write in r11.
 * The thread's rax is on the stack, and ax holds its flags if they matter. No vector
 * register is live here: an instruction loads them after its address. The second
 * r10 aligns the stack.
 */
.Lmiss:
	.irp	reg, rax, rcx, rdx, rdi, r8, r9, r10, r10
	push	%\reg
	.endr
	lea	80(%rsp), %rdi
	mov	%r11d, %edx
	shr	%edx
	mov	%r11d, %ecx
	and	$1, %ecx
	call	*RA_CPU_MISS(%rdi)
	mov	%rax, %rsi
	.irp	reg, r10, r10, r9, r8, rdi, rdx, rcx, rax
	pop	%\reg
	.endr
	test	%rsi, %rsi
	jz	1f
	end_stub 1
1:	add	$16, %rsp
	end_run	$RA_RUN_MEMORY
ra_stubs_end:

	.section .note.GNU-stack, "", @progbits
