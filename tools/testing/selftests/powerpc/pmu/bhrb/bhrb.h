/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the BHRB tests share.
 */
#ifndef SELFTESTS_POWERPC_BHRB_H
#define SELFTESTS_POWERPC_BHRB_H

#include <asm/cputable.h>
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/auxv.h>

#include "../../../branch_stack/branch_check.h"
#include "../../../kselftest.h"

#define PVR_POWER10	0x80

void direct_loop(unsigned long count);
void indirect_loop(unsigned long count);
void sparse_loop(unsigned long count);
void call_and_linger(void *code);
void call_unmap_and_linger(void *code, unsigned long size);
void other_endian_loop(unsigned long count);

/*
 * ISA 3.1 records user mode only, and can filter for conditional branches. Read the
 * PVR, as the driver does: AT_HWCAP2 gives only the compatibility mode.
 */
static inline bool is_isa_3_1(void)
{
	unsigned long pvr;

	asm volatile("mfpvr %0" : "=r" (pvr));
	return pvr >> 16 >= PVR_POWER10;
}

/* Stay on the nth CPU that we may use. Return its number, or -1. */
static inline int move_to_cpu(int nth)
{
	static cpu_set_t allowed;
	cpu_set_t one;
	int cpu;

	if (!CPU_COUNT(&allowed))
		sched_getaffinity(0, sizeof(allowed), &allowed);
	for (cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed) && !nth--) {
			CPU_ZERO(&one);
			CPU_SET(cpu, &one);
			return sched_setaffinity(0, sizeof(one), &one) ? -1 : cpu;
		}
	}
	return -1;
}

/* Start a program of @nr tests, or skip it if there is no BHRB. */
static inline void bhrb_tests_begin(unsigned int nr)
{
	struct branch_event event;
	int err;

	ksft_print_header();
	branch_event_init(&event, BR(ANY));
	err = branch_event_try_open(&event, 0, -1);
	if (err)
		ksft_exit_skip("no BHRB can be opened: %s\n", strerror(-err));
	branch_event_close(&event);
	move_to_cpu(0);
	ksft_set_plan(nr);
}

#endif /* SELFTESTS_POWERPC_BHRB_H */
