// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the object that holds an address, and reading its instructions.
 */
#include <elf.h>
#include <endian.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "../../../../arch/arm64/include/asm/insn-branch.h"
#include "../../../../arch/powerpc/include/asm/insn-branch.h"
#include "../../../../arch/x86/include/asm/insn-branch.h"
#include "util/addr_location.h"
#include "util/branch-stack/binary/libdw.h"
#include "util/branch-stack/binary/object.h"
#include "util/build-id.h"
#include "util/dso.h"
#include "util/env.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/namespaces.h"
#include "util/path.h"
#include "util/sample.h"
#include "util/symbol.h"
#include "util/thread.h"

void branch_objects__init(struct branch_objects *objects)
{
	hashmap__init(&objects->by_dso, hash_pointer, same_pointer, NULL);
	INIT_LIST_HEAD(&objects->list);
	objects->unmapped.binary = BRANCH_BINARY_MISSING;
	objects->kernel_start = 1ULL << 63;
}

void branch_objects__exit(struct branch_objects *objects)
{
	struct branch_object *object, *next;

	list_for_each_entry_safe(object, next, &objects->list, node) {
		map__put(object->map);
		line_table__delete(object->lines);
		free(object->path);
		free(object);
	}
	hashmap__clear(&objects->by_dso);
}

struct branch_object *branch_objects__find(struct branch_objects *objects, const struct dso *dso)
{
	struct branch_object *object;

	if (!dso)
		return &objects->unmapped;
	return hashmap__find(&objects->by_dso, RC_CHK_ACCESS(dso), &object) ? object : NULL;
}

static bool is_same_build(struct dso *a, struct dso *b)
{
	if (dso__has_build_id(a) && dso__has_build_id(b))
		return !memcmp(dso__bid(a)->data, dso__bid(b)->data, BUILD_ID_SIZE);
	return !strcmp(dso__long_name(a), dso__long_name(b));
}

/* A kernel's offsets are addresses, which KASLR changes at each boot. */
static u64 kernel_base(struct machine *machine)
{
	struct map *map = machine ? machine__kernel_map(machine) : NULL;
	const struct kmap *kmap = map ? map__kmap(map) : NULL;

	return kmap && kmap->ref_reloc_sym ? kmap->ref_reloc_sym->addr : 0;
}

/* Recordings that are added up share an object for each build. */
static struct branch_object *find_in_earlier_recording(struct branch_objects *objects,
						       struct dso *dso)
{
	struct branch_object *object;

	list_for_each_entry(object, &objects->list, node) {
		if (object->machine == objects->machine)
			break;
		if (is_same_build(map__dso(object->map), dso) &&
		    (!dso__kernel(dso) ||
		     kernel_base(object->machine) == kernel_base(objects->machine)))
			return object;
	}
	return NULL;
}

struct branch_object *branch_objects__findnew(struct branch_objects *objects, struct map *map)
{
	struct dso *dso = map ? map__dso(map) : NULL;
	struct branch_object *object;

	if (!dso)
		return &objects->unmapped;
	if (hashmap__find(&objects->by_dso, RC_CHK_ACCESS(dso), &object))
		return object;

	object = find_in_earlier_recording(objects, dso);
	if (object) {
		if (hashmap__add(&objects->by_dso, RC_CHK_ACCESS(dso), object))
			objects->out_of_memory = true;
		return object;
	}

	object = zalloc(sizeof(*object));
	if (!object || hashmap__add(&objects->by_dso, RC_CHK_ACCESS(dso), object)) {
		free(object);
		objects->out_of_memory = true;
		return &objects->unmapped;
	}
	object->map = map__get(map);
	object->id = ++objects->nr;
	object->identified = dso__header_build_id(dso);
	object->machine = objects->machine;
	list_add_tail(&object->node, &objects->list);
	return object;
}

/* Unlike machine__kernel_start(), this does not load the kernel's symbols. */
static u64 kernel_start(struct machine *machine)
{
	struct map *map = machine__kernel_map(machine);
	u64 start = map ? map__start(map) : 0;

	if (start && start <= UINT_MAX && machine->env && !perf_env__kernel_is_64_bit(machine->env))
		return start;
	return 1ULL << 63;
}

void branch_objects__enter(struct branch_objects *objects, struct thread *thread)
{
	objects->machine = maps__machine(thread__maps(thread));
	objects->kernel_start = kernel_start(objects->machine);
	objects->thread = thread;
	objects->nr_ranges = 0;
}

const struct branch_range *branch_objects__find_range(struct branch_objects *objects, u64 addr)
{
	unsigned int i, nr = min_t(unsigned int, objects->nr_ranges, BRANCH_RANGES);
	bool in_user_space = addr < objects->kernel_start;
	struct branch_range *range;
	struct addr_location al;

	for (i = 0; i < nr; i++) {
		if (addr - objects->ranges[i].start < objects->ranges[i].size)
			return &objects->ranges[i];
	}

	addr_location__init(&al);
	thread__find_cpumode_addr_location(objects->thread, addr, /*symbols=*/false, &al);
	range = &objects->ranges[objects->nr_ranges++ % BRANCH_RANGES];
	*range = (struct branch_range) {
		.start	= addr,
		.size	= 1,
		.bias	= al.map ? al.addr - addr : 0,
		.object	= branch_objects__findnew(objects, al.map),
	};
	if (al.map && range->object->map == al.map)
		range->object->bias = range->bias;
	else if (al.map && range->object->machine == objects->machine)
		range->object->moved |= range->bias != range->object->bias;

	/* Widen the range to the map, but an old recording's kernel map may span user space too. */
	if (al.map && in_user_space == (al.level == '.' || al.level == 'u')) {
		range->start = map__start(al.map);
		if (!in_user_space)
			range->start = max(range->start, objects->kernel_start);
		range->size = map__end(al.map) > addr ? map__end(al.map) - range->start : 0;
	}
	addr_location__exit(&al);
	return range;
}

/* Selects the file of @type and returns BRANCH_BINARY_UNOPENED if it fits; else says why not. */
static enum branch_binary check_file(struct branch_object *object, enum dso_binary_type type)
{
	struct dso *dso = map__dso(object->map);
	char path[PATH_MAX], root_dir[] = "";
	struct build_id bid = {};

	if (dso__read_binary_type_filename(dso, type, root_dir, path, sizeof(path)) ||
	    !is_regular_file(path))
		return BRANCH_BINARY_MISSING;
	if (dso__has_build_id(dso) &&
	    (filename__read_build_id(path, &bid) <= 0 || !dso__build_id_equal(dso, &bid)))
		return BRANCH_BINARY_MISMATCHED;

	/* Loading the symbols may have settled on a file with no code in it. */
	if (dso__binary_type(dso) != type) {
		dso__data_close(dso);
		dso__set_binary_type(dso, type);
	}
	object->path = strdup(path);
	return BRANCH_BINARY_UNOPENED;
}

static enum branch_binary find_file(struct branch_object *object)
{
	struct dso *dso = map__dso(object->map);
	enum branch_binary found;
	struct nscookie nsc;

	/* The kernel's files were matched when its symbols were loaded. */
	if (dso__kernel(dso)) {
		if (dso__is_kallsyms(dso) || dso__binary_type(dso) == DSO_BINARY_TYPE__NOT_FOUND)
			return BRANCH_BINARY_MISSING;
		return BRANCH_BINARY_UNOPENED;
	}

	if (check_file(object, DSO_BINARY_TYPE__BUILD_ID_CACHE) == BRANCH_BINARY_UNOPENED)
		return BRANCH_BINARY_UNOPENED;

	nsinfo__mountns_enter(dso__nsinfo(dso), &nsc);
	found = check_file(object, DSO_BINARY_TYPE__SYSTEM_PATH_DSO);
	nsinfo__mountns_exit(&nsc);
	return found;
}

static enum branch_binary binary_of_header(const Elf32_Ehdr *ehdr, const char *recorded_on)
{
	static const struct {
		u16			e_machine;
		const char		*arch;
		enum branch_binary	little, big;
	} machines[] = {
		{ EM_386,	"x86",		BRANCH_BINARY_X86_32, BRANCH_BINARY_X86_32 },
		{ EM_X86_64,	"x86",		BRANCH_BINARY_X86_64, BRANCH_BINARY_X86_64 },
		{ EM_PPC,	"powerpc",	BRANCH_BINARY_PPC_LE, BRANCH_BINARY_PPC_BE },
		{ EM_PPC64,	"powerpc",	BRANCH_BINARY_PPC_LE, BRANCH_BINARY_PPC_BE },
		/* arm64 instructions are little-endian even where data is big-endian. */
		{ EM_AARCH64,	"arm64",	BRANCH_BINARY_ARM64, BRANCH_BINARY_ARM64 },
	};
	bool big_endian = ehdr->e_ident[EI_DATA] == ELFDATA2MSB;
	u16 e_machine = big_endian ? be16toh(ehdr->e_machine) : le16toh(ehdr->e_machine);

	if (memcmp(ehdr->e_ident, ELFMAG, SELFMAG))
		return BRANCH_BINARY_FOREIGN;

	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		if (machines[i].e_machine != e_machine)
			continue;
		/* Without build ids, this host's libc would pass for another architecture's. */
		if (recorded_on && strcmp(recorded_on, machines[i].arch))
			return BRANCH_BINARY_MISMATCHED;
		return big_endian ? machines[i].big : machines[i].little;
	}
	return BRANCH_BINARY_FOREIGN;
}

static enum branch_binary open_binary(struct branch_object *object, struct machine *machine)
{
	struct perf_env *env = machine ? machine->env : NULL;
	struct dso *dso = map__dso(object->map);
	enum branch_binary found;
	Elf32_Ehdr ehdr;

	map__load(object->map);
	found = find_file(object);
	if (found != BRANCH_BINARY_UNOPENED)
		return found;
	if (dso__data_read_offset(dso, machine, 0, (u8 *)&ehdr, sizeof(ehdr)) != sizeof(ehdr))
		return BRANCH_BINARY_MISSING;

	object->patched = dso__kernel(dso) && !dso__is_kcore(dso);
	return binary_of_header(&ehdr, env && env->arch ? perf_env__arch(env) : NULL);
}

static void classify(struct branch_object *object, struct machine *machine, u64 offset,
		     struct branch_desc *desc)
{
	union {
		u8	bytes[MAX_INSN];
		u32	word;
	} code;
	ssize_t size = dso__data_read_offset(map__dso(object->map), machine, offset, code.bytes,
					     sizeof(code));

	*desc = (struct branch_desc) {};
	if (object->binary == BRANCH_BINARY_X86_32 || object->binary == BRANCH_BINARY_X86_64) {
		if (size > 0)
			x86_branch_classify(code.bytes, size, offset,
					    object->binary == BRANCH_BINARY_X86_64, desc);
	} else if (size >= (ssize_t)sizeof(code.word) && !(offset % sizeof(code.word))) {
		u32 word = object->binary == BRANCH_BINARY_PPC_BE ? be32toh(code.word) :
								    le32toh(code.word);

		if (object->binary == BRANCH_BINARY_ARM64)
			arm64_branch_classify(word, offset, desc);
		else
			ppc_branch_classify(word, offset, desc);
	}
}

const struct branch_desc *branch_objects__insn(struct branch_objects *objects,
					       struct branch_object *object, u64 offset)
{
	static const struct branch_desc unreadable;
	struct branch_insn *insn;
	u64 slot;

	if (object->binary == BRANCH_BINARY_UNOPENED)
		object->binary = open_binary(object, object->machine);
	if (object->binary <= BRANCH_BINARY_FOREIGN)
		return &unreadable;

	/* Give neighbouring offsets neighbouring slots, since code is mostly read in order. */
	slot = offset + hash_64(offset / ARRAY_SIZE(objects->insns) + ((u64)object->id << 32), 32);
	insn = &objects->insns[slot % ARRAY_SIZE(objects->insns)];
	if (insn->object != object || insn->offset != offset) {
		insn->object = object;
		insn->offset = offset;
		classify(object, object->machine, offset, &insn->desc);
	}
	return &insn->desc;
}
