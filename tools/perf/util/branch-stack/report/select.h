/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BRANCH_STACK_REPORT_SELECT_H
#define __PERF_BRANCH_STACK_REPORT_SELECT_H

#include <stdbool.h>

struct addr_location;
struct branch_info;
struct hists;

/**
 * hists__select_branch - apply --dsos, --symbols and the filters on tasks to a branch
 * @hists: where a branch that is not selected still counts in the total
 * @al: its sample. The DSO and symbol bits of ->filtered are cleared: the branch's ends decide.
 * @bi: the branch, which either end can select
 *
 * A row may hold branches from many places and tasks, so rows cannot be filtered later.
 *
 * Return: true if the branch belongs in a row.
 */
bool hists__select_branch(struct hists *hists, struct addr_location *al,
			  const struct branch_info *bi);

#endif /* __PERF_BRANCH_STACK_REPORT_SELECT_H */
