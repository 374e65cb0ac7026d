#include "optimize/stages/profiles.h"

#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <stdio.h>

#include "format/release.h"
#include "optimize/store/stamp.h"
#include "optimize/tree/files.h"

#define STORE "profiles"

static FTS *walk(const char *path)
{
	return fts_open((char *[]){ (char *)path, NULL },
	                FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
}

struct pgokit_error *profile_hash(const char *path, uint64_t *out)
{
	FTS *files = walk(path);
	struct pgokit_error *err = files ? NULL : error_system(errno, "%s", path);
	uint64_t sum = 0, contents;

	for (const FTSENT *entry; !err && (entry = fts_read(files));) {
		if (entry->fts_errno)
			err = error_system(entry->fts_errno, "%s", entry->fts_path);
		else if (entry->fts_info == FTS_F && !(err = file_hash(entry->fts_path, &contents)))
			sum += hash_add_text(contents, entry->fts_level ? entry->fts_name : "");
	}
	if (files)
		fts_close(files);
	*out = sum | 1;
	return err;
}

size_t profile_count_files(const char *folder, const char *extension)
{
	FTS *files = walk(folder);
	size_t count = 0;

	if (!files)
		return 0;
	for (const FTSENT *entry; (entry = fts_read(files));)
		count += entry->fts_info == FTS_F && entry->fts_statp->st_size &&
		         strcmp(path_extension(entry->fts_name), extension) == 0;
	fts_close(files);
	return count;
}

const char *profile_draft(struct job *job)
{
	return job_path(job, job->work, "draft.profdata");
}

static struct stored_profile locate(struct job *job, uint64_t hash)
{
	return (struct stored_profile){
		scratch_printf(job->scratch, "%s/" STORE "/%016" PRIx64, job->work, hash), hash
	};
}

struct pgokit_error *profile_store(struct job *job, const char *path, struct stored_profile *out)
{
	struct pgokit_error *err;
	uint64_t hash;

	if ((err = profile_hash(path, &hash)) ||
	    (err = folder_create_all(job_path(job, job->work, STORE))))
		return err;
	*out = locate(job, hash);
	if ((err = folder_remove(out->path)))
		return err;
	return rename(path, out->path) == 0 ? NULL : error_system(errno, "%s", out->path);
}

static const char *stamp_path(struct job *job, const char *step)
{
	return scratch_printf(job->scratch, "%s/%s.stamp", job->work, step);
}

bool profile_recall(struct job *job, const char *step, uint64_t key, struct stored_profile *out)
{
	const struct stamp stamp = stamp_read(job->scratch, stamp_path(job, step));

	*out = locate(job, stamp.products);
	return stamp.key == key && path_exists(out->path);
}

struct pgokit_error *profile_remember(struct job *job, const char *step, uint64_t key,
                                      struct stored_profile profile)
{
	return stamp_write(job->scratch, stamp_path(job, step),
	                   (struct stamp){ key, profile.hash, 0 });
}

static struct text_list list_folder(struct job *job, const char *path)
{
	struct text_list paths = { 0 };
	DIR *folder = opendir(path);

	for (const char *name; folder && (name = folder_next_name(folder));)
		SCRATCH_ADD(job->scratch, &paths, job_path(job, path, name));
	if (folder)
		closedir(folder);
	return paths;
}

struct pgokit_error *profiles_remove_forgotten(struct job *job)
{
	const struct text_list entries = list_folder(job, job->work);
	const struct text_list stored = list_folder(job, job_path(job, job->work, STORE));
	struct text_list remembered = { 0 };
	struct pgokit_error *err;

	FOR_EACH(path, &entries)
		if (text_ends_with(*path, ".stamp"))
			SCRATCH_ADD(job->scratch, &remembered,
			            locate(job, stamp_read(job->scratch, *path).products).path);
	if ((err = scratch_error(job->scratch)))
		return err;
	FOR_EACH(path, &stored)
		if (!list_has(&remembered, *path) && (err = folder_remove(*path)))
			return err;
	return NULL;
}

void profile_add_target(struct job *job, unsigned release, struct text_list *command)
{
	if (release >= OLDEST_TARGET_RELEASE && release <= NEWEST_RELEASE)
		SCRATCH_ADD(job->scratch, command,
		            scratch_printf(job->scratch, "--for-llvm=%u", release));
}
