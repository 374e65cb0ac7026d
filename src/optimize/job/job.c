#include "optimize/job/job.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/io/output.h"
#include "base/io/path.h"
#include "optimize/tree/files.h"
#include "optimize/tree/neighbours.h"
#include "process/find.h"

// Backup programs leave a folder with this file out, and so does the listing of a source tree.
#define CACHE_TAG "CACHEDIR.TAG"
#define CACHE_TAG_TEXT                                                                             \
	"Signature: 8a477f597d28d172789f06886806bc55\n"                                            \
	"# pgokit optimize keeps its builds here. Programs may load their libraries from here.\n"

// This leaves the profile, which is worth committing.
#define IGNORED_BY_GIT                                                                             \
	"/.gitignore\n/" RESULT_FOLDER "\n/" BASELINE_LINK "\n/" LOGS_FOLDER "\n/" WORK_FOLDER     \
	"\n/" PAGE_FILE "\n/" JSON_FILE "\n/fitted.profdata\n/*.old\n"

const char *job_path(struct job *job, const char *folder, const char *name)
{
	const char *path = job->scratch->failed
	                           ? NULL
	                           : path_join_in(&job->scratch->arena, str_from(folder), name);

	job->scratch->failed = !path;
	return path ? path : "";
}

const char *job_shown(const struct job *job, const char *path)
{
	const char *below = path_below(job->home, path);

	return !below ? path : *below ? below : ".";
}

struct text_list job_command(struct job *job, const struct text_list *command, const char *programs)
{
	struct text_list words = { 0 };

	FOR_EACH(word, command)
		SCRATCH_ADD(job->scratch, &words,
		            scratch_replace(job->scratch, *word, PROGRAMS_MARK, programs));
	return words;
}

static void keep_warning(void *context, const char *message)
{
	struct job *job = context;

	SCRATCH_ADD(job->scratch, &job->warned, scratch_text(job->scratch, str_from(message)));
	warning(job->request->warnings, "%s", message);
}

static struct pgokit_error *find_programs(struct job *job)
{
	AUTO_FREE char *self = find_own_program();

	if (!self)
		return error_system(errno, "cannot tell where pgokit is");
	job->self = scratch_text(job->scratch, str_from(self));
	job->pgokit = scratch_printf(job->scratch, "%.*spgokit", STR_ARGS(path_folder(self)));
	return NULL;
}

static struct pgokit_error *find_source(struct job *job)
{
	const char *given = job->request->source;

	if (!(job->home = scratch_real_path(job->scratch, ".")))
		return error_system(errno, "cannot tell the current folder");
	if (!(job->source = scratch_real_path(job->scratch, given)))
		return error_system(errno, "--source: %s", given);
	return path_is_folder(job->source)
	               ? NULL
	               : error_new(ERROR_USAGE, "--source: %s is not a folder", given);
}

static bool has_entries(const char *path)
{
	DIR *folder = opendir(path);
	bool result = folder && folder_next_name(folder);

	if (folder)
		closedir(folder);
	return result;
}

// We replace and delete things in the output folder, so they must be ours.
static const char *find_foreign_file(struct job *job)
{
	static const char *const results[] = { RESULT_FOLDER, PAGE_FILE, JSON_FILE };
	const char *result = job_path(job, job->out, RESULT_FOLDER);
	const char *baseline = job_path(job, job->out, BASELINE_LINK);
	bool has_result = is_link(result) || path_exists(job_path(job, result, RESULT_MARK));
	bool has_work = path_exists(job_path(job, job->work, CACHE_TAG));

	if (!has_work && has_entries(job->work))
		return job->work;
	if (path_exists(baseline) && !is_link(baseline))
		return baseline;
	// The user may have removed either the result or the work folder.
	for (size_t i = 0; !has_result && i < (has_work ? 1 : ARRAY_LEN(results)); i++)
		if (path_exists(job_path(job, job->out, results[i])))
			return job_path(job, job->out, results[i]);
	return NULL;
}

static struct pgokit_error *check_out_folder(struct job *job)
{
	if (strcmp(job->out, job->source) == 0 || path_below(job->work, job->source))
		return error_new(ERROR_USAGE,
		                 "%s holds the sources; give --out a folder of its own",
		                 job->request->out);
	// PATH is split at colons, and the profile runtimes expand percent signs.
	if (strpbrk(job->out, ":%"))
		return error_new(
			ERROR_USAGE,
			"%s: compilers cannot work in a folder whose path has ':' or '%%'; "
			"choose another with --out",
			job->out);
	const char *foreign = find_foreign_file(job);
	if (!foreign)
		return NULL;
	return error_new(ERROR_USAGE,
	                 "%s is in the way, and pgokit did not make it; move it, or choose "
	                 "another folder with --out",
	                 job_shown(job, foreign));
}

static struct pgokit_error *write_once(const char *path, const char *text)
{
	const struct buffer contents = { .data = (char *)text, .len = strlen(text) };

	return path_exists(path) ? NULL : output_write(path, &contents);
}

static struct pgokit_error *lock(struct job *job)
{
	const char *path = job_path(job, job->work, "lock");

	if ((job->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) < 0)
		return error_system(errno, "%s", path);
	if ((job->is_locked = flock(job->lock, LOCK_EX | LOCK_NB) == 0))
		return NULL;
	int failure = errno;
	close(job->lock);
	return failure == EWOULDBLOCK
	               ? error_new(ERROR_USAGE,
	                           "another 'pgokit optimize' is at work in %s; wait for it, or "
	                           "choose another folder with --out",
	                           job->request->out)
	               : error_system(failure, "cannot lock %s", path);
}

static struct pgokit_error *open_out_folder(struct job *job)
{
	bool is_new = !path_exists(job->request->out);
	struct pgokit_error *err = folder_create_all(job->request->out);

	if (err)
		return err;
	if (!(job->out = scratch_real_path(job->scratch, job->request->out)))
		return error_system(errno, "%s", job->request->out);
	// The folder may be a link to a faster disk.
	job->work = job_path(job, job->out, WORK_FOLDER);
	if ((err = check_out_folder(job)) && is_new)
		rmdir(job->out);
	if (err || (err = folder_create_all(job->work)))
		return err;
	if (!(job->work = scratch_real_path(job->scratch, job->work)))
		return error_system(errno, "%s/" WORK_FOLDER, job->request->out);
	if ((err = write_once(job_path(job, job->work, CACHE_TAG), CACHE_TAG_TEXT)) ||
	    (err = lock(job)) || (err = write_once(job_path(job, job->work, ".gitignore"), "*\n")))
		return err;
	if ((err = write_once(job_path(job, job->out, ".gitignore"), IGNORED_BY_GIT)))
		return err;
	return folder_create_all(job_path(job, job->out, LOGS_FOLDER));
}

static struct pgokit_error *list_sources(struct job *job)
{
	AUTO(tree_listing_free) struct tree_listing known = { 0 };
	const char *path = job_path(job, job->work, "sources.listing");
	struct pgokit_error *err;
	bool is_known;

	if ((err = tree_listing_load(path, &known, &is_known)) ||
	    (err = tree_list(job->source, job->out, is_known ? &known : NULL, &job->warnings,
	                     &job->sources)))
		return err;
	return tree_listing_save(&job->sources, path);
}

struct pgokit_error *job_start(struct job *job, const struct optimize_request *request)
{
	struct pgokit_error *err;

	*job = (struct job){
		.request = request,
		.scratch = &job->memory,
		.started = clock_seconds(),
		.warnings = { keep_warning, job },
	};
	return (err = find_programs(job)) ? err : find_source(job);
}

struct pgokit_error *job_open(struct job *job)
{
	struct pgokit_error *err = open_out_folder(job);

	return err ? err : list_sources(job);
}

void job_close(struct job *job)
{
	// Whatever follows links, such as an upload of the folder, must not reach the neighbours.
	FOR_EACH(mirror, &job->linked_mirrors)
		tree_unlink_neighbours(job->source, *mirror);
	if (job->is_locked)
		close(job->lock);
	free(job->steps.items);
	tree_listing_free(&job->sources);
	scratch_free(&job->memory);
}
