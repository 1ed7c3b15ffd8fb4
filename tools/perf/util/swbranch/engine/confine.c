// SPDX-License-Identifier: GPL-2.0
/*
 * The engine runs instructions that the profiled program chose. The translator's
 * allowlist should keep them harmless. In case it fails, drop all privileges and most
 * system calls.
 */
#include <errno.h>
#include <grp.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <linux/capability.h>
#include <linux/kernel.h>

#include "job.h"
#include "../memory/procmap.h"

#define NOBODY	65534

static int drop_privileges(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	for (int cap = 0; !prctl(PR_CAPBSET_DROP, cap); cap++)
		;

	/* Try to become nobody. Root cannot without CAP_SETUID, or if no other uid is mapped. */
	if (!getuid() || !geteuid()) {
		int err __maybe_unused;

		setgroups(0, NULL);
		err = setresgid(NOBODY, NOBODY, NOBODY);
		err = setresuid(NOBODY, NOBODY, NOBODY);
	}

	/* By name, because perf's own <asm/unistd.h> hides the system's numbers. */
	if (syscall(seccomp_syscall_resolve_name("capset"), &header, none) ||
	    prctl(PR_SET_DUMPABLE, 0))
		return -errno;
	return 0;
}

static int allow_advice(scmp_filter_ctx filter, int advice)
{
	return seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name("madvise"), 1,
				SCMP_A2(SCMP_CMP_EQ, advice, 0));
}

static int allow_prctl(scmp_filter_ctx filter, int option)
{
	return seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name("prctl"), 1,
				SCMP_A0(SCMP_CMP_EQ, option, 0));
}

static int add_rules(scmp_filter_ctx filter, int socket)
{
	static const char * const allowed[] = {
		/* Taking a job, and reading the files that come with it. */
		"recvmsg", "read", "pread64", "lseek", "close",
		/* malloc() */
		"brk", "munmap",
		/* Faults in translated code */
		"rt_sigreturn", "rt_sigaction",
		"clock_gettime", "exit_group",
	};
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(allowed); i++)
		err = seccomp_rule_add(filter, SCMP_ACT_ALLOW,
				       seccomp_syscall_resolve_name(allowed[i]), 0);

	if (!err && ARCH_ENGINE_PRCTL)
		err = allow_prctl(filter, ARCH_ENGINE_PRCTL);

	return err ?:
	       allow_advice(filter, MADV_POPULATE_READ) ?:
	       allow_advice(filter, MADV_POPULATE_WRITE) ?:
	       seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name("write"), 1,
				SCMP_A0(SCMP_CMP_EQ, socket, 0)) ?:
	       seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name("ioctl"), 1,
				SCMP_A1(SCMP_CMP_EQ, PROCMAP_QUERY, 0)) ?:
	       seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name("mmap"), 2,
				SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0),
				SCMP_A3(SCMP_CMP_MASKED_EQ, MAP_ANONYMOUS, MAP_ANONYMOUS));
}

int engine__confine(int socket)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	int err;

	if (!filter)
		return -ENOMEM;

	/* Loading the filter sets no_new_privs. */
	err = drop_privileges() ?: add_rules(filter, socket) ?: seccomp_load(filter);
	seccomp_release(filter);
	return err;
}
