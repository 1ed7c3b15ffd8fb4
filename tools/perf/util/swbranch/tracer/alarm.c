// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>
#include <linux/compiler.h>

#include "alarm.h"

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id	_sigev_un._tid
#endif

static __thread timer_t timer;
static __thread sigjmp_buf escape;
static __thread int rings_to_escape;

static void on_alarm(int sig __maybe_unused)
{
	if (rings_to_escape && !--rings_to_escape)
		siglongjmp(escape, 1);
}

bool alarm__create(void)
{
	struct sigaction action = { .sa_handler = on_alarm, .sa_flags = SA_NODEFER };
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM };
	sigset_t set;

	event.sigev_notify_thread_id = gettid();
	sigemptyset(&set);
	sigaddset(&set, SIGALRM);
	return !sigaction(SIGALRM, &action, NULL) && !pthread_sigmask(SIG_UNBLOCK, &set, NULL) &&
	       !timer_create(CLOCK_MONOTONIC, &event, &timer);
}

void alarm__delete(void)
{
	timer_delete(timer);
}

void alarm__set(u64 ns)
{
	struct itimerspec when = { clock__timespec(ALARM_PERIOD), clock__timespec(ns) };

	timer_settime(timer, 0, &when, NULL);
}

void alarm__limit(void (*fn)(void *arg), void *arg)
{
	if (sigsetjmp(escape, 0))
		return;
	WRITE_ONCE(rings_to_escape, 2);
	fn(arg);
	WRITE_ONCE(rings_to_escape, 0);
}
