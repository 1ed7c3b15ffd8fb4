// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "util/branch-stack/binary/names.h"
#include "util/levenshtein.h"
#include "util/string2.h"

#define SHORT_NAME_SIZE	256

/* The ways in which a pattern can fit a name, the best last. */
enum fit { FIT_NONE, FIT_GLOB, FIT_SHORT, FIT_WHOLE };

struct name_list {
	char	*pieces;
	size_t	nr;
	struct name_pattern {
		const char	*text;
		enum fit	best;
	}	patterns[];
};

/* The length of a token at @s, such as "operator<", whose punctuation is no syntax; or 0. */
static size_t literal_length(const char *s)
{
	static const char * const literals[] = {
		"(anonymous namespace)", "operator()", "operator,", "operator ", "->",
	};

	for (size_t i = 0; i < ARRAY_SIZE(literals); i++) {
		if (strstarts(s, literals[i]))
			return strlen(literals[i]);
	}
	if (strstarts(s, "operator"))
		return strlen("operator") + strspn(s + strlen("operator"), "<>=-*");
	return 0;
}

/* The length of the token at @s or, if it opens a bracket, of all up to the closing one. */
static size_t piece_length(const char *s)
{
	size_t len = 0;
	int depth = 0;

	do {
		size_t literal = literal_length(s + len);

		if (!literal)
			depth += !!strchr("<([{", s[len]) - !!strchr(">)]}", s[len]);
		len += literal ?: 1;
	} while (depth > 0 && s[len]);
	return len;
}

const char *name__shorten(const char *name, char *buf, size_t size)
{
	size_t piece, len = 0;

	for (const char *s = name; *s; s += piece) {
		/* Go writes a method as package.(*Type).Name, and Rust as <Type>::name. */
		bool is_scope = !len || buf[len - 1] == '.' || buf[len - 1] == ':';

		piece = piece_length(s);
		if (strstarts(s, " [clone ") || strstarts(s, "[abi:") ||
		    (!is_scope && !literal_length(s) && strchr("<(", *s)))
			continue;
		if (*s == ' ' && s > name && s[-1] == ')')
			break;
		if (*s == ' ' && s[1] != '<')
			len = 0;
		else if (*s != ' ')
			len += scnprintf(buf + len, size - len, "%.*s", (int)piece, s);
	}
	buf[len] = '\0';
	if (!len)
		scnprintf(buf, size, "%s", name);
	return buf;
}

/* @name without its outermost scope, or NULL. */
static const char *inner_name(const char *name)
{
	const char *colons = strstr(name, "::");

	return colons ? colons + 2 : NULL;
}

static bool matches(const char *name, const char *pattern)
{
	const char *gap = strstr(pattern, NAME_ELLIPSIS), *tail;

	if (strglobmatch(name, pattern))
		return true;
	if (!gap)
		return false;
	tail = gap + strlen(NAME_ELLIPSIS);
	return strlen(name) >= strlen(pattern) && !strncmp(name, pattern, gap - pattern) &&
	       !strcmp(name + strlen(name) - strlen(tail), tail);
}

static enum fit fit_of(const char *name, const char *pattern)
{
	bool loosely = matches(name, pattern);
	char buf[SHORT_NAME_SIZE];

	if (!strcmp(name, pattern))
		return FIT_WHOLE;
	for (name = name__shorten(name, buf, sizeof(buf)); name; name = inner_name(name)) {
		if (!strcmp(name, pattern))
			return FIT_SHORT;
		loosely |= matches(name, pattern);
	}
	return loosely ? FIT_GLOB : FIT_NONE;
}

struct name_list *name_list__new(const char *text)
{
	struct name_list *list;

	list = zalloc(sizeof(*list) + (strlen(text) + 2) * sizeof(list->patterns[0]));
	if (list)
		list->pieces = strdup(text);
	if (!list || !list->pieces) {
		free(list);
		return NULL;
	}

	/* An ellipsis can unbalance the brackets, so also try the text unsplit, as one pattern. */
	if (strstr(text, NAME_ELLIPSIS))
		list->patterns[list->nr++].text = text;
	for (char *pattern = list->pieces, *end; pattern; pattern = end) {
		for (end = pattern; *end && *end != ',';)
			end += piece_length(end);
		if (*end)
			*end++ = '\0';
		else
			end = NULL;
		list->patterns[list->nr++].text = strim(pattern);
	}
	return list;
}

void name_list__delete(struct name_list *list)
{
	if (list)
		free(list->pieces);
	free(list);
}

bool name_list__show(struct name_list *list, const char *name)
{
	bool fits = false;

	for (size_t i = 0; i < list->nr; i++) {
		enum fit fit = fit_of(name, list->patterns[i].text);

		list->patterns[i].best = max(list->patterns[i].best, fit);
		fits |= fit != FIT_NONE;
	}
	return fits;
}

bool name_list__has(const struct name_list *list, const char *name)
{
	for (size_t i = 0; i < list->nr; i++) {
		if (list->patterns[i].best &&
		    fit_of(name, list->patterns[i].text) == list->patterns[i].best)
			return true;
	}
	return false;
}

int name__distance(const char *name, const char *typed)
{
	int least = levenshtein(name, typed, 1, 1, 1, 1);
	char buf[SHORT_NAME_SIZE];

	for (name = name__shorten(name, buf, sizeof(buf)); name; name = inner_name(name))
		least = min(least, levenshtein(name, typed, 1, 1, 1, 1));
	return least;
}
