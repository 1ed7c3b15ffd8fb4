// SPDX-License-Identifier: GPL-2.0
/*
 * Running the samples of one session after another through a branch profile.
 */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <linux/branch_filter.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/auxtrace.h"
#include "util/branch-stack/filter/judge.h"
#include "util/branch-stack/profile/progress.h"
#include "util/branch-stack/profile/reader.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/dsos.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/header.h"
#include "util/machine.h"
#include "util/path.h"
#include "util/sample-reader.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "util/time-utils.h"

/* Every file stays open, since the profile refers to its session's maps. */
#define MAX_FILES	400

struct branch_file {
	struct branch_recording		*recording;
	struct sample_reader		reader;
	struct perf_data		data;
	struct perf_session		*session;
	struct itrace_synth_opts	itrace;
	struct perf_time_interval	*times;
	int				nr_times;
	char				path[];
};

static int process_sample(struct sample_reader *reader, struct evsel *evsel,
			  struct perf_sample *sample, struct machine *machine)
{
	struct branch_file *file = container_of(reader, struct branch_file, reader);
	struct branch_recording *recording = file->recording;
	u64 recorded = evsel->core.attr.branch_sample_type;
	struct thread *thread;
	int err = 0;

	if (!sample->branch_stack)
		return 0;

	thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	if (!thread)
		return -ENOMEM;

	recording->kinds |= recorded & BRANCH_FILTER_KINDS ?: PERF_SAMPLE_BRANCH_ANY;
	if (thread__is_filtered(thread) ||
	    perf_time__ranges_skip_sample(file->times, file->nr_times, sample->time))
		recording->unselected++;
	else
		err = branch_profile__add_sample(recording->profile, evsel, thread, sample);
	thread__put(thread);
	return err;
}

static int add_file(struct branch_recording *recording, const char *path)
{
	size_t size = strlen(path ?: "") + 1;
	struct branch_file *file;

	if (recording->nr_files == MAX_FILES) {
		pr_err("Cannot add up more than %d recordings: choose fewer.\n", MAX_FILES);
		return -E2BIG;
	}

	if (!recording->files)
		recording->files = calloc(MAX_FILES, sizeof(*recording->files));
	file = recording->files ? zalloc(sizeof(*file) + size) : NULL;
	if (!file)
		return -ENOMEM;

	file->recording = recording;
	file->data.path = path ? memcpy(file->path, path, size) : NULL;
	recording->files[recording->nr_files++] = file;
	return 0;
}

static bool has_magic(const char *path)
{
	FILE *fp = is_regular_file(path) ? fopen(path, "re") : NULL;
	u64 magic;
	bool has = fp && fread(&magic, sizeof(magic), 1, fp) == 1 && is_perf_magic(magic);

	if (fp)
		fclose(fp);
	return has;
}

/* "perf record --threads" and --kcore write a folder, with the header in "data". */
bool path_is_recording(const char *path)
{
	char header[PATH_MAX];

	path__join(header, sizeof(header), path, "data");
	return has_magic(path) || has_magic(header);
}

static int add_folder(struct branch_recording *recording, const char *folder,
		      struct dirent **entries, int nr)
{
	size_t before = recording->nr_files;
	char path[PATH_MAX];
	int err = 0;

	for (int i = 0; i < nr; i++) {
		path__join(path, sizeof(path), folder, entries[i]->d_name);
		if (!err && entries[i]->d_name[0] != '.' && path_is_recording(path))
			err = add_file(recording, path);
		free(entries[i]);
	}
	free(entries);

	if (err || recording->nr_files > before)
		return err;
	pr_err("The folder %s has no recording that can be read: name a perf.data file.\n", folder);
	return -ENOENT;
}

int branch_recording__add(struct branch_recording *recording, const char *path)
{
	char *earlier = recording->name, *name;
	struct dirent **entries;
	int nr;

	if (!path)
		return add_file(recording, NULL);

	if (asprintf(&name, "%s%s%s", earlier ?: "", earlier ? " + " : "", path) < 0)
		return -ENOMEM;
	recording->name = name;
	free(earlier);

	nr = path_is_recording(path) ? -1 : scandir(path, &entries, NULL, alphasort);
	return nr < 0 ? add_file(recording, path) : add_folder(recording, path, entries, nr);
}

const char *branch_recording__name(const struct branch_recording *recording)
{
	return recording->name ?: recording->files[0]->data.path;
}

struct dso *branch_recording__find_dso(const struct branch_recording *recording, const char *name)
{
	struct dso *dso = NULL;

	for (size_t i = 0; i < recording->nr_files && !dso; i++)
		dso = dsos__find(&recording->files[i]->session->machines.host.dsos, name,
				 /*cmp_short=*/true);
	return dso;
}

bool site_is_selected(const struct branch_recording *recording, const struct branch_site *site)
{
	struct branch_place place;

	if (!branch_place__symbols && !symbol_conf.dso_list)
		return true;
	place = site_place(recording, site);
	return branch_place__selected(&place);
}

static bool has_branch_stacks(const struct branch_file *file)
{
	struct evlist *evlist = file->session->evlist;

	if (evlist && (evlist__combined_sample_type(evlist) & PERF_SAMPLE_BRANCH_STACK))
		return true;

	pr_err("%s has no branch stacks. %s\n", file->data.is_pipe ? "The input" : file->data.path,
	       perf_header__has_feat(&file->session->header, HEADER_AUXTRACE) ?
	       "Make them from its trace with --itrace=i1000il64." :
	       "Record them with \"perf record -j any,u\".");
	return false;
}

/* The tool keeps threads, maps and events up to date, and passes on the samples in order. */
static void init_reader(struct sample_reader *reader, const struct branch_read_opts *opts)
{
	struct perf_tool *tool = &reader->tool;

	perf_tool__init(tool, /*ordered_events=*/true);
	sample_reader__connect(reader, process_sample);
	tool->ordering_requires_timestamps = true;
	/* An event group's sample has one stack: do not deliver it once for each member. */
	tool->dont_split_sample_group = true;
	tool->mmap = perf_event__process_mmap;
	tool->mmap2 = perf_event__process_mmap2;
	tool->comm = perf_event__process_comm;
	tool->exit = perf_event__process_exit;
	tool->fork = perf_event__process_fork;
	tool->namespaces = perf_event__process_namespaces;
	tool->attr = perf_event__process_attr;
	tool->event_update = perf_event__process_event_update;
	tool->build_id = perf_event__process_build_id;
	tool->id_index = perf_event__process_id_index;
#ifdef HAVE_LIBTRACEEVENT
	tool->tracing_data = perf_event__process_tracing_data;
#endif
	if (opts->itrace->set) {
		tool->auxtrace_info = perf_event__process_auxtrace_info;
		tool->auxtrace = perf_event__process_auxtrace;
		tool->auxtrace_error = perf_event__process_auxtrace_error;
	}
}

static int open_file(struct branch_file *file, const struct branch_read_opts *opts)
{
	struct perf_tool *tool = &file->reader.tool;
	struct perf_session *session;
	struct evsel *evsel;
	int room;

	init_reader(&file->reader, opts);
	file->data.mode = PERF_DATA_MODE_READ;
	file->data.force = opts->force;
	session = perf_session__new(&file->data, tool);
	if (IS_ERR(session))
		return PTR_ERR(session);
	file->session = session;
	file->itrace = *opts->itrace;
	session->itrace_synth_opts = &file->itrace;
	if (!file->data.path)
		file->data.path = "-";
	if (zstd_init(&session->zstd_data, 0) < 0)
		return -ENOMEM;

	/* The events of a pipe or a trace are only known once it has been read. */
	if (!file->data.is_pipe && !opts->itrace->set && !has_branch_stacks(file))
		return -EINVAL;
	if (opts->time &&
	    perf_time__parse_for_ranges(opts->time, session, &file->times, &room, &file->nr_times))
		return -EINVAL;
	evlist__for_each_entry(session->evlist, evsel) {
		if (opts->filter &&
		    branch_decoder__check_filter(file->recording->decoder, opts->filter, evsel))
			return -EINVAL;
	}
	return symbol__init(&session->header.env) < 0 ? -EINVAL : 0;
}

int branch_recording__open(struct branch_recording *recording, const struct branch_read_opts *opts)
{
	int err = 0;

	recording->decoder = branch_decoder__new();
	if (recording->decoder)
		recording->profile = branch_profile__new(recording->decoder, opts->filter);
	if (!recording->profile)
		return -ENOMEM;

	for (size_t i = 0; i < recording->nr_files && !err; i++)
		err = open_file(recording->files[i], opts);
	return err;
}

static void stop_reading(int sig __maybe_unused)
{
	session_done = 1;
}

static int read_file(struct branch_file *file)
{
	int err;

	/* Ctrl-C is how "perf record -o - | perf branch" ends. */
	signal(SIGINT, stop_reading);
	reading_bar__start();
	err = perf_session__process_events(file->session);
	reading_bar__finish();
	signal(SIGINT, SIG_DFL);

	if (err && err != -ENOMEM)
		pr_err("Cannot read %s to its end.\n", file->data.path);
	return err ?: has_branch_stacks(file) ? 0 : -EINVAL;
}

int branch_recording__read(struct branch_recording *recording)
{
	int err = 0;

	for (size_t i = 0; i < recording->nr_files && !err && !recording->interrupted; i++) {
		err = read_file(recording->files[i]);
		recording->interrupted = session_done();
	}
	return err ?: branch_profile__finish(recording->profile);
}

void branch_recording__close(struct branch_recording *recording)
{
	branch_profile__delete(recording->profile);
	branch_decoder__delete(recording->decoder);
	while (recording->nr_files) {
		struct branch_file *file = recording->files[--recording->nr_files];

		if (file->session) {
			zstd_fini(&file->session->zstd_data);
			perf_session__delete(file->session);
		}
		free(file->times);
		free(file);
	}
	free(recording->files);
	free(recording->name);
}

void branch_recording__fprintf_notes(struct branch_recording *recording, FILE *fp,
				     const char *prefix)
{
	const struct branch_totals *totals = branch_profile__totals(recording->profile);

	if (recording->interrupted)
		fprintf(fp, "%sReading was interrupted: later samples are left out.\n", prefix);
	if (!totals->samples && !totals->time_samples && recording->unselected)
		fprintf(fp, "%sNo sample matches --comms, --pid, --tid and --time.\n", prefix);
	else if (!totals->entries)
		fprintf(fp, "%sNo branches were sampled: record for longer, or more often.\n",
			prefix);

	branch_profile__fprintf_notes(recording->profile, fp, prefix);
	branch_decoder__fprintf_notes(recording->decoder, fp, prefix);
}
