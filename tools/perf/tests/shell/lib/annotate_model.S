/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program that is never run: annotate_model.py makes up its branches. It is the same
 * on x86-64 and, with "as --defsym POWER=1", on POWER, or with ARM64=1 on arm64. The L_
 * labels are stripped from the copy that perf sees, which would take them for functions.
 */
	.macro	function name
	.globl	\name
	.hidden	\name
	.type	\name, @function
\name:
	.endm

	.macro	end name
	.size	\name, . - \name
	.endm

	/* One instruction, spelt for each architecture. */
	.macro	op x86, power, arm64
	.ifdef	POWER
	\power
	.else
	.ifdef	ARM64
	\arm64
	.else
	\x86
	.endif
	.endif
	.endm

	.ifdef	POWER
	.abiversion 2
	.endif
	.text

function driver
L_call:	op	"call work",		"bl work",		"bl work"
L_back:	op	"mov (%rsi), %rbx",	"mtctr 12",		"ldr x19, [x1]"
L_ind:	op	"call *%rbx",		"bctrl",		"blr x19"
L_next:	op	"dec %rdi",		"addic. 30, 30, -1",	"subs x0, x0, 1"
L_loop:	op	"jnz L_call",		"bne L_call",		"b.ne L_call"
	op	"ret",			"blr",			"ret"
end driver

function work
	op	"test $3, %dil",	"andi. 9, 30, 3",	"and x9, x0, 3"
L_skip:	op	"jz L_join",		"beq L_join",		"cbz x9, L_join"
	op	"add $1, %eax",		"addi 3, 3, 1",		"add w0, w0, 1"
	op	"add $2, %eax",		"addi 3, 3, 2",		"add w0, w0, 2"
L_join:	op	"mov $7, %ecx",		"li 4, 7",		"mov w4, 7"
L_never: op	"js L_cold",		"blt L_cold",		"tbnz w0, 31, L_cold"
L_body:	op	"add %ecx, %eax",	"add 3, 3, 4",		"add w0, w0, w4"
	op	"dec %ecx",		"addic. 4, 4, -1",	"subs w4, w4, 1"
L_again: op	"jnz L_body",		"bne L_body",		"b.ne L_body"
L_ret:	op	"ret",			"blr",			"ret"
L_cold:	op	"xor %eax, %eax",	"li 3, 0",		"mov w0, 0"
L_last:	op	"jmp L_body",		"b L_body",		"b L_body"
end work

function often
	op	"ret",			"blr",			"ret"
end often

function rarely
	op	"ret",			"blr",			"ret"
end rarely
