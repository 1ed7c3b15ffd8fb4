// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "target.h"

int ra_target__open(struct ra_target *target, pid_t tid)
{
	static const char * const names[RA_NR_FILES] = {
		[RA_MEM] = "mem", [RA_PAGEMAP] = "pagemap", [RA_MAPS] = "maps",
		[RA_STATM] = "statm", [RA_MOUNTINFO] = "mountinfo",
	};

	memset(target->fds, -1, sizeof(target->fds));
	for (int i = 0; i < RA_NR_FILES; i++) {
		char path[64];

		/* Use the thread's id, as the leader may have exited. */
		snprintf(path, sizeof(path), "/proc/%d/%s", tid, names[i]);
		target->fds[i] = open(path, O_RDONLY | O_CLOEXEC);
		if (target->fds[i] < 0) {
			int err = -errno;

			ra_target__close(target);
			return err;
		}
	}
	return 0;
}

void ra_target__close(struct ra_target *target)
{
	for (int i = 0; i < RA_NR_FILES; i++) {
		if (target->fds[i] >= 0)
			close(target->fds[i]);
		target->fds[i] = -1;
	}
}
