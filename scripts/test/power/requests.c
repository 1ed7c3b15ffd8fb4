// SPDX-License-Identifier: GPL-2.0
/*
 * Open an event with every combination of filter bits, for each combination of
 * the event's own privilege levels. Print "LEVELS FILTER" for those that the
 * kernel accepts, in decimal. LEVELS has the bits of u, k and hv in a filter.
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tools/include/uapi/linux/perf_event.h"

static int open_event(unsigned int levels, unsigned int filter)
{
	struct perf_event_attr attr = {
		.size			= PERF_ATTR_SIZE_VER2,
		.type			= PERF_TYPE_HARDWARE,
		.config			= PERF_COUNT_HW_CPU_CYCLES,
		.sample_period		= 100003,
		.sample_type		= PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type	= filter,
		.disabled		= 1,
		.exclude_user		= !(levels & PERF_SAMPLE_BRANCH_USER),
		.exclude_kernel		= !(levels & PERF_SAMPLE_BRANCH_KERNEL),
		.exclude_hv		= !(levels & PERF_SAMPLE_BRANCH_HV),
	};

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

int main(void)
{
	/* Keep one event open, so that the kernel does not set up the PMU for each request. */
	if (open_event(PERF_SAMPLE_BRANCH_USER, PERF_SAMPLE_BRANCH_ANY) < 0)
		err(1, "cannot open an event with a branch stack");

	for (unsigned int levels = 0; levels <= PERF_SAMPLE_BRANCH_PLM_ALL; levels++) {
		for (unsigned int filter = 0; filter < PERF_SAMPLE_BRANCH_MAX; filter++) {
			int fd = open_event(levels, filter);

			if (fd >= 0) {
				printf("%u %u\n", levels, filter);
				close(fd);
			} else if (errno != EOPNOTSUPP && errno != EINVAL) {
				err(1, "levels %u, filter %#x", levels, filter);
			}
		}
	}
	return 0;
}
