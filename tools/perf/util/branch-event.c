// SPDX-License-Identifier: GPL-2.0
/*
 * The event "a branch was taken", which the recipes of AutoFDO, clang and gcc
 * sample on. Intel, AMD and libpfm each have a name for it, and a virtual
 * machine often knows none. A name that is unknown here is replaced before it
 * is parsed, so that the choice of a source can be made later.
 */
#include <errno.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <subcmd/parse-options.h>
#ifdef HAVE_LIBPFM
#include <perfmon/pfmlib.h>
#endif

#include "branch-event.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "parse-events.h"
#include "pfm.h"

#define PMUS		"cpu/|cpu_core/|cpu_atom/|[a-z0-9_]+::"
#define INTEL_NAMES	"br_inst_retired[.:]near_taken"
#define AMD_NAMES	"ex_ret_brn_tkn|retired_taken_branch_instructions|branch-brs"
#define ENCODINGS	"event=0x0*c4,umask=0x(20|0+)|event=0x0*c4"

/* The regex's last group captures the event's terms and modifiers. */
static const char spellings[] =
	"^(" PMUS ")?(" INTEL_NAMES "|" AMD_NAMES "|" ENCODINGS ")([,/:].*)?$";
#define SPELLING_GROUPS	5

static struct branch_event_stand_in stand_in;

static bool event_is_known(const char *event)
{
	struct evlist *evlist = evlist__new();
	struct parse_events_error error;
	bool known;

	parse_events_error__init(&error);
	known = evlist && !parse_events(evlist, event, &error);
	parse_events_error__exit(&error);
	evlist__put(evlist);
	return known;
}

/**
 * branch_event__native_name - this machine's own name for taken branches
 *
 * Return: the name, or NULL if it has none.
 */
const char *branch_event__native_name(void)
{
	static const char * const names[] = { "br_inst_retired.near_taken", "ex_ret_brn_tkn" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (event_is_known(names[i]))
			return names[i];
	}
	return NULL;
}

/* If @event names taken branches, returns its terms and modifiers; otherwise NULL. */
static const char *match_spelling(const char *event)
{
	regmatch_t groups[SPELLING_GROUPS];
	const regmatch_t *rest = &groups[SPELLING_GROUPS - 1];
	regex_t regex;
	int err;

	if (regcomp(&regex, spellings, REG_EXTENDED | REG_ICASE))
		return NULL;
	err = regexec(&regex, event, SPELLING_GROUPS, groups, 0);
	regfree(&regex);

	/* Another unit mask makes it another event. */
	if (err || (rest->rm_so >= 0 && strcasestr(event + rest->rm_so, "umask")))
		return NULL;
	return rest->rm_so < 0 ? "" : event + rest->rm_so;
}

/* Prints the stand-in for @event, with the terms and modifiers in @rest. */
static void print_stand_in(FILE *out, const char *event, const char *rest)
{
	bool terms = false, precise = false;
	char modifiers[16];
	size_t nr = 0, len;

	scnprintf(stand_in.typed, sizeof(stand_in.typed), "%s", event);
	stand_in.used = branch_event__native_name() ?: "branches";
	fputs(stand_in.used, out);

	for (; *rest; rest += len) {
		rest++;
		len = strcspn(rest, ",/:");
		if (memchr(rest, '=', len)) {
			fprintf(out, "%c%.*s", terms ? ',' : '/', (int)len, rest);
			terms = true;
			continue;
		}
		for (size_t i = 0; i < len && nr < sizeof(modifiers); i++) {
			if (rest[i] == 'p' || rest[i] == 'P')
				precise = true;
			else
				modifiers[nr++] = rest[i];
		}
	}

	/* The stand-in may be less precise than the typed event, so ask for its best: 'P'. */
	if (terms || nr || precise)
		fprintf(out, "%c%.*s%s", terms ? '/' : ':', (int)nr, modifiers, precise ? "P" : "");
}

/* The length of the first event in @list. Commas between slashes separate its terms. */
static size_t event_length(const char *list)
{
	bool in_terms = false;
	size_t len;

	for (len = 0; list[len] && (in_terms || !strchr(",{}", list[len])); len++)
		in_terms ^= list[len] == '/';
	return len;
}

/* @list, with a stand-in for each spelling that is unknown here. Returns a string to free. */
static char *respell(const char *list)
{
	char *result = NULL;
	size_t size;
	FILE *out = open_memstream(&result, &size);

	if (!out)
		return NULL;

	while (*list) {
		size_t len = event_length(list) ?: 1;
		char *event = strndup(list, len);
		const char *rest = event ? match_spelling(event) : NULL;

		if (rest && !event_is_known(event))
			print_stand_in(out, event, rest);
		else
			fwrite(list, 1, len, out);
		free(event);
		list += len;
	}
	fclose(out);
	return result;
}

/**
 * branch_event__parse_option - parse_events_option(), for every name of taken branches
 * @opt: the option, as for parse_events_option()
 * @str: the events
 * @unset: the option was negated
 *
 * Return: 0, or non-zero after telling the user why.
 */
int branch_event__parse_option(const struct option *opt, const char *str, int unset)
{
	char *events = str ? respell(str) : NULL;
	int err = parse_events_option(opt, events ?: str, unset);

	free(events);
	return err;
}

/**
 * branch_event__parse_pfm_option - parse --pfm-events; taken branches need no libpfm
 * @opt: the option, as for parse_events_option()
 * @str: the events
 * @unset: the option was negated
 *
 * Return: 0, or non-zero after telling the user why.
 */
int branch_event__parse_pfm_option(const struct option *opt, const char *str, int unset)
{
	bool taken_branches = str && !str[event_length(str)] && match_spelling(str);

#ifdef HAVE_LIBPFM
	const struct parse_events_option_args *args = opt->value;
	const struct option pfm_opt = { .value = args->evlistp };

	if (!taken_branches || (pfm_initialize() == PFM_SUCCESS && pfm_find_event(str) >= 0))
		return parse_libpfm_events_option(&pfm_opt, str, unset);
#endif
	if (taken_branches)
		return branch_event__parse_option(opt, str, unset);

	pr_err("This perf was built without libpfm: name the event with -e.\n");
	return -EINVAL;
}

/**
 * branch_event__stand_in - the event name that parsing -e or --pfm-events has replaced
 *
 * Return: the last replacement, or NULL if there was none.
 */
const struct branch_event_stand_in *branch_event__stand_in(void)
{
	return stand_in.used ? &stand_in : NULL;
}

/**
 * evsel__counts_branches - does the event count all branches, or all taken ones?
 * @evsel: the event
 *
 * Return: true if it does.
 */
bool evsel__counts_branches(const struct evsel *evsel)
{
	/* Taken branches are 0x20 on Intel's large cores, and 0x80 or 0xc0 on its small ones. */
	static const u64 unit_masks[] = { 0, 0x20, 0x80, 0xc0 };
	const struct perf_event_attr *attr = &evsel->core.attr;
	bool raw = attr->type == PERF_TYPE_RAW ||
		   (attr->type >= PERF_TYPE_MAX && evsel->core.is_pmu_core);

	for (size_t i = 0; HAS_X86_BRANCH_EVENT && raw && i < ARRAY_SIZE(unit_masks); i++) {
		if (attr->config == (unit_masks[i] << 8 | X86_BRANCH_EVENT))
			return true;
	}
	return evsel__match(evsel, HARDWARE, HW_BRANCH_INSTRUCTIONS);
}
