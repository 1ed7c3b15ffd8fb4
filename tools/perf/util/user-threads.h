/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_USER_THREADS_H
#define __PERF_USER_THREADS_H

char *user_threads__list(const char *user);

#endif /* __PERF_USER_THREADS_H */
