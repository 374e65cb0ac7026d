#include "optimize/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/io/output.h"
#include "base/io/path.h"
#include "optimize/build/result_folder.h"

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
	result->programs_path = job_path(job, job->out, RESULT_FOLDER);
	result->page_path = result->page ? job_path(job, job->out, PAGE_FILE) : NULL;
	result->json_path = job_path(job, job->out, JSON_FILE);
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

static bool has_profile(const char *path, uint64_t wanted)
{
	uint64_t hash;
	struct pgokit_error *err = profile_hash(path, &hash);
	bool is_same = !err && hash == wanted;

	error_free(err);
	return is_same;
}

// Such a profile may have taken hours of training.
static struct pgokit_error *keep_foreign_profile(struct job *job, const char *path)
{
	const char *old = scratch_printf(job->scratch, "%s.old", path);
	struct pgokit_error *err;

	if (!path_exists(path) ||
	    has_profile(path, stamp_read(job->scratch, stamp_path(job, path)).key))
		return NULL;
	if ((err = folder_remove(old)) ||
	    (err = path_is_folder(path) ? folder_copy(path, old) : file_copy(path, old)))
		return err;
	warning(&job->warnings, "%s was not made by the last run; it is kept as %s",
	        job_shown(job, path), path_name(old));
	return NULL;
}

static struct pgokit_error *prepare(struct builder *builder, const struct result *result,
                                    const struct buffer *json, bool writes_profile,
                                    struct text_list *paths)
{
	struct job *job = builder->job;
	struct pgokit_error *err;

	// An equal profile keeps its time, so that the user's build stays up to date.
	if (writes_profile && !has_profile(result->profile_path, result->profile.hash) &&
	    ((err = keep_foreign_profile(job, result->profile_path)) ||
	     (err = prepare_copy(job, result->profile.path, result->profile_path, paths))))
		return err;
	if (result->page && (err = prepare_copy(job, result->page, result->page_path, paths)))
		return err;
	const char *baseline = job_path(job, job->out, BASELINE_LINK);
	const char *programs = waiting_path(job, result->programs_path);
	SCRATCH_ADD(job->scratch, paths, result->json_path, baseline, result->programs_path);
	if ((err = output_write(waiting_path(job, result->json_path), json)) ||
	    (err = result_link_make(job, &builder->baseline, waiting_path(job, baseline))) ||
	    (err = folder_remove(programs)) ||
	    (err = result_folder_make(job, &result->build, programs)))
		return err;
	return (err = scratch_error(job->scratch)) ? err : error_if_stopped();
}

// Leaves whatever was there under the waiting name. A rename cannot replace a folder, and not every
// file system can exchange two names.
static struct pgokit_error *put_in_place(struct job *job, const char *path)
{
	const char *waiting = waiting_path(job, path);
	const char *aside = scratch_printf(job->scratch, "%s-aside", waiting);

	if (renameat2(AT_FDCWD, waiting, AT_FDCWD, path, RENAME_EXCHANGE) == 0 ||
	    rename(waiting, path) == 0)
		return NULL;
	error_free(folder_remove(aside));
	if (rename(path, aside) == 0 && rename(waiting, path) == 0 && rename(aside, waiting) == 0)
		return NULL;
	return error_system(errno, "cannot replace %s", path);
}

struct pgokit_error *publish(struct builder *builder, const struct result *result,
                             const struct buffer *json)
{
	struct job *job = builder->job;
	bool writes_profile = !is_given_profile(job, result, result->profile_path);
	struct text_list paths = { 0 };
	struct pgokit_error *err = prepare(builder, result, json, writes_profile, &paths);

	for (size_t i = 0; !err && i < paths.len; i++)
		err = put_in_place(job, paths.items[i]);
	FOR_EACH(path, &paths)
		error_free(folder_remove(waiting_path(job, *path)));
	if (!err && !result->page)
		err = folder_remove(job_path(job, job->out, PAGE_FILE));
	if (!err && writes_profile)
		err = stamp_write(job->scratch, stamp_path(job, result->profile_path),
		                  (struct stamp){ .key = result->profile.hash });
	if (err || (err = build_select(job, &result->build)) ||
	    (err = build_remove_unused(builder)))
		return err;
	return profiles_remove_forgotten(job);
}
