// SPDX-License-Identifier: GPL-2.0
/*
 * The guest's only service: run /guest/command in /work, hand the results to
 * boot.sh through virtio serial ports, and stop the machine.
 *
 * If anything here fails, init exits, and the kernel's panic fails the run.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <net/if.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* In the order in which boot.sh creates them. */
enum port { PORT_STDOUT = 1, PORT_STDERR, PORT_FILES, PORT_STATUS };

/* Longer than a kernel tick, which is the resolution of file timestamps. */
#define TICK_US		20000

#define CGROUPS		"/sys/fs/cgroup"

static struct timespec started;
static FILE *archive;

static void must(bool done, const char *what)
{
	if (!done)
		err(1, "%s", what);
}

/*
 * New cgroups get the perf_event controller only once the root's set of controllers
 * has changed. This kernel has no other controller to enable, so cause a change by
 * briefly mounting perf_event as cgroup v1.
 */
static void mount_cgroups(void)
{
	if (!mount("cgroup", CGROUPS, "cgroup", 0, "perf_event"))
		must(!umount(CGROUPS), CGROUPS);
	must(!mount("cgroup", CGROUPS, "cgroup2", 0, NULL), CGROUPS);
}

static void set_up_files(void)
{
	must(!mount("dev", "/dev", "devtmpfs", 0, NULL), "/dev");
	must(!mount("proc", "/proc", "proc", 0, NULL), "/proc");
	must(!mount("sys", "/sys", "sysfs", 0, NULL), "/sys");
	/* The folder exists only in a kernel that has cgroups. */
	if (!access(CGROUPS, F_OK))
		mount_cgroups();
	/* /dev/ptmx exists only in a kernel that has pseudo-terminals. */
	if (!access("/dev/ptmx", F_OK))
		must(!mkdir("/dev/pts", 0755) && !mount("pts", "/dev/pts", "devpts", 0, NULL),
		     "/dev/pts");
	must(!symlink("/proc/self/fd", "/dev/fd"), "/dev/fd");
	must(!symlink("fd/0", "/dev/stdin"), "/dev/stdin");
	must(!symlink("fd/1", "/dev/stdout"), "/dev/stdout");
	must(!symlink("fd/2", "/dev/stderr"), "/dev/stderr");
	must(!chdir("/work"), "/work");
}

static void start_loopback(void)
{
	struct ifreq lo = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	/* Not every kernel has a network. */
	must(fd < 0 || (!ioctl(fd, SIOCSIFFLAGS, &lo) && !close(fd)), "lo");
}

static FILE *open_port(enum port port)
{
	char path[32];
	FILE *file;

	/* The driver learns of its ports some time after it has probed. */
	snprintf(path, sizeof(path), "/dev/vport0p%d", port);
	for (int tries = 0; tries < 500 && access(path, F_OK); tries++)
		usleep(TICK_US);
	file = fopen(path, "r+e");
	must(file, path);
	return file;
}

/* Returns false at the end of the input. */
static bool copy_some(int from, FILE *to)
{
	static char buf[65536];
	ssize_t len = read(from, buf, sizeof(buf));

	must(len >= 0, "read");
	must(fwrite(buf, 1, len, to) == (size_t)len && !fflush(to), "write");
	return len;
}

static void exec_command(int out, int errors)
{
	static const char * const env[] = {
		"PATH=/usr/bin:/bin:/usr/sbin:/sbin", "HOME=/root", "USER=root", NULL
	};

	setsid();
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(access("/guest/merge-output", F_OK) ? errors : out, STDERR_FILENO);
	execle("/guest/shell", "shell", "/guest/command", NULL, env);
	err(127, "/guest/shell");
}

/*
 * Returns the exit status, as a shell would. stderr goes through a pipe, because
 * "echo >/dev/stderr" reopens it, and a port cannot be opened twice. stdout goes
 * straight to its port, because "perf record" would write its recording to a pipe.
 */
static int run_command(void)
{
	FILE *out = open_port(PORT_STDOUT), *err = open_port(PORT_STDERR);
	int errors[2], status = 0, wstatus;
	struct signalfd_siginfo info;
	struct pollfd fds[2];
	pid_t command, pid;
	sigset_t children;

	must(!pipe2(errors, O_CLOEXEC) && !fchmod(errors[1], 0666), "pipe");
	fds[0] = (struct pollfd){ .fd = errors[0], .events = POLLIN };
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);
	fds[1] = (struct pollfd){ .fd = signalfd(-1, &children, SFD_CLOEXEC), .events = POLLIN };
	must(fds[1].fd >= 0, "signalfd");

	command = fork();
	must(command >= 0, "fork");
	if (!command) {
		sigprocmask(SIG_UNBLOCK, &children, NULL);
		exec_command(fileno(out), errors[1]);
	}
	close(errors[1]);

	while (command || fds[0].fd >= 0) {
		must(poll(fds, 2, -1) > 0, "poll");
		if (fds[0].revents && !copy_some(fds[0].fd, err))
			fds[0].fd = -1;
		if (!fds[1].revents)
			continue;
		must(read(fds[1].fd, &info, sizeof(info)) > 0, "signalfd");
		while ((pid = waitpid(-1, &wstatus, WNOHANG)) > 0) {
			if (pid != command)
				continue;
			status = WIFEXITED(wstatus) ? WEXITSTATUS(wstatus) :
						      128 + WTERMSIG(wstatus);
			command = 0;
			/* Leftover processes would keep the pipe open. */
			kill(-1, SIGKILL);
		}
	}
	return status;
}

static void pad_archive(size_t written)
{
	fwrite("\0\0\0", 1, -written % 4, archive);
}

/* cpio's "newc" format, with no owners, dates, devices or hard links. */
static void archive_header(const char *name, mode_t mode, size_t size)
{
	pad_archive(fprintf(archive, "070701%08x%08x%016x%08x%08x%08zx%032x%08zx%08x%s%c",
			    0, mode, 0, 1, 0, size, 0, strlen(name) + 1, 0, name, '\0'));
}

static bool changed_by_command(const struct stat *st)
{
	if (st->st_ctim.tv_sec != started.tv_sec)
		return st->st_ctim.tv_sec > started.tv_sec;
	return st->st_ctim.tv_nsec > started.tv_nsec;
}

static int archive_if_changed(const char *path, const struct stat *st, int type, struct FTW *ftw)
{
	if (!ftw->level || !changed_by_command(st))
		return 0;

	if (S_ISDIR(st->st_mode)) {
		archive_header(path, st->st_mode, 0);
	} else if (S_ISLNK(st->st_mode)) {
		char target[PATH_MAX];

		must(readlink(path, target, sizeof(target)) == st->st_size, path);
		archive_header(path, st->st_mode, st->st_size);
		pad_archive(fwrite(target, 1, st->st_size, archive));
	} else if (S_ISREG(st->st_mode)) {
		int fd = open(path, O_RDONLY);

		must(fd >= 0, path);
		archive_header(path, st->st_mode & ~(S_ISUID | S_ISGID), st->st_size);
		while (copy_some(fd, archive))
			;
		pad_archive(st->st_size);
		close(fd);
	}
	return 0;
}

static void send_changed_files(void)
{
	archive = open_port(PORT_FILES);
	must(!nftw(".", archive_if_changed, 16, FTW_PHYS), "/work");
	archive_header("TRAILER!!!", 0, 0);
	must(!fflush(archive), "write");
}

int main(void)
{
	FILE *port;
	int status;

	set_up_files();
	start_loopback();
	clock_gettime(CLOCK_REALTIME_COARSE, &started);
	usleep(TICK_US);

	status = run_command();
	send_changed_files();

	port = open_port(PORT_STATUS);
	must(fprintf(port, "%d\n", status) > 0 && !fflush(port), "write");
	return reboot(RB_AUTOBOOT);
}
