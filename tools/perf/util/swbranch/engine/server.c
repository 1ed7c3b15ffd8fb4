// SPDX-License-Identifier: GPL-2.0
/*
 * The engine process: confine itself, then do the tracer's jobs until the
 * socket closes.
 */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>
#include <linux/nsfs.h>

#include "burst.h"
#include "../clock.h"
#include "../memory/target.h"

#ifndef CLONE_NEWTIME
#define CLONE_NEWTIME	0x80
#endif

/* A user's own time namespace can be entered only from the user namespace that owns it. */
static bool enter_time_ns(int ns)
{
	return !setns(ns, CLONE_NEWTIME) ||
	       (!setns(ioctl(ns, NS_GET_USERNS), CLONE_NEWUSER) && !setns(ns, CLONE_NEWTIME));
}

static bool receive_job(int socket, struct ra_target *target)
{
	char byte, control[CMSG_SPACE(sizeof(target->fds))] __aligned(8);
	struct iovec iov = { &byte, 1 };
	struct msghdr message = {
		.msg_iov = &iov, .msg_iovlen = 1,
		.msg_control = control, .msg_controllen = sizeof(control),
	};
	struct cmsghdr *files = (void *)control;

	if (recvmsg(socket, &message, 0) != 1 || !message.msg_controllen ||
	    files->cmsg_len != CMSG_LEN(sizeof(target->fds)))
		return false;
	memcpy(target->fds, CMSG_DATA(files), sizeof(target->fds));
	return true;
}

void engine__main(const struct engine_config *config)
{
	struct job *job = config->job;
	struct ra_target target;
	struct burst *burst;
	int err;

	prctl(PR_SET_NAME, ENGINE_NAME);
	target.shares_clock = config->time_ns < 0 || enter_time_ns(config->time_ns);
	close_range(0, config->socket - 1, 0);
	close_range(config->socket + 1, ~0U, 0);

	burst = burst__new(config);
	err = burst ? -engine__confine(config->socket) : errno;
	if (write(config->socket, &err, sizeof(err)) < 0 || err)
		_exit(EXIT_FAILURE);

	while (receive_job(config->socket, &target)) {
		u64 start = clock__ns(CLOCK_THREAD_CPUTIME_ID);

		target.id = job->target_id;
		burst__run(burst, &target, job);
		job->cpu_ns = clock__ns(CLOCK_THREAD_CPUTIME_ID) - start;
		if (write(config->socket, "", 1) < 0)
			break;
		/* An open mountinfo would keep a container's mounts alive. */
		ra_target__close(&target);
	}
	_exit(EXIT_SUCCESS);
}
