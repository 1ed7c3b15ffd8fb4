/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code that the portable run-ahead scenarios call. Its argument is in x0.
 */
#ifndef __PERF_TESTS_RUNAHEAD_SNIPPETS_H
#define __PERF_TESTS_RUNAHEAD_SNIPPETS_H

#define ASM_LOAD_WORD		"ldr x1, [x0]; ret"
#define ASM_STORE_WORD		"ldr x1, [x0]; add x1, x1, #1; str x1, [x0]; ret"
#define ASM_STORE_AND_HALT	"ldr x1, [x0]; add x1, x1, #1; str x1, [x0]; udf #0"
#define ASM_TOUCH_4K		"ldrb w1, [x0]; add x0, x0, #4096"
/* Byte 33, in the mov's immediate, selects the target: each 1 there is 8 bytes further. */
#define ASM_JUMPER		".rept 8; nop; .endr; mov w1, #0; adr x2, 1f; add x2, x2, x1;" \
				"br x2; 1: .rept 8; ret; .endr"
#define ASM_JUMP_BY_CONSTANT	"ldrb w1, [x0, #33]; adr x2, 1f; add x2, x2, x1, lsl #2;" \
				"br x2; 1: ret; ret"

#endif /* __PERF_TESTS_RUNAHEAD_SNIPPETS_H */
