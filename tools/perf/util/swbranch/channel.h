/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What passes between perf record and its tracer process.
 *
 * perf sends an invitation on a socket, the tracer visits the thread that it
 * names, and a report comes back. The samples go through a ring buffer like the
 * kernel's. When the socket closes, the tracer lets go of everything and exits.
 *
 * The tracer is a process of its own so that it outlives a perf that is killed,
 * and so that its tracees stay out of perf's wait(). It never prints: a stopped
 * terminal would block it while it holds a thread.
 */
#ifndef __PERF_SWBRANCH_CHANNEL_H
#define __PERF_SWBRANCH_CHANNEL_H

#include <stdatomic.h>
#include <linux/perf_event.h>
#include <linux/types.h>

#include "arch.h"
#include "clock.h"

#define TRACER_NAME	"branch-tracer"
#define ENGINE_NAME	"branch-engine"

/**
 * struct swbranch_config - what holds for the whole recording
 * @attr: the event, as the file describes it
 * @id: its sample id
 * @clock_offset: by how much our time namespace puts its clock ahead of the kernel's
 * @depth: entries in a full stack
 * @wide: the threads are not the user's own choice: -a, -C, -G or -u
 * @per_cpu: the clock belongs to the CPUs, and not to the threads
 * @nr_late: how many bursts have timestamped samples that are not yet in the ring buffer
 */
struct swbranch_config {
	struct perf_event_attr	attr;
	u64			id;
	s64			clock_offset;
	unsigned int		depth;
	bool			wide;
	bool			per_cpu;
	atomic_int		nr_late;
};

/* The time that the kernel would give a sample now. */
static inline u64 swbranch_config__now(const struct swbranch_config *config)
{
	return clock__ns(config->attr.clockid) - config->clock_offset;
}

/**
 * struct channel - one process's end of the link between perf and the tracer
 * @socket: for invitations and reports
 * @config: shared; perf fills it in before the first invitation
 * @ring: shared; the control page of the ring buffer for samples
 */
struct channel {
	int				socket;
	struct swbranch_config		*config;
	struct perf_event_mmap_page	*ring;
};

#define MAX_BURST_ENTRIES	32768

/**
 * struct burst_plan - a burst ends with the stack that reaches either limit
 * @samples: a number of stacks
 * @work: a number of instructions; each system call counts as CALL_WORK of them
 */
struct burst_plan {
	unsigned int	samples;
	u64		work;
};

/**
 * enum invitation_kind - what to do with a thread
 * @INVITE_RUNNING: stop it a little later, and run a burst
 * @INVITE_NEWBORN: stop it almost at once, as it may soon exit, and run a burst
 * @INVITE_PROBE: only find out whether it could be visited
 * @INVITE_EXEC: report as for a probe, then run a burst at its exec and report again
 */
enum invitation_kind { INVITE_RUNNING, INVITE_NEWBORN, INVITE_PROBE, INVITE_EXEC };

/**
 * struct invitation - a request for one visit
 * @kind: what to do
 * @pid: the process
 * @tid: the thread
 * @plan: where the burst is to end
 * @period: the CPU time that the visit stands for, divided by &pace.stretch
 * @forked: when perf last heard of a fork by the thread, by clock__now(), or 0
 */
struct invitation {
	enum invitation_kind	kind;
	pid_t			pid;
	pid_t			tid;
	struct burst_plan	plan;
	u64			period;
	u64			forked;
};

/* How a visit ended. The values of &enum runahead_end come first. */
enum visit_end {
	VISIT_COMPLETE = RUNAHEAD_RUNNING,
	VISIT_SLEPT = RUNAHEAD_END_MAX,
	VISIT_SIGNAL,
	VISIT_EXITED,
	VISIT_QUIT,
	VISIT_BUSY,
	VISIT_ENGINE_FAILED,
	VISIT_VOID,
	/* From here on, why a thread was left alone. */
	VISIT_INIT,
	VISIT_REAL_TIME,
	VISIT_DEBUGGED,
	VISIT_DENIED,
	VISIT_32BIT,
	VISIT_LEAK_CHECKER,
	VISIT_PRIVILEGED,
	VISIT_LOST_PRIVILEGE,
	VISIT_SIGCONT,
	VISIT_CROWDED,
	VISIT_NO_TIMER,
	VISIT_NO_ENGINE,
	VISIT_END_MAX,
};

/**
 * struct visit_report - what came of an invitation
 * @invitation: that invitation
 * @end: how the visit ended
 * @error: the error number behind @end, or for VISIT_DEBUGGED the debugger's id
 * @name: the thread's name
 * @has_burst: a burst began
 * @refused: see &struct job
 * @done: the stacks and the work that the burst achieved
 * @entries: the branches that it recorded
 * @lost: its samples that found the ring buffer full
 * @calls: the system calls that the burst continued past
 * @stops: how often the thread stopped
 * @timer_laps: how many periods the timer ran until one ended in user mode, or 0
 * @cpu_ns: the CPU time of the tracer and the engine
 * @held_ns: the part of @cpu_ns for which the thread was stopped, plus waits for an engine
 */
struct visit_report {
	struct invitation	invitation;
	enum visit_end		end;
	int			error;
	char			name[16];
	bool			has_burst;
	u32			refused;
	struct burst_plan	done;
	unsigned int		entries;
	unsigned int		lost;
	unsigned int		calls;
	unsigned int		stops;
	unsigned int		timer_laps;
	u64			cpu_ns;
	u64			held_ns;
};

#endif /* __PERF_SWBRANCH_CHANNEL_H */
