/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BRANCH_STACK_PROFILE_PROGRESS_H
#define __PERF_BRANCH_STACK_PROFILE_PROGRESS_H

/* Between these two calls, a slow perf_session__process_events() draws a progress bar on stderr. */
void reading_bar__start(void);
void reading_bar__finish(void);

#endif /* __PERF_BRANCH_STACK_PROFILE_PROGRESS_H */
