// SPDX-License-Identifier: GPL-2.0
/*
 * swbranch_arm64 MODE MS: what only arm64 can get wrong, for record_sw_arm64.sh.
 * A recorded call of impossible() means that the engine ran with the wrong registers.
 */
#include "swbranch_subject.h"

#include <sys/syscall.h>

static noinline void impossible(void)
{
	wrong++;
}

/* At a system call's ptrace stops the kernel overwrites x7, so the tracer cannot read it there. */
static void keep_x7(void)
{
	while (time_remains()) {
		long kept;

		middle(27);
		asm volatile("mov x7, #42; mov x8, %1; svc #0; mov %0, x7"
			     : "=r" (kept) : "i" (SYS_getppid) : "x0", "x7", "x8");
		if (kept != 42)
			impossible();
	}
}

static void change_length(void)
{
	for (int turn = 0; time_remains(); turn++) {
		long wanted = must(prctl(PR_SVE_SET_VL, 16 << turn % 5)) & PR_SVE_VL_LEN_MASK;
		long bytes;

		for (int i = 0; i < 200; i++) {
			middle(27);
			asm volatile(".arch_extension sve; cntb %0" : "=r" (bytes));
			if (bytes != wanted)
				impossible();
		}
	}
}

/* Every CPU can read TPIDRRO_EL0, but the engine refuses the instruction. */
static void refused(void)
{
	while (time_remains()) {
		middle(27);
		asm volatile("mrs x0, tpidrro_el0" : : : "x0");
	}
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = { MODE(keep_x7), MODE(change_length), MODE(refused) };

	run_mode(modes, ARRAY_SIZE(modes), argc, argv);
	return wrong;
}
