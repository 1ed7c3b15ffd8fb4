/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Programs that tracing would harm, or that cannot be run ahead.
 */
#ifndef __PERF_SWBRANCH_EXEC_H
#define __PERF_SWBRANCH_EXEC_H

#include <sys/types.h>

/**
 * enum exec_verdict - what to do with a process
 * @EXEC_SAMPLE: sample it
 * @EXEC_32BIT: follow it and its children, but give it no timer
 * @EXEC_TRACES_CHILDREN: sample it, and leave the processes that it forks to it
 * @EXEC_LEAK_CHECKER: let it go, because it will attach to its own threads
 * @EXEC_UNREADABLE: let it go, because its memory is closed to us
 * @EXEC_PRIVILEGED: let it go; being traced has cost it its privilege
 */
enum exec_verdict {
	EXEC_SAMPLE,
	EXEC_32BIT,
	EXEC_TRACES_CHILDREN,
	EXEC_LEAK_CHECKER,
	EXEC_UNREADABLE,
	EXEC_PRIVILEGED,
};

enum exec_verdict exec__judge(pid_t pid);
void exec__tell(pid_t pid, enum exec_verdict verdict);
int exec__repeat(pid_t pid);

#endif /* __PERF_SWBRANCH_EXEC_H */
