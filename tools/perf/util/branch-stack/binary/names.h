/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The names of functions, as people shorten and type them.
 */
#ifndef __PERF_BRANCH_STACK_BINARY_NAMES_H
#define __PERF_BRANCH_STACK_BINARY_NAMES_H

#include <linux/types.h>

/* Stands for the middle of a name that was too long to print. */
#define NAME_ELLIPSIS	"..."

/* @name without its return type, template arguments and parameters, in @buf. */
const char *name__shorten(const char *name, char *buf, size_t size);

/**
 * name_list__new - parse the argument of --symbols
 * @text: patterns, separated by those commas that are outside brackets
 *
 * A pattern is a name, or a short name from which outer scopes may be left out,
 * or either as a glob or with an ellipsis. Only the most exact of these forms that
 * fits any name counts, so pass every name to name_list__show() before calling
 * name_list__has().
 *
 * Return: the list, or NULL without memory.
 */
struct name_list *name_list__new(const char *text);
void name_list__delete(struct name_list *list);

/* Notes how well each pattern fits @name. Returns false if no pattern fits it at all. */
bool name_list__show(struct name_list *list, const char *name);
bool name_list__has(const struct name_list *list, const char *name);

/* How many edits lie between what was @typed and the nearest way to type @name. */
int name__distance(const char *name, const char *typed);

#endif /* __PERF_BRANCH_STACK_BINARY_NAMES_H */
