#include "consume/empty_files.h"

#include <unistd.h>

#include "base/io/path.h"

static bool is_empty_raw_file(const char *path)
{
	const char *ending = strrchr(path_name(path), '.');
	struct stat status;

	return ending && strcmp(ending, ".profraw") == 0 && lstat(path, &status) == 0 &&
	       S_ISREG(status.st_mode) && !status.st_size;
}

// The caller already has an error to report, so errors here are dropped, and nothing is deleted.
bool delete_empty_raw_files(const char *folder, struct lease_support *leases,
                            const struct warnings *warnings)
{
	AUTO(found_files_free) struct found_files files = { 0 };
	struct pgokit_error *err = found_files_list(folder, &files);
	size_t kept = 0, deleted = 0;

	FOR_EACH(file, &files)
		if (is_empty_raw_file(file->path))
			files.items[kept++] = *file;
	files.len = kept;
	if (err || (err = find_writers(&files, leases))) {
		error_free(err);
		return false;
	}
	FOR_EACH(file, &files)
		deleted += file->writers != WRITERS_SOME && is_empty_raw_file(file->path) &&
		           unlink(file->path) == 0;
	if (deleted)
		warning(warnings, "%s: the disk is full; empty raw files deleted to make room: %zu",
		        folder, deleted);
	return deleted > 0;
}
