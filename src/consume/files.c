#include "consume/files.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/io/path.h"
#include "consume/locks.h"

#define TAKEN_PREFIX "pgokit-taken-"
#define SPARE_PREFIX "pgokit-later-"

enum {
	BATCH_DIGITS = 16
};

// Returns the batch ID that follows `prefix` in `name`, or 0 if there is none.
static uint64_t parse_batch_id(const char *name, const char *prefix)
{
	size_t skipped = strlen(prefix);
	uint64_t batch;

	return str_starts_with(str_from(name), prefix) && strlen(name) >= skipped + BATCH_DIGITS &&
	                       str_to_u64((struct str){ name + skipped, BATCH_DIGITS }, 16, &batch)
	               ? batch
	               : 0;
}

// If `path` is a link to a spilled sum, returns the sum's batch, and otherwise 0. Such links always
// have an absolute target.
static uint64_t read_spill_link(const char *path, char target[PATH_MAX])
{
	ssize_t len = readlink(path, target, PATH_MAX - 1);

	if (len <= 0 || target[0] != '/')
		return 0;
	target[len] = '\0';
	return parse_batch_id(path_name(target), SPILLED_SUM_PREFIX);
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static struct pgokit_error *add_entry(const FTSENT *entry, struct found_files *out)
{
	if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP)
		return NULL;
	if (entry->fts_info == FTS_NS || entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
		return entry->fts_errno == ENOENT
		               ? NULL
		               : error_system(entry->fts_errno, "Could not read %s",
		                              entry->fts_path);
	if (entry->fts_level > 1 && strcmp(entry->fts_name, FOLDER_LOCK_NAME) == 0)
		return folder_lock_check_free(entry->fts_path);
	// Skip pgokit's own files, and spilled sums. A sum may lie in a folder that is being
	// consumed, but it must be counted only through its link.
	if (str_starts_with(str_from(entry->fts_name), CONSUME_OWN_PREFIX) ||
	    parse_batch_id(entry->fts_name, SPILLED_SUM_PREFIX))
		return NULL;
	struct found_file file = {
		.path = arena_copy(&out->arena, entry->fts_path, strlen(entry->fts_path) + 1, 1),
		.status = *entry->fts_statp,
	};
	char target[PATH_MAX];
	struct stat sum;
	if (S_ISLNK(file.status.st_mode) &&
	    (file.spilled_batch = read_spill_link(entry->fts_path, target)) &&
	    stat(target, &sum) == 0)
		file.status = sum;
	return file.path && VECTOR_PUSH(out, file) ? NULL : error_no_memory();
}

struct pgokit_error *found_files_list(const char *folder, struct found_files *out)
{
	char *roots[] = { (char *)folder, NULL };
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries);
	struct pgokit_error *err = NULL;
	const FTSENT *entry;

	found_files_free(out);
	while (walk && !err && (errno = 0, entry = fts_read(walk)))
		err = add_entry(entry, out);
	if (!err && errno)
		err = error_system(errno, "Could not read directory %s", folder);
	if (walk)
		fts_close(walk);
	return err;
}

void found_files_free(struct found_files *files)
{
	free(files->items);
	arena_free(&files->arena);
	*files = (struct found_files){ 0 };
}

bool file_is_unchanged(const struct stat *before, const struct stat *after)
{
	return before->st_dev == after->st_dev && before->st_ino == after->st_ino &&
	       before->st_size == after->st_size && before->st_mtime == after->st_mtime &&
	       before->st_mtim.tv_nsec == after->st_mtim.tv_nsec;
}

struct pgokit_error *found_file_take(struct found_files *files, struct found_file *file,
                                     uint64_t batch)
{
	AUTO(buffer_free) struct buffer name = { 0 };

	buffer_printf(&name, "%.*s" TAKEN_PREFIX "%016" PRIx64 "-%td%c",
	              (int)path_folder(file->path).len, file->path, batch, file - files->items, 0);
	const char *path = name.failed ? NULL : arena_copy(&files->arena, name.data, name.len, 1);
	if (!path)
		return error_no_memory();
	if (rename(file->path, path) == 0)
		file->taken_path = path;
	else if (errno != ENOENT)
		return error_system(errno, "Could not take %s", file->path);
	return NULL;
}

uint64_t path_taken_batch(const char *path)
{
	return parse_batch_id(path_name(path), TAKEN_PREFIX);
}

struct pgokit_error *found_file_give_back(struct found_file *file)
{
	const char *taken = TAKE(file->taken_path);

	if (!taken)
		return NULL;
	if (renameat2(AT_FDCWD, taken, AT_FDCWD, file->path, RENAME_NOREPLACE) == 0)
		return NULL;
	AUTO_FREE char *spare = strdup(taken);
	if (!spare)
		return error_no_memory();
	static_assert(sizeof(SPARE_PREFIX) == sizeof(TAKEN_PREFIX), "one overwrites the other");
	memcpy(spare + path_folder(taken).len, SPARE_PREFIX, sizeof(SPARE_PREFIX) - 1);
	return rename(taken, spare) == 0 || errno == ENOENT
	               ? NULL
	               : error_system(errno, "Could not rename %s", taken);
}

// The sum is deleted first, because it could not be found again once the link is gone.
struct pgokit_error *found_file_delete(const struct found_file *file)
{
	const char *path = found_file_path(file);
	char sum[PATH_MAX];

	if (file->spilled_batch && read_spill_link(path, sum) && unlink(sum) != 0 &&
	    errno != ENOENT)
		return error_system(errno, "Could not delete %s", sum);
	return unlink(path) == 0 ? NULL : error_system(errno, "Could not delete %s", path);
}

static bool sync_one(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;
	// EINVAL means that the file system cannot sync this kind of file.
	int failure = fsync(fd) == 0 || errno == EINVAL ? 0 : errno;
	close(fd);
	errno = failure;
	return !failure;
}

struct pgokit_error *sync_file(const char *path)
{
	AUTO_FREE char *folder = path_join(path_folder(path), ".");

	if (!folder)
		return error_no_memory();
	return sync_one(path) && sync_one(folder) ? NULL
	                                          : error_system(errno, "Could not write %s", path);
}
