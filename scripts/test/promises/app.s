# SPDX-License-Identifier: GPL-2.0
#
# The program of the stored recordings, for x86-64. They need its every byte: do not
# change the code. Its functions have the names that the manual's examples use.

	.file	"app.c"
	.file	1 "app.c"

# br TYPE, "INSTRUCTION", TARGET...: a branch, listed with each target in .edges
.macro br type, instruction, targets:vararg
.Lfrom\@:
	\instruction
	.pushsection .edges
	.irp	target, \targets
	.quad	.Lfrom\@, \target
1:	.ascii	"\type"
	.org	1b + 16, ' '
	.endr
	.popsection
.endm

.macro function name, line
	.globl	\name
	.type	\name, @function
\name:
	.loc	1 \line
.endm

	.text
function main, 10
	xor	%ebp, %ebp
	mov	$3000000, %ebx
.Lround:
	.loc	1 11
	br	CALL, "call parse", parse
.Lparsed:
	.loc	1 12
	mov	$often, %eax
	mov	$seldom, %edx
	test	$3, %bl
	cmovz	%edx, %eax
	br	IND_CALL, "call *%rax", often, seldom
.Lcalled:
	.loc	1 13
	dec	%ebx
	br	COND, "jnz .Lround", .Lround
	mov	$231, %eax		# exit_group(0)
	xor	%edi, %edi
	syscall
	.size	main, . - main

function parse, 20
	push	%rbp
	mov	%rsp, %rbp
	mov	$3, %ecx
.Lloop:
	.loc	1 21
	dec	%ecx
	br	COND, "jnz .Lloop", .Lloop
	.loc	1 22
	test	$1, %bl
	br	COND, "jz .Leven", .Leven
	.loc	1 23
	mov	$.Ldone, %eax
	br	IND, "jmp *%rax", .Ldone
.Leven:
	.loc	1 24
	br	UNCOND, "jmp .Ldone", .Ldone
	ud2
.Ldone:
	.loc	1 25
	pop	%rbp
	br	RET, "ret", .Lparsed
	.size	parse, . - parse

function often, 30
	br	RET, "ret", .Lcalled
	.size	often, . - often

function seldom, 40
	br	RET, "ret", .Lcalled
	.size	seldom, . - seldom
.Lend:

# The assembler's own compilation unit would hold its version and the folder.
	.section .debug_abbrev
	.byte	1, 0x11, 0		# DW_TAG_compile_unit, without children
	.byte	0x10, 0x06		# DW_AT_stmt_list
	.byte	0x11, 0x01, 0x12, 0x01	# DW_AT_low_pc, DW_AT_high_pc
	.byte	0x03, 0x08, 0, 0, 0	# DW_AT_name

	.section .debug_info
	.long	2f - 1f
1:	.short	3			# the version
	.long	0
	.byte	8, 1
	.long	0
	.quad	main, .Lend
	.asciz	"app.c"
2:

	.section .note.GNU-stack, "", @progbits
