#include "coverage/choose/files.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/folder.h"
#include "base/io/path.h"

// Compilers go by PWD, which may lead through links, and so does get_current_dir_name().
static char *absolute_path(const char *path, struct arena *arena)
{
	AUTO_FREE char *here = path[0] == '/' ? strdup("") : get_current_dir_name();
	char *joined = here ? (char *)path_join_in(arena, str_from(here), path) : NULL;

	if (joined)
		path_remove_dots(joined);
	return joined;
}

struct pgokit_error *file_choice_add(struct file_choice *choice, const char *path,
                                     bool may_be_elsewhere, const struct warnings *warnings)
{
	AUTO_FREE struct text_list paths = { 0 };
	struct pgokit_error *err = NULL;
	struct stat status;

	const bool exists = stat(path, &status) == 0;
	if (exists && S_ISDIR(status.st_mode))
		err = folder_list_files(path, FOLDER_AS_STORED, &choice->arena, &paths);
	else if (!exists && !may_be_elsewhere)
		warning(warnings, "%s: this source file is left out: %s", path, strerror(errno));
	else if (!VECTOR_PUSH(&paths, path))
		err = error_no_memory();
	for (size_t i = 0; !err && i < paths.len; i++) {
		const char *absolute = absolute_path(paths.items[i], &choice->arena);
		if (!absolute)
			err = error_system(errno, "%s", paths.items[i]);
		else if (!patterns_match(&choice->ignored, absolute) &&
		         !VECTOR_PUSH(&choice->named, absolute))
			err = error_no_memory();
	}
	return err;
}

static uint64_t path_key(const char *path)
{
	return str_hash(str_from(path));
}

// A rewritten path that is relative starts from here, as the named ones do.
static uint64_t rewritten_key(const struct source_file *file)
{
	AUTO(arena_free) struct arena arena = { 0 };
	const char *path = strcmp(file->path, file->mapped_path) != 0
	                           ? absolute_path(file->path, &arena)
	                           : NULL;

	return path_key(path ? path : file->path);
}

// A file answers to its path in the programs, to where a path equivalence says that it is, and to
// its path in the output.
static bool choose_named(const struct file_choice *choice, struct coverage *coverage)
{
	AUTO(table_free) struct table by_path = { 0 };
	AUTO_FREE bool *is_taken = mem_array(coverage->files.len, sizeof(*is_taken));

	if (!is_taken)
		return false;
	FOR_EACH(file, &coverage->files)
		if (!table_add(&by_path, path_key((*file)->local_path), *file) ||
		    !table_add(&by_path, path_key((*file)->mapped_path), *file) ||
		    !table_add(&by_path, rewritten_key(*file), *file))
			return false;
	FOR_EACH(path, &choice->named) {
		struct table_search search = table_search(path_key(*path));
		for (struct source_file *file; (file = table_next(&by_path, &search));) {
			if (!is_taken[file->index] && file->functions.len &&
			    !VECTOR_PUSH(&coverage->chosen, file))
				return false;
			is_taken[file->index] = true;
		}
	}
	return true;
}

static bool keep_left_out(const struct file_choice *choice, bool is_by_name,
                          struct coverage *coverage)
{
	AUTO(table_free) struct table named = { 0 };
	size_t kept = 0;

	for (size_t i = 0; coverage->left_out.len && i < choice->named.len; i++)
		if (!table_include(&named, path_key(choice->named.items[i])))
			return false;
	FOR_EACH(function, &coverage->left_out) {
		const struct source_file *file = function->file;
		if (is_by_name ? table_has(&named, path_key(file->local_path)) ||
		                         table_has(&named, path_key(file->mapped_path)) ||
		                         table_has(&named, rewritten_key(file))
		               : !patterns_match(&choice->ignored, file->mapped_path))
			coverage->left_out.items[kept++] = *function;
	}
	coverage->left_out.len = kept;
	return true;
}

struct pgokit_error *choose_files(const struct file_choice *choice, bool falls_back,
                                  const struct warnings *warnings, struct coverage *coverage,
                                  bool *is_by_name)
{
	if (choice->named.len && !choose_named(choice, coverage))
		return error_no_memory();
	if (choice->named.len && !coverage->chosen.len)
		warning(warnings, "there is no coverage of %s%s%s", choice->named.items[0],
		        choice->named.len > 1 ? " or the other sources given" : "",
		        falls_back ? ", so the output is about all files" : "");
	*is_by_name = coverage->chosen.len || (choice->named.len && !falls_back);
	FOR_EACH(file, &coverage->files)
		if (!*is_by_name && (*file)->functions.len &&
		    !patterns_match(&choice->ignored, (*file)->mapped_path) &&
		    !VECTOR_PUSH(&coverage->chosen, *file))
			return error_no_memory();
	return keep_left_out(choice, *is_by_name, coverage) ? NULL : error_no_memory();
}

bool file_choice_ignores(const void *choice, const char *path)
{
	return patterns_match(&((const struct file_choice *)choice)->ignored, path);
}

void file_choice_free(struct file_choice *choice)
{
	patterns_free(&choice->ignored);
	free((void *)choice->named.items);
	arena_free(&choice->arena);
}
