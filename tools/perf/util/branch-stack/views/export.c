// SPDX-License-Identifier: GPL-2.0
/*
 * The export command: choosing a format and a file, and listing the code that ran.
 */
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/branch-stack/binary/decoder.h"
#include "util/branch-stack/views/export.h"
#include "util/debug.h"
#include "util/symbol.h"

typedef int (*export_fn)(const struct branch_recording *recording, FILE *fp);

/* Where the earliest run through @site starts. */
static u64 earliest_start(const struct branch_profile *profile, const struct dso *dso,
			  const struct branch_site *site)
{
	struct branch_run_walk walk =
		branch_profile__runs(profile, dso, site->offset, site->offset);
	const struct branch_run *run;
	u64 start = site->offset;

	while ((run = branch_run_walk__next(&walk)))
		start = min(start, branch_run__start(run));
	return start;
}

int export__visit_insns(const struct branch_recording *recording,
			int (*fn)(void *arg, const struct exported_insn *insn), void *arg)
{
	const struct branch_profile *profile = recording->profile;
	const struct branch_site *site, *last = NULL;
	int err = 0;
	size_t nr;

	for (site = branch_profile__all_sites(profile, &nr); nr-- && !err; last = site++) {
		struct branch_object *object = branch_site__object(site);
		struct branch_place end = site_place(recording, site);
		const struct dso *dso = branch_place__object(&end);
		u64 offset = earliest_start(profile, dso, site);

		if (last && branch_site__object(last) == object && offset <= last->offset)
			offset = last->offset +
				 (branch_profile__insn(profile, dso, last->offset).len ?: 1);

		for (u8 len; !err && offset < site->offset; offset += len) {
			struct exported_insn insn = {
				.place = branch_place(recording->decoder, object, offset),
				.count = branch_profile__coverage(profile, dso, offset),
			};

			len = branch_profile__insn(profile, dso, offset).len;
			if (!len)
				break;
			if (insn.count && branch_place__selected(&insn.place))
				err = fn(arg, &insn);
		}
		if (!err && branch_place__selected(&end))
			err = fn(arg, &(struct exported_insn) {
				end, branch_profile__coverage(profile, dso, site->offset), site
			});
	}
	return err;
}

int export__frames(const struct branch_place *place, struct source_frame frames[MAX_FRAMES])
{
	int nr = branch_place__frames(place, frames);

	if (!nr)
		frames[nr++] = (struct source_frame) { .file = "???" };
	frames[nr - 1].function = branch_place__symbol(place) ?: "[unknown]";
	return nr;
}

static export_fn find_format(const char *name)
{
	if (name && !strcasecmp(name, "callgrind"))
		return export__callgrind;
	return name && !strcasecmp(name, "pprof") ? export__pprof : NULL;
}

static int check_request(struct branch_query *query)
{
	if (!find_format(query->export_format)) {
		pr_err("Choose what to export: --format=callgrind or --format=pprof.\n");
		return -EINVAL;
	}
	if (!query->output) {
		pr_err("Name the file to write: -o FILE, or \"-o -\" for standard output.\n");
		return -EINVAL;
	}
	if (path_is_recording(query->output)) {
		pr_err("%s is a recording, and would be lost: write to another file.\n",
		       query->output);
		return -EEXIST;
	}
	return branch_query__need_all_kinds(query, "An export");
}

static int check_recording(const struct branch_query *query)
{
	if (!main_object_site(query->recordings)) {
		pr_err("There is no branch to export: record for longer, or select more.\n");
		return -ENOENT;
	}
	/* Only callgrind needs runs: pprof can do with the calls alone. */
	if (find_format(query->export_format) == export__callgrind &&
	    !branch_profile__has_runs(query->recordings->profile)) {
		pr_err("callgrind's format needs every branch: record with \"perf record -j any,u\".\n");
		return -EINVAL;
	}
	return 0;
}

static int write_export(struct branch_query *query)
{
	export_fn export = find_format(query->export_format);
	int err = check_recording(query);
	bool failed;
	FILE *fp;

	if (err)
		return err;

	fp = strcmp(query->output, "-") ? fopen(query->output, "we") : stdout;
	err = fp ? export(query->recordings, fp) : 0;
	failed = !fp || fflush(fp) || ferror(fp);
	if (fp && fp != stdout)
		failed |= fclose(fp);
	if (failed) {
		pr_err("Cannot write %s: %m. Choose another file with -o.\n", query->output);
		return -EIO;
	}
	branch_profile__fprintf_basis(query->recordings->profile, query->notes);
	fputc('\n', query->notes);
	return err;
}

const struct branch_view branch_view__export = {
	.name		= "export",
	.begin		= check_request,
	.run		= write_export,
};
