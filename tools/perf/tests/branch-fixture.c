// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/branch-fixture.h"
#include "util/branch-stack/binary/decoder.h"
#include "util/branch-stack/profile/profile.h"
#include "util/dso.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/thread.h"

#define PID	100

static int write_binary(int fd, u16 e_machine, const void *code, size_t size)
{
	Elf64_Ehdr ehdr = {
		.e_ident	= { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB },
		.e_machine	= htole16(e_machine),
	};

	return write(fd, &ehdr, sizeof(ehdr)) != sizeof(ehdr) ||
	       pwrite(fd, code, size, FIXTURE_CODE) != (ssize_t)size ? -1 : 0;
}

static int load_at(struct branch_fixture *fixture, u64 base)
{
	struct map *map = map__new2(base, fixture->dso);
	int err;

	if (!map)
		return -1;

	map__set_end(map, base + FIXTURE_MAP_SIZE);
	err = thread__insert_map(fixture->thread, map);
	map__put(map);
	return err;
}

int branch_fixture__init(struct branch_fixture *fixture, u16 e_machine, const void *code,
			 size_t size, u64 recorded, u64 filter)
{
	struct perf_event_attr attr = {
		.sample_type		= PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type	= recorded,
	};
	char path[32];

	*fixture = (struct branch_fixture) {
		.fd		= memfd_create("branches", MFD_CLOEXEC),
		.machine	= malloc(sizeof(*fixture->machine)),
		.evsel		= evsel__new(&attr),
		.decoder	= branch_decoder__new(),
	};
	if (fixture->machine && machine__init(fixture->machine, "", HOST_KERNEL_ID)) {
		free(fixture->machine);
		fixture->machine = NULL;
	}
	if (!fixture->machine || !fixture->evsel || !fixture->decoder ||
	    write_binary(fixture->fd, e_machine, code, size))
		return -1;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fixture->fd);
	fixture->dso = machine__findnew_dso(fixture->machine, path);
	fixture->thread = machine__findnew_thread(fixture->machine, PID, PID);
	fixture->profile = branch_profile__new(fixture->decoder, filter);
	if (!fixture->dso || !fixture->thread || !fixture->profile)
		return -1;

	/* The made-up binary has no symbols, so keep perf from looking for them. */
	dso__set_loaded(fixture->dso);
	return load_at(fixture, FIXTURE_BASE) || load_at(fixture, FIXTURE_OTHER_BASE) ? -1 : 0;
}

void branch_fixture__exit(struct branch_fixture *fixture)
{
	branch_profile__delete(fixture->profile);
	branch_decoder__delete(fixture->decoder);
	evsel__put(fixture->evsel);
	thread__put(fixture->thread);
	dso__put(fixture->dso);
	machine__delete(fixture->machine);
	close(fixture->fd);
}

int branch_fixture__add(struct branch_fixture *fixture, const struct branch_entry *entries, u64 nr)
{
	struct branch_stack *stack = malloc(sizeof(*stack) + nr * sizeof(*entries));
	struct perf_sample sample = { .branch_stack = stack };
	int err;

	if (!stack)
		return -ENOMEM;

	stack->nr = nr;
	memcpy(stack->entries, entries, nr * sizeof(*entries));
	err = branch_profile__add_sample(fixture->profile, fixture->evsel, fixture->thread,
					 &sample);
	free(stack);
	return err;
}
