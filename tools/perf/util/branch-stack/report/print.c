// SPDX-License-Identifier: GPL-2.0
/*
 * Formatting by hand: a recording has millions of branches, and printf() takes twenty
 * times as long over one as the rest of perf does. Each put_*() function stores text
 * at @p, may overwrite the 32 bytes that follow @p, and returns the end of the text.
 */
#include <endian.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/branch-stack/report/print.h"
#include "util/branch.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/sample.h"
#include "util/symbol.h"
#include "util/util.h"

/* Room for two addresses, the longest flags, and what put_*() may overwrite beyond them. */
#define ENTRY_TEXT_MAX	128
#define BUFFER_SIZE	(32 * ENTRY_TEXT_MAX)

#define EACH_BYTE(value)	(0x0101010101010101ULL * (value))

/* The eight hexadecimal digits of @value as ASCII, in a word that is ready to be stored. */
static u64 hex_digits(u32 value)
{
	u64 digits = value, is_letter;

	digits = (digits | digits << 16) & 0x0000ffff0000ffffULL;
	digits = (digits | digits << 8) & 0x00ff00ff00ff00ffULL;
	digits = (digits | digits << 4) & EACH_BYTE(0x0f);
	is_letter = ((digits + EACH_BYTE(16 - 10)) >> 4) & EACH_BYTE(1);

	return htobe64(digits + EACH_BYTE('0') + is_letter * ('a' - '0' - 10));
}

static unsigned int leading_zeroes(u64 address)
{
	return __builtin_clzll(address | 1) / 4;
}

static __always_inline char *put_hex(char *p, u64 address)
{
	unsigned int zeroes = leading_zeroes(address);
	u64 digits;

	address <<= 4 * zeroes;
	digits = hex_digits(address >> 32);
	memcpy(p, &digits, sizeof(digits));
	if (zeroes < 8) {
		digits = hex_digits(address);
		memcpy(p + 8, &digits, sizeof(digits));
	}
	return p + 16 - zeroes;
}

static __always_inline char *put_address(char *p, char separator, u64 address)
{
	*p++ = separator;
	*p++ = '0';
	*p++ = 'x';
	return put_hex(p, address);
}

static char *put_cycles(char *p, unsigned int cycles)
{
	char *end = p + 1 + (cycles > 9) + (cycles > 99) + (cycles > 999) + (cycles > 9999);

	for (char *digit = end; digit > p; cycles /= 10)
		*--digit = '0' + cycles % 10;
	return end;
}

static __always_inline char *put_flags(char *p, struct branch_entry *entry)
{
	const struct branch_flags flags = entry->flags;

	memcpy(p, "/-/-/-/", 8);
	p[1] = flags.predicted ? 'P' : flags.mispred ? 'M' : '-';
	/* Mainline perf prints a branch that was not taken as "PN" or "MN". */
	if (unlikely(flags.not_taken)) {
		p[1] = flags.predicted ? 'P' : 'M';
		memcpy(++p + 1, "N/-/-/", 7);
	}
	if (flags.in_tx)
		p[3] = 'X';
	if (flags.abort)
		p[5] = 'A';
	p = put_cycles(p + 7, flags.cycles);

	*p++ = '/';
	/* An extended type that is newer than this perf has no name. */
	if (flags.type != PERF_BR_UNKNOWN)
		p = stpcpy(p, get_branch_type(entry) ?: "(null)");

	*p++ = '/';
	if (flags.spec)
		p = stpcpy(p, branch_spec_desc(flags.spec));
	else
		*p++ = '-';

	*p++ = ' ';
	return p;
}

int branch_entry__fprintf_flags(struct branch_entry *entry, FILE *fp)
{
	char text[ENTRY_TEXT_MAX];

	return fwrite(text, 1, put_flags(text, entry) - text, fp);
}

/* Appends at @p in the buffer @text. A full buffer is written to @fp, and counted in *@printed. */
static char *put_entries(char *text, char *p, struct branch_entry *entries, u64 nr, FILE *fp,
			 int *printed)
{
	for (u64 i = 0; i < nr; i++) {
		if (p > text + BUFFER_SIZE - ENTRY_TEXT_MAX) {
			*printed += fwrite(text, 1, p - text, fp);
			p = text;
		}
		p = put_address(p, ' ', entries[i].from);
		p = put_address(p, '/', entries[i].to);
		p = put_flags(p, &entries[i]);
	}
	return p;
}

int branch_entries__fprintf(struct branch_entry *entries, u64 nr, FILE *fp)
{
	char text[BUFFER_SIZE];
	int printed = 0;
	char *end = put_entries(text, text, entries, nr, fp, &printed);

	return printed + fwrite(text, 1, end - text, fp);
}

bool perf_sample__is_plain(const struct perf_sample *sample, unsigned int fields)
{
	if (!sample->branch_stack || verbose > 0 || dump_trace || !perf_host)
		return false;
	if (sample->cpumode != PERF_RECORD_MISC_USER && sample->cpumode != PERF_RECORD_MISC_KERNEL)
		return false;
	if ((fields & PLAIN_FIELD_IP) && sample->callchain && symbol_conf.use_callchain)
		return false;
	return !symbol_conf.comm_list && !symbol_conf.pid_list && !symbol_conf.tid_list &&
	       !symbol_conf.dso_list && !symbol_conf.sym_list && !symbol_conf.graph_function;
}

/* Prints the pid or tid, or both. The text is cached: successive samples mostly share a thread. */
static char *put_task(char *p, const struct perf_sample *sample, unsigned int fields)
{
	static unsigned int last_fields, length;
	static u32 pid, tid;
	static char text[32];

	if (fields != last_fields || sample->pid != pid || sample->tid != tid) {
		last_fields = fields;
		pid = sample->pid;
		tid = sample->tid;
		if (fields == (PLAIN_FIELD_PID | PLAIN_FIELD_TID))
			length = sprintf(text, "%7d/%-7d ", pid, tid);
		else
			length = sprintf(text, "%7d ", fields == PLAIN_FIELD_PID ? pid : tid);
	}
	memcpy(p, text, sizeof(text));
	return p + length;
}

void perf_sample__fprintf_plain(struct perf_sample *sample, unsigned int fields, FILE *fp)
{
	char text[BUFFER_SIZE], *p = text;
	int printed = 0;

	if (fields & ~PLAIN_FIELD_IP)
		p = put_task(p, sample, fields & ~PLAIN_FIELD_IP);
	if (fields & PLAIN_FIELD_IP) {
		memset(p, ' ', 16);
		p = put_hex(p + 1 + leading_zeroes(sample->ip), sample->ip);
	}
	p = put_entries(text, p, perf_sample__branch_entries(sample), sample->branch_stack->nr, fp,
			&printed);
	*p++ = '\n';
	fwrite(text, 1, p - text, fp);
}
