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

/* Sets @target->fds if the request comes with descriptors. */
static enum engine_request receive(int socket, struct ra_target *target)
{
	char request, control[CMSG_SPACE(sizeof(target->fds))] __aligned(8);
	struct iovec iov = { &request, 1 };
	struct msghdr message = {
		.msg_iov = &iov, .msg_iovlen = 1,
		.msg_control = control, .msg_controllen = sizeof(control),
	};
	struct cmsghdr *files = (void *)control;

	if (recvmsg(socket, &message, 0) != 1)
		return ENGINE_EXIT;
	if (request != ENGINE_SELECT)
		return request;

	if (!message.msg_controllen || files->cmsg_len != CMSG_LEN(sizeof(target->fds)))
		return ENGINE_EXIT;
	ra_target__close(target);
	memcpy(target->fds, CMSG_DATA(files), sizeof(target->fds));
	return request;
}

static void serve(int socket, struct burst *burst, struct job *job, struct ra_target *target)
{
	struct runahead *engine = burst__engine(burst);
	u64 reported_ns = clock__ns(CLOCK_THREAD_CPUTIME_ID);
	enum engine_request request;

	memset(target->fds, -1, sizeof(target->fds));
	while ((request = receive(socket, target)) != ENGINE_EXIT) {
		bool is_final;

		if (request == ENGINE_SELECT) {
			target->id = job->target_id;
			target->may_assume = job->may_assume;
			runahead__select(engine, target);
			continue;
		}

		if (request == ENGINE_RUN)
			burst__run(burst, job);
		is_final = request == ENGINE_FINISH ||
			   (request == ENGINE_RUN && job->end == RUNAHEAD_END_SYSCALL);
		if (is_final) {
			job->is_void = !runahead__confirm(engine);
			burst__finish(burst);
		}
		job->cpu_ns = clock__ns(CLOCK_THREAD_CPUTIME_ID) - reported_ns;
		reported_ns += job->cpu_ns;
		if (write(socket, "", 1) < 0)
			return;

		/* An open mountinfo would keep a container's mounts alive. */
		if (is_final || request == ENGINE_DROP)
			ra_target__close(target);
		if (request == ENGINE_FINISH)
			runahead__prefault(engine);
	}
}

void engine__main(const struct engine_config *config)
{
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

	serve(config->socket, burst, config->job, &target);
	_exit(EXIT_SUCCESS);
}
