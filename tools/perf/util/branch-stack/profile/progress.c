// SPDX-License-Identifier: GPL-2.0
/*
 * A progress bar for a terminal that is not perf's TUI.
 */
#include <stdio.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "ui/progress.h"
#include "util/branch-stack/profile/progress.h"
#include "util/debug.h"
#include "util/time-utils.h"

#define BAR		"########################################"
#define BAR_WIDTH	((int)sizeof(BAR) - 1)
/* The bar appears only once reading has taken this long. */
#define BAR_DELAY	(300 * NSEC_PER_MSEC)

static u64 read_started;
static bool bar_shown;

static void bar_init(struct ui_progress *progress)
{
	progress->step = progress->total / 100 ?: 1;
	progress->next = progress->step;
}

static void bar_update(struct ui_progress *progress)
{
	double done;

	/* Draw only the progress through the file, which is the one with ->size set. */
	if (!progress->size || !progress->total || rdclock() - read_started < BAR_DELAY)
		return;

	done = (double)min(progress->curr, progress->total) / progress->total;
	fprintf(stderr, "\rReading [%-*.*s] %3.0f%%", BAR_WIDTH, (int)(done * BAR_WIDTH), BAR,
		100 * done);
	bar_shown = true;
}

void reading_bar__finish(void)
{
	if (bar_shown)
		fputs("\r\033[K", stderr);
	bar_shown = false;
}

static struct ui_progress_ops bar_ops = {
	.init	= bar_init,
	.update	= bar_update,
	.finish	= reading_bar__finish,
};

void reading_bar__start(void)
{
	if (!quiet && isatty(STDERR_FILENO))
		ui_progress__ops = &bar_ops;
	read_started = rdclock();
}
