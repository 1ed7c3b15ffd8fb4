// SPDX-License-Identifier: GPL-2.0
/*
 * The object, symbol, address and source line of a place in a branch profile.
 */
#include <limits.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/branch-stack/binary/decoder.h"
#include "util/branch-stack/binary/names.h"
#include "util/branch-stack/binary/place.h"
#include "util/dso.h"
#include "util/map.h"
#include "util/namespaces.h"
#include "util/srcline.h"
#include "util/strbuf.h"
#include "util/strlist.h"
#include "util/symbol.h"

struct name_list *branch_place__symbols;

static void name_functions(struct branch_objects *objects, struct branch_object *object)
{
	struct nscookie nsc;

	/* Decode an instruction only to have the binary looked for, which sets object->path. */
	branch_objects__insn(objects, object, 0);
	object->named = true;
	if (!object->path || branch_object__mismatched(object))
		return;

	nsinfo__mountns_enter(dso__nsinfo(map__dso(object->map)), &nsc);
	map__add_unnamed_functions(object->map, object->path);
	nsinfo__mountns_exit(&nsc);
}

struct branch_place branch_place(struct branch_decoder *decoder, struct branch_object *object,
				 u64 offset)
{
	struct branch_place place = { .offset = offset };

	if (!object->map)
		return place;

	place.object = object;
	if (!object->named)
		name_functions(&decoder->objects, object);
	if (!branch_object__mismatched(object))
		place.sym = map__find_symbol(object->map, offset);
	return place;
}

struct dso *branch_place__object(const struct branch_place *place)
{
	return place->object ? map__dso(place->object->map) : NULL;
}

u64 branch_place__address(const struct branch_place *place)
{
	if (!place->object || branch_object__mismatched(place->object))
		return place->offset;
	return map__rip_2objdump(place->object->map, place->offset);
}

const char *branch_place__dso(const struct branch_place *place)
{
	return place->object ? dso__short_name(branch_place__object(place)) : NULL;
}

const char *branch_place__symbol(const struct branch_place *place)
{
	return place->sym ? place->sym->name : NULL;
}

bool branch_place__is_unnamed(const struct branch_place *place)
{
	char name[32];

	snprintf(name, sizeof(name), UNNAMED_FUNCTION,
		 map__rip_2objdump(place->object->map, place->sym->start));
	return !strcmp(name, place->sym->name);
}

struct line_table *branch_place__lines(const struct branch_place *place)
{
	struct branch_object *object = place->object;
	struct dso *dso = branch_place__object(place);
	struct nscookie nsc;

	if (!object->lines_read && object->path) {
		nsinfo__mountns_enter(dso__nsinfo(dso), &nsc);
		object->lines = line_table__new(dso__symsrc_filename(dso) ?: object->path);
		nsinfo__mountns_exit(&nsc);
	}
	object->lines_read = true;
	return object->lines;
}

int branch_place__frames(const struct branch_place *place, struct source_frame frames[MAX_FRAMES])
{
	struct line_table *lines = place->sym ? branch_place__lines(place) : NULL;

	return lines ? line_table__frames(lines, branch_place__address(place), frames) : 0;
}

bool source_frame__is_library(const struct source_frame *frame)
{
	static const char * const folders[] = {
		"/usr/include/", "/usr/lib/", "/include/c++/", "/rustc/", "/.cargo/registry/",
		"/rustlib/", "/usr/local/go/src/", "/usr/share/go-", "/pkg/mod/", "/sysdeps/",
		"/usr/src/rustc-",
	};

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		if (strstr(frame->file, folders[i]))
			return true;
	}
	return false;
}

const struct source_frame *source_frames__own(const struct source_frame *frames, int nr)
{
	while (--nr && (!frames->line || source_frame__is_library(frames)))
		frames++;
	return frames;
}

static char *find_srcline(const struct branch_place *place)
{
	struct dso *dso = branch_place__object(place);

	/* Leave kernel code to get_srcline(): a module's lines need relocating. */
	if (dso__kernel(dso) || !HAS_LINE_TABLES)
		return get_srcline(dso, branch_place__address(place), place->sym,
				   /*show_sym=*/false, /*show_addr=*/false, place->offset);
	return branch_place__lines(place) ?
	       line_table__find(place->object->lines, branch_place__address(place)) : NULL;
}

const char *branch_place__srcline(const struct branch_place *place)
{
	struct dso *dso = branch_place__object(place);
	char *srcline;

	if (!place->sym)
		return NULL;

	srcline = srcline__tree_find(dso__srclines(dso), place->offset);
	if (!srcline) {
		srcline = find_srcline(place);
		if (!srcline)
			return NULL;
		srcline__tree_insert(dso__srclines(dso), place->offset, srcline);
	}
	/* Line 0 is unknown too: without a line table, addr2line may still give a file name. */
	return srcline == SRCLINE_UNKNOWN || !strcmp(strrchr(srcline, ':') ?: ":0", ":0") ?
	       NULL : srcline;
}

const char *branch_place__own_line(const struct branch_place *place)
{
	struct source_frame frames[MAX_FRAMES];
	int nr = branch_place__frames(place, frames);
	const struct source_frame *own = nr > 1 ? source_frames__own(frames, nr) : NULL;
	static char text[NAME_MAX + 16];

	if (!own || !own->line)
		return branch_place__srcline(place);
	snprintf(text, sizeof(text), "%s:%d", source_frame__file(own), own->line);
	return text;
}

const char *branch_place__inlined(const struct branch_place *place)
{
	struct source_frame frames[MAX_FRAMES];
	int nr = branch_place__frames(place, frames);
	static struct strbuf text = STRBUF_INIT;

	if (nr < 2 || strbuf_setlen(&text, 0))
		return NULL;
	for (int i = 0; i < nr; i++) {
		if (strbuf_addf(&text, "%s%s at %s:%d", i ? "; " : "", frames[i].function ?: "?",
				source_frame__file(&frames[i]), frames[i].line))
			return NULL;
	}
	return text.buf;
}

static bool listed(struct strlist *list, const char *name)
{
	return list && name && strlist__has_entry(list, name);
}

static bool symbol_is_selected(const struct symbol *sym)
{
	/* Places come in order, so most are in the same function as the last. */
	static const struct symbol *last;
	static bool selected;

	if (sym != last)
		selected = sym && (listed(symbol_conf.sym_list, sym->name) ||
				   name_list__has(branch_place__symbols, sym->name));
	last = sym;
	return selected;
}

bool branch_place__selected(const struct branch_place *place)
{
	struct strlist *dsos = symbol_conf.dso_list;
	struct dso *dso = branch_place__object(place);

	if (dsos && !(dso && (listed(dsos, dso__short_name(dso)) ||
			      listed(dsos, dso__long_name(dso)))))
		return false;
	return !branch_place__symbols || symbol_is_selected(place->sym);
}
