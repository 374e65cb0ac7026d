#include "optimize/publish.h"

#include <errno.h>
#include <stdio.h>

#include "base/io/output.h"
#include "base/io/path.h"
#include "optimize/tree/files.h"

#define PAGE "report.html"

static const char *usual_profile_path(struct job *job, const struct compiler *compiler)
{
	// gcc would take a folder whose name ends in ".gcda" for a file.
	return job_path(job, job->out,
	                compiler->family == FAMILY_GCC ? "gcc-profile" : "default.profdata");
}

// This has the hash of what we last wrote there.
static const char *stamp_path(struct job *job, const char *profile)
{
	return scratch_printf(job->scratch, "%s/%s.published", job->work, path_name(profile));
}

const char *publish_find_changed_profile(struct job *job, const struct compiler *compiler)
{
	const char *path = usual_profile_path(job, compiler);
	const struct stamp stamp = stamp_read(job->scratch, stamp_path(job, path));
	uint64_t hash;
	struct pgokit_error *err = profile_hash(path, &hash);
	bool has_changed = !err && stamp.key && hash != stamp.key;

	error_free(err);
	return has_changed ? path : NULL;
}

static bool is_given_profile(struct job *job, const struct result *result, const char *path)
{
	const char *given = result->given_profile
	                            ? scratch_real_path(job->scratch, result->given_profile)
	                            : NULL;
	const char *real = scratch_real_path(job->scratch, path);

	return given && real && strcmp(given, real) == 0;
}

void publish_choose_paths(struct job *job, const struct compiler *compiler, struct result *result)
{
	result->programs_path = job_path(job, job->out, RESULT_LINK);
	result->page_path = result->page ? job_path(job, job->out, PAGE) : NULL;
	result->json_path = job_path(job, job->out, "report.json");
	result->profile_path = usual_profile_path(job, compiler);
	// The user's profile may be committed, and may hold counts that ours has dropped.
	if (result->differs_from_given && is_given_profile(job, result, result->profile_path))
		result->profile_path = job_path(job, job->out, "fitted.profdata");
}

// The work folder may be on another file system, so the new files wait beside the old ones.
static const char *waiting_path(struct job *job, const char *path)
{
	return scratch_printf(job->scratch, "%s/.new-%s", job->out, path_name(path));
}

static struct pgokit_error *prepare_copy(struct job *job, const char *from, const char *path,
                                         struct text_list *paths)
{
	const char *waiting = waiting_path(job, path);
	struct pgokit_error *err = folder_remove(waiting);

	SCRATCH_ADD(job->scratch, paths, path);
	if (err)
		return err;
	return path_is_folder(from) ? folder_copy(from, waiting) : file_copy(from, waiting);
}

// The link is relative, so that it survives a move of the output folder.
static struct pgokit_error *prepare_link(struct job *job, const struct build *build,
                                         const char *path, struct text_list *paths)
{
	const char *target = job_path(job, WORK_FOLDER, path_below(job->work, build->programs));

	SCRATCH_ADD(job->scratch, paths, path);
	return link_replace(target, waiting_path(job, path));
}

static bool has_profile(const char *path, uint64_t wanted)
{
	uint64_t hash;
	struct pgokit_error *err = profile_hash(path, &hash);
	bool is_same = !err && hash == wanted;

	error_free(err);
	return is_same;
}

static struct pgokit_error *prepare(struct builder *builder, const struct result *result,
                                    const struct buffer *json, bool writes_profile,
                                    struct text_list *paths)
{
	struct job *job = builder->job;
	struct pgokit_error *err;

	// A profile that is already there keeps its time, so that the user's build stays up to
	// date.
	if (writes_profile && !has_profile(result->profile_path, result->profile.hash) &&
	    (err = prepare_copy(job, result->profile.path, result->profile_path, paths)))
		return err;
	if (result->page && (err = prepare_copy(job, result->page, result->page_path, paths)))
		return err;
	SCRATCH_ADD(job->scratch, paths, result->json_path);
	if ((err = output_write(waiting_path(job, result->json_path), json)) ||
	    (err = prepare_link(job, &builder->baseline, job_path(job, job->out, BASELINE_LINK),
	                        paths)) ||
	    (err = prepare_link(job, &result->build, result->programs_path, paths)))
		return err;
	return (err = scratch_error(job->scratch)) ? err : error_if_stopped();
}

// A folder cannot be renamed over one that has files, so that one is moved aside first.
static struct pgokit_error *put_in_place(struct job *job, const char *path)
{
	const char *waiting = waiting_path(job, path);
	const char *aside = scratch_printf(job->scratch, "%s-old", waiting);
	bool is_folder = !is_link(path) && path_is_folder(path) && path_is_folder(waiting);

	if (is_folder) {
		error_free(folder_remove(aside));
		if (rename(path, aside) != 0)
			return error_system(errno, "cannot replace %s", path);
	}
	if (rename(waiting, path) != 0)
		return error_system(errno, "cannot replace %s", path);
	return is_folder ? folder_remove(aside) : NULL;
}

struct pgokit_error *publish(struct builder *builder, const struct result *result,
                             const struct buffer *json)
{
	struct job *job = builder->job;
	bool writes_profile = !is_given_profile(job, result, result->profile_path);
	struct text_list paths = { 0 };
	struct pgokit_error *err = prepare(builder, result, json, writes_profile, &paths);

	FOR_EACH(path, &paths) {
		if (!err)
			err = put_in_place(job, *path);
		if (err)
			error_free(folder_remove(waiting_path(job, *path)));
	}
	if (!err && !result->page)
		err = folder_remove(job_path(job, job->out, PAGE));
	if (!err && writes_profile)
		err = stamp_write(job->scratch, stamp_path(job, result->profile_path),
		                  (struct stamp){ .key = result->profile.hash });
	if (err || (err = build_select(job, &result->build)) ||
	    (err = build_remove_unused(builder)))
		return err;
	return profiles_remove_forgotten(job);
}
