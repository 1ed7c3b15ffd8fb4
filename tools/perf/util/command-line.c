// SPDX-License-Identifier: GPL-2.0
/*
 * The command that the user typed, to be suggested back with a few options changed.
 *
 * Only the option parser knows that "-bo x" is two options and "--out x" one. So each
 * word is parsed again, with a copy of the option table that sets nothing.
 */
#include <assert.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#include <subcmd/parse-options.h>

#include "command-line.h"
#include "debug.h"

/**
 * struct edit - a change to one option
 * @name: its long name
 * @value: its new argument, or NULL to drop it
 * @typed: the user's command has it
 * @printed: the new argument has been printed
 */
struct edit {
	const char	*name;
	char		*value;
	bool		typed;
	bool		printed;
};

/**
 * struct word - one word of the command, while it is parsed again
 * @next: the word after it, which may be its argument
 * @edited: one of its options has an edit
 * @out: where to print its options one by one, or NULL
 */
struct word {
	const char	*next;
	bool		edited;
	FILE		*out;
};

static const char **typed_argv;
static const struct option *typed_options;
static struct edit edits[32];
static size_t nr_edits;

/* A placeholder for the next word, which shows whether the parser takes an argument. */
static const char next_word[] = "next";

/**
 * command_line__save - remember the command, before parse_options() rearranges it
 * @argc: the number of words
 * @argv: the words, from the name of perf's subcommand on
 * @options: the subcommand's options
 */
void command_line__save(int argc, const char **argv, const struct option *options)
{
	free(typed_argv);
	typed_argv = calloc(argc + 1, sizeof(*argv));
	if (typed_argv)
		memcpy(typed_argv, argv, argc * sizeof(*argv));
	typed_options = options;
}

static struct edit *find_edit(const char *name)
{
	for (size_t i = 0; name && i < nr_edits; i++) {
		if (!strcmp(edits[i].name, name))
			return &edits[i];
	}
	return NULL;
}

/**
 * command_line__set - give an option this argument, and only once
 * @name: the option
 * @value: the argument, which is copied; "" if the option takes none
 *
 * It stays where the user first typed it, or else goes in front.
 */
void command_line__set(const char *name, const char *value)
{
	struct edit *edit = find_edit(name);

	if (!edit) {
		assert(nr_edits < ARRAY_SIZE(edits));
		edit = &edits[nr_edits++];
		edit->name = name;
	}
	free(edit->value);
	edit->value = value ? strdup(value) : NULL;
}

/**
 * command_line__drop - leave an option out
 * @name: the option, which the user need not have typed
 */
void command_line__drop(const char *name)
{
	command_line__set(name, NULL);
}

/**
 * command_line__undo - go back to the command as it was typed
 */
void command_line__undo(void)
{
	while (nr_edits)
		zfree(&edits[--nr_edits].value);
}

static void print_quoted(FILE *out, const char *before, const char *text)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";

	fputs(before, out);
	if (*text && !text[strspn(text, plain)]) {
		fputs(text, out);
		return;
	}

	fputc('\'', out);
	for (; *text; text++) {
		if (*text == '\'')
			fputs("'\\''", out);
		else
			fputc(*text, out);
	}
	fputc('\'', out);
}

static void print_option(FILE *out, const struct option *opt, const char *arg)
{
	if (opt->short_name)
		fprintf(out, " -%c", opt->short_name);
	else
		fprintf(out, " --%s", opt->long_name);

	if (!arg || (opt->flags & PARSE_OPT_NOARG))
		return;
	if (!opt->short_name)
		print_quoted(out, "=", arg);
	else
		print_quoted(out, opt->flags & PARSE_OPT_OPTARG ? "" : " ", arg);
}

static int note_option(const struct option *opt, const char *arg, int unset __maybe_unused)
{
	struct edit *edit = find_edit(opt->long_name);
	struct word *word = opt->value;

	if (edit) {
		edit->typed = true;
		word->edited = true;
	}
	if (!word->out)
		return 0;

	if (!edit) {
		print_option(word->out, opt, arg == next_word ? word->next : arg);
	} else if (edit->value && !edit->printed) {
		print_option(word->out, opt, edit->value);
		edit->printed = true;
	}
	return 0;
}

/* Copy the option table, with note_option() as the only effect of each option. */
static struct option *noting_options(struct word *word)
{
	struct option *options;
	size_t nr = 0;

	while (typed_options[nr].type != OPTION_END)
		nr++;
	options = memdup(typed_options, (nr + 1) * sizeof(*options));

	for (size_t i = 0; options && i < nr; i++) {
		struct option *opt = &options[i];

		opt->flags &= PARSE_OPT_NOARG | PARSE_OPT_OPTARG;
		if (opt->type < OPTION_STRING)
			opt->flags |= PARSE_OPT_NOARG;
		opt->type = OPTION_CALLBACK;
		opt->callback = note_option;
		opt->value = word;
		opt->set = NULL;
	}
	return options;
}

/* Returns whether @text takes the next word as its argument. */
static bool parse_word(const char *text, const struct option *options)
{
	static const char * const usage[] = { "", NULL };
	const char *argv[4] = { typed_argv[0], text, next_word, NULL };

	return !parse_options(3, argv, options, usage, PARSE_OPT_STOP_AT_NON_OPTION);
}

static bool is_option(const char *text)
{
	return text && text[0] == '-' && text[1] && strcmp(text, "--");
}

static void print_command(FILE *out, const struct option *options, struct word *word)
{
	const char **argv;

	for (size_t i = 0; i < nr_edits; i++) {
		edits[i].typed = false;
		edits[i].printed = false;
	}
	for (argv = typed_argv + 1; is_option(*argv); argv++)
		argv += parse_word(*argv, options);

	print_quoted(out, "", program_invocation_name);
	print_quoted(out, " ", typed_argv[0]);
	for (const struct option *opt = options; opt->type != OPTION_END; opt++) {
		const struct edit *edit = find_edit(opt->long_name);

		if (edit && edit->value && !edit->typed)
			print_option(out, opt, edit->value);
	}

	for (argv = typed_argv + 1; is_option(*argv); argv++) {
		bool takes_next;

		*word = (struct word){ .next = argv[1] };
		takes_next = parse_word(*argv, options);
		if (word->edited) {
			word->out = out;
			parse_word(*argv, options);
		} else {
			print_quoted(out, " ", argv[0]);
			if (takes_next)
				print_quoted(out, " ", argv[1]);
		}
		argv += takes_next;
	}

	for (; *argv; argv++)
		print_quoted(out, " ", *argv);
}

/**
 * command_line__str - the command with its edits, quoted for a shell
 *
 * Return: a string to free, or NULL if memory ran out.
 */
char *command_line__str(void)
{
	struct word word = {};
	struct option *options = typed_argv ? noting_options(&word) : NULL;
	char *text = NULL;
	size_t size;
	FILE *out = options ? open_memstream(&text, &size) : NULL;

	if (out) {
		print_command(out, options, &word);
		fclose(out);
	}
	free(options);
	return text;
}

/**
 * command_line__suggest - print the command with its edits, and undo them
 * @lead: the words before it, such as "This works"
 */
void command_line__suggest(const char *lead)
{
	char *command = command_line__str();

	if (command)
		pr_err("%s: %s\n", lead, command);
	free(command);
	command_line__undo();
}
