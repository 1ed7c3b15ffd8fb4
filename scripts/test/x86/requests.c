// SPDX-License-Identifier: GPL-2.0
/*
 * Give the old and the new drivers every combination of filter bits and of an
 * event's privilege levels. Whatever the old accept, the new must accept, and
 * tell the hardware the same. Prints TAP.
 */
#include <stdio.h>

#include "lbr.h"

#define KINDS	(BR(ANY) | BR(COND) | BR(ANY_CALL) | BR(CALL) | BR(IND_CALL) | \
		 BR(ANY_RETURN) | BR(IND_JUMP) | BR(ABORT_TX) | BR(CALL_STACK))

/* @levels: the privilege levels that the event counts, as PERF_SAMPLE_BRANCH_* bits. */
static int ask(enum age age, enum model model, u64 request, u64 levels, u64 *config)
{
	struct perf_event event = {
		.attr.branch_sample_type	= request,
		.attr.exclude_user		= !(levels & BR(USER)),
		.attr.exclude_kernel		= !(levels & BR(KERNEL)),
		.attr.exclude_hv		= !(levels & BR(HV)),
	};
	int ret;

	lbr_boot(age, model);
	ret = lbr_setup(&event);
	*config = event.hw.branch_reg.config;
	return ret;
}

/* @request with the defaults that the old code lacked: the event's levels, and "any". */
static u64 spelt_out(u64 request, u64 levels)
{
	return request | (request & BOTH_LEVELS ? 0 : levels) | (request & KINDS ? 0 : BR(ANY));
}

static bool is_right(enum model model, u64 request, u64 levels, unsigned long *accepted)
{
	u64 old, new;

	if (ask(OLD, model, request, levels, &old))
		return true;
	++*accepted;

	/* The one new refusal: LBRv2 has no branch counters, and the old code ignored that bit. */
	if (model == LBR_V2 && (request & BR(COUNTERS)))
		return ask(NEW, model, request, levels, &new) == -EOPNOTSUPP;

	if (ask(NEW, model, request, levels, &new) ||
	    ask(OLD, model, spelt_out(request, levels), levels, &old))
		return false;
	/* For "call" the old code enabled nothing on Nehalem. It needs calls and both jumps. */
	if (model == NEHALEM && (request & BR(CALL)))
		old &= ~0xc8;
	return new == old;
}

static void check(enum model model)
{
	unsigned long accepted = 0, wrong = 0;

	for (u64 levels = 0; levels <= PERF_SAMPLE_BRANCH_PLM_ALL; levels++) {
		/* perf_event_open() refuses levels alone, and fills in levels that are missing. */
		for (u64 bits = BR(ANY); bits < BR(MAX); bits++) {
			u64 request = bits | (bits & PERF_SAMPLE_BRANCH_PLM_ALL ? 0 : levels);

			if (!is_right(model, request, levels, &accepted) && !wrong++)
				printf("# %#lx differs, on an event with levels %#lx\n", bits,
				       levels);
		}
	}
	printf("# the old driver accepts %lu requests\n", accepted);
	printf("%sok x86 old against new: %s accepts what it did, and programs it the same\n",
	       wrong || !accepted ? "not " : "", model_names[model]);
}

int main(void)
{
	for (enum model model = 0; model < NR_MODELS; model++)
		check(model);
	return 0;
}
