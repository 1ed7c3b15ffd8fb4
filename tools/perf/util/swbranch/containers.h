/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeping the symbols of a container that exits before perf record does.
 *
 * perf reads build ids, and fills its build-id cache, when it ends a file. A
 * container's programs may have gone by then. So both are done as soon as a
 * program is mapped, for each file that perf does not see at the same path.
 *
 * No descriptor stays open between calls, so no mount is kept busy. Use one
 * thread. Every function accepts NULL for @containers, and then does nothing.
 */
#ifndef __PERF_SWBRANCH_CONTAINERS_H
#define __PERF_SWBRANCH_CONTAINERS_H

#include <stdbool.h>
#include <sys/types.h>

struct containers;
struct machine;
union perf_event;

struct containers *containers__new(bool cache);
void containers__note_mmap(struct containers *containers, const union perf_event *event);
void containers__note_process(struct containers *containers, pid_t pid);
void containers__finish_file(struct containers *containers, struct machine *machine);
void containers__delete(struct containers *containers);

#endif /* __PERF_SWBRANCH_CONTAINERS_H */
