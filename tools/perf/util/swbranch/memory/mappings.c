// SPDX-License-Identifier: GPL-2.0
#include <api/io.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "mappings.h"
#include "procmap.h"

bool ra_mappings__avoid_query;

static struct {
	dev_t		dev;
	enum ra_backing	backing;
} mounts[32];
static size_t nr_mounts;

static bool has_query;
/* The file system of shared anonymous memory, System V segments and memfds. */
static dev_t shmem_dev;

/* Our own vDSO data mappings. An RA_BACKING_CLOCK mapping's inode is an index into this array. */
static struct {
	const char	*name;
	u64		start;
	u64		end;
} own_clocks[] = { { .name = "[vvar]" }, { .name = "[vvar_vclock]" } };

struct lines {
	struct io	io;
	char		*line;
	char		buffer[4096];
};

void ra_mappings__forget_mounts(void)
{
	nr_mounts = 0;
}

static void lines__start(struct lines *lines, int fd)
{
	lseek(fd, 0, SEEK_SET);
	io__init(&lines->io, fd, lines->buffer, sizeof(lines->buffer));
	lines->line = NULL;
}

static bool lines__next(struct lines *lines)
{
	size_t size;

	return io__getline(&lines->io, &lines->line, &size) > 0;
}

static enum ra_backing backing_of_type(const char *type)
{
	char word[40];

	snprintf(word, sizeof(word), " %s ", type);
	if (strstr(" btrfs erofs ext2 ext3 ext4 f2fs overlay rootfs squashfs tmpfs xfs zfs ", word))
		return RA_BACKING_LOCAL_FILE;
	if (strstr(" bpf debugfs devtmpfs proc sysfs tracefs ", word))
		return RA_BACKING_DEVICE;
	return RA_BACKING_OTHER_FILE;
}

/* Parse mountinfo, since statfs() could block on a FUSE or network server. */
static enum ra_backing backing_of_mount(int mountinfo, dev_t dev)
{
	enum ra_backing backing = RA_BACKING_OTHER_FILE;
	struct lines lines;

	for (size_t i = 0; i < nr_mounts; i++) {
		if (mounts[i].dev == dev)
			return mounts[i].backing;
	}

	for (lines__start(&lines, mountinfo); lines__next(&lines);) {
		const char *tail = strstr(lines.line, " - ");
		unsigned int major, minor;
		char type[32];

		if (sscanf(lines.line, "%*u %*u %u:%u", &major, &minor) == 2 &&
		    makedev(major, minor) == dev && tail && sscanf(tail, " - %31s", type) == 1) {
			backing = backing_of_type(type);
			break;
		}
	}
	free(lines.line);

	nr_mounts %= ARRAY_SIZE(mounts);
	mounts[nr_mounts].dev = dev;
	mounts[nr_mounts++].backing = backing;
	return backing;
}

static enum ra_backing backing_of(int mountinfo, const struct ra_mapping *map, const char *name)
{
	if (!map->dev && (!*name || strstarts(name, "[heap]") || strstarts(name, "[stack") ||
			  strstarts(name, "[anon:")))
		return RA_BACKING_ANONYMOUS;
	if (strstarts(name, "[vdso]") || map->dev == shmem_dev)
		return RA_BACKING_LOCAL_FILE;
	if (strstarts(name, "/dev/zero"))
		return RA_BACKING_OTHER_FILE;
	if (*name != '/' || strstarts(name, "/dmabuf:"))
		return RA_BACKING_DEVICE;
	/* A container's /dev is an ordinary tmpfs. */
	if (strstarts(name, "/dev/") && !strstarts(name, "/dev/shm/") &&
	    !strstarts(name, "/dev/hugepages/"))
		return RA_BACKING_DEVICE;
	return backing_of_mount(mountinfo, map->dev);
}

static const struct ra_mapping *add(struct ra_mappings *maps, struct ra_mapping *map,
				    const char *name)
{
	if (maps->nr == maps->allocated) {
		void *known = reallocarray(maps->known, maps->nr * 2 + 16, sizeof(*map));

		if (!known)
			return NULL;
		maps->known = known;
		maps->allocated = maps->nr * 2 + 16;
	}
	map->backing = backing_of(maps->target->fds[RA_MOUNTINFO], map, name);
	for (size_t i = 0; i < ARRAY_SIZE(own_clocks) && maps->target->shares_clock; i++) {
		if (strstarts(name, own_clocks[i].name)) {
			map->backing = RA_BACKING_CLOCK;
			map->inode = i;
		}
	}
	maps->known[maps->nr] = *map;
	return &maps->known[maps->nr++];
}

static const struct ra_mapping *query(struct ra_mappings *maps, u64 addr)
{
	char name[PATH_MAX];
	struct procmap_query q = {
		.size = sizeof(q),
		.query_addr = addr,
		.vma_name_addr = (u64)name,
		.vma_name_size = sizeof(name),
	};
	struct ra_mapping map;

	if (ioctl(maps->target->fds[RA_MAPS], PROCMAP_QUERY, &q))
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
	return add(maps, &map, q.vma_name_size ? name : "");
}

static void read_all(struct ra_mappings *maps)
{
	struct lines lines;

	maps->nr = 0;
	maps->current = true;
	for (lines__start(&lines, maps->target->fds[RA_MAPS]); lines__next(&lines);) {
		const char *line = lines.line;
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
		if (!add(maps, &map, line + name))
			break;
	}
	free(lines.line);
}

static int compare_address(const void *key, const void *element)
{
	const struct ra_mapping *map = element;
	u64 addr = *(const u64 *)key;

	return addr < map->start ? -1 : addr >= map->end;
}

bool ra_mappings__can_query(void)
{
	return has_query && !ra_mappings__avoid_query;
}

const struct ra_mapping *ra_mappings__find(struct ra_mappings *maps, u64 addr)
{
	if (!ra_mappings__can_query()) {
		if (!maps->nr && !maps->current)
			read_all(maps);
		if (!maps->nr)
			return NULL;
		return bsearch(&addr, maps->known, maps->nr, sizeof(*maps->known), compare_address);
	}

	for (size_t i = 0; i < maps->nr; i++) {
		if (!compare_address(&addr, &maps->known[i]))
			return &maps->known[i];
	}
	maps->current = true;
	return query(maps, addr);
}

void ra_mappings__refresh(struct ra_mappings *maps)
{
	maps->nr = 0;
	maps->current = false;
}

/* Most changes of mappings show in the process's total size, or in what it may write. */
static bool sizes_changed(struct ra_mappings *maps)
{
	u64 sizes[ARRAY_SIZE(maps->sizes)];
	char statm[128] = "";

	if (pread(maps->target->fds[RA_STATM], statm, sizeof(statm) - 1, 0) < 0 ||
	    sscanf(statm, "%" SCNu64 " %*u %*u %*u %*u %" SCNu64, &sizes[0], &sizes[1]) != 2)
		return true;
	if (!memcmp(sizes, maps->sizes, sizeof(sizes)))
		return false;
	memcpy(maps->sizes, sizes, sizeof(sizes));
	return true;
}

void ra_mappings__age(struct ra_mappings *maps, const struct ra_target *target)
{
	maps->target = target;
	maps->current = false;
	/* Reading the whole list takes longer than a burst, so it is kept if it can be. */
	if (ra_mappings__can_query() || sizes_changed(maps))
		maps->nr = 0;
}

void ra_mappings__exit(struct ra_mappings *maps)
{
	free(maps->known);
}

void ra_mappings__probe(void)
{
	int maps = open("/proc/self/maps", O_RDONLY), memfd = memfd_create("probe", 0);
	struct procmap_query probe = { .size = sizeof(probe) };
	struct lines lines;
	struct stat file;

	has_query = !ioctl(maps, PROCMAP_QUERY, &probe) || errno == ENOENT;
	shmem_dev = fstat(memfd, &file) ? (dev_t)-1 : file.st_dev;

	for (lines__start(&lines, maps); lines__next(&lines);) {
		for (size_t i = 0; i < ARRAY_SIZE(own_clocks); i++) {
			char *end;

			if (!strstr(lines.line, own_clocks[i].name))
				continue;
			own_clocks[i].start = strtoull(lines.line, &end, 16);
			own_clocks[i].end = strtoull(end + 1, NULL, 16);
		}
	}
	free(lines.line);
	close(memfd);
	close(maps);
}

void *ra_mappings__clock_page(const struct ra_mapping *map, u64 addr)
{
	u64 start = own_clocks[map->inode].start, end = own_clocks[map->inode].end;

	return end - start == map->end - map->start ? (void *)(start + addr - map->start) : NULL;
}
