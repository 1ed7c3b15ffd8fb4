/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing names from a recording, escaped so that none of their bytes is taken for syntax.
 */
#ifndef __PERF_BRANCH_STACK_VIEWS_ESCAPE_H
#define __PERF_BRANCH_STACK_VIEWS_ESCAPE_H

#include <stdio.h>

/* These two add the quotes. */
void branch_fputs_csv(const char *text, FILE *fp);
void branch_fputs_json(const char *text, FILE *fp);

void branch_fputs_dot(const char *text, FILE *fp);
void branch_fputs_plain(const char *text, FILE *fp);

#endif /* __PERF_BRANCH_STACK_VIEWS_ESCAPE_H */
