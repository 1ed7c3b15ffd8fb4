// SPDX-License-Identifier: GPL-2.0
/*
 * The mock kernel of kernel.h, and the interface to the drivers of lbr.h.
 */
#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lbr.h"

struct cpu_hw_events cpu_hw_events;
struct x86_pmu x86_pmu = { .lbr_nr = MAX_LBR_ENTRIES };
struct machine machine = { .mm = true, .user_end = KERNEL_IP_START };

const char * const model_names[NR_MODELS] = {
	"Core", "Nehalem", "Sandy Bridge", "Haswell", "Skylake", "Arch LBR", "LBRv2", "BRS",
};

static const struct driver *driver;
static enum model booted;

int kernel_text_address(unsigned long addr)
{
	return 1;
}

unsigned long copy_from_user_nmi(void *to, const void *from, unsigned long n)
{
	unsigned long room = machine.user_end - min_t(unsigned long, machine.user_end, from);

	machine.reads++;
	memcpy(to, from, min(n, room));
	return n - min(n, room);
}

/* A page of NOPs follows the code, since a decoder may read past the last instruction. */
struct text text_from_bytes(const void *bytes, size_t size, bool in_kernel)
{
	u8 *start = mmap(NULL, size + PAGE_SIZE, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | (in_kernel ? 0 : MAP_32BIT), -1, 0);

	if (start == MAP_FAILED || kernel_ip((u64)start) != in_kernel)
		errx(1, "cannot map text at a %s address", in_kernel ? "high" : "low");
	memcpy(start, bytes, size);
	memset(start + size, 0x90, PAGE_SIZE);
	return (struct text){ start, size };
}

struct text text_from_file(const char *path, bool in_kernel)
{
	int fd = open(path, O_RDONLY);
	size_t size = lseek(fd, 0, SEEK_END);
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		errx(1, "cannot read %s", path);
	return text_from_bytes(bytes, size, in_kernel);
}

void lbr_boot(enum age age, enum model model)
{
	static const struct driver * const drivers[][2] = {
		[OLD]		= { &old_intel, &old_amd },
		[NEW]		= { &new_intel, &new_amd },
		[STABLE]	= { &stable_intel, &stable_amd },
	};
	static struct hw_perf_event_extra lbr_sel;

	driver = drivers[age][model >= LBR_V2];
	booted = model;
	machine.arch_lbr = model == ARCH_LBR;
	cpu_hw_events.n_events = 0;
	cpu_hw_events.lbr_users = 0;
	cpu_hw_events.lbr_sel = &lbr_sel;
}

int lbr_setup(struct perf_event *event)
{
	return driver->setup(booted, event);
}

static void enable(void)
{
	if (driver->enable)
		driver->enable();
}

int lbr_join(u64 filter, struct perf_event *event)
{
	static struct task_context task;
	static typeof(*event->pmu_ctx) context = { &task };
	int ret;

	*event = (struct perf_event){
		.attr.branch_sample_type	= filter,
		.attr.sample_max_stack		= MAX_LBR_ENTRIES,
		.group_leader			= event,
		.pmu_ctx			= &context,
	};
	ret = lbr_setup(event);
	if (ret)
		return ret;

	cpu_hw_events.event_list[cpu_hw_events.n_events++] = event;
	driver->add(event);
	enable();
	return 0;
}

void lbr_leave(void)
{
	driver->del(cpu_hw_events.event_list[--cpu_hw_events.n_events]);
	enable();
}

int lbr_open(enum age age, enum model model, u64 filter, struct perf_event *event)
{
	lbr_boot(age, model);
	return lbr_join(filter, event);
}

const struct perf_branch_stack *lbr_sample(const struct perf_branch_entry *entries,
					   unsigned int nr)
{
	memcpy(cpu_hw_events.lbr_entries, entries, nr * sizeof(*entries));
	cpu_hw_events.lbr_stack.nr = nr;
	return driver->sample(cpu_hw_events.event_list[0]);
}

unsigned int arch_lbr_type(unsigned int type)
{
	static const u8 types[] = {
		PERF_BR_COND, PERF_BR_IND, PERF_BR_UNCOND, PERF_BR_IND_CALL, PERF_BR_CALL,
		PERF_BR_RET,
	};
	const u8 *found = memchr(types, type, sizeof(types));

	return found ? found - types : 8;	/* "other branch" */
}
