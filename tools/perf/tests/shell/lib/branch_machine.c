// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into perf, this makes perf_event_open() answer as the machine in
 * $BRANCH_MACHINE would. A hardware event that is accepted becomes cpu-clock.
 *
 *	none		no PMU
 *	old		no PMU, and Linux 5.15
 *	plain		a PMU without branch stacks
 *	lbr		branch stacks, but no call stack, transactions or counters
 *	empty		the same, and every stack is empty
 *	counters	the same as empty, with Intel's branch counters
 *	brs		AMD's BRS, as in amd_brs_hw_config()
 *	seccomp		a real filter that fails the call, as Docker's does
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>

/* Newer than some systems' headers. */
#define FORMAT_LOST	0x10
#define BRANCH_COUNTERS	0x80000

#define FLAGS_IN_5_15	38
#define HYBRID_PMU_TYPE	100
#define BRS_EVENT	0xc4
#define BRS_DEPTH	16

static long (*real_syscall)(long number, ...);
static const char *machine;

static bool is(const char *name)
{
	return !strcmp(machine, name);
}

static void install_filter(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { 4, code };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		abort();
}

static void __attribute__((constructor)) start(void)
{
	real_syscall = dlsym(RTLD_NEXT, "syscall");
	machine = getenv("BRANCH_MACHINE");
	unsetenv("LD_PRELOAD");
	if (is("seccomp"))
		install_filter();
}

static int check_branches(const struct perf_event_attr *attr, int group_fd)
{
	__u64 words = attr->branch_sample_type & ~PERF_SAMPLE_BRANCH_PLM_ALL;

	if (!words)
		return -EINVAL;
	if (is("plain"))
		return -EOPNOTSUPP;
	if (is("brs") &&
	    (attr->config != BRS_EVENT || attr->freq || attr->sample_period <= BRS_DEPTH))
		return -EINVAL;
	if ((words & BRANCH_COUNTERS) && !is("counters"))
		return -EINVAL;
	/* An event that only logs its count needs a leader that records branches. */
	if (words == BRANCH_COUNTERS && group_fd < 0)
		return -EINVAL;
	if (words & (PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_IN_TX))
		return -EOPNOTSUPP;
	return 0;
}

/*
 * Fake a branch stack with the sample field that follows it. A weight of 0 reads as an
 * empty stack. User registers read as two entries: the 64-bit ABI's number, 2, then six words.
 */
static void imitate_branches(struct perf_event_attr *attr)
{
	attr->sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = 0;
	if (is("empty") || is("counters")) {
		attr->sample_type |= PERF_SAMPLE_WEIGHT;
	} else {
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = 0x3f;
	}
}

/* Refuse every newer feature: if one works, perf assumes that all older ones do. */
static bool is_newer_than_5_15(const struct perf_event_attr *attr)
{
	__u64 flags;

	memcpy(&flags, &attr->read_format + 1, sizeof(flags));
	return (flags >> FLAGS_IN_5_15) || (attr->read_format & FORMAT_LOST) ||
	       (attr->inherit && (attr->sample_type & PERF_SAMPLE_READ));
}

/* Returns a negative error number, or 0 once @attr is fit for the real kernel. */
static int answer(struct perf_event_attr *attr, int group_fd)
{
	if (is("old") && is_newer_than_5_15(attr))
		return -EINVAL;
	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_RAW &&
	    attr->type != HYBRID_PMU_TYPE)
		return 0;
	if (is("none") || is("old"))
		return -ENOENT;

	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		int err = check_branches(attr, group_fd);

		if (err)
			return err;
		imitate_branches(attr);
	}
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->precise_ip = 0;
	return 0;
}

long syscall(long number, ...)
{
	union {
		struct perf_event_attr	attr;
		char			bytes[512];
	} copy = {};
	long arg[6];
	va_list args;

	va_start(args, number);
	for (int i = 0; i < 6; i++)
		arg[i] = va_arg(args, long);
	va_end(args);

	/* A sanitizer's runtime calls this before any constructor has run. */
	if (!real_syscall)
		real_syscall = dlsym(RTLD_NEXT, "syscall");

	if (number == SYS_perf_event_open && arg[0] && !is("seccomp")) {
		const struct perf_event_attr *attr = (void *)arg[0];
		int err;

		memcpy(&copy, attr, attr->size ?: PERF_ATTR_SIZE_VER0);
		err = answer(&copy.attr, arg[3]);
		if (err) {
			errno = -err;
			return -1;
		}
		arg[0] = (long)&copy;
	}
	return real_syscall(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}
