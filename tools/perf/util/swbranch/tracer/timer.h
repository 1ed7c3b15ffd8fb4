/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The timer that stops a visited thread.
 *
 * It is a cpu-clock event that fires once, in user mode, and sends the thread a
 * signal, which the tracer swallows. So it interrupts no system call.
 *
 * The signal is SIGSTOP, which a thread can neither block, catch nor wait for.
 * But sending SIGSTOP discards a pending SIGCONT, so a program that looks out
 * for SIGCONT, and not for SIGURG, gets SIGURG instead.
 */
#ifndef __PERF_SWBRANCH_TIMER_H
#define __PERF_SWBRANCH_TIMER_H

#include <signal.h>

#include "../task.h"

/**
 * struct timer - a thread's timer
 * @fd: the event, or -1
 * @sig: its signal, or 0 once none can be left for the thread to take
 * @delay: its period, in nanoseconds of the thread's CPU time
 * @rescue: a pipe that sends SIGCONT if the tracer dies, or -1
 */
struct timer {
	int	fd;
	int	sig;
	u64	delay;
	int	rescue[2];
};

#define TIMER_NONE	((struct timer) { .fd = -1, .rescue = { -1, -1 } })

/* Would starting a timer now discard a pending SIGCONT? */
bool timer__would_discard_sigcont(const struct task_status *status);
/* @tid must be our tracee. Returns 0 or a negative error number. */
int timer__start(struct timer *timer, pid_t tid, const struct task_status *status, u64 delay);
/* Have the timer fire once more. */
void timer__repeat(struct timer *timer);
/* How many periods (laps) has the timer run? One that ends in the kernel sends no signal. */
unsigned int timer__laps(const struct timer *timer);
/* Send no more signals. One that was sent already is still to be swallowed. */
void timer__stop(struct timer *timer);
/* Is this the timer's signal? */
bool timer__sent(const struct timer *timer, const siginfo_t *info);
/* Call when no signal of the timer is pending: stop the timer, and disarm its rescue pipe. */
void timer__finish(struct timer *timer);
/* Closing the event interrupts the thread's CPU, so it is kept for last. */
void timer__close(struct timer *timer);

#endif /* __PERF_SWBRANCH_TIMER_H */
