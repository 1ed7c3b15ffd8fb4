// SPDX-License-Identifier: GPL-2.0
/*
 * Compare sampled branch stacks with a labelled program.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "../kselftest.h"
#include "branch_check.h"

#define RING_SIZE	(256 * 1024)
/* Prime, so that samples land all over the loop, and longer than a debug kernel's interrupt. */
#define PERIOD		100003
#define LOOPS		5000	/* in one round, whose samples must fit in the ring */
#define MIN_SAMPLES	40
#define MAX_SAMPLES	2000
#define MAX_SECONDS	10	/* of CPU time, as the kernel may throttle the sampling */
#define SAMPLES_PER_GAP	10
#define MAX_COMPLAINTS	5

#define KINDS	(BR(ANY) | BR(COND) | BR(ANY_CALL) | BR(CALL) | BR(IND_CALL) | \
		 BR(ANY_RETURN) | BR(IND_JUMP))

#define labels		__start_branch_labels
#define nr_labels	((int)(__stop_branch_labels - __start_branch_labels))

static const struct {
	unsigned int type;
	__u64 words;
} classes[] = {
	[IS_JUMP]		= { PERF_BR_UNCOND,	0 },
	[IS_COND_JUMP]		= { PERF_BR_COND,	BR(COND) },
	[IS_IND_JUMP]		= { PERF_BR_IND,	BR(IND_JUMP) },
	[IS_COND_IND_JUMP]	= { PERF_BR_COND,	BR(COND) | BR(IND_JUMP) },
	[IS_CALL]		= { PERF_BR_CALL,	BR(ANY_CALL) | BR(CALL) },
	[IS_COND_CALL]		= { PERF_BR_COND_CALL,	BR(COND) | BR(ANY_CALL) | BR(CALL) },
	[IS_IND_CALL]		= { PERF_BR_IND_CALL,	BR(ANY_CALL) | BR(IND_CALL) },
	[IS_COND_IND_CALL]	= { PERF_BR_COND_CALL,	BR(COND) | BR(ANY_CALL) | BR(IND_CALL) },
	[IS_RETURN]		= { PERF_BR_RET,	BR(ANY_RETURN) },
	[IS_COND_RETURN]	= { PERF_BR_COND_RET,	BR(COND) | BR(ANY_RETURN) },
};

unsigned int branch_class_type(unsigned long class)
{
	return classes[class].type;
}

const char *branch_filter_name(__u64 filter)
{
	static const char * const words[] = {
		"u", "k", "hv", "any", "any_call", "any_ret", "ind_call", "abort_tx", "in_tx",
		"no_tx", "cond", "stack", "ind_jmp", "call", "no_flags", "no_cycles", "save_type",
		"hw_index", "priv", "counter",
	};
	static char name[256];
	size_t len = 0, bit;

	name[1] = '\0';
	for (bit = 0; bit < ARRAY_SIZE(words); bit++) {
		if (filter >> bit & 1)
			len += sprintf(name + len, ",%s", words[bit]);
	}
	return name + 1;
}

static size_t mapping_size(void)
{
	return getpagesize() + RING_SIZE;
}

void branch_event_init(struct branch_event *event, __u64 filter)
{
	*event = (struct branch_event) {
		.attr = {
			.size			= sizeof(event->attr),
			.type			= PERF_TYPE_HARDWARE,
			.config			= PERF_COUNT_HW_CPU_CYCLES,
			.sample_period		= PERIOD,
			.sample_type		= PERF_SAMPLE_BRANCH_STACK,
			.branch_sample_type	= filter,
			.disabled		= 1,
			.exclude_kernel		= 1,
			.exclude_hv		= 1,
		},
		.group_fd = -1,
		.fd = -1,
	};
	if (nr_labels > BRANCH_MAX_LABELS)
		ksft_exit_fail_msg("the program has more than %d labels\n", BRANCH_MAX_LABELS);
}

int branch_event_try_open(struct branch_event *event, pid_t pid, int cpu)
{
	event->fd = syscall(__NR_perf_event_open, &event->attr, pid, cpu, event->group_fd, 0);
	if (event->fd < 0)
		return -errno;

	event->ring = mmap(NULL, mapping_size(), PROT_READ | PROT_WRITE, MAP_SHARED, event->fd, 0);
	if (event->ring == MAP_FAILED)
		ksft_exit_fail_msg("cannot map a ring buffer: %s\n", strerror(errno));
	return 0;
}

bool branch_event_open(struct branch_event *event, pid_t pid, int cpu)
{
	int err = branch_event_try_open(event, pid, cpu);

	if (err)
		branch_event_complain(event, NULL, strerror(-err));
	return !err;
}

void branch_event_close(struct branch_event *event)
{
	if (event->fd < 0)
		return;
	munmap(event->ring, mapping_size());
	close(event->fd);
	event->fd = -1;
}

void branch_event_complain(struct branch_event *event, const struct perf_branch_entry *entry,
			   const char *why)
{
	const char *name = branch_filter_name(event->attr.branch_sample_type);

	if (event->errors++ >= MAX_COMPLAINTS)
		return;
	if (entry)
		ksft_print_msg("%s: %#llx -> %#llx, type %u: %s\n", name,
			       (unsigned long long)entry->from, (unsigned long long)entry->to,
			       (unsigned int)entry->type, why);
	else
		ksft_print_msg("%s: %s\n", name, why);
}

static __u64 wanted_levels(const struct perf_event_attr *attr)
{
	__u64 named = attr->branch_sample_type & (BR(USER) | BR(KERNEL));

	return named ?: (attr->exclude_user ? 0 : BR(USER)) |
			(attr->exclude_kernel ? 0 : BR(KERNEL));
}

static bool label_wanted(const struct branch_event *event, int label)
{
	__u64 kinds = event->attr.branch_sample_type & KINDS;

	return (wanted_levels(&event->attr) & BR(USER)) &&
	       (!kinds || (kinds & (BR(ANY) | classes[labels[label].class].words)));
}

/* The last label before @label, going round the loop, that the event's filter selects. */
static int previous_wanted(const struct branch_event *event, int label)
{
	do {
		label = (label ?: nr_labels) - 1;
	} while (!label_wanted(event, label));
	return label;
}

/* Check the rules for any entry, in the labelled program or not. Returns the fault, or NULL. */
static const char *entry_fault(const struct branch_event *event,
			       const struct perf_branch_entry *entry)
{
	bool to_kernel = branch_in_kernel(entry->to ?: entry->from);
	__u64 filter = event->attr.branch_sample_type;
	__u64 levels = wanted_levels(&event->attr);
	unsigned int priv = to_kernel ? PERF_BR_PRIV_KERNEL : PERF_BR_PRIV_USER;

	if (!entry->from)
		return "no source";
	if (!(levels & BR(KERNEL)) && (to_kernel || branch_in_kernel(entry->from)))
		return "a kernel address";
	if (!(levels & BR(USER)) && !to_kernel)
		return "a user target";
	if (entry->priv != (filter & BR(PRIV_SAVE) ? priv : PERF_BR_PRIV_UNKNOWN))
		return "wrong privilege";
	if (entry->mispred && entry->predicted)
		return "both predicted and mispredicted";
	if ((filter & BR(NO_FLAGS)) && (entry->mispred || entry->predicted))
		return "flags that were not asked for";
	if ((filter & BR(NO_CYCLES)) && entry->cycles)
		return "cycles that were not asked for";
	return NULL;
}

/* Return the entry's label, or -1. @newer is the label of the next newer entry, or -1. */
static int check_labelled(struct branch_event *event, const struct perf_branch_entry *entry,
			  int newer)
{
	int label;

	/* Skip entries from outside the loop, and interrupts, which lead into the kernel. */
	if (entry->from < (unsigned long)labelled_start ||
	    entry->from >= (unsigned long)labelled_end || branch_in_kernel(entry->to))
		return -1;

	for (label = 0; label < nr_labels; label++) {
		if (labels[label].from == entry->from && labels[label].to == entry->to)
			break;
	}
	if (label == nr_labels) {
		branch_event_complain(event, entry, "the program takes no such branch");
		return -1;
	}
	if (!label_wanted(event, label)) {
		branch_event_complain(event, entry, "not asked for");
		return -1;
	}

	if ((event->attr.branch_sample_type & BR(TYPE_SAVE)) &&
	    entry->type != branch_class_type(labels[label].class))
		branch_event_complain(event, entry, "wrong type");
	if (newer >= 0 && label != previous_wanted(event, newer))
		event->gaps++;
	event->seen |= 1ULL << label;
	return label;
}

static void check_sample(struct branch_event *event, const __u64 *sample)
{
	const struct perf_branch_entry *entry;
	unsigned long nr = *sample++;
	int label = -1;

	if (event->attr.branch_sample_type & BR(HW_INDEX))
		sample++;
	event->entries += nr;

	for (entry = (const void *)sample; nr--; entry++) {
		const char *fault = entry_fault(event, entry);

		if (fault)
			branch_event_complain(event, entry, fault);
		event->kernel_entries += branch_in_kernel(entry->to);
		/* AMD's LBR also holds branches that were never retired. */
		if (entry->spec != PERF_BR_SPEC_WRONG_PATH)
			label = check_labelled(event, entry, label);
		if (event->inspect)
			event->inspect(event, entry);
	}
}

void branch_event_drain(struct branch_event *event)
{
	const char *data = (const char *)event->ring + getpagesize();
	__u64 head = event->ring->data_head, tail = event->ring->data_tail;
	static __u64 record[65536 / sizeof(__u64)];

	/* Read the records after the head, and release them only when read. */
	__sync_synchronize();
	while (tail < head) {
		size_t offset = tail % RING_SIZE, room = RING_SIZE - offset;
		const struct perf_event_header *header = (const void *)(data + offset);
		size_t first = header->size < room ? header->size : room;

		memcpy(record, header, first);
		memcpy((char *)record + first, data, header->size - first);
		if (header->type == PERF_RECORD_SAMPLE) {
			event->samples++;
			(event->inspect_sample ?: check_sample)(event, record + 1);
		}
		tail += header->size;
	}
	__sync_synchronize();
	event->ring->data_tail = tail;
}

void branch_event_restart(struct branch_event *event)
{
	event->samples = 0;
	event->entries = 0;
	event->kernel_entries = 0;
	event->gaps = 0;
	event->seen = 0;
}

static bool is_satisfied(struct branch_event *event)
{
	return !event->satisfied || event->satisfied(event);
}

static bool is_finished(struct branch_event *event)
{
	return event->errors || event->samples >= (is_satisfied(event) ? MIN_SAMPLES : MAX_SAMPLES);
}

static bool judge(struct branch_event *event)
{
	if (event->errors)
		return false;

	if (event->samples < MIN_SAMPLES)
		branch_event_complain(event, NULL, "too few samples");
	else if (event->gaps > (getenv("BRANCH_STRICT") ? 0 : event->samples / SAMPLES_PER_GAP))
		branch_event_complain(event, NULL, "branches are out of order, or have gaps");
	else if (!is_satisfied(event))
		branch_event_complain(event, NULL, "what the test looks for never appeared");
	return !event->errors;
}

bool branch_events_sample(struct branch_event *events, int nr, void (*work)(void))
{
	bool finished = false, good = true;
	clock_t start = clock();
	int i;

	for (i = 0; i < nr; i++)
		ioctl(events[i].fd, PERF_EVENT_IOC_ENABLE, 0);
	while (!finished && clock() - start < MAX_SECONDS * CLOCKS_PER_SEC) {
		work();
		finished = true;
		for (i = 0; i < nr; i++) {
			branch_event_drain(&events[i]);
			finished &= is_finished(&events[i]);
		}
	}
	for (i = 0; i < nr; i++) {
		ioctl(events[i].fd, PERF_EVENT_IOC_DISABLE, 0);
		branch_event_drain(&events[i]);
		good &= judge(&events[i]);
	}
	return good;
}

static void run_labelled(void)
{
	labelled_loop(LOOPS);
}

/* The first label that is wanted and has not appeared, or NULL. */
static const struct branch_label *missing_label(struct branch_event *event)
{
	for (int label = 0; label < nr_labels; label++) {
		if (label_wanted(event, label) && !(event->seen >> label & 1))
			return &labels[label];
	}
	return NULL;
}

static bool saw_every_label(struct branch_event *event)
{
	return !missing_label(event);
}

bool branch_events_exact(struct branch_event *events, int nr)
{
	bool good;
	int i;

	for (i = 0; i < nr; i++)
		events[i].satisfied = saw_every_label;
	good = branch_events_sample(events, nr, run_labelled);

	for (i = 0; i < nr; i++) {
		const struct branch_label *label = missing_label(&events[i]);

		if (label)
			ksft_print_msg("%#lx -> %#lx, type %u, did not appear\n", label->from,
				       label->to, branch_class_type(label->class));
	}
	return good;
}

bool branch_filter_exact(__u64 filter)
{
	struct branch_event event;
	bool good;

	branch_event_init(&event, filter);
	good = branch_event_open(&event, 0, -1) && branch_events_exact(&event, 1);
	branch_event_close(&event);
	return good;
}
