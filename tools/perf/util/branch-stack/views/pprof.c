// SPDX-License-Identifier: GPL-2.0
/*
 * Writing a profile as pprof's profile.proto, for "go tool pprof" and "go build -pgo".
 *
 * A sample is a call, whose stack is the callee and its caller, or an instruction
 * with a stack of one. Go's compiler reads the calls, which it knows as "samples".
 */
#include <errno.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "util/branch-stack/binary/object.h"
#include "util/branch-stack/views/export.h"
#include "util/dso.h"
#include "util/hashmap.h"

/* The numbers of the fields of each message. */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION,
	PROFILE_FUNCTION, PROFILE_STRING, PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};

enum {
	MAPPING_ID = 1, MAPPING_LIMIT = 3, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINES,
};

enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_FIRST_LINE };

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2 };

/* An encoded message. The longest is a location, with at most 24 bytes for each frame's line. */
struct message {
	size_t	size;
	u8	bytes[64 + 24 * MAX_FRAMES];
};

struct writer {
	const struct branch_recording	*recording;
	FILE				*fp;
	/* The id of each object's mapping. */
	struct hashmap			mappings;
	/* The functions of the last location, outermost first. pprof merges those that recur. */
	struct source_frame		frames[MAX_FRAMES];
	u64				frame_ids[MAX_FRAMES];
	u64				nr_ids;
	u64				nr_strings;
	bool				out_of_memory;
};

static void add_varint(struct message *message, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		message->bytes[message->size++] = value | 0x80;
	message->bytes[message->size++] = value;
}

static void add_number(struct message *message, int field, u64 value)
{
	add_varint(message, field << 3 | WIRE_NUMBER);
	add_varint(message, value);
}

static void add_length(struct message *message, int field, size_t size)
{
	add_varint(message, field << 3 | WIRE_BYTES);
	add_varint(message, size);
}

static void put_length(struct writer *writer, int field, size_t size)
{
	struct message head;

	head.size = 0;
	add_length(&head, field, size);
	fwrite(head.bytes, 1, head.size, writer->fp);
}

/* The profile is the outermost message, so its fields go straight to the file, in any order. */
static void put_message(struct writer *writer, int field, const struct message *message)
{
	put_length(writer, field, message->size);
	fwrite(message->bytes, 1, message->size, writer->fp);
}

/* Returns the string's index. Escaping replaces byte for byte, so strlen() is the right length. */
static u64 put_string(struct writer *writer, const char *text)
{
	put_length(writer, PROFILE_STRING, strlen(text));
	branch_fputs_plain(text, writer->fp);
	return writer->nr_strings++;
}

static u64 put_mapping(struct writer *writer, const struct branch_place *place)
{
	struct message message;
	long id = 0;

	if (!place->object || hashmap__find(&writer->mappings, place->object, &id))
		return id;

	id = ++writer->nr_ids;
	writer->out_of_memory |= hashmap__add(&writer->mappings, place->object, id) != 0;
	message.size = 0;
	add_number(&message, MAPPING_ID, id);
	add_number(&message, MAPPING_LIMIT, ~0ULL);
	add_number(&message, MAPPING_FILE,
		   put_string(writer, dso__long_name(branch_place__object(place))));
	/* Claim to have functions, files, lines and inlines, so that pprof looks nothing up. */
	for (int field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
		add_number(&message, field, true);
	put_message(writer, PROFILE_MAPPING, &message);
	return id;
}

static u64 put_function(struct writer *writer, const struct source_frame *frame)
{
	u64 id = ++writer->nr_ids;
	struct message message;

	message.size = 0;
	add_number(&message, FUNCTION_ID, id);
	add_number(&message, FUNCTION_NAME, put_string(writer, frame->function ?: "[unknown]"));
	add_number(&message, FUNCTION_FILE, put_string(writer, frame->file));
	add_number(&message, FUNCTION_FIRST_LINE, frame->first_line);
	put_message(writer, PROFILE_FUNCTION, &message);
	return id;
}

/* The id of the function of the frame that is @depth from the outermost. */
static u64 function_id(struct writer *writer, const struct source_frame *frame, int depth)
{
	const struct source_frame *last = &writer->frames[depth];

	if (!writer->frame_ids[depth] || last->function != frame->function ||
	    last->file != frame->file || last->first_line != frame->first_line) {
		writer->frames[depth] = *frame;
		writer->frame_ids[depth] = put_function(writer, frame);
	}
	return writer->frame_ids[depth];
}

/* Writes a location and returns its id. @outermost leaves out the functions inlined at @place. */
static u64 put_location(struct writer *writer, const struct branch_place *place, bool outermost)
{
	struct source_frame frames[MAX_FRAMES];
	int nr = export__frames(place, frames);
	struct message message, line;
	u64 id = ++writer->nr_ids;

	message.size = 0;
	add_number(&message, LOCATION_ID, id);
	add_number(&message, LOCATION_MAPPING, put_mapping(writer, place));
	add_number(&message, LOCATION_ADDRESS, branch_place__address(place));
	for (int i = outermost ? nr - 1 : 0; i < nr; i++) {
		line.size = 0;
		add_number(&line, LINE_FUNCTION, function_id(writer, &frames[i], nr - 1 - i));
		add_number(&line, LINE_NUMBER, frames[i].line);
		add_length(&message, LOCATION_LINE, line.size);
		memcpy(message.bytes + message.size, line.bytes, line.size);
		message.size += line.size;
	}
	put_message(writer, PROFILE_LOCATION, &message);
	return id;
}

/* @callee is a location, or 0. */
static void put_sample(struct writer *writer, u64 callee, u64 location, u64 calls, u64 instructions)
{
	struct message message;

	message.size = 0;
	if (callee)
		add_number(&message, SAMPLE_LOCATION, callee);
	add_number(&message, SAMPLE_LOCATION, location);
	add_number(&message, SAMPLE_VALUE, calls);
	add_number(&message, SAMPLE_VALUE, instructions);
	put_message(writer, PROFILE_SAMPLE, &message);
}

static int put_insn(void *arg, const struct exported_insn *insn)
{
	struct writer *writer = arg;
	u64 location = put_location(writer, &insn->place, /*outermost=*/false);

	if (insn->count)
		put_sample(writer, 0, location, 0, insn->count);
	for (size_t i = 0; insn->site && i < insn->site->nr_edges; i++) {
		const struct branch_edge *edge = insn->site->edges[i];
		struct branch_place target = target_place(writer->recording, edge);

		if (edge_is_call(writer->recording, edge))
			put_sample(writer, put_location(writer, &target, /*outermost=*/true),
				   location, edge->count, 0);
	}
	return writer->out_of_memory ? -ENOMEM : 0;
}

static void put_sample_type(struct writer *writer, const char *name)
{
	struct message message = {};

	add_number(&message, VALUE_TYPE_TYPE, put_string(writer, name));
	add_number(&message, VALUE_TYPE_UNIT, put_string(writer, "count"));
	put_message(writer, PROFILE_SAMPLE_TYPE, &message);
}

int export__pprof(const struct branch_recording *recording, FILE *fp)
{
	struct branch_place program = site_place(recording, main_object_site(recording));
	struct writer writer = { .recording = recording, .fp = fp };
	struct message message = {};
	int err;

	put_string(&writer, "");
	put_sample_type(&writer, "samples");
	put_sample_type(&writer, "instructions");
	add_number(&message, PROFILE_DEFAULT_SAMPLE_TYPE, put_string(&writer, "samples"));
	fwrite(message.bytes, 1, message.size, fp);

	hashmap__init(&writer.mappings, hash_pointer, same_pointer, NULL);
	/* pprof takes the first mapping for the program. */
	put_mapping(&writer, &program);
	err = export__visit_insns(recording, put_insn, &writer);
	hashmap__clear(&writer.mappings);
	return err;
}
