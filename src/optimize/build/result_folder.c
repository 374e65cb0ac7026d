#include "optimize/build/result_folder.h"

#include <errno.h>
#include <unistd.h>

#include "base/io/folder.h"
#include "optimize/store/word_file.h"
#include "optimize/tree/links.h"
#include "optimize/tree/recognise.h"
#include "optimize/wrapper/invocation.h"

#define MARK_FORMAT "pgokit result 1"
#define ORIGIN "$ORIGIN"

static struct pgokit_error *mirror_folder(struct job *job, const char *root, const char *below,
                                          const char *to);

static struct pgokit_error *mirror_entry(struct job *job, const char *root, const char *below,
                                         const char *to)
{
	AUTO_FREE char *from = path_join(str_from(root), below);
	struct stat status;

	if (!from)
		return error_no_memory();
	if (lstat(from, &status) != 0)
		return error_system(errno, "cannot read %s", from);
	if (S_ISDIR(status.st_mode))
		return mirror_folder(job, root, below, to);
	if (S_ISREG(status.st_mode))
		return link(from, to) == 0 ? NULL : file_copy(from, to);
	AUTO_FREE char *target = link_read(from);
	if (!target)
		return NULL;
	const char *moved = tree_link_target(&job->scratch->arena, root, below, target);
	return moved ? link_replace(moved, to) : error_no_memory();
}

static struct pgokit_error *mirror_folder(struct job *job, const char *root, const char *below,
                                          const char *to)
{
	const char *from = job_path(job, root, below);
	AUTO(folder_close) DIR *folder = opendir(from);
	struct pgokit_error *err =
		folder ? folder_create_all(to) : error_system(errno, "cannot read %s", from);

	for (const char *name; !err && (name = folder_next_name(folder));)
		if (!(err = error_if_stopped()) && !tree_is_repository(name))
			err = mirror_entry(job, root, job_path(job, below, name),
			                   job_path(job, to, name));
	return err;
}

// Whether a run path in this word leads from `output` to a folder beside the programs' own.
static bool climbs_out(struct job *job, const struct build *build, const char *output,
                       const char *word)
{
	for (const char *at = word; (at = strstr(at, ORIGIN));) {
		at += strlen(ORIGIN);
		const char *folder = scratch_real_path(job->scratch,
		                                       scratch_printf(job->scratch, "%.*s.%.*s",
		                                                      STR_ARGS(path_folder(output)),
		                                                      (int)strcspn(at, ":,"), at));
		if (folder && !path_below(build->programs, folder))
			return true;
	}
	return false;
}

static bool needs_surroundings(struct job *job, const struct build *build)
{
	FOR_EACH(note, &build->notes) {
		struct invocation invocation = { 0 };
		if (note->kind == NOTE_CRATE && rustc_codegen_value(&note->words, "rpath"))
			return true;
		error_free(invocation_parse(job->scratch, &note->words, note->folder, &invocation));
		const char *output = invocation.links ? invocation.output : NULL;
		if (!output)
			continue;
		output = scratch_resolve(job->scratch, note->folder, output);
		FOR_EACH(word, &note->words)
			if (climbs_out(job, build, output, *word))
				return true;
	}
	return false;
}

struct pgokit_error *result_link_make(struct job *job, const struct build *build, const char *path)
{
	return link_replace(job_path(job, WORK_FOLDER, path_below(job->work, build->programs)),
	                    path);
}

struct pgokit_error *result_folder_make(struct job *job, const struct build *build,
                                        const char *path)
{
	struct text_list name = { 0 };
	struct pgokit_error *err;

	if (needs_surroundings(job, build))
		return result_link_make(job, build, path);
	SCRATCH_ADD(job->scratch, &name, path_name(build->place.folder));
	if ((err = mirror_folder(job, build->programs, "", path)) ||
	    (err = scratch_error(job->scratch)))
		return err;
	return word_file_write(job_path(job, path, RESULT_MARK), MARK_FORMAT,
	                       (struct text_list *[]){ &name }, 1);
}

bool result_folder_shows(struct job *job, const char *build_folder)
{
	const char *path = job_path(job, job->out, RESULT_FOLDER);
	const char *real = scratch_real_path(job->scratch, path);
	struct text_list name = { 0 };

	if (word_file_read(job->scratch, job_path(job, path, RESULT_MARK), MARK_FORMAT,
	                   (struct text_list *[]){ &name }, 1))
		return list_has(&name, path_name(build_folder));
	return real && path_below(build_folder, real);
}
