// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "children.h"
#include "idmap.h"
#include "task.h"
#include "util/debug.h"
#include "util/intlist.h"

/**
 * struct children - the processes that -p leaves out
 * @pids: the argument of -p
 * @named: the processes in it
 * @cpu_ticks: by process id, one more than the CPU time that each had used at the start
 */
struct children {
	const char	*pids;
	struct intlist	*named;
	struct hashmap	cpu_ticks;
};

/* Does @pid descend from a @named process? perf itself may, so its children are excluded. */
static bool descends_from(struct intlist *named, pid_t pid)
{
	struct task_stat stat = { .parent = pid };

	while (stat.parent > 1 && stat.parent != getpid() && task__stat(stat.parent, &stat)) {
		if (intlist__has_entry(named, stat.parent))
			return true;
	}
	return false;
}

struct children *children__new(const char *pids)
{
	struct children *children = pids ? zalloc(sizeof(*children)) : NULL;
	struct dirent *entry;
	DIR *proc;

	if (!children)
		return NULL;
	children->pids = pids;
	children->named = intlist__new(pids);
	idmap__init(&children->cpu_ticks);

	proc = children->named ? opendir("/proc") : NULL;
	while (proc && (entry = readdir(proc))) {
		pid_t pid = atoi(entry->d_name);
		struct task_stat stat;

		if (!intlist__has_entry(children->named, pid) &&
		    descends_from(children->named, pid) && task__stat(pid, &stat))
			idmap__set(&children->cpu_ticks, pid, stat.cpu_ticks + 1);
	}
	if (proc)
		closedir(proc);
	return children;
}

static int compare_pids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

void children__hint(const struct children *children, u64 sampled_ns)
{
	size_t nr = 0, bucket, total = children ? hashmap__size(&children->cpu_ticks) : 0;
	pid_t *pids = total ? calloc(total, sizeof(*pids)) : NULL;
	struct hashmap_entry *entry;
	u64 ticks = 0;

	if (!pids)
		return;

	hashmap__for_each_entry((&children->cpu_ticks), entry, bucket) {
		struct task_stat stat;

		if (task__stat(entry->key, &stat)) {
			ticks += stat.cpu_ticks + 1 - entry->value;
			pids[nr++] = entry->key;
		}
	}

	if (!nr && !sampled_ns) {
		pr_warning("Process %s had children, which -p leaves out unless they are named too.\n",
			   children->pids);
	} else if (ticks * NSEC_PER_SEC / sysconf(_SC_CLK_TCK) > sampled_ns) {
		qsort(pids, nr, sizeof(*pids), compare_pids);
		pr_warning("The children of process %s did most of the work, and -p leaves out those that were already running. To record them too, use -a -G with the service's cgroup, or:\n  -p %s",
			   children->pids, children->pids);
		for (size_t i = 0; i < nr; i++)
			pr_warning(",%d", pids[i]);
		pr_warning("\n");
	}
	free(pids);
}

void children__delete(struct children *children)
{
	if (!children)
		return;
	intlist__delete(children->named);
	hashmap__clear(&children->cpu_ticks);
	free(children);
}
