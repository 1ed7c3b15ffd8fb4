// SPDX-License-Identifier: GPL-2.0
/*
 * The tracer process: answer every stop of every traced thread, so that the
 * program runs as it would untraced, and take samples at those that its timers
 * cause.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "attach.h"
#include "burst.h"
#include "../channel.h"
#include "exec.h"
#include "pace.h"
#include "task.h"
#include "util/debug.h"
#include "util/time-utils.h"

/* How often to see whether a held thread's SIGCONT is gone. */
#define HELD_POLL_NS	(20 * NSEC_PER_MSEC)
/* How long to wait, at the end, for threads to take their timers' last signals. */
#define DRAIN_NS	(5ULL * NSEC_PER_SEC)

#define SYSCALL_STOP	(SIGTRAP | 0x80)

/**
 * struct tracer - the state of the tracer process
 * @config: what perf asked for
 * @tasks: who is traced
 * @pace: how often they stop
 * @burst: what runs them ahead
 * @enabled: threads are to have timers
 * @any_held: some thread may be held
 * @due: a thread that its timer has stopped, and whose burst is next; or 0
 */
struct tracer {
	const struct swbranch_config	*config;
	struct tasks			tasks;
	struct pace			pace;
	struct burst			*burst;
	bool				enabled;
	bool				any_held;
	pid_t				due;
};

#define tracer__for_each_thread(tracer, entry, bucket)	\
	hashmap__for_each_entry((&(tracer)->tasks.threads), entry, bucket)

/* Give the thread a timer or take it away, whichever it should have now. */
static void update_timer(struct tracer *tracer, struct traced_thread *thread)
{
	static bool told;
	int err;

	if (!tracer->enabled || thread->held || thread->process->unsampled) {
		timer__close(thread);
		return;
	}
	if (thread->timer >= 0)
		return;

	thread->period = pace__next_period(&tracer->pace);
	err = timer__open(thread, pace__first_delay(thread->period));
	if (err && err != -ESRCH && !told) {
		pr_warning("Software branch source: thread %d, and maybe others, cannot be sampled: %s%s.\n",
			   thread->tid, strerror(-err), err == -EMFILE ? "; raise ulimit -Hn" : "");
		told = true;
	}
}

/* Sending SIGSTOP discards a pending SIGCONT, so a thread that puts one off has no timer. */
static void check_sigcont(struct tracer *tracer, struct traced_thread *thread,
			  const struct task_status *status)
{
	bool was_held = thread->held;
	static bool told;

	thread->held = (status->pending | status->shared_pending) & SIGNAL_BIT(SIGCONT);
	if (was_held && thread->held && !told) {
		pr_warning("Software branch source: '%s' is not sampled while it keeps a SIGCONT blocked, which sampling would discard.\n",
			   status->name);
		told = true;
	}
	tracer->any_held |= thread->held;
	update_timer(tracer, thread);
}

/* Look again at every thread, or only at the held ones. */
static void review_threads(struct tracer *tracer, bool all)
{
	struct hashmap_entry *entry;
	size_t bucket;

	tracer->any_held = false;
	tracer__for_each_thread(tracer, entry, bucket) {
		struct traced_thread *thread = entry->pvalue;
		struct task_status status;

		if (!tracer->enabled)
			timer__close(thread);
		else if ((all || thread->held) && !task_status__read(thread->tid, &status))
			check_sigcont(tracer, thread, &status);
	}
}

static void resume(struct traced_thread *thread, int sig)
{
	ptrace(thread->restart.deadline ? PTRACE_SYSCALL : PTRACE_CONT, thread->tid, NULL,
	       (long)sig);
}

static void forget_thread(struct tracer *tracer, pid_t tid)
{
	pid_t pid = tasks__remove(&tracer->tasks, tid);

	if (pid)
		burst__forget(tracer->burst, pid);
	if (tracer->due == tid)
		tracer->due = 0;
}

static u64 cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* End a timer's stop. If it gave no sample, the thread's next one stands for its time too. */
static void end_timer_stop(struct tracer *tracer, struct traced_thread *thread, bool sampled)
{
	thread->unsampled_ns = sampled ? 0 : thread->unsampled_ns + thread->period;
	timer__set(thread, pace__next_period(&tracer->pace));
	resume(thread, 0);
}

static void run_due_burst(struct tracer *tracer)
{
	struct traced_thread *thread = tasks__find(&tracer->tasks, tracer->due);
	struct burst_plan plan = pace__plan(&tracer->pace, thread->period);
	u64 start = cpu_time(), cost;
	bool sampled;

	tracer->due = 0;
	sampled = burst__run(tracer->burst, thread->process->pid, thread->tid, &plan,
			     thread->period + thread->unsampled_ns);
	cost = cpu_time() - start;
	tracer->config->shared->burst_ns += cost;
	pace__account(&tracer->pace, thread->period, plan, cost);
	end_timer_stop(tracer, thread, sampled);
}

/*
 * No queue forms. Of the threads found stopped together, the one that has gone
 * longest without a sample gets the burst, and the others run on at once.
 */
static void on_timer(struct tracer *tracer, struct traced_thread *thread)
{
	struct traced_thread *rival = tasks__find(&tracer->tasks, tracer->due);

	if (!tracer->enabled || !timer__is_due(thread)) {
		resume(thread, 0);
		return;
	}

	if (!rival || rival->unsampled_ns < thread->unsampled_ns) {
		tracer->due = thread->tid;
		thread = rival;
	}
	if (thread) {
		tracer->config->shared->skipped++;
		end_timer_stop(tracer, thread, false);
	}
}

static void on_signal(struct tracer *tracer, struct traced_thread *thread, int sig)
{
	siginfo_t info;

	if (sig == SYSCALL_STOP) {
		restart__at_syscall(&thread->restart, thread->tid);
		resume(thread, 0);
	} else if (sig == SIGSTOP && !ptrace(PTRACE_GETSIGINFO, thread->tid, NULL, &info) &&
		   timer__sent(&info)) {
		/* The signal may, rarely, arrive just after the thread has entered the kernel. */
		restart__at_signal(&thread->restart, thread->tid, 0);
		on_timer(tracer, thread);
	} else {
		restart__at_signal(&thread->restart, thread->tid, sig);
		resume(thread, sig);
	}
}

/* The process has one thread now, which has taken the leader's id. */
static void on_exec(struct tracer *tracer, pid_t pid)
{
	enum exec_verdict verdict = exec__judge(pid);
	struct traced_thread *thread = NULL;
	unsigned long former = pid;

	ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former);
	forget_thread(tracer, former);
	forget_thread(tracer, pid);
	burst__forget(tracer->burst, pid);

	exec__tell(pid, verdict);
	if (verdict == EXEC_PRIVILEGED && exec__repeat(pid))
		pr_warning("Software branch source: process %d has lost that privilege.\n", pid);
	if (verdict != EXEC_PRIVILEGED && verdict != EXEC_LEAK_CHECKER &&
	    verdict != EXEC_UNREADABLE)
		thread = tasks__add(&tracer->tasks, pid, pid);
	if (!thread) {
		ptrace(PTRACE_DETACH, pid, NULL, NULL);
		return;
	}

	ptrace(PTRACE_SETOPTIONS, pid, NULL, attach__options(tracer->config, verdict));
	thread->process->unsampled = verdict == EXEC_32BIT;
	update_timer(tracer, thread);
	resume(thread, 0);
}

/* A new thread's first stop, a stop for job control, or word of a SIGCONT. */
static void on_event_stop(struct tracer *tracer, struct traced_thread *thread, pid_t tid, int sig)
{
	struct task_status status;

	if (task_status__read(tid, &status)) {
		ptrace(PTRACE_CONT, tid, NULL, NULL);
		return;
	}

	thread = thread ?: tasks__add(&tracer->tasks, status.pid, tid);
	if (!thread) {
		ptrace(PTRACE_DETACH, tid, NULL, NULL);
		return;
	}

	check_sigcont(tracer, thread, &status);
	if (sig != SIGTRAP) {
		ptrace(PTRACE_LISTEN, tid, NULL, NULL);
		return;
	}
	restart__at_signal(&thread->restart, tid, 0);
	resume(thread, 0);
}

static void on_status(struct tracer *tracer, pid_t tid, int status)
{
	struct traced_thread *thread = tasks__find(&tracer->tasks, tid);
	int event = status >> 16;

	if (!WIFSTOPPED(status))
		forget_thread(tracer, tid);
	else if (event == PTRACE_EVENT_EXEC)
		on_exec(tracer, tid);
	else if (event == PTRACE_EVENT_STOP)
		on_event_stop(tracer, thread, tid, WSTOPSIG(status));
	else if (event)
		ptrace(PTRACE_CONT, tid, NULL, NULL);
	else if (thread)
		on_signal(tracer, thread, WSTOPSIG(status));
	else
		ptrace(PTRACE_DETACH, tid, NULL, (long)WSTOPSIG(status));
}

/*
 * Answer the stops that are waiting, then run one burst. A flood of stops may
 * put neither the burst nor perf's requests off for long.
 *
 * Returns true if there may be more.
 */
static bool serve(struct tracer *tracer)
{
	size_t budget = hashmap__size(&tracer->tasks.threads) + 8;
	int status;
	pid_t tid;

	while (--budget && (tid = waitpid(-1, &status, __WALL | WNOHANG)) > 0)
		on_status(tracer, tid, status);
	if (tracer->due)
		run_due_burst(tracer);
	return !budget;
}

static void trace(struct tracer *tracer)
{
	bool more = true;
	u64 reviewed = 0;
	sigset_t wanted;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGCHLD);
	sigaddset(&wanted, SWBRANCH_SIG_UPDATE);
	sigaddset(&wanted, SWBRANCH_SIG_QUIT);

	for (;;) {
		struct timespec wait = { .tv_nsec = more ? 0 : HELD_POLL_NS };
		int sig = sigtimedwait(&wanted, NULL, more || tracer->any_held ? &wait : NULL);

		if (sig == SWBRANCH_SIG_QUIT)
			return;

		if (sig == SWBRANCH_SIG_UPDATE) {
			tracer->enabled = READ_ONCE(tracer->config->shared->enabled);
			review_threads(tracer, true);
		} else if (tracer->any_held && rdclock() - reviewed >= HELD_POLL_NS) {
			review_threads(tracer, false);
			reviewed = rdclock();
		}
		more = serve(tracer);
	}
}

static bool timer_signal_is_pending(struct tracer *tracer)
{
	struct hashmap_entry *entry;
	struct task_status status;
	size_t bucket;

	tracer__for_each_thread(tracer, entry, bucket) {
		if (!task_status__read(entry->key, &status) && status.state != 'Z' &&
		    (status.pending & SIGNAL_BIT(SIGSTOP)))
			return true;
	}
	return false;
}

/*
 * PTRACE_DETACH would need each thread to be interrupted first. Exiting lets go
 * of them all undisturbed, once no timer's signal is left for them to take.
 */
static void prepare_to_exit(struct tracer *tracer)
{
	u64 deadline = rdclock() + DRAIN_NS;
	bool pending;

	tracer->enabled = false;
	review_threads(tracer, true);

	do {
		/* In this order: a signal that is no longer pending is a stop by now. */
		pending = timer_signal_is_pending(tracer);
		pending |= serve(tracer);
		if (pending)
			usleep(200);
	} while (pending && rdclock() < deadline);

	if (!timer_signal_is_pending(tracer))
		tasks__cancel_rescue(&tracer->tasks);
}

static void close_files_except(int a, int b)
{
	close_range(STDIN_FILENO, STDOUT_FILENO, 0);
	close_range(STDERR_FILENO + 1, min(a, b) - 1, 0);
	close_range(min(a, b) + 1, max(a, b) - 1, 0);
	close_range(max(a, b) + 1, ~0U, 0);
}

/* Get out of the way of the terminal's signals, "pkill perf", and perf's own files. */
static void leave_perf(const struct swbranch_config *config)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP };
	struct rlimit files;
	sigset_t blocked;

	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		signal(faults[i], SIG_DFL);
		sigdelset(&blocked, faults[i]);
	}
	sigprocmask(SIG_SETMASK, &blocked, NULL);

	setsid();
	prctl(PR_SET_NAME, "branch-tracer");
	prctl(PR_SET_PDEATHSIG, SWBRANCH_SIG_QUIT);
	close_files_except(config->wakeup_fd, config->ready_fd);

	/* Each thread takes a descriptor. */
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

/**
 * tracer__main - be the tracer, in a process that perf record has just forked
 * @arg: the &struct swbranch_config
 *
 * Return: never.
 */
int tracer__main(void *arg)
{
	const struct swbranch_config *config = arg;
	struct tracer tracer = { .config = config, .enabled = config->shared->enabled };

	leave_perf(config);
	if (getppid() != config->parent)
		_exit(EXIT_FAILURE);

	tasks__init(&tracer.tasks);
	pace__init(&tracer.pace, config);
	tracer.burst = burst__new(config);
	if (!tracer.burst) {
		pr_err("Cannot set up the software branch source, which needs executable memory: %m\n");
		_exit(EXIT_FAILURE);
	}
	if (attach__all(config, &tracer.tasks))
		_exit(EXIT_FAILURE);

	review_threads(&tracer, true);
	if (write(config->ready_fd, "", 1) == 1)
		trace(&tracer);
	prepare_to_exit(&tracer);
	_exit(EXIT_SUCCESS);
}
