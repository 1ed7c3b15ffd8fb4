/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Programs that tracing would harm, or that cannot be run ahead.
 */
#ifndef __PERF_SWBRANCH_EXEC_H
#define __PERF_SWBRANCH_EXEC_H

#include "../channel.h"

/*
 * Look at the program that thread @tid runs, and set @inode to its file's.
 * Returns why it must be left alone, or VISIT_COMPLETE.
 */
enum visit_end exec__judge(pid_t tid, u64 *inode);
/*
 * @tid is stopped at the entry of execve(). If the new program would gain privilege or is
 * unreadable, return why it must be left alone and set @name to its name.
 */
enum visit_end exec__judge_call(pid_t tid, const struct syscall *call, char *name, size_t size);
/* @pid is stopped just after an exec. May being traced have cost it a privilege? */
bool exec__lost_privilege(pid_t pid);
/*
 * Have @pid do its exec again once it is detached, and so get the privilege.
 * This is the only write to a program's memory, and is to an image that has not
 * run and is about to be replaced. On failure the process is left as it was.
 */
bool exec__repeat(pid_t pid);

#endif /* __PERF_SWBRANCH_EXEC_H */
