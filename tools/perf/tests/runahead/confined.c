// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/kernel.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "confined.h"
#include "debug.h"
#include "util/swbranch/engine/job.h"

#define FAILS(call)	((call) == -1 && errno == EPERM)

/* Confinement must make each call fail. Returns the number of the first that does not, or 0. */
static int try_system_calls(const int *sockets, void *page, pid_t self)
{
	bool failed[] = {
		FAILS(open("/dev/null", O_RDONLY)),
		FAILS(kill(self, 0)),
		FAILS(socket(AF_UNIX, SOCK_STREAM, 0)),
		FAILS(write(sockets[1], "", 1)),
		FAILS(mprotect(page, 1, PROT_READ | PROT_EXEC)),
		mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED,
		FAILS(prctl(PR_SET_NAME, "renamed")),
		FAILS(execl("/bin/false", "false", NULL)),
	};

	for (size_t i = 0; i < ARRAY_SIZE(failed); i++) {
		if (!failed[i])
			return i + 1;
	}
	return 0;
}

int test__system_calls(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	int sockets[2], status;
	char byte = 0;
	pid_t pid;

	TEST_ASSERT_VAL("no sockets", !socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	pid = fork();
	if (!pid) {
		void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		pid = getpid();
		if (engine__confine(sockets[0]) || write(sockets[0], "!", 1) != 1)
			_exit(100);
		_exit(try_system_calls(sockets, page, pid));
	}

	TEST_ASSERT_VAL("no child", waitpid(pid, &status, 0) == pid && WIFEXITED(status));
	recv(sockets[1], &byte, 1, MSG_DONTWAIT);
	close(sockets[0]);
	close(sockets[1]);
	TEST_ASSERT_EQUAL("it cannot answer the tracer", byte, '!');
	TEST_ASSERT_EQUAL("a system call got through", WEXITSTATUS(status), 0);
	return TEST_OK;
}
