#include "base/io/folder.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

bool path_is_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static int compare_names(const FTSENT **left, const FTSENT **right)
{
	return strcmp((*left)->fts_name, (*right)->fts_name);
}

static void walk_close(FTS **walk)
{
	if (*walk)
		fts_close(*walk);
}

struct pgokit_error *folder_list_files(const char *path, enum folder_order order,
                                       struct arena *arena, struct text_list *out)
{
	AUTO(walk_close) FTS *walk = fts_open((char *[]){ (char *)path, NULL }, FTS_LOGICAL,
	                                      order == FOLDER_BY_NAME ? compare_names : NULL);
	const FTSENT *entry;

	while (walk && (errno = 0, entry = fts_read(walk))) {
		if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
			return error_system(entry->fts_errno, "Could not read directory %s",
			                    entry->fts_path);
		if (entry->fts_info != FTS_F)
			continue;
		const char *copy = arena_text(arena, str_from(entry->fts_path));
		if (!copy || !VECTOR_PUSH(out, copy))
			return error_no_memory();
	}
	return errno ? error_system(errno, "Could not read directory %s", path) : NULL;
}

static struct pgokit_error *create_unless_present(const char *path)
{
	if (mkdir(path, ACCESSPERMS) == 0)
		return NULL;
	int failure = errno;
	if (path_is_folder(path))
		return NULL;
	return error_system(failure, "cannot make the folder %s", path);
}

struct pgokit_error *folder_create_all(const char *path)
{
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		if (slash == path)
			continue;
		AUTO_FREE char *parent = strndup(path, (size_t)(slash - path));
		struct pgokit_error *err =
			parent ? create_unless_present(parent) : error_no_memory();
		if (err)
			return err;
	}
	return create_unless_present(path);
}
