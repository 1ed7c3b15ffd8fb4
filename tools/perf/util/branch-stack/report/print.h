/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The text of "perf script -F brstack", which other tools parse.
 */
#ifndef __PERF_BRANCH_STACK_REPORT_PRINT_H
#define __PERF_BRANCH_STACK_REPORT_PRINT_H

#include <linux/types.h>
#include <stdbool.h>
#include <stdio.h>

struct branch_entry;
struct perf_sample;

/* The fields that can be printed before a stack without looking up a thread or an address. */
enum {
	PLAIN_FIELD_PID	= 1 << 0,
	PLAIN_FIELD_TID	= 1 << 1,
	PLAIN_FIELD_IP	= 1 << 2,
};

/* Is @sample sure to pass the filters and to print as @fields say, without being resolved? */
bool perf_sample__is_plain(const struct perf_sample *sample, unsigned int fields);

/* A whole line: @fields, and then the stack. */
void perf_sample__fprintf_plain(struct perf_sample *sample, unsigned int fields, FILE *fp);

/* " 0xFROM/0xTO" and the flags, for each entry. Returns the length, as does the next. */
int branch_entries__fprintf(struct branch_entry *entries, u64 nr, FILE *fp);

/* "/PREDICTION/IN_TX/ABORT/CYCLES/TYPE/SPECULATION " */
int branch_entry__fprintf_flags(struct branch_entry *entry, FILE *fp);

#endif /* __PERF_BRANCH_STACK_REPORT_PRINT_H */
