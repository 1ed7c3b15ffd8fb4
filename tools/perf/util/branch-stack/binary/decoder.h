/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Describing recorded branches from their binaries.
 *
 * An "offset" is what map__map_ip() gives and what symbol::start holds: a file
 * offset in user space, the same wherever the object was loaded.
 */
#ifndef __PERF_BRANCH_STACK_BINARY_DECODER_H
#define __PERF_BRANCH_STACK_BINARY_DECODER_H

#include <stdio.h>

#include "util/branch-stack/binary/object.h"

struct branch_entry;
struct evsel;

struct branch_decoder {
	struct branch_objects	objects;
	/* The remaining fields are for filtering. @unjudged counts entries it could not judge. */
	u64			unjudged;
	/* The last event that passed branch_decoder__check_filter(). */
	const struct evsel	*checked;
	/* Were branches of a wanted kind left out when recording? */
	bool			incomplete;
	/* The filtered stack, with room for @room entries and their counters. */
	u64			*stack;
	u64			room;
};

/* A decoder holds references to maps: delete it before the sessions that own them. */
struct branch_decoder *branch_decoder__new(void);
void branch_decoder__delete(struct branch_decoder *decoder);

/* Describes @entry from its recorded type alone. */
void branch_entry__describe(const struct branch_entry *entry, struct branch_desc *desc);

/**
 * branch_decoder__describe_entry - all that is known of a recorded branch
 * @decoder: the decoder
 * @object: the object of the branch's source
 * @offset: the source's offset
 * @entry: the branch, at its run-time addresses
 * @desc: the description. The binary adds to a recorded type, but never overrules it.
 */
void branch_decoder__describe_entry(struct branch_decoder *decoder, struct branch_object *object,
				    u64 offset, const struct branch_entry *entry,
				    struct branch_desc *desc);

/* The PERF_BR_* value that was recorded or, failing that, decoded. */
u8 branch_decoder__type(struct branch_decoder *decoder, struct branch_object *object, u64 offset,
			const struct branch_entry *entry);

/**
 * branch_decoder__fprintf_notes - say what could not be done
 * @decoder: the decoder
 * @fp: the stream to print to
 * @prefix: starts each line
 *
 * Names each binary that was needed and is missing or mismatched, and says how
 * many entries a filter could not judge. Call it once, after the last query.
 *
 * Return: the number of characters printed.
 */
size_t branch_decoder__fprintf_notes(struct branch_decoder *decoder, FILE *fp,
				     const char *prefix);

#endif /* __PERF_BRANCH_STACK_BINARY_DECODER_H */
