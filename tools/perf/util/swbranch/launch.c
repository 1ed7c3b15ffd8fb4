// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/sizes.h>

#include "launch.h"
#include "task.h"
#include "tracer/tracer.h"

/* Room for many bursts, even with a copy of the stack in every sample. */
#define RING_SIZE	SZ_8M

int yama__scope(void)
{
	int scope = 0;

	sysctl__read_int("kernel/yama/ptrace_scope", &scope);
	return scope;
}

static int be_child(void *arg)
{
	const struct channel *channel = arg;

	tracer__leave_perf(channel, channel->socket);
	tracer__serve(channel);
	_exit(EXIT_SUCCESS);
}

static void *serve(void *channel)
{
	tracer__serve(channel);
	return NULL;
}

/* Be the tracer as perf's parent. It adopts the command's orphans, so Yama lets it trace them. */
static void __noreturn be_ancestor(struct channel *channel, pid_t perf, int to_relay)
{
	pthread_t server;
	siginfo_t info;
	int status = 0;

	tracer__leave_perf(channel, to_relay);
	if (writen(to_relay, &perf, sizeof(perf)) < 0 ||
	    pthread_create(&server, NULL, serve, channel))
		_exit(EXIT_FAILURE);

	/* The stop of an orphan is reported here too, but belongs to the thread that visits it. */
	while (!waitid(P_ALL, 0, &info, WEXITED | WNOWAIT | __WNOTHREAD)) {
		if (info.si_code == CLD_TRAPPED)
			usleep(1000);
		else if (waitpid(info.si_pid, &status, WNOHANG) == perf)
			break;
	}
	pthread_join(server, NULL);
	_exit(writen(to_relay, &status, sizeof(status)) < 0);
}

static void __noreturn exit_like(int status)
{
	struct rlimit no_core = {};
	sigset_t none;

	if (WIFSIGNALED(status)) {
		setrlimit(RLIMIT_CORE, &no_core);
		signal(WTERMSIG(status), SIG_DFL);
		raise(WTERMSIG(status));
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
	}
	_exit(WEXITSTATUS(status));
}

/* Pass signals to perf, and exit as perf does. If the tracer is killed, we adopt perf. */
static void __noreturn be_relay(pid_t tracer, int from_tracer, const sigset_t *relayed)
{
	siginfo_t info;
	pid_t perf, pid;
	int status;

	if (readn(from_tracer, &perf, sizeof(perf)) != sizeof(perf))
		_exit(EXIT_FAILURE);

	for (;;) {
		int sig = sigwaitinfo(relayed, &info);

		/* What the terminal sends has reached perf already. */
		if (sig > 0 && sig != SIGCHLD && (info.si_code <= 0 || sig == SIGHUP))
			kill(perf, sig);

		while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
			if (pid == perf ||
			    (pid == tracer && readn(from_tracer, &status, sizeof(status)) > 0))
				exit_like(status);
		}
		if (pid < 0)
			_exit(EXIT_FAILURE);
	}
}

/* Get SIGKILL when the relay dies: it alone holds the other end of the pipe @lifeline. */
static bool die_with_relay(int lifeline)
{
	return !fcntl(lifeline, F_SETOWN, getpid()) && !fcntl(lifeline, F_SETSIG, SIGKILL) &&
	       !fcntl(lifeline, F_SETFL, O_ASYNC);
}

static bool launch_above(struct channel *perf_end, struct channel *tracer_end)
{
	static const int job_control[] = { SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT };
	int news[2], lifeline[2];
	sigset_t relayed, usual;
	pid_t pid;

	sigfillset(&relayed);
	for (size_t i = 0; i < ARRAY_SIZE(job_control); i++)
		sigdelset(&relayed, job_control[i]);
	if (pipe2(news, O_CLOEXEC) || pipe2(lifeline, O_CLOEXEC))
		return false;

	fflush(NULL);
	sigprocmask(SIG_BLOCK, &relayed, &usual);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid = fork();
	if (pid > 0) {
		signal(SIGCHLD, SIG_DFL);
		close(perf_end->socket);
		close(tracer_end->socket);
		close(news[1]);
		be_relay(pid, news[0], &relayed);
	}
	if (!pid) {
		prctl(PR_SET_CHILD_SUBREAPER, 1);
		pid = fork();
		if (pid > 0)
			be_ancestor(tracer_end, pid, news[1]);
	}

	sigprocmask(SIG_SETMASK, &usual, NULL);
	close(news[0]);
	close(news[1]);
	close(lifeline[1]);
	return !pid && die_with_relay(lifeline[0]);
}

static void *map_shared(size_t size)
{
	void *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return area == MAP_FAILED ? NULL : area;
}

bool launch__tracer(struct channel *channel, bool for_command, pid_t *child)
{
	static char stack[SZ_1M] __aligned(16);
	struct channel tracer_end;
	int sockets[2];
	bool started;

	*child = 0;
	channel->socket = -1;
	channel->config = map_shared(sizeof(*channel->config));
	channel->ring = map_shared(page_size + RING_SIZE);
	if (!channel->config || !channel->ring ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return false;

	channel->ring->data_offset = page_size;
	channel->ring->data_size = RING_SIZE;
	channel->socket = sockets[0];
	tracer_end = *channel;
	tracer_end.socket = sockets[1];

	if (for_command && yama__scope() == 1 && !task__may_trace_all()) {
		started = launch_above(channel, &tracer_end);
	} else {
		/* No exit signal, or perf would mistake the tracer's exit for the workload's. */
		*child = max(clone(be_child, stack + sizeof(stack), 0, &tracer_end), 0);
		started = *child;
	}
	close(sockets[1]);
	return started;
}

void launch__close(struct channel *channel)
{
	if (channel->socket >= 0)
		close(channel->socket);
	if (channel->ring)
		munmap(channel->ring, page_size + RING_SIZE);
	if (channel->config)
		munmap(channel->config, sizeof(*channel->config));
}
