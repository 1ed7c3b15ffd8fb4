/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Naming a place in a branch profile.
 */
#ifndef __PERF_BRANCH_STACK_BINARY_PLACE_H
#define __PERF_BRANCH_STACK_BINARY_PLACE_H

#include <linux/types.h>

#include "util/branch-stack/binary/libdw.h"

struct branch_decoder;
struct branch_object;
struct dso;
struct symbol;

/**
 * struct branch_place - an instruction
 * @object: its object, or NULL
 * @sym: the function that holds it, or NULL
 * @offset: its offset in the object, or its address if there is none
 */
struct branch_place {
	struct branch_object	*object;
	struct symbol		*sym;
	u64			offset;
};

struct branch_place branch_place(struct branch_decoder *decoder, struct branch_object *object,
				 u64 offset);

/* NULL for a place in no object. */
struct dso *branch_place__object(const struct branch_place *place);

/* The address as objdump shows it or, without the right binary, the offset. */
u64 branch_place__address(const struct branch_place *place);

/* Each is NULL if unknown, and lasts as long as the session. */
const char *branch_place__dso(const struct branch_place *place);
const char *branch_place__symbol(const struct branch_place *place);
const char *branch_place__srcline(const struct branch_place *place);

/* The line table of the place's object, or NULL. */
struct line_table *branch_place__lines(const struct branch_place *place);

/* Fills @frames with the functions inlined there, the innermost first. Returns how many, or 0. */
int branch_place__frames(const struct branch_place *place, struct source_frame frames[MAX_FRAMES]);

/* Is @frame in a system's or a language's library, going by its path? */
bool source_frame__is_library(const struct source_frame *frame);

/* The user's own frame: the innermost that has a line and is in no library, else the outermost. */
const struct source_frame *source_frames__own(const struct source_frame *frames, int nr);

/*
 * These are NULL if unknown, and last until the next call. The first is "FILE:LINE" of
 * source_frames__own(). The second is "INNER at FILE:LINE; OUTER at FILE:LINE", and
 * NULL where nothing is inlined.
 */
const char *branch_place__own_line(const struct branch_place *place);
const char *branch_place__inlined(const struct branch_place *place);

/* Is the place's symbol a made-up UNNAMED_FUNCTION, which means nothing in another build? */
bool branch_place__is_unnamed(const struct branch_place *place);

/* From --symbols, or NULL. */
extern struct name_list *branch_place__symbols;

/* Do --dsos and --symbols select @place? */
bool branch_place__selected(const struct branch_place *place);

#endif /* __PERF_BRANCH_STACK_BINARY_PLACE_H */
