// SPDX-License-Identifier: GPL-2.0
/*
 * The branch filter core. It knows no architecture, and perf builds it too.
 */
#include <linux/branch_filter.h>
#include <linux/build_bug.h>

#define BRANCH_FILTER_HANDLED	((BRANCH_FILTER_KINDS | BRANCH_FILTER_MODIFIERS |	\
				  PERF_SAMPLE_BRANCH_PLM_ALL) & ~BRANCH_FILTER_OPTIONAL)

static_assert((BRANCH_FILTER_HANDLED | BRANCH_FILTER_OPTIONAL) == PERF_SAMPLE_BRANCH_MAX - 1,
	      "every PERF_SAMPLE_BRANCH_* bit must be handled or refused");

static u64 levels_of_event(const struct perf_event_attr *attr)
{
	return (attr->exclude_user ? 0 : PERF_SAMPLE_BRANCH_USER) |
	       (attr->exclude_kernel ? 0 : PERF_SAMPLE_BRANCH_KERNEL);
}

/**
 * branch_filter_from_attr - the filter that an event asks for
 * @attr: the event's attributes
 *
 * With neither user nor kernel named, the event's own levels apply. That
 * covers "hv" alone, which adds nothing: a guest cannot see its hypervisor's
 * branches, and a kernel that is the hypervisor is selected as the kernel.
 * With no kind named, and no call stack, every kind is wanted.
 *
 * Return: the filter.
 */
u64 branch_filter_from_attr(const struct perf_event_attr *attr)
{
	u64 filter = attr->branch_sample_type;

	if (!(filter & BRANCH_FILTER_LEVELS))
		filter |= levels_of_event(attr);
	if (!(filter & (BRANCH_FILTER_KINDS | PERF_SAMPLE_BRANCH_CALL_STACK)))
		filter |= PERF_SAMPLE_BRANCH_ANY;
	return filter;
}

/**
 * branch_filter_refused - find what a source cannot honour
 * @filter: the request
 * @provided: the bits of BRANCH_FILTER_LEVELS and BRANCH_FILTER_OPTIONAL that
 *	the source provides
 *
 * The privilege levels in @filter are refused only if the source records none of them.
 *
 * Return: the bits at fault, 0 if the request can be honoured.
 */
u64 branch_filter_refused(u64 filter, u64 provided)
{
	u64 refused = filter & ~(BRANCH_FILTER_HANDLED | provided);

	if (!(filter & provided & BRANCH_FILTER_LEVELS))
		refused |= filter & PERF_SAMPLE_BRANCH_PLM_ALL;
	return refused;
}

/**
 * branch_filter_supported - should a driver accept an event?
 * @attr: the event's attributes
 * @provided: as for branch_filter_refused()
 *
 * perf_event_open() copies the event's own levels into a request that names
 * none. So levels equal to the event's are never refused, even if the stacks
 * will all be empty.
 *
 * Return: true if it should.
 */
bool branch_filter_supported(const struct perf_event_attr *attr, u64 provided)
{
	u64 filter = branch_filter_from_attr(attr);
	u64 refused = branch_filter_refused(filter, provided);

	if ((filter & BRANCH_FILTER_LEVELS) == levels_of_event(attr))
		refused &= ~PERF_SAMPLE_BRANCH_PLM_ALL;
	return !refused;
}

#define CLASS(kind, conditional, indirect, words, type)	\
	[BRANCH_KIND_##kind][conditional][indirect] = { words, PERF_BR_##type }
#define WORD(name)	PERF_SAMPLE_BRANCH_##name

/*
 * No PERF_BR_* type is both conditional and indirect, so such a branch gets the
 * conditional type. That is why filters match on the description, not on the type.
 */
const struct branch_class branch_classes[BRANCH_KIND_ABORT + 1][2][2] = {
	CLASS(JUMP,	0, 0, 0,						UNCOND),
	CLASS(JUMP,	0, 1, WORD(IND_JUMP),					IND),
	CLASS(JUMP,	1, 0, WORD(COND),					COND),
	CLASS(JUMP,	1, 1, WORD(COND) | WORD(IND_JUMP),			COND),
	CLASS(CALL,	0, 0, WORD(ANY_CALL) | WORD(CALL),			CALL),
	CLASS(CALL,	0, 1, WORD(ANY_CALL) | WORD(IND_CALL),			IND_CALL),
	CLASS(CALL,	1, 0, WORD(COND) | WORD(ANY_CALL) | WORD(CALL),		COND_CALL),
	CLASS(CALL,	1, 1, WORD(COND) | WORD(ANY_CALL) | WORD(IND_CALL),	COND_CALL),
	CLASS(RETURN,	0, 0, WORD(ANY_RETURN),					RET),
	CLASS(RETURN,	1, 0, WORD(COND) | WORD(ANY_RETURN),			COND_RET),
	CLASS(SYSCALL,	0, 0, WORD(ANY_CALL),					SYSCALL),
	CLASS(SYSRET,	0, 0, WORD(ANY_RETURN),					SYSRET),
	CLASS(IRQ,	0, 0, WORD(ANY_CALL),					IRQ),
	CLASS(ERET,	0, 0, WORD(ANY_RETURN),					ERET),
	CLASS(ABORT,	0, 0, WORD(ABORT_TX),					UNKNOWN),
};
