/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SWBRANCH_REQUEST_H
#define __PERF_SWBRANCH_REQUEST_H

#include <linux/types.h>

struct swbranch_request;

bool swbranch_request__refuse(const struct swbranch_request *request);

#endif /* __PERF_SWBRANCH_REQUEST_H */
