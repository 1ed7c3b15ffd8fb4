// SPDX-License-Identifier: GPL-2.0
/*
 * Print the nanoseconds that one sampling interrupt adds to a loop, from entry
 * to return. Under "qemu -icount shift=0" that is a count of instructions.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>

#include "bhrb.h"

#define ROUNDS	11
#define PERIOD	20011

static const struct loop {
	const char *name;
	void (*run)(unsigned long count);
	unsigned long count;	/* for about 150 samples */
} loops[] = {
	{ "labelled",	labelled_loop,	30000 },
	{ "direct",	direct_loop,	375000 },
	{ "indirect",	indirect_loop,	12000 },
};

static const __u64 filters[] = {
	BR(ANY),
	BR(ANY) | BR(TYPE_SAVE),
	BR(COND) | BR(ANY_RETURN) | BR(TYPE_SAVE),
	BR(ANY_CALL) | BR(TYPE_SAVE),
};

static double time_loop(const struct loop *loop)
{
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	loop->run(loop->count);
	clock_gettime(CLOCK_MONOTONIC, &end);
	return (end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec);
}

static int compare(const void *a, const void *b)
{
	return *(const long *)a - *(const long *)b;
}

/* Print the median cost, as the kernel has other work too. Print nothing for a refused filter. */
static void measure(const struct loop *loop, __u64 filter)
{
	struct branch_event event;
	long costs[ROUNDS];
	int round;

	branch_event_init(&event, filter);
	event.attr.sample_period = PERIOD;
	if (branch_event_try_open(&event, 0, -1))
		return;
	for (round = 0; round < ROUNDS; round++) {
		double added = -time_loop(loop);

		branch_event_restart(&event);
		ioctl(event.fd, PERF_EVENT_IOC_ENABLE, 0);
		added += time_loop(loop);
		ioctl(event.fd, PERF_EVENT_IOC_DISABLE, 0);
		branch_event_drain(&event);
		if (!event.samples)
			errx(1, "%s was never sampled", loop->name);
		costs[round] = added / event.samples;
	}
	qsort(costs, ROUNDS, sizeof(*costs), compare);
	printf("cost %s %s %ld\n", loop->name, branch_filter_name(filter), costs[ROUNDS / 2]);
	branch_event_close(&event);
}

int main(void)
{
	size_t i, j;

	move_to_cpu(0);
	for (i = 0; i < ARRAY_SIZE(loops); i++) {
		for (j = 0; j < ARRAY_SIZE(filters); j++)
			measure(&loops[i], filters[j]);
	}
	return 0;
}
