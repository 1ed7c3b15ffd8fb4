// SPDX-License-Identifier: GPL-2.0
/*
 * Ordering and printing the rows of a view.
 */
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/branch-stack/binary/names.h"
#include "util/branch-stack/views/table.h"
#include "util/debug.h"

/* Spare columns are dropped before names are cut below ROOMY_WIDTH. Names keep LEAST_WIDTH. */
#define LEAST_WIDTH		13
#define ROOMY_WIDTH		32
#define GAP			2
#define NAME_SIZE		1024
#define FIGURE_SIZE		32

/* Errors are at most 1, and are printed as points of a percentage. */
#define ERROR_WIDTH		5
/* How many rows ahead an item is prefetched. */
#define AHEAD			8

/* The columns of the aligned table, in its order. One of width 0 is left out. */
struct layout {
	const struct branch_column	*columns[MAX_COLUMNS];
	int				widths[MAX_COLUMNS];
	int				nr;
};

void branch_table__exit(struct branch_table *table)
{
	zfree(&table->rows.all);
}

/* A key that sorts higher weights first. Non-negative doubles are ordered as their bits are. */
static u64 falling_key(double weight)
{
	union { double real; u64 bits; } key = { weight };

	return ~key.bits >> 1;
}

int branch_table__add_row(struct branch_table *table, double weight, const void *item)
{
	return keyed_list__add(&table->rows, falling_key(weight), (void *)item);
}

void branch_table__row(const struct branch_table *table, size_t i, bool errors,
		       struct branch_cell row[MAX_COLUMNS])
{
	if (i + AHEAD < table->rows.nr)
		__builtin_prefetch(table->rows.all[i + AHEAD].item);
	for (int cell = 0; cell < MAX_COLUMNS; cell++)
		row[cell].known = false;
	table->fill(table->query, table->rows.all[i].item, errors, row);
}

static bool is_figure(const struct branch_column *column)
{
	return column->kind < COLUMN_TEXT;
}

const struct branch_column *branch_columns__find(const struct branch_column *columns,
						 const char *key)
{
	const struct branch_column *column;

	for (column = columns; column->key; column++) {
		if (is_figure(column) && !strcmp(column->key, key))
			return column;
	}

	pr_err("Cannot sort this view by \"%s\". Choose from:", key);
	for (column = columns; column->key; column++) {
		if (is_figure(column))
			pr_err(" %s", column->key);
	}
	pr_err("\n");
	return NULL;
}

int branch_table__sort(struct branch_table *table, const struct branch_column *column)
{
	struct branch_cell row[MAX_COLUMNS];
	bool known = !table->rows.nr;
	int err = keyed_list__sort(&table->rows);

	if (err || !column)
		return err;

	for (size_t i = 0; i < table->rows.nr; i++) {
		const struct branch_cell *cell = &row[column->cell];
		bool is_count = column->kind == COLUMN_COUNT || column->kind == COLUMN_FLAG;

		branch_table__row(table, i, column->kind == COLUMN_ERROR, row);
		known |= cell->known;
		table->rows.all[i].key = !cell->known ? ~0ULL :
					 falling_key(is_count ? cell->count : fabs(cell->real));
	}
	return keyed_list__sort(&table->rows) ?: known ? 0 : -ENODATA;
}

/* Writes at least @least digits before @end, and returns their start. printf() is too slow. */
static __always_inline char *put_digits(char *end, u64 value, unsigned int base, int least)
{
	for (; value || least > 0; value /= base, least--)
		*--end = "0123456789abcdef"[value % base];
	return end;
}

/* As "%.2f" of a hundred times @share. */
static char *put_percentage(char *end, double share)
{
	u64 hundredths = llrint(fabs(share) * 100 * 100);

	end = put_digits(end, hundredths % 100, 10, 2);
	*--end = '.';
	return put_digits(end, hundredths / 100, 10, 1);
}

static const char *format_share(double share, enum column_kind kind, char *end)
{
	/* Cap an error at 99.99: "100.00" would not fit in ERROR_WIDTH. */
	if (kind == COLUMN_ERROR)
		return put_percentage(end, min(share, 0.9999));

	*--end = '%';
	end = put_percentage(end, share);
	if (kind == COLUMN_CHANGE)
		*--end = share < 0 ? '-' : '+';
	return end;
}

/* The cell's text, which may be in @buf, or NULL if it is unknown. */
static const char *format_cell(const struct branch_cell *row, const struct branch_column *column,
			       bool for_people, char buf[FIGURE_SIZE])
{
	const struct branch_cell *cell = &row[column->cell];
	char *end = buf + FIGURE_SIZE - 1;

	if (!cell->known)
		return NULL;

	*end = '\0';
	switch (column->kind) {
	case COLUMN_COUNT:
		return put_digits(end, cell->count, 10, 1);
	case COLUMN_MEAN:
		snprintf(buf, FIGURE_SIZE, "%.*f", for_people ? 2 : 4, cell->real);
		return buf;
	case COLUMN_SHARE:
	case COLUMN_CHANGE:
	case COLUMN_ERROR:
		if (for_people)
			return format_share(cell->real, column->kind, end);
		snprintf(buf, FIGURE_SIZE, "%.*g", column->kind == COLUMN_ERROR ? 3 : 9,
			 cell->real);
		return buf;
	case COLUMN_FLAG:
		return cell->count ? "true" : "false";
	case COLUMN_ADDRESS:
		return put_digits(end, branch_place__address(&cell->place), 16, 1);
	case COLUMN_SYMBOL:
		return branch_place__symbol(&cell->place);
	case COLUMN_SRCLINE:
		return branch_place__srcline(&cell->place);
	case COLUMN_DSO:
		return branch_place__dso(&cell->place);
	case COLUMN_OWN_LINE:
		return branch_place__own_line(&cell->place);
	case COLUMN_INLINED:
		return branch_place__inlined(&cell->place);
	case COLUMN_TEXT:
	default:
		return cell->text;
	}
}

/*
 * strlen(), but by subtraction for digits, which end where @buf does. Reading
 * back bytes that were just written would stall the CPU.
 */
static int length_of(const char *text, const struct branch_column *column, const char *buf)
{
	bool has_digits = column->kind == COLUMN_ADDRESS ||
			  (column->kind <= COLUMN_ERROR && column->kind != COLUMN_MEAN);

	return has_digits ? buf + FIGURE_SIZE - 1 - text : (int)strlen(text);
}

/* Appends the columns of figures, each followed by its error, or if !@figures the other columns. */
static void choose_columns(const struct branch_table *table, bool figures, struct layout *layout)
{
	const struct branch_column *column, *error;

	for (column = table->columns; column->key; column++) {
		if (!column->title || column->kind == COLUMN_ERROR || is_figure(column) != figures)
			continue;
		layout->columns[layout->nr++] = column;
		for (error = column; error->key; error++) {
			if (error->kind == COLUMN_ERROR && error->title &&
			    error->cell == column->cell + 1)
				layout->columns[layout->nr++] = error;
		}
	}
}

static void measure_columns(const struct branch_table *table, size_t nr, struct layout *layout)
{
	struct branch_cell row[MAX_COLUMNS];
	char buf[FIGURE_SIZE];
	int *widths = layout->widths;

	for (size_t i = 0; i < nr; i++) {
		branch_table__row(table, i, /*errors=*/false, row);
		for (int c = 0; c < layout->nr; c++) {
			const char *text = format_cell(row, layout->columns[c], true, buf);

			if (text)
				widths[c] = max(widths[c],
						length_of(text, layout->columns[c], buf));
		}
	}

	for (int c = 0; c < layout->nr; c++) {
		if (layout->columns[c]->kind == COLUMN_ERROR)
			widths[c] = widths[c - 1] ? ERROR_WIDTH : 0;
		else if (widths[c])
			widths[c] = max(widths[c], (int)strlen(layout->columns[c]->title));
	}
}

static bool is_name(const struct branch_column *column)
{
	return !is_figure(column) && column->kind != COLUMN_ADDRESS;
}

/* The width of a row, if no name takes more than @most. */
static int total_width(const struct layout *layout, int most)
{
	int total = 0;

	for (int c = 0; c < layout->nr; c++) {
		int width = layout->widths[c];

		if (width)
			total += GAP + (is_name(layout->columns[c]) ? min(width, most) : width);
	}
	return total;
}

static bool is_spare(const struct branch_table *table, const struct branch_column *column)
{
	for (const char * const *key = table->spare; key && *key; key++) {
		if (!strcmp(*key, column->key))
			return true;
	}
	return column->kind == COLUMN_DSO;
}

static void fit_widths(const struct branch_table *table, struct layout *layout)
{
	int width = min_t(unsigned int, table->width, INT_MAX), most = min(width, NAME_SIZE), c;

	for (c = layout->nr; c-- && total_width(layout, ROOMY_WIDTH) > width;) {
		if (is_spare(table, layout->columns[c]))
			layout->widths[c] = 0;
	}
	for (c = 0; c < layout->nr && total_width(layout, LEAST_WIDTH) > width; c++) {
		if (layout->columns[c]->kind == COLUMN_ERROR)
			layout->widths[c] = 0;
	}
	while (most > LEAST_WIDTH && total_width(layout, most) > width)
		most--;
	for (c = 0; c < layout->nr; c++) {
		if (is_name(layout->columns[c]))
			layout->widths[c] = min(layout->widths[c], max(most, LEAST_WIDTH));
	}
}

/* Cuts @text to @width bytes: to a function's short name or, failing that, its two ends. */
static const char *fit_text(const char *text, const struct branch_column *column, int width,
			    char buf[NAME_SIZE])
{
	int kept = min(width, NAME_SIZE - 1) - strlen(NAME_ELLIPSIS), head = kept / 3;
	char short_name[NAME_SIZE];

	if (column->kind == COLUMN_SYMBOL)
		text = name__shorten(text, short_name, sizeof(short_name));

	if ((int)strlen(text) <= min(width, NAME_SIZE - 1))
		scnprintf(buf, NAME_SIZE, "%s", text);
	else
		scnprintf(buf, NAME_SIZE, "%.*s" NAME_ELLIPSIS "%s", head, text,
			  text + strlen(text) - (kept - head));
	return buf;
}

/* Prints @row, or the headings if it is NULL. */
static void fprintf_aligned(const struct layout *layout, const struct branch_cell *row, FILE *fp)
{
	char buf[FIGURE_SIZE], fitted[NAME_SIZE];
	int owed = 1;

	putc_unlocked(row ? ' ' : '#', fp);
	for (int c = 0; c < layout->nr; c++) {
		const struct branch_column *column = layout->columns[c];
		int width = layout->widths[c], slack;
		const char *text;

		if (!width)
			continue;

		text = row ? format_cell(row, column, true, buf) : NULL;
		if (text) {
			slack = width - length_of(text, column, buf);
		} else {
			text = row ? "-" : column->title;
			slack = width - strlen(text);
		}
		if (slack < 0) {
			text = fit_text(text, column, width, fitted);
			slack = width - strlen(text);
		}
		if (!is_name(column)) {
			owed += slack;
			slack = 0;
		}
		while (owed--)
			putc_unlocked(' ', fp);
		branch_fputs_plain(text, fp);
		owed = slack + GAP;
	}
	putc_unlocked('\n', fp);
}

static void fprintf_inlined(const struct branch_table *table, const struct branch_cell *row,
			    FILE *fp)
{
	const struct branch_column *column = table->columns;
	struct source_frame frames[MAX_FRAMES];
	char name[NAME_SIZE];
	int nr = 0;

	while (column->key && column->kind != COLUMN_INLINED)
		column++;
	if (column->key && row[column->cell].known)
		nr = branch_place__frames(&row[column->cell].place, frames);

	for (int i = 0; nr > 1 && i < nr; i++) {
		const char *function = frames[i].function ?: "?";

		fputs(i ? "            inlined into " : "                      in ", fp);
		branch_fputs_plain(table->width ? name__shorten(function, name, sizeof(name)) :
						  function, fp);
		fputs(" at ", fp);
		branch_fputs_plain(source_frame__file(&frames[i]), fp);
		fprintf(fp, ":%d\n", frames[i].line);
	}
}

static void fprintf_table(const struct branch_table *table, size_t nr, FILE *fp)
{
	struct branch_cell row[MAX_COLUMNS];
	struct layout layout = {};

	if (!nr)
		return;

	choose_columns(table, /*figures=*/true, &layout);
	choose_columns(table, /*figures=*/false, &layout);
	measure_columns(table, nr, &layout);
	if (table->width)
		fit_widths(table, &layout);

	fprintf_aligned(&layout, NULL, fp);
	for (size_t i = 0; i < nr; i++) {
		branch_table__row(table, i, /*errors=*/true, row);
		fprintf_aligned(&layout, row, fp);
		if (table->show_inlined)
			fprintf_inlined(table, row, fp);
	}
}

static void fprintf_csv(const struct branch_table *table, size_t nr, FILE *fp)
{
	struct branch_cell row[MAX_COLUMNS];
	const struct branch_column *column;
	char buf[FIGURE_SIZE];

	for (column = table->columns; column->key; column++)
		fprintf(fp, "%s%c", column->key, column[1].key ? ',' : '\n');

	for (size_t i = 0; i < nr; i++) {
		branch_table__row(table, i, /*errors=*/true, row);
		for (column = table->columns; column->key; column++) {
			const char *text = format_cell(row, column, false, buf);

			if (text && is_figure(column))
				fputs_unlocked(text, fp);
			else if (text)
				branch_fputs_csv(text, fp);
			putc_unlocked(column[1].key ? ',' : '\n', fp);
		}
	}
}

static void fprintf_json(const struct branch_table *table, size_t nr, FILE *fp)
{
	struct branch_cell row[MAX_COLUMNS];
	const struct branch_column *column;
	char buf[FIGURE_SIZE];

	fputs("\"rows\": [", fp);
	for (size_t i = 0; i < nr; i++) {
		branch_table__row(table, i, /*errors=*/true, row);
		fputs(i ? ",\n  {" : "\n  {", fp);
		for (column = table->columns; column->key; column++) {
			const char *text = format_cell(row, column, false, buf);

			fprintf(fp, "\"%s\": ", column->key);
			if (!text || is_figure(column))
				fputs(text ?: "null", fp);
			else
				branch_fputs_json(text, fp);
			fputs(column[1].key ? ", " : "}", fp);
		}
	}
	fputs("\n]", fp);
}

void branch_table__fprintf(const struct branch_table *table, size_t limit,
			   enum branch_format format, FILE *fp)
{
	size_t nr = min(limit, table->rows.nr);

	if (format == BRANCH_FORMAT_TABLE)
		fprintf_table(table, nr, fp);
	else if (format == BRANCH_FORMAT_CSV)
		fprintf_csv(table, nr, fp);
	else
		fprintf_json(table, nr, fp);
}
