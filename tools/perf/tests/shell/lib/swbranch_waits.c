// SPDX-License-Identifier: GPL-2.0
/*
 * System calls that sleep while ignored signals arrive. The kernel drops such a
 * signal unless its target is traced, so these calls show a tracer's presence.
 */
#include "swbranch_subject.h"

#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <termios.h>

#define TIMEOUT_MS	200
/* A call that takes LATE_MS is late. One that a tracer keeps restarting takes STREAM_MS. */
#define LATE_MS		300
#define STREAM_MS	2000
#define LARGE		(2 << 20)

static const struct timespec timeout = { .tv_nsec = TIMEOUT_MS * 1000000 };
static char buffer[LARGE];

/* When the stream of signals is to pause, on CLOCK_MONOTONIC. */
static atomic_long *stream_end;

/* Have a child signal us every @us: SIGUSR1, set to SIG_IGN, and SIGWINCH, ignored by default. */
static pid_t start_stream(long us)
{
	pid_t target = getpid(), child;

	signal(SIGUSR1, SIG_IGN);
	stream_end = share(sizeof(*stream_end));
	*stream_end = ms_of(CLOCK_MONOTONIC) + argument + STREAM_MS;
	child = fork_helper();
	for (long i = 0; !child; i++) {
		usleep(us);
		if (ms_of(CLOCK_MONOTONIC) < *stream_end)
			kill(target, i & 1 ? SIGUSR1 : SIGWINCH);
	}
	return child;
}

static int with_timeouts(int socket)
{
	struct timeval limit = { .tv_usec = TIMEOUT_MS * 1000 };

	must(setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)));
	must(setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)));
	return socket;
}

/* Things that never become ready. Each process has its own. */
static int silent, full, listener, crowded, terminal, epoll, zeros, spare[2], semaphore;
static struct sockaddr_un address = { AF_UNIX };
static socklen_t address_size = sizeof(address);
static aio_context_t aio;

static int listen_anywhere(void)
{
	int fd = must(socket(AF_UNIX, SOCK_STREAM, 0));

	must(bind(fd, (void *)&address, sizeof(sa_family_t)));
	must(listen(fd, 0));
	return with_timeouts(fd);
}

static void open_sockets(void)
{
	int pair[2];

	must(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	silent = with_timeouts(pair[0]);
	full = silent;
	while (send(full, buffer, 4096, MSG_DONTWAIT) > 0)
		;

	listener = listen_anywhere();
	must(getsockname(listen_anywhere(), (void *)&address, &address_size));
	while (!connect(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0), (void *)&address,
			address_size))
		;
	crowded = with_timeouts(socket(AF_UNIX, SOCK_STREAM, 0));
}

static void open_terminal(void)
{
	int master = must(posix_openpt(O_RDWR | O_NOCTTY));
	struct termios settings;

	must(unlockpt(master));
	terminal = must(open(ptsname(master), O_RDWR | O_NOCTTY));
	must(tcgetattr(terminal, &settings));
	cfmakeraw(&settings);
	settings.c_cc[VMIN] = 0;
	settings.c_cc[VTIME] = TIMEOUT_MS / 100;
	must(tcsetattr(terminal, TCSANOW, &settings));
}

/* Each in_*() below makes one blocking call, and returns true if it timed out normally. */

static bool would_block(long result)
{
	return result < 0 && errno == EAGAIN;
}

static bool in_recv(void)
{
	return would_block(recv(silent, buffer, 1, 0));
}

static bool in_recvmmsg(void)
{
	struct iovec part = { buffer, 1 };
	struct mmsghdr message = { .msg_hdr = { .msg_iov = &part, .msg_iovlen = 1 } };

	return would_block(recvmmsg(silent, &message, 1, 0, NULL));
}

static bool in_write(void)
{
	return would_block(write(full, buffer, 1));
}

static bool in_sendfile(void)
{
	return would_block(sendfile(full, zeros, &(off_t) { 0 }, 1));
}

static bool in_splice(void)
{
	return would_block(splice(silent, NULL, spare[1], NULL, 1, 0));
}

static bool in_accept(void)
{
	return would_block(accept(listener, NULL, NULL));
}

static bool in_connect(void)
{
	return would_block(connect(crowded, (void *)&address, address_size));
}

static bool in_tty_read(void)
{
	return !read(terminal, buffer, 1);
}

static bool in_epoll_wait(void)
{
	return !epoll_wait(epoll, &(struct epoll_event) {}, 1, TIMEOUT_MS);
}

static bool in_poll(void)
{
	return !poll(&(struct pollfd) { silent, POLLIN }, 1, TIMEOUT_MS);
}

static bool in_nanosleep(void)
{
	return !nanosleep(&timeout, NULL);
}

static bool in_futex(void)
{
	return syscall(SYS_futex, &(int) { 0 }, FUTEX_WAIT, 0, &timeout) && errno == ETIMEDOUT;
}

static bool in_sigtimedwait(void)
{
	sigset_t wanted;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGUSR2);
	return would_block(sigtimedwait(&wanted, NULL, &timeout));
}

static bool in_semtimedop(void)
{
	return would_block(semtimedop(semaphore, &(struct sembuf) { .sem_op = -1 }, 1, &timeout));
}

static bool in_io_getevents(void)
{
	return !syscall(SYS_io_getevents, aio, 1L, 1L, &(struct io_event) {}, &timeout);
}

static bool in_io_pgetevents(void)
{
	return !syscall(SYS_io_pgetevents, aio, 1L, 1L, &(struct io_event) {}, &timeout, NULL);
}

/* A busy machine can make any one try late, but not most of them, nor by seconds. */
static void time_call(const char *name, bool (*call)(void), void (*await)(void))
{
	long tries = 0, failed = 0, late = 0, shortest = STREAM_MS, longest = 0;
	pid_t stream = start_stream(20000);

	open_sockets();
	open_terminal();
	must(pipe(spare));
	epoll = must(epoll_create1(0));
	zeros = must(memfd_create("zeros", 0));
	must(ftruncate(zeros, 1));
	if (!strncmp(name, "io_", 3) && syscall(SYS_io_setup, 1, &aio)) {
		printf("%s: unavailable\n", name);
		return;
	}

	for (; time_remains() || tries < 5; tries++) {
		long start, took;

		await();
		start = ms_of(CLOCK_MONOTONIC);
		*stream_end = start + STREAM_MS;
		failed += !call();
		took = ms_of(CLOCK_MONOTONIC) - start;
		late += took >= LATE_MS;
		shortest = took < shortest ? took : shortest;
		longest = took > longest ? took : longest;
	}
	end_helper(stream);

	/* Some timeouts are counted in ticks, and may end one tick early. */
	if (failed || 2 * late > tries || longest >= STREAM_MS || shortest < TIMEOUT_MS - 11)
		printf("%s: of %ld tries, %ld failed and %ld were late; they took %ld to %ld ms\n",
		       name, tries, failed, late, shortest, longest);
	else
		printf("%s: on time\n", name);
}

/* One process for each call, all at once. */
static void timeouts(void)
{
	static const struct {
		const char	*name;
		bool		(*call)(void);
		void		(*await)(void);
	} calls[] = {
#define CALL(name) { #name, in_##name, await_visit }
#define WATCHED(name) { #name, in_##name, await_watched_visit }
		WATCHED(recv), WATCHED(recvmmsg), WATCHED(write), WATCHED(sendfile),
		WATCHED(splice), WATCHED(accept), WATCHED(connect), CALL(tty_read),
		CALL(epoll_wait), CALL(poll), CALL(nanosleep), CALL(futex), CALL(sigtimedwait),
		WATCHED(semtimedop), CALL(io_getevents), CALL(io_pgetevents),
	};

	semaphore = must(semget(IPC_PRIVATE, 1, 0600));
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		if (!fork_helper()) {
			time_call(calls[i].name, calls[i].call, calls[i].await);
			exit(0);
		}
		usleep(TIMEOUT_MS * 1000 / ARRAY_SIZE(calls));
	}
	while (wait(NULL) > 0)
		;
	semctl(semaphore, 0, IPC_RMID);
}

static atomic_int interrupted;

static void wait_for_events(int ms)
{
	interrupted += epoll_wait(epoll, &(struct epoll_event) {}, 1, ms) < 0;
}

static void *keep_waiting(void *unused)
{
	for (;;)
		wait_for_events(1000);
	return NULL;
}

static void *keep_busy(void *unused)
{
	for (;;) {
		moment();
		usleep(10);
	}
	return NULL;
}

static void start_thread(void *(*body)(void *))
{
	pthread_t thread;

	epoll = epoll ?: must(epoll_create1(0));
	pthread_create(&thread, NULL, body, NULL);
}

/* The child's exit sends a SIGCHLD, which is ignored by default. */
static void fork_brief_child(void)
{
	long us = random() % 1000;

	if (!must(fork()))
		_exit(usleep(us));
}

static void forker_waits(void)
{
	/* Fork once first: until then, perf cannot know that this thread gets SIGCHLDs. */
	fork_brief_child();
	wait(NULL);
	work(10);

	start_thread(keep_busy);
	start_thread(keep_busy);
	for (long i = 0; time_remains(); i++) {
		if (i % 8 == 0)
			await_visit();
		fork_brief_child();
		wait_for_events(1);
		wait(NULL);
	}
	printf("%d interrupted\n", interrupted);
}

/* The thread that traces a thread, or 0. @status is its open "status" file in /proc. */
static int tracer_of(int status)
{
	char text[512] = "", *line;

	if (pread(status, text, sizeof(text) - 1, 0) < 0)
		return 0;
	line = strstr(text, "TracerPid:");
	return line ? atoi(line + strlen("TracerPid:")) : 0;
}

static atomic_int spinner_status = -1;

static void *spin(void *unused)
{
	spinner_status = must(open("/proc/thread-self/status", O_RDONLY));
	for (;;)
		outer();
	return NULL;
}

/*
 * A thread whose child exited before a sibling thread began: visits must
 * still trace ("guard") that sibling, which an ignored signal could wake.
 */
static void forker_is_known(void)
{
	int status = must(open("/proc/thread-self/status", O_RDONLY)), tracer;

	fork_brief_child();
	wait(NULL);
	start_thread(spin);
	while (time_remains()) {
		moment();
		/* Check ours again: the tracer may have moved on to visit the sibling. */
		tracer = tracer_of(status);
		if (tracer && tracer_of(spinner_status) == tracer && tracer_of(status) == tracer) {
			puts("guarded");
			return;
		}
	}
}

static void forker_computes(void)
{
	start_thread(keep_waiting);
	while (time_remains()) {
		fork_brief_child();
		while (!waitpid(-1, NULL, WNOHANG))
			outer();
	}
	printf("%d interrupted\n", interrupted);
}

/* A signal for the process goes to another thread while the main one is stopped. */
static void main_computes(void)
{
	pid_t stream = start_stream(1000);

	start_thread(keep_waiting);
	while (time_remains())
		outer();
	end_helper(stream);
	printf("%d interrupted\n", interrupted);
}

/* More threads wait than a visit can trace to shield them from ignored signals. */
static void crowd_waits(void)
{
	for (int i = 0; i < 70; i++)
		start_thread(keep_waiting);
	forker_computes();
}

/* When the sibling began its present call. */
static atomic_long timed_since;

static void *time_io_getevents(void *longest)
{
	for (int i = 0;; i++) {
		long start = ms_of(CLOCK_MONOTONIC);

		timed_since = start;
		if (i % 2)
			in_io_pgetevents();
		else
			in_io_getevents();
		start = ms_of(CLOCK_MONOTONIC) - start;
		if (start > *(atomic_long *)longest)
			*(atomic_long *)longest = start;
	}
	return NULL;
}

/* The signals wake the thread that is not visited, at visit after visit. */
static void sibling_times_out(void)
{
	static atomic_long longest;
	pid_t stream = start_stream(1000);
	pthread_t thread;

	if (!syscall(SYS_io_setup, 1, &aio))
		pthread_create(&thread, NULL, time_io_getevents, &longest);
	while (time_remains())
		outer();
	end_helper(stream);
	puts(longest && longest < 3 * TIMEOUT_MS &&
	     ms_of(CLOCK_MONOTONIC) - timed_since < 3 * TIMEOUT_MS ? "on time" : "late");
}

/* The two calls differ only in their first argument. Each epoll has a timer of its own. */
static void two_epolls(void)
{
	const struct itimerspec soon = { .it_value.tv_nsec = 1000000 };
	pid_t stream = start_stream(700);
	int epolls[2], timers[2], mixed_up = 0;
	struct epoll_event event;

	for (int i = 0; i < 2; i++) {
		event = (struct epoll_event) { EPOLLIN, { .fd = i } };
		epolls[i] = must(epoll_create1(0));
		timers[i] = must(timerfd_create(CLOCK_MONOTONIC, 0));
		must(epoll_ctl(epolls[i], EPOLL_CTL_ADD, timers[i], &event));
	}
	/* The other epoll stays ready, so a call restarted on it returns the wrong event. */
	for (int i = 0; time_remains(); i = !i) {
		must(timerfd_settime(timers[i], 0, &soon, NULL));
		mixed_up += epoll_wait(epolls[i], &event, 1, 1000) > 0 && event.data.fd != i;
	}
	end_helper(stream);
	printf("%d mixed up\n", mixed_up);
}

static atomic_int has_rung;

static void ring(int sig)
{
	has_rung = 1;
}

/* SIGALRM is unblocked only inside epoll_pwait(), so it must end that call. */
static void masked_waits(void)
{
	pid_t stream = start_stream(300);
	sigset_t alarm, none;
	int slept_on = 0;

	sigemptyset(&none);
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigprocmask(SIG_BLOCK, &alarm, NULL);
	signal(SIGALRM, ring);
	epoll = must(epoll_create1(0));
	while (time_remains()) {
		await_visit();
		has_rung = 0;
		ualarm(1 + random() % 2000, 0);
		while (!has_rung)
			slept_on += !epoll_pwait(epoll, &(struct epoll_event) {}, 1, 500, &none) &&
				    has_rung;
	}
	end_helper(stream);
	printf("%d slept on\n", slept_on);
}

/* The kernel drops a signal for which the init of a pid namespace has no handler. */
static void init_waits(void)
{
	pid_t sender = must(getpid() == 1 ? fork() : -1);

	while (!sender && !kill(1, SIGHUP))
		usleep(500);
	epoll = must(epoll_create1(0));
	while (time_remains()) {
		await_visit();
		wait_for_events(2);
	}
	printf("%d interrupted\n", interrupted);
}

/* Each byte is its place in the stream, modulo this. */
#define PATTERN	251

/* Returns false if the bytes that it read are not the next of the stream. */
static bool move_next(int fd, bool writes, size_t size)
{
	static char pattern[LARGE + PATTERN];
	static size_t at;
	const char *next = pattern + at % PATTERN;

	for (size_t i = 0; !at && i < sizeof(pattern); i++)
		pattern[i] = i % PATTERN;
	size = must(writes ? write(fd, next, size) : recv(fd, buffer, size, MSG_WAITALL));
	at += size;
	return writes || !memcmp(buffer, next, size);
}

/* Move LARGE bytes at a time, while a child is slow at the other end. */
static void transfer(bool writes)
{
	pid_t stream = start_stream(2000), peer;
	bool is_whole = true;

	must(socketpair(AF_UNIX, SOCK_STREAM, 0, spare));
	peer = fork_helper();
	while (!peer) {
		if (!move_next(spare[0], !writes, LARGE / 16))
			dprintf(STDOUT_FILENO, "garbled\n");
		usleep(200);
	}
	while (time_remains()) {
		await_visit();
		is_whole &= move_next(spare[1], writes, LARGE);
	}
	end_helper(peer);
	end_helper(stream);
	puts(is_whole ? "whole" : "garbled");
}

static void large_write(void)
{
	transfer(true);
}

static void large_read(void)
{
	transfer(false);
}

/* Nothing accepts, and the queue is full, so each connection times out. No signal comes. */
static void tcp_connects(void)
{
	struct sockaddr_in to = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct timeval limit = { .tv_usec = 40000 };
	int server = must(socket(AF_INET, SOCK_STREAM, 0)), other_errors = 0;

	must(bind(server, (void *)&to, sizeof(to)));
	must(getsockname(server, (void *)&to, &(socklen_t) { sizeof(to) }));
	must(listen(server, 0));

	while (time_remains()) {
		int fd = must(socket(AF_INET, SOCK_STREAM, 0));

		must(setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)));
		await_visit();
		if (connect(fd, (void *)&to, sizeof(to))) {
			other_errors += errno != EINPROGRESS;
			close(fd);
		}
	}
	printf("%d other errors\n", other_errors);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		MODE(timeouts), MODE(forker_waits), MODE(forker_computes), MODE(main_computes),
		MODE(large_write), MODE(large_read), MODE(crowd_waits), MODE(sibling_times_out),
		MODE(init_waits), MODE(tcp_connects), MODE(forker_is_known), MODE(two_epolls),
		MODE(masked_waits),
	};

	run_mode(modes, ARRAY_SIZE(modes), argc, argv);
	return wrong;
}
