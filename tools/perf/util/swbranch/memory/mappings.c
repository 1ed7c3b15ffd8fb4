// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "mappings.h"

#ifndef PROCMAP_QUERY
/* Linux 6.11's interface, for building with older headers. */
struct procmap_query {
	u64 size, query_flags, query_addr;
	u64 vma_start, vma_end, vma_flags, vma_page_size, vma_offset, inode;
	u32 dev_major, dev_minor, vma_name_size, build_id_size;
	u64 vma_name_addr, build_id_addr;
};

#define PROCMAP_QUERY			_IOWR('f', 17, struct procmap_query)
#define PROCMAP_QUERY_VMA_SHARED	8
#endif

bool ra_mappings__avoid_query;

static struct {
	dev_t		dev;
	enum ra_backing	backing;
} mounts[32];
static size_t nr_mounts;

void ra_mappings__forget_mounts(void)
{
	nr_mounts = 0;
}

static FILE *open_proc(pid_t tid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	return fopen(path, "re");
}

static enum ra_backing backing_of_type(const char *type)
{
	char word[40];

	snprintf(word, sizeof(word), " %s ", type);
	if (strstr(" btrfs erofs ext2 ext3 ext4 f2fs overlay squashfs tmpfs xfs zfs ", word))
		return RA_BACKING_LOCAL_FILE;
	if (strstr(" bpf debugfs devtmpfs proc sysfs tracefs ", word))
		return RA_BACKING_DEVICE;
	return RA_BACKING_OTHER_FILE;
}

/* statfs() would be shorter, but it asks the very servers that we must not wait for. */
static enum ra_backing backing_of_mount(pid_t tid, dev_t dev)
{
	enum ra_backing backing = RA_BACKING_OTHER_FILE;
	char *line = NULL;
	size_t size;
	FILE *file;

	for (size_t i = 0; i < nr_mounts; i++) {
		if (mounts[i].dev == dev)
			return mounts[i].backing;
	}

	file = open_proc(tid, "mountinfo");
	if (!file)
		return backing;
	while (getline(&line, &size, file) > 0) {
		const char *tail = strstr(line, " - ");
		unsigned int major, minor;
		char type[32];

		if (sscanf(line, "%*u %*u %u:%u", &major, &minor) == 2 &&
		    makedev(major, minor) == dev && tail && sscanf(tail, " - %31s", type) == 1) {
			backing = backing_of_type(type);
			break;
		}
	}
	free(line);
	fclose(file);

	nr_mounts %= ARRAY_SIZE(mounts);
	mounts[nr_mounts].dev = dev;
	mounts[nr_mounts++].backing = backing;
	return backing;
}

static enum ra_backing backing_of(pid_t tid, const struct ra_mapping *map, const char *name)
{
	if (!map->dev && (!*name || strstarts(name, "[heap]") || strstarts(name, "[stack") ||
			  strstarts(name, "[anon:")))
		return RA_BACKING_ANONYMOUS;
	if (strstarts(name, "[vdso]"))
		return RA_BACKING_LOCAL_FILE;
	if (strstarts(name, "[anon_shmem:") || strstarts(name, "/dev/zero"))
		return RA_BACKING_OTHER_FILE;
	if (*name != '/' || strstarts(name, "/dmabuf:"))
		return RA_BACKING_DEVICE;
	/* A container's /dev is an ordinary tmpfs. */
	if (strstarts(name, "/dev/") && !strstarts(name, "/dev/shm/") &&
	    !strstarts(name, "/dev/hugepages/"))
		return RA_BACKING_DEVICE;
	return backing_of_mount(tid, map->dev);
}

static const struct ra_mapping *add(struct ra_mappings *maps, pid_t tid,
				    struct ra_mapping *map, const char *name)
{
	if (maps->nr == maps->allocated) {
		void *known = reallocarray(maps->known, maps->nr * 2 + 16, sizeof(*map));

		if (!known)
			return NULL;
		maps->known = known;
		maps->allocated = maps->nr * 2 + 16;
	}
	map->backing = backing_of(tid, map, name);
	maps->known[maps->nr] = *map;
	return &maps->known[maps->nr++];
}

static const struct ra_mapping *query(struct ra_mappings *maps, pid_t tid, u64 addr)
{
	char name[PATH_MAX];
	struct procmap_query q = {
		.size = sizeof(q),
		.query_addr = addr,
		.vma_name_addr = (u64)name,
		.vma_name_size = sizeof(name),
	};
	struct ra_mapping map;

	if (ioctl(maps->fd, PROCMAP_QUERY, &q))
		return NULL;
	map = (struct ra_mapping) {
		.start = q.vma_start,
		.end = q.vma_end,
		.offset = q.vma_offset,
		.inode = q.inode,
		.dev = makedev(q.dev_major, q.dev_minor),
		.prot = q.vma_flags & (PROT_READ | PROT_WRITE | PROT_EXEC),
		.shared = q.vma_flags & PROCMAP_QUERY_VMA_SHARED,
	};
	return add(maps, tid, &map, q.vma_name_size ? name : "");
}

static void read_all(struct ra_mappings *maps, pid_t tid)
{
	FILE *file = open_proc(tid, "maps");
	char *line = NULL;
	size_t size;

	maps->nr = 0;
	maps->current = true;
	if (!file)
		return;
	while (getline(&line, &size, file) > 0) {
		unsigned int major, minor;
		struct ra_mapping map;
		char prot[5];
		int name;

		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
			   &map.start, &map.end, prot, &map.offset, &major, &minor, &map.inode,
			   &name) != 7)
			break;
		map.dev = makedev(major, minor);
		map.prot = (prot[0] == 'r' ? PROT_READ : 0) | (prot[1] == 'w' ? PROT_WRITE : 0) |
			   (prot[2] == 'x' ? PROT_EXEC : 0);
		map.shared = prot[3] == 's';
		if (!add(maps, tid, &map, line + name))
			break;
	}
	free(line);
	fclose(file);
}

static int compare_address(const void *key, const void *element)
{
	const struct ra_mapping *map = element;
	u64 addr = *(const u64 *)key;

	return addr < map->start ? -1 : addr >= map->end;
}

const struct ra_mapping *ra_mappings__find(struct ra_mappings *maps, pid_t tid, u64 addr)
{
	if (maps->fd < 0) {
		if (!maps->nr && !maps->current)
			read_all(maps, tid);
		if (!maps->nr)
			return NULL;
		return bsearch(&addr, maps->known, maps->nr, sizeof(*maps->known), compare_address);
	}

	for (size_t i = 0; i < maps->nr; i++) {
		if (!compare_address(&addr, &maps->known[i]))
			return &maps->known[i];
	}
	maps->current = true;
	return query(maps, tid, addr);
}

void ra_mappings__refresh(struct ra_mappings *maps)
{
	maps->nr = 0;
	maps->current = false;
}

void ra_mappings__age(struct ra_mappings *maps)
{
	/* Reading the whole list takes longer than a burst. */
	if (maps->fd >= 0)
		maps->nr = 0;
	maps->current = false;
}

void ra_mappings__init(struct ra_mappings *maps, pid_t tid)
{
	struct procmap_query probe = { .size = sizeof(probe) };
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/maps", tid);
	*maps = (struct ra_mappings) { .fd = open(path, O_RDONLY | O_CLOEXEC) };
	if (maps->fd >= 0 && (ra_mappings__avoid_query ||
			      (ioctl(maps->fd, PROCMAP_QUERY, &probe) && errno != ENOENT))) {
		close(maps->fd);
		maps->fd = -1;
	}
}

void ra_mappings__exit(struct ra_mappings *maps)
{
	if (maps->fd >= 0)
		close(maps->fd);
	free(maps->known);
}
