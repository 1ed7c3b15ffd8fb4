/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rows of a "perf branch" view, printed as an aligned table, CSV or JSON.
 */
#ifndef __PERF_BRANCH_STACK_VIEWS_TABLE_H
#define __PERF_BRANCH_STACK_VIEWS_TABLE_H

#include <linux/types.h>
#include <math.h>
#include <stdio.h>
#include "util/branch-stack/binary/place.h"
#include "util/branch-stack/profile/order.h"
#include "util/branch-stack/views/escape.h"

enum branch_format {
	BRANCH_FORMAT_TABLE,
	BRANCH_FORMAT_CSV,
	BRANCH_FORMAT_JSON,
};

enum column_kind {
	COLUMN_COUNT,
	COLUMN_MEAN,
	COLUMN_SHARE,	/* 0 to 1, and a percentage in the table */
	COLUMN_CHANGE,	/* a difference of shares */
	COLUMN_ERROR,	/* the error of the previous cell's figure, printed after it */
	COLUMN_FLAG,	/* a count that is true or false */
	COLUMN_TEXT,
	/* These show one aspect of a place, which is looked up only if it is printed. */
	COLUMN_ADDRESS,
	COLUMN_SYMBOL,
	COLUMN_SRCLINE,
	COLUMN_DSO,
	COLUMN_OWN_LINE,	/* the line of source_frames__own() */
	COLUMN_INLINED,
};

/**
 * struct branch_column - a field of every row
 * @key: its name in CSV and JSON, and for --sort; NULL ends the list
 * @title: its heading in the table; NULL to leave it out there
 * @kind: how to print it
 * @cell: the index of its cell, which columns may share
 */
struct branch_column {
	const char		*key;
	const char		*title;
	enum column_kind	kind;
	unsigned int		cell;
};

/* A zeroed cell holds a figure that the recording cannot give. */
struct branch_cell {
	bool	known;
	union {
		u64			count;
		double			real;
		const char		*text;
		struct branch_place	place;
	};
};

static inline struct branch_cell count_cell(u64 count, bool known)
{
	return (struct branch_cell) { .known = known, .count = count };
}

static inline struct branch_cell real_cell(double real, bool known)
{
	return (struct branch_cell) { .known = known, .real = real };
}

/* Unknown if @whole is 0. */
static inline struct branch_cell ratio_cell(double part, double whole)
{
	return real_cell(whole ? part / whole : 0, whole);
}

/* @error is from tally__error(). */
static inline struct branch_cell error_cell(double error)
{
	return real_cell(error, !isnan(error));
}

static inline struct branch_cell text_cell(const char *text)
{
	return (struct branch_cell) { .known = text, .text = text };
}

static inline struct branch_cell place_cell(struct branch_place place)
{
	return (struct branch_cell) { .known = place.object || place.offset, .place = place };
}

#define MAX_COLUMNS	32

struct branch_query;

/*
 * Sets the known cells of the row that was added as @item. Rows are not stored, but made
 * again whenever needed. Error cells are slow to compute, and need be set only if @errors.
 */
typedef void (*branch_fill_fn)(const struct branch_query *query, const void *item, bool errors,
			       struct branch_cell *row);

/**
 * struct branch_table - rows, and how to print them
 * @columns: at most MAX_COLUMNS, whose cell indices are under MAX_COLUMNS too
 * @spare: optional, NULL-terminated keys of columns that, like COLUMN_DSO, may be dropped for room
 * @width: what the aligned table must fit in, or 0
 * @show_inlined: the aligned table has a line under a row for each inlined function
 * @fill: makes a row
 * @query: for @fill
 * @rows: the items, at first zeroed
 */
struct branch_table {
	const struct branch_column	*columns;
	const char * const		*spare;
	unsigned int			width;
	bool				show_inlined;
	branch_fill_fn			fill;
	const struct branch_query	*query;
	struct keyed_list		rows;
};

void branch_table__exit(struct branch_table *table);

/* Rows go by falling @weight, which is not negative, then as added. Returns 0 or -ENOMEM. */
int branch_table__add_row(struct branch_table *table, double weight, const void *item);

/* Makes the row that comes at @index. */
void branch_table__row(const struct branch_table *table, size_t index, bool errors,
		       struct branch_cell row[MAX_COLUMNS]);

/* The column of figures called @key, or NULL after listing the choices. */
const struct branch_column *branch_columns__find(const struct branch_column *columns,
						 const char *key);

/*
 * Orders the rows, by falling @column if given. Returns 0, -ENOMEM, or -ENODATA
 * if that column is unknown in every row.
 */
int branch_table__sort(struct branch_table *table, const struct branch_column *column);

/**
 * branch_table__fprintf - print the first rows
 * @table: the table
 * @limit: how many at most
 * @format: how. JSON is the "rows" member alone, for the caller to enclose.
 * @fp: the stream to print to
 *
 * The aligned table leaves out a column of which nothing is known. To fit its
 * width it leaves out objects and spare columns, shortens names, and at last
 * leaves out errors.
 */
void branch_table__fprintf(const struct branch_table *table, size_t limit,
			   enum branch_format format, FILE *fp);

#endif /* __PERF_BRANCH_STACK_VIEWS_TABLE_H */
