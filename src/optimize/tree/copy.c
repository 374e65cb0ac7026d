#include "optimize/tree/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io/path.h"
#include "optimize/tree/files.h"
#include "optimize/tree/neighbours.h"
#include "optimize/tree/repository.h"

enum {
	// 2 January 1980. Some file systems and archive formats cannot store an earlier year.
	COMPILED_FILE_TIME = 315619200
};

struct copy {
	const struct tree_listing *before, *now;
	const char *folder; // without links
	bool is_update, spares_products;
	// All updated files share one time, so that a generated one is not older than its source.
	struct timespec update_time;
};

static bool is_compiled(const struct tree_entry *entry)
{
	return entry->kind == TREE_OBJECT || entry->kind == TREE_COMPILED;
}

static bool is_copied_folder(const struct tree_entry *entry)
{
	return S_ISDIR(entry->mode) && entry->kind != TREE_REPOSITORY;
}

// `old` is what was copied to that path, or NULL.
static bool is_product(const char *folder, const char *name, const struct tree_entry *old)
{
	AUTO_FREE char *path = path_join(str_from(folder), name);
	struct stat status;
	uint64_t hash;

	if (!path || lstat(path, &status) != 0 || S_ISDIR(status.st_mode))
		return false;
	if (!old || !S_ISREG(status.st_mode))
		return !old || !S_ISLNK(old->mode);
	struct pgokit_error *err = file_hash(path, &hash);
	bool has_changed = err || hash != old->hash;
	error_free(err);
	return has_changed;
}

static bool is_spared(const struct copy *copy, const char *name, const struct tree_entry *old)
{
	return copy->spares_products && is_product(copy->folder, name, old);
}

// A build may have replaced a folder with a link, which could lead to the user's own files.
static struct pgokit_error *remove_entry(const struct copy *copy, const struct tree_entry *entry)
{
	AUTO_FREE char *path = path_join(str_from(copy->folder), entry->path);
	AUTO_FREE char *parent = path ? strndup(path, path_folder(path).len - 1) : NULL;
	char real_parent[PATH_MAX];

	if (!parent)
		return error_no_memory();
	if (!realpath(parent, real_parent) || strcmp(parent, real_parent))
		return NULL;
	if (!is_copied_folder(entry))
		return folder_remove(path);
	// This fails, as it should, if a build has put files there.
	rmdir(path);
	return NULL;
}

static struct pgokit_error *remove_old_entries(const struct copy *copy)
{
	// Backwards, a folder comes after its contents.
	for (size_t i = copy->before->entries.len; i--;) {
		const struct tree_entry *entry = &copy->before->entries.items[i];
		if (tree_find(copy->now, entry->path) || is_spared(copy, entry->path, entry))
			continue;
		struct pgokit_error *err = error_if_stopped();
		if (err || (err = remove_entry(copy, entry)))
			return err;
	}
	return NULL;
}

static struct pgokit_error *write_file(const struct copy *copy, const struct tree_entry *entry,
                                       const char *original, const char *path)
{
	struct timespec time = copy->is_update ? copy->update_time : entry->modified;
	if (is_compiled(entry))
		time = (struct timespec){ .tv_sec = COMPILED_FILE_TIME };

	struct pgokit_error *err =
		file_copy_as(original, path, entry->mode | S_IRUSR | S_IWUSR, time);
	// A file that has been removed since the listing, such as an editor's, is not needed.
	if (err && err->errnum == ENOENT && access(original, F_OK)) {
		error_free(err);
		return NULL;
	}
	return err;
}

// Make looks at the time of a link's target, so it would miss that a link now leads to another one.
static void touch_target(const struct copy *copy, const char *link)
{
	char target[PATH_MAX];
	const char *inside = realpath(link, target) ? path_below(copy->folder, target) : NULL;
	const struct tree_entry *entry = inside ? tree_find(copy->now, inside) : NULL;
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, copy->update_time };

	if (entry && !is_compiled(entry))
		utimensat(AT_FDCWD, target, times, 0);
}

static struct pgokit_error *write_entry(const struct copy *copy, const struct tree_entry *entry)
{
	AUTO_FREE char *original = path_join(str_from(copy->now->root), entry->path);
	AUTO_FREE char *path = path_join(str_from(copy->folder), entry->path);
	struct stat status;

	if (!original || !path)
		return error_no_memory();
	if (entry->kind == TREE_REPOSITORY)
		return tree_copy_repository(original, path);
	if (S_ISDIR(entry->mode))
		return folder_create_in_place(path, entry->mode);

	// A rename cannot replace a folder.
	struct pgokit_error *err =
		lstat(path, &status) == 0 && S_ISDIR(status.st_mode) ? folder_remove(path) : NULL;
	if (err)
		return err;
	if (!S_ISLNK(entry->mode))
		return write_file(copy, entry, original, path);
	err = link_replace(entry->target, path);
	if (!err && copy->is_update)
		touch_target(copy, path);
	return err;
}

static struct pgokit_error *write_new_entries(const struct copy *copy)
{
	// A folder sorts before its contents. Each is checked even if it has not changed, so that
	// nothing is written through a link that has taken its place.
	FOR_EACH(entry, &copy->now->entries) {
		const struct tree_entry *old = tree_find(copy->before, entry->path);
		if (old && !tree_entry_has_changed(old, entry) && !S_ISDIR(entry->mode) &&
		    entry->kind != TREE_REPOSITORY)
			continue;
		if (is_spared(copy, entry->path, old))
			continue;
		struct pgokit_error *err = error_if_stopped();
		if (err || (err = write_entry(copy, entry)))
			return err;
	}
	return NULL;
}

static struct pgokit_error *copy_tree(const struct tree_listing *before,
                                      const struct tree_listing *now, const char *folder,
                                      bool spares_products)
{
	struct pgokit_error *err = tree_clear_place(now->root, folder);
	if (err || (err = folder_create_all(folder)))
		return err;
	AUTO_FREE char *real_folder = realpath(folder, NULL);
	if (!real_folder)
		return error_system(errno, "cannot read %s", folder);
	if (path_below(real_folder, now->root))
		return error_new(ERROR_USAGE, "cannot copy %s into %s, which holds it", now->root,
		                 folder);

	struct copy copy = { .before = before,
		             .now = now,
		             .folder = real_folder,
		             .is_update = before->entries.len != 0,
		             .spares_products = spares_products };
	clock_gettime(CLOCK_REALTIME, &copy.update_time);
	err = remove_old_entries(&copy);
	return err ? err : write_new_entries(&copy);
}

struct pgokit_error *tree_copy(const struct tree_listing *before, const struct tree_listing *now,
                               const char *folder)
{
	return copy_tree(before, now, folder, false);
}

struct pgokit_error *tree_copy_around_products(const struct tree_listing *before,
                                               const struct tree_listing *now, const char *folder)
{
	return copy_tree(before, now, folder, true);
}

bool tree_adds_product(const struct tree_listing *before, const struct tree_listing *now,
                       const char *folder)
{
	FOR_EACH(entry, &now->entries)
		if (!tree_find(before, entry->path) && is_product(folder, entry->path, NULL))
			return true;
	return false;
}

static bool is_as_copied(const char *folder, const struct tree_entry *entry)
{
	char path[PATH_MAX];
	struct stat status;

	return snprintf(path, sizeof(path), "%s/%s", folder, entry->path) < PATH_MAX &&
	       lstat(path, &status) == 0 && status.st_mtim.tv_sec == COMPILED_FILE_TIME;
}

struct pgokit_error *tree_find_prebuilt(const struct tree_listing *listing, const char *folder,
                                        struct arena *arena, struct text_list *out)
{
	FOR_EACH(entry, &listing->entries) {
		bool is_program = entry->kind == TREE_COMPILED && (entry->mode & S_IXUSR);
		if ((entry->kind != TREE_OBJECT && !is_program) || !is_as_copied(folder, entry))
			continue;
		const char *path = arena_text(arena, str_from(entry->path));
		if (!path || !TEXT_LIST_APPEND(out, path))
			return error_no_memory();
	}
	return NULL;
}

bool tree_prebuilt_has_changed(const struct tree_listing *before, const struct tree_listing *now,
                               const char *folder)
{
	FOR_EACH(old, &before->entries) {
		const struct tree_entry *entry =
			is_compiled(old) ? tree_find(now, old->path) : NULL;
		if (entry && tree_entry_has_changed(old, entry) && is_as_copied(folder, old))
			return true;
	}
	return false;
}
