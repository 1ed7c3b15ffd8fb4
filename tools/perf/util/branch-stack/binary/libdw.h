/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What libdw tells of a program or a library: its unnamed functions, and its lines.
 */
#ifndef __PERF_BRANCH_STACK_BINARY_LIBDW_H
#define __PERF_BRANCH_STACK_BINARY_LIBDW_H

#include <inttypes.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/types.h>

struct line_table;
struct map;

/* A longer chain of inlined functions keeps its inner ones and the outermost. */
#define MAX_FRAMES	64

/**
 * struct source_frame - a source position in one function of an inline chain
 * @function: its name in the source, or NULL
 * @file: a path
 * @line: in that file
 * @first_line: where the function is declared, or 0
 */
struct source_frame {
	const char	*function;
	const char	*file;
	int		line;
	int		first_line;
};

/* The file's name, without its folder. */
static inline const char *source_frame__file(const struct source_frame *frame)
{
	const char *slash = strrchr(frame->file, '/');

	return slash ? slash + 1 : frame->file;
}

/* The name of a function that has no symbol, from its address. */
#define UNNAMED_PREFIX		"fn_"
#define UNNAMED_FUNCTION	UNNAMED_PREFIX "%" PRIx64

#ifdef HAVE_LIBDW_SUPPORT

#define HAS_LINE_TABLES	true

/* Adds an UNNAMED_FUNCTION symbol for each function in @path's .eh_frame that has no symbol. */
void map__add_unnamed_functions(struct map *map, const char *path);

/* NULL if @path has no lines. */
struct line_table *line_table__new(const char *path);
void line_table__delete(struct line_table *table);

/* "FILE:LINE" for the caller to free, or NULL. @address is as objdump shows it. */
char *line_table__find(const struct line_table *table, u64 address);

/* Fills @frames, innermost first, and returns how many. Their strings last as long as @table. */
int line_table__frames(struct line_table *table, u64 address,
		       struct source_frame frames[MAX_FRAMES]);

#else

#define HAS_LINE_TABLES	false

static inline void map__add_unnamed_functions(struct map *map __maybe_unused,
					      const char *path __maybe_unused)
{
}

static inline struct line_table *line_table__new(const char *path __maybe_unused)
{
	return NULL;
}

static inline void line_table__delete(struct line_table *table __maybe_unused)
{
}

static inline char *line_table__find(const struct line_table *table __maybe_unused,
				     u64 address __maybe_unused)
{
	return NULL;
}

static inline int line_table__frames(struct line_table *table __maybe_unused,
				     u64 address __maybe_unused,
				     struct source_frame frames[MAX_FRAMES] __maybe_unused)
{
	return 0;
}

#endif
#endif /* __PERF_BRANCH_STACK_BINARY_LIBDW_H */
