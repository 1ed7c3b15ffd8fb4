/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The objects that branches come from and go to: which one holds an address,
 * and what its binary holds at an offset.
 */
#ifndef __PERF_BRANCH_STACK_BINARY_OBJECT_H
#define __PERF_BRANCH_STACK_BINARY_OBJECT_H

#include <linux/branch_desc.h>
#include <linux/compiler.h>
#include <linux/list.h>
#include <linux/types.h>
#include "util/hashmap.h"

struct dso;
struct line_table;
struct machine;
struct map;
struct thread;

/* For a hashmap whose keys are addresses. */
static inline size_t hash_pointer(long key, void *ctx __maybe_unused)
{
	return key;
}

static inline bool same_pointer(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

enum branch_binary {
	BRANCH_BINARY_UNOPENED,
	BRANCH_BINARY_MISSING,
	BRANCH_BINARY_MISMATCHED,
	BRANCH_BINARY_FOREIGN,
	BRANCH_BINARY_X86_32,
	BRANCH_BINARY_X86_64,
	BRANCH_BINARY_PPC_LE,
	BRANCH_BINARY_PPC_BE,
	BRANCH_BINARY_ARM64,
};

/**
 * struct branch_object - a program, library, kernel or module
 * @node: in &branch_objects.list
 * @map: the first mapping of it that was seen; NULL for unmapped addresses
 * @id: its rank in the list; 0 for unmapped addresses
 * @binary: what came of looking for its binary
 * @patched: the code that ran is not quite the binary's, as in a kernel
 * @identified: the recording's header has its build id
 * @confirmed: recorded branches that the binary holds
 * @contradicted: recorded branches at whose source the binary has no branch
 * @machine: the machine of the first recording that had the object
 * @path: of its binary, if that was found and is no part of the kernel
 * @bias: the bias of @map, as in &struct branch_range
 * @moved: its first recording has another mapping of it, at another address
 * @named: its unnamed functions have been given names
 * @lines_read: @lines has been looked for
 * @lines: its source lines, or NULL
 */
struct branch_object {
	struct list_head	node;
	struct map		*map;
	u32			id;
	enum branch_binary	binary;
	bool			patched;
	bool			identified;
	u64			confirmed;
	u64			contradicted;
	struct machine		*machine;
	char			*path;
	u64			bias;
	bool			moved;
	bool			named;
	bool			lines_read;
	struct line_table	*lines;
};

/*
 * Is the binary another build than the recorded one? Without a build id, go by the
 * branches that contradict it, allowing for the few that hardware records wrongly.
 */
static inline bool branch_object__mismatched(const struct branch_object *object)
{
	return object->binary == BRANCH_BINARY_MISMATCHED ||
	       (!object->identified && object->contradicted > object->confirmed / 8);
}

/* The addresses in [start, start + size) are at address + bias in the object. */
struct branch_range {
	u64			start;
	u64			size;
	u64			bias;
	struct branch_object	*object;
};

#define BRANCH_RANGES		8
#define BRANCH_INSN_CACHE_BITS	14

struct branch_objects {
	struct hashmap		by_dso;
	struct list_head	list;
	struct branch_object	unmapped;
	u32			nr;
	bool			out_of_memory;

	/* For the current sample: set by branch_objects__enter(). */
	struct machine		*machine;
	u64			kernel_start;
	struct thread		*thread;
	struct branch_range	ranges[BRANCH_RANGES];
	unsigned int		nr_ranges;

	struct branch_insn {
		const struct branch_object	*object;
		u64				offset;
		struct branch_desc		desc;
	} insns[1 << BRANCH_INSN_CACHE_BITS];
};

/* @objects starts out zeroed. */
void branch_objects__init(struct branch_objects *objects);
void branch_objects__exit(struct branch_objects *objects);

/* Never NULL: without memory it sets out_of_memory and gives the unmapped object. */
struct branch_object *branch_objects__findnew(struct branch_objects *objects, struct map *map);
struct branch_object *branch_objects__find(struct branch_objects *objects, const struct dso *dso);

/* Call for each sample, before locating its addresses: the maps may have changed. */
void branch_objects__enter(struct branch_objects *objects, struct thread *thread);
const struct branch_range *branch_objects__find_range(struct branch_objects *objects, u64 addr);

/* Returns @addr's offset in its object. @range, zeroed at first, caches the range that holds it. */
static inline u64 branch_objects__locate(struct branch_objects *objects,
					 struct branch_range *range, u64 addr)
{
	if (unlikely(addr - range->start >= range->size))
		*range = *branch_objects__find_range(objects, addr);
	return addr + range->bias;
}

/* The instruction at @offset, valid until the next call. All zeroes if unreadable. */
const struct branch_desc *branch_objects__insn(struct branch_objects *objects,
					       struct branch_object *object, u64 offset);

#endif /* __PERF_BRANCH_STACK_BINARY_OBJECT_H */
