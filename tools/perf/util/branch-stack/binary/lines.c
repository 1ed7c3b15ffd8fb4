// SPDX-License-Identifier: GPL-2.0
/*
 * Source lines and inlined functions, without a round trip to addr2line for each.
 *
 * dwarf_addrdie() needs .debug_aranges, which clang does not write, so the
 * compilation units are indexed here. dwarf_getscopes() searches a whole unit
 * each time, so the functions of each unit are indexed too.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/zalloc.h>

#include "util/branch-stack/binary/libdw.h"
#include "util/util.h"

/* Deeper nesting is taken for a damaged file. */
#define MAX_DEPTH	512

struct range {
	Dwarf_Addr	start;
	Dwarf_Addr	end;
};

/* One address range of a function, or of an inlined copy of one. */
struct scope {
	struct range	range;
	Dwarf_Die	die;
	int		depth;
	/* The scope that encloses this one, or NULL. */
	struct scope	*outer;
};

struct unit {
	struct unit	*older;
	Dwarf_Die	die;
	/* The DIE that holds the unit's functions: with -gsplit-dwarf, it is in another file. */
	Dwarf_Die	body;
	bool		indexed;
	struct scope	*scopes;
	size_t		nr;
	size_t		room;
};

struct unit_range {
	struct range	range;
	struct unit	*unit;
};

struct line_table {
	Dwarf			*dwarf;
	struct unit		*units;
	struct unit_range	*ranges;
	size_t			nr;
	size_t			room;
};

static int start_cmp(const void *pa, const void *pb)
{
	const struct range *a = pa, *b = pb;

	return (a->start > b->start) - (a->start < b->start);
}

/* Moves *@at to the next range of @die. Skips ranges at 0, where the linker puts dropped code. */
static bool next_range(Dwarf_Die *die, ptrdiff_t *at, Dwarf_Addr *base, struct range *range)
{
	while ((*at = dwarf_ranges(die, *at, base, &range->start, &range->end)) > 0) {
		if (range->start && range->start < range->end)
			return true;
	}
	return false;
}

static void index_units(struct line_table *table)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;

	while (!dwarf_get_units(table->dwarf, cu, &cu, NULL, NULL, &die, NULL)) {
		struct unit_range range = { .unit = zalloc(sizeof(*range.unit)) };
		ptrdiff_t at = 0;
		Dwarf_Addr base;

		if (!range.unit)
			return;
		range.unit->older = table->units;
		range.unit->die = die;
		table->units = range.unit;
		while (next_range(&die, &at, &base, &range.range) &&
		       !realloc_array_as_needed(table->ranges, table->room, table->nr, NULL))
			table->ranges[table->nr++] = range;
	}
}

struct line_table *line_table__new(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct line_table *table;

	if (fd < 0)
		return NULL;

	/* libdw maps the file, so the descriptor can be closed afterwards. */
	table = zalloc(sizeof(*table));
	if (table)
		table->dwarf = dwarf_begin(fd, DWARF_C_READ);
	if (table && table->dwarf)
		index_units(table);
	close(fd);

	if (!table || !table->nr) {
		line_table__delete(table);
		return NULL;
	}
	qsort(table->ranges, table->nr, sizeof(*table->ranges), start_cmp);
	return table;
}

void line_table__delete(struct line_table *table)
{
	if (!table)
		return;
	while (table->units) {
		struct unit *unit = table->units;

		table->units = unit->older;
		free(unit->scopes);
		free(unit);
	}
	dwarf_end(table->dwarf);
	free(table->ranges);
	free(table);
}

static int range_cmp(const void *key, const void *element)
{
	const struct range *range = element;
	u64 address = *(const u64 *)key;

	return address < range->start ? -1 : address >= range->end;
}

/* Sets the file and the line of @frame. Returns their unit, or NULL. */
static struct unit *find_line(const struct line_table *table, u64 address,
			      struct source_frame *frame)
{
	struct unit_range *range = bsearch(&address, table->ranges, table->nr, sizeof(*range),
					   range_cmp);
	Dwarf_Line *line = range ? dwarf_getsrc_die(&range->unit->die, address) : NULL;

	*frame = (struct source_frame) { .file = dwarf_linesrc(line, NULL, NULL) };
	return frame->file && !dwarf_lineno(line, &frame->line) ? range->unit : NULL;
}

char *line_table__find(const struct line_table *table, u64 address)
{
	struct source_frame frame;
	char *srcline;

	if (!find_line(table, address, &frame) || !frame.line)
		return NULL;
	return asprintf(&srcline, "%s:%d", source_frame__file(&frame), frame.line) < 0 ?
	       NULL : srcline;
}

static void add_scopes(struct unit *unit, Dwarf_Die *parent, int depth)
{
	struct scope scope = { .depth = depth };
	int end = depth == MAX_DEPTH || dwarf_child(parent, &scope.die);

	for (; !end; end = dwarf_siblingof(&scope.die, &scope.die)) {
		int tag = dwarf_tag(&scope.die);
		ptrdiff_t at = 0;
		Dwarf_Addr base;

		while ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
		       next_range(&scope.die, &at, &base, &scope.range) &&
		       !realloc_array_as_needed(unit->scopes, unit->room, unit->nr, NULL))
			unit->scopes[unit->nr++] = scope;
		add_scopes(unit, &scope.die, depth + 1);
	}
}

static int scope_cmp(const void *pa, const void *pb)
{
	const struct scope *a = pa, *b = pb;

	return start_cmp(a, b) ?: a->depth - b->depth;
}

/* The innermost scope, from @scope outwards, that holds @address and is less deep than @depth. */
static struct scope *holding(struct scope *scope, u64 address, int depth)
{
	while (scope && (address >= scope->range.end || scope->depth >= depth))
		scope = scope->outer;
	return scope;
}

static struct scope *find_scope(struct unit *unit, u64 address)
{
	size_t low = 0, high;

	if (!unit->indexed) {
		unit->indexed = true;
		if (dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &unit->body, NULL, NULL, NULL) ||
		    dwarf_tag(&unit->body) != DW_TAG_compile_unit)
			unit->body = unit->die;
		add_scopes(unit, &unit->body, 0);
		if (unit->nr)
			qsort(unit->scopes, unit->nr, sizeof(*unit->scopes), scope_cmp);
		for (size_t i = 1; i < unit->nr; i++) {
			struct scope *scope = &unit->scopes[i];

			scope->outer = holding(scope - 1, scope->range.start, scope->depth);
		}
	}

	for (high = unit->nr; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (unit->scopes[middle].range.start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? holding(&unit->scopes[low - 1], address, MAX_DEPTH) : NULL;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? 0 : number;
}

/* The place at which the inlined function @die was called. False if that is unknown. */
static bool find_call(struct unit *unit, Dwarf_Die *die, struct source_frame *frame)
{
	Dwarf_Files *files;

	if (dwarf_tag(die) != DW_TAG_inlined_subroutine ||
	    dwarf_getsrcfiles(&unit->die, &files, NULL))
		return false;
	*frame = (struct source_frame) {
		.file = dwarf_filesrc(files, number_of(die, DW_AT_call_file), NULL, NULL),
		.line = number_of(die, DW_AT_call_line),
	};
	return frame->file;
}

int line_table__frames(struct line_table *table, u64 address,
		       struct source_frame frames[MAX_FRAMES])
{
	struct unit *unit = find_line(table, address, frames);
	struct source_frame caller;
	struct scope *scope;
	int last = 0;

	if (!unit)
		return 0;

	for (scope = find_scope(unit, address); scope;
	     scope = holding(scope->outer, address, scope->depth)) {
		frames[last].function = dwarf_diename(&scope->die);
		frames[last].first_line = number_of(&scope->die, DW_AT_decl_line);
		if (!find_call(unit, &scope->die, &caller))
			break;
		last += last < MAX_FRAMES - 1;
		frames[last] = caller;
	}
	return last + 1;
}
