// SPDX-License-Identifier: GPL-2.0
/*
 * Reading and caching a container's programs while it is there.
 *
 * They are reached through /proc. nsinfo__mountns_enter() needs root and a perf
 * with one thread, and otherwise silently leaves us with the host's files.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "containers.h"
#include "util/build-id.h"
#include "util/copyfile.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/hashmap.h"
#include "util/machine.h"
#include "util/symbol.h"
#include "util/util.h"

#define MAX_WARNINGS	5

enum file_state {
	FILE_MISSED,	/* its process had gone, or may not be read: try the next one */
	FILE_ON_HOST,	/* perf will find it unaided */
	FILE_READ,
};

/* A record names a file by @path, and by @dev and @ino or else by @bid. */
struct mapped_file {
	char		*path;
	dev_t		dev;
	u64		ino;
	/* Tells a reused inode from its predecessor. 0 is unknown, as in /proc/PID/maps. */
	u64		generation;
	struct build_id	bid;
	enum file_state	state;
	bool		warned;
};

struct containers {
	/* Each struct mapped_file is its own key. */
	struct hashmap	files;
	bool		cache;
	unsigned int	warnings;
};

static bool same_id(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && !memcmp(a->data, b->data, a->size);
}

static size_t file_hash(long key, void *ctx __maybe_unused)
{
	const struct mapped_file *file = (const void *)key;

	return str_hash(file->path) + file->ino;
}

static bool file_equal(long first, long second, void *ctx __maybe_unused)
{
	const struct mapped_file *a = (const void *)first, *b = (const void *)second;

	if (a->generation && b->generation && a->generation != b->generation)
		return false;
	return a->dev == b->dev && a->ino == b->ino && !strcmp(a->path, b->path) &&
	       (a->ino || same_id(&a->bid, &b->bid));
}

/**
 * containers__new - start watching for the files of containers
 * @cache: whether to copy them to the build-id cache, or only to read their ids
 *
 * Return: the state, or NULL without memory.
 */
struct containers *containers__new(bool cache)
{
	struct containers *containers = zalloc(sizeof(*containers));

	if (containers) {
		hashmap__init(&containers->files, file_hash, file_equal, NULL);
		containers->cache = cache;
	}
	return containers;
}

/**
 * containers__delete - forget the files
 * @containers: the state
 */
void containers__delete(struct containers *containers)
{
	struct hashmap_entry *pos;
	size_t bucket;

	if (!containers)
		return;

	hashmap__for_each_entry((&containers->files), pos, bucket)
		free(pos->pvalue);
	hashmap__clear(&containers->files);
	free(containers);
}

/* Each file gets one warning at most, and without -v a recording gets only a few. */
static bool may_warn(struct containers *containers, struct mapped_file *file)
{
	if (file->warned)
		return false;

	file->warned = true;
	return containers->warnings++ < MAX_WARNINGS || verbose > 0;
}

/* Compare only the inode's low bits: on btrfs and overlayfs, stat() alters the rest. */
static bool same_inode(const struct mapped_file *file, const struct stat *st)
{
	return (u32)st->st_ino == (u32)file->ino;
}

/* A regular file, under a @name that the container cannot point elsewhere. */
struct held_file {
	int		fd;
	char		name[32];
	struct stat	st;
	struct build_id	bid;
};

/* Open @path into @held if it is the file @wanted, not a replacement or a link to the host's. */
static bool hold(struct held_file *held, const char *path, const struct mapped_file *wanted)
{
	*held = (struct held_file) { .fd = open(path, O_PATH | O_CLOEXEC) };
	if (held->fd < 0)
		return false;

	scnprintf(held->name, sizeof(held->name), "/proc/self/fd/%d", held->fd);
	if (!fstat(held->fd, &held->st) && S_ISREG(held->st.st_mode)) {
		if (filename__read_build_id(held->name, &held->bid) <= 0)
			held->bid.size = 0;
		if (wanted->ino ? same_inode(wanted, &held->st) : same_id(&wanted->bid, &held->bid))
			return true;
	}
	close(held->fd);
	return false;
}

/* Copy the files ourselves: build_id_cache__add() would keep a set-uid bit, with us as owner. */
static int add_to_cache(const struct mapped_file *file, const struct held_file *elf, pid_t pid)
{
	char id[SBUILD_ID_SIZE], path[PATH_MAX], *dir;
	const struct mapped_file by_id = { .bid = file->bid };
	struct held_file debug;
	int err;

	for (size_t i = 0; i < file->bid.size; i++)
		sprintf(id + 2 * i, "%02x", file->bid.data[i]);
	if (build_id_cache__cached(id))
		return 0;

	dir = build_id_cache__cachedir(id, file->path, NULL, false, false);
	if (!dir)
		return -1;
	scnprintf(path, sizeof(path), "%s/elf", dir);
	err = mkdir_p(dir, 0755) || (access(path, F_OK) && copyfile(elf->name, path));

	/* A stripped program's symbols may be in a file of their own. */
	scnprintf(path, sizeof(path), "/proc/%d/root/usr/lib/debug/.build-id/%.2s/%s.debug",
		  pid, id, id + 2);
	if (!err && hold(&debug, path, &by_id)) {
		scnprintf(path, sizeof(path), "%s/debug", dir);
		copyfile(debug.name, path);
		close(debug.fd);
	}
	free(dir);
	if (err)
		return -1;
	return build_id_cache__add(id, elf->name, NULL, NULL, false, false, file->path, NULL);
}

static enum file_state examine(struct containers *containers, struct mapped_file *file,
			       pid_t pid, u64 start, u64 end)
{
	char by_address[80], by_name[PATH_MAX + 32];
	struct held_file elf;
	struct stat host;
	bool on_host = !stat(file->path, &host);

	if (on_host && host.st_dev == file->dev && host.st_ino == file->ino)
		return FILE_ON_HOST;

	/* map_files finds even a deleted file, but needs a capability. */
	scnprintf(by_address, sizeof(by_address), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
		  pid, start, end);
	scnprintf(by_name, sizeof(by_name), "/proc/%d/root%s", pid, file->path);
	if (!hold(&elf, by_address, file) && !hold(&elf, by_name, file))
		return on_host && same_inode(file, &host) ? FILE_ON_HOST : FILE_MISSED;

	file->bid = elf.bid;
	on_host = on_host && host.st_dev == elf.st.st_dev && host.st_ino == elf.st.st_ino;
	if (!on_host && file->bid.size && containers->cache && add_to_cache(file, &elf, pid) &&
	    may_warn(containers, file))
		pr_warning("Cannot copy a container's %s to %s: %m. Choose another folder with perf --buildid-dir.\n",
			   file->path, buildid_dir);
	close(elf.fd);
	return on_host ? FILE_ON_HOST : FILE_READ;
}

/* A file that is known costs one lookup and no system call. */
static void note(struct containers *containers, const struct mapped_file *key,
		 pid_t pid, u64 start, u64 end)
{
	struct mapped_file *file;

	/* Memory without a file has a name such as "[vdso]" or "//anon". */
	if (key->path[0] != '/' || key->path[1] == '/')
		return;

	if (!hashmap__find(&containers->files, key, &file)) {
		file = malloc(sizeof(*file) + strlen(key->path) + 1);
		if (!file)
			return;
		*file = *key;
		file->path = memcpy(file + 1, key->path, strlen(key->path) + 1);
		if (hashmap__add(&containers->files, file, file)) {
			free(file);
			return;
		}
	}
	/* Learn the generation, to tell this file from a later one that reuses its inode. */
	file->generation = file->generation ?: key->generation;
	if (file->state == FILE_MISSED)
		file->state = examine(containers, file, pid, start, end);
}

/**
 * containers__note_mmap - keep the file that a process has just mapped
 * @containers: the state
 * @event: a record, as soon as it has arrived. Only PERF_RECORD_MMAP2 identifies a file.
 */
void containers__note_mmap(struct containers *containers, const union perf_event *event)
{
	const struct perf_record_mmap2 *mmap2 = &event->mmap2;
	struct mapped_file key = { .path = (char *)mmap2->filename };

	if (!containers || event->header.type != PERF_RECORD_MMAP2 || !(mmap2->prot & PROT_EXEC))
		return;

	if (event->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		build_id__init(&key.bid, mmap2->build_id, mmap2->build_id_size);
	} else {
		key.dev = makedev(mmap2->maj, mmap2->min);
		key.ino = mmap2->ino;
		key.generation = mmap2->ino_generation;
	}
	note(containers, &key, mmap2->pid, mmap2->start, mmap2->start + mmap2->len);
}

/**
 * containers__note_process - keep the files that a process had mapped before the recording
 * @containers: the state
 * @pid: a process whose first sample has just arrived
 */
void containers__note_process(struct containers *containers, pid_t pid)
{
	char name[64], *line = NULL;
	size_t size;
	FILE *maps;

	scnprintf(name, sizeof(name), "/proc/%d/maps", pid);
	maps = containers ? fopen(name, "re") : NULL;
	if (!maps)
		return;

	while (getline(&line, &size, maps) > 0) {
		struct mapped_file key = {};
		unsigned int major, minor;
		u64 start, end;
		int at = 0;

		line[strcspn(line, "\n")] = '\0';
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*2cx%*c %*x %x:%x %" SCNu64 " %n",
			   &start, &end, &major, &minor, &key.ino, &at) != 5)
			continue;
		key.dev = makedev(major, minor);
		key.path = line + at;
		note(containers, &key, pid, start, end);
	}
	free(line);
	fclose(maps);
}

/* Returns the container's file that @dso stands for, or NULL. */
static struct mapped_file *find_file(struct containers *containers, struct dso *dso)
{
	const struct dso_id *id = dso__id_const(dso);
	struct mapped_file *file, key = {
		.path		= (char *)dso__long_name(dso),
		.dev		= makedev(id->maj, id->min),
		.ino		= id->ino,
		.generation	= id->ino_generation,
	};

	if (!hashmap__find(&containers->files, &key, &file) || file->state == FILE_ON_HOST)
		return NULL;
	return file;
}

static int has_other_id(struct dso *other, void *arg)
{
	const struct mapped_file *file = arg;
	struct build_id bid = *dso__bid(other);

	if (!dso__hit(other) || strcmp(dso__long_name(other), file->path))
		return 0;
	if (!bid.size)
		filename__read_build_id(file->path, &bid);
	return !same_id(&bid, &file->bid);
}

static int set_build_id(struct dso *dso, void *containers)
{
	struct mapped_file *file = find_file(containers, dso);

	if (file && file->bid.size)
		dso__set_build_id(dso, &file->bid);
	return 0;
}

static int choose_for_header(struct dso *dso, void *containers)
{
	struct mapped_file *file = find_file(containers, dso);

	/* A deleted file without an id is a JIT's memory, which never had symbols. */
	if (!file || (!file->bid.size && strstr(file->path, " (deleted)")))
		return 0;

	/* Branches and call chains also lead into files in which no sample fell. */
	if (file->bid.size && !dsos__for_each_dso(dso__dsos(dso), has_other_id, file)) {
		dso__set_hit(dso);
		return 0;
	}
	if (!dso__hit(dso) || !may_warn(containers, file))
		return 0;

	if (file->state == FILE_MISSED)
		pr_warning("A container's %s had gone before perf could read it, or may not be read. Read the recording with --symfs.\n",
			   file->path);
	else if (!file->bid.size)
		pr_warning("A container's %s has no build id, so its symbols cannot be kept. Link it with --build-id, or read the recording with --symfs.\n",
			   file->path);
	else
		pr_warning("A container's %s differs from another sampled file of that name, and the recording has room for the symbols of one. Record each container by itself.\n",
			   file->path);
	return 0;
}

/**
 * containers__finish_file - give perf the build ids that it can no longer read
 * @containers: the state
 * @machine: the host, with the objects of the output file that is being ended
 *
 * Call it for each output file, after its samples have marked their objects and
 * before its header is written.
 */
void containers__finish_file(struct containers *containers, struct machine *machine)
{
	if (!containers)
		return;

	dsos__for_each_dso(&machine->dsos, set_build_id, containers);
	dsos__for_each_dso(&machine->dsos, choose_for_header, containers);
}
