#include "optimize/tree/repository.h"

#include <errno.h>
#include <unistd.h>

#include "base/io/folder.h"
#include "base/io/output.h"
#include "base/io/path.h"
#include "base/memory.h"
#include "optimize/store/scratch.h"
#include "optimize/store/text.h"
#include "optimize/tree/files.h"

#define GIT_POINTER "gitdir: "

// Only a repository with this file is ever removed.
#define COPY_MARK "pgokit-copy"

// Each submodule gets its own repository where it lies. The rest is large, or runs the user's code.
#define LEFT_OUT                                                                                   \
	"commondir config.worktree gitdir hooks lfs logs modules objects rr-cache svn worktrees"

static struct pgokit_error *write_text(struct scratch *scratch, const char *folder,
                                       const char *name, const char *text)
{
	const struct buffer contents = { .data = (char *)text, .len = strlen(text) };
	const char *path = scratch_printf(scratch, "%s/%s", folder, name);

	return scratch->failed ? error_no_memory() : output_write(path, &contents);
}

// The folder that a file of git's names on its first line, relative to the file; NULL if none.
static const char *follow(struct scratch *scratch, const char *path, const char *prefix)
{
	const char *text = scratch_read_file(scratch, path);
	const char *name = text ? text_after(text, prefix) : NULL;

	if (!name)
		return NULL;
	struct str folder = name[0] == '/' ? str_from("") : path_folder(path);
	return scratch_real_path(scratch, scratch_printf(scratch, "%.*s%.*s", STR_ARGS(folder),
	                                                 (int)strcspn(name, "\r\n"), name));
}

static struct pgokit_error *copy_metadata(struct scratch *scratch, const char *from, const char *to)
{
	AUTO(folder_close) DIR *folder = opendir(from);
	struct pgokit_error *err = NULL;

	for (const char *name; !err && folder && (name = folder_next_name(folder));) {
		const char *source = scratch_printf(scratch, "%s/%s", from, name);
		const char *copy = scratch_printf(scratch, "%s/%s", to, name);
		struct stat status;
		if (text_is_among(name, LEFT_OUT) || text_ends_with(name, ".lock") ||
		    access(source, R_OK) != 0 || stat(source, &status) != 0)
			continue;
		if (S_ISDIR(status.st_mode))
			err = folder_copy(source, copy);
		else if (S_ISREG(status.st_mode))
			err = file_copy_as(source, copy, status.st_mode | S_IWUSR, status.st_mtim);
	}
	return err;
}

// A submodule's configuration names the user's folder. Without that, it is the one around .git.
static const char *forget_folder(struct scratch *scratch, const char *config)
{
	struct buffer kept = { 0 };

	for (struct str rest = str_from(config), line, key, value; rest.len;) {
		str_split(rest, '\n', &line, &rest);
		str_split(line, '=', &key, &value);
		if (!text_is_among(scratch_text(scratch, str_trim(key)), "bare worktree"))
			buffer_printf(&kept, "%.*s\n", (int)line.len, line.data);
	}
	return scratch_take(scratch, &kept);
}

static struct pgokit_error *copy_git(struct scratch *scratch, const char *own, const char *path)
{
	// A linked worktree has only its own state, and shares the rest.
	const char *common = follow(scratch, scratch_printf(scratch, "%s/commondir", own), "");
	const char *shared = common ? common : own;
	const char *config =
		scratch_read_file(scratch, scratch_printf(scratch, "%s/config", shared));
	struct pgokit_error *err;

	if ((err = folder_create_all(path)) || (err = write_text(scratch, path, COPY_MARK, "")) ||
	    (err = folder_create_all(scratch_printf(scratch, "%s/objects/info", path))) ||
	    (err = copy_metadata(scratch, shared, path)) ||
	    (common && (err = copy_metadata(scratch, own, path))) ||
	    (err = write_text(scratch, path, "objects/info/alternates",
	                      scratch_printf(scratch, "%s/objects\n", shared))))
		return err;
	return write_text(scratch, path, "config", forget_folder(scratch, config ? config : ""));
}

struct pgokit_error *tree_remove_repository(const char *path)
{
	AUTO_FREE char *mark = path_join(str_from(path), COPY_MARK);

	if (!mark)
		return error_no_memory();
	return is_link(path) || path_exists(mark) ? folder_remove(path) : NULL;
}

struct pgokit_error *tree_copy_repository(const char *original, const char *path)
{
	AUTO(scratch_free) struct scratch scratch = { 0 };
	struct pgokit_error *err = tree_remove_repository(path);

	// What is still there is the build's own.
	if (err || path_exists(path))
		return err;
	if (strcmp(path_name(original), ".git") != 0)
		return link_replace(original, path);
	// In a submodule or a worktree, .git is a file that names the repository.
	const char *own =
		path_is_folder(original) ? original : follow(&scratch, original, GIT_POINTER);
	return own ? copy_git(&scratch, own, path) : scratch_error(&scratch);
}
