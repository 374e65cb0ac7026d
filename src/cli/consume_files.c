#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/consume.h"

#define TAKEN_PREFIX "pgokit-taken-"
#define SPARE_PREFIX "pgokit-later-"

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
	if (str_starts_with(str_from(entry->fts_name), CONSUME_OWN_PREFIX))
		return NULL;
	struct found_file file = {
		.path = arena_copy(&out->arena, entry->fts_path, strlen(entry->fts_path) + 1, 1),
		.status = *entry->fts_statp,
	};
	return file.path && VECTOR_PUSH(out, file) ? NULL : error_no_memory();
}

struct pgokit_error *found_files_list(const char *folder, struct found_files *out)
{
	char *roots[] = { (char *)folder, NULL };
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries);
	struct pgokit_error *err = NULL;
	const FTSENT *entry;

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

// Linux grants a read lease only on a file that nobody has open or mapped for writing.
enum writers file_writers(const char *path)
{
	enum writers writers = WRITERS_UNKNOWN;
#ifdef F_SETLEASE
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return writers;
	if (fcntl(fd, F_SETLEASE, F_RDLCK) == 0)
		writers = WRITERS_NONE;
	else if (errno == EAGAIN)
		writers = WRITERS_SOME;
	close(fd);
#else
	(void)path;
#endif
	return writers;
}

static const char *base_name(const char *path)
{
	return strrchr(path, '/') + 1;
}

struct pgokit_error *found_file_take(struct found_files *files, struct found_file *file,
                                     uint64_t batch)
{
	AUTO(buffer_free) struct buffer name = { 0 };

	buffer_printf(&name, "%.*s" TAKEN_PREFIX "%016" PRIx64 "-%td%c",
	              (int)(base_name(file->path) - file->path), file->path, batch,
	              file - files->items, 0);
	const char *path = name.failed ? NULL : arena_copy(&files->arena, name.data, name.len, 1);
	if (!path)
		return error_no_memory();
	if (rename(file->path, path) == 0)
		file->taken_path = path;
	else if (errno != ENOENT)
		return error_system(errno, "Could not take %s", file->path);
	return NULL;
}

bool path_is_taken(const char *path, uint64_t batch)
{
	char prefix[sizeof(TAKEN_PREFIX) + 16];

	snprintf(prefix, sizeof(prefix), TAKEN_PREFIX "%016" PRIx64, batch);
	return str_starts_with(str_from(base_name(path)), prefix);
}

struct pgokit_error *found_file_give_back(struct found_file *file)
{
	const char *taken = TAKE(file->taken_path);

	if (!taken)
		return NULL;
#ifdef RENAME_NOREPLACE
	if (renameat2(AT_FDCWD, taken, AT_FDCWD, file->path, RENAME_NOREPLACE) == 0)
		return NULL;
#endif
	AUTO_FREE char *spare = strdup(taken);
	if (!spare)
		return error_no_memory();
	static_assert(sizeof(SPARE_PREFIX) == sizeof(TAKEN_PREFIX), "one overwrites the other");
	memcpy(spare + (base_name(taken) - taken), SPARE_PREFIX, sizeof(SPARE_PREFIX) - 1);
	return rename(taken, spare) == 0 || errno == ENOENT
	               ? NULL
	               : error_system(errno, "Could not rename %s", taken);
}
