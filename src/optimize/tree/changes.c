// Telling what has changed: between two listings, or anywhere in a build's folder.
#include <errno.h>

#include "base/io/folder.h"
#include "base/io/path.h"
#include "base/numbers.h"
#include "optimize/tree/files.h"
#include "optimize/tree/listing.h"
#include "optimize/tree/recognise.h"

bool tree_entry_has_changed(const struct tree_entry *before, const struct tree_entry *now)
{
	mode_t relevant = S_ISREG(now->mode) ? S_IFMT | S_IXUSR : S_IFMT;

	return before->hash != now->hash || ((before->mode ^ now->mode) & relevant);
}

static bool is_file_or_link(const struct tree_entry *entry)
{
	return entry && !S_ISDIR(entry->mode) && entry->kind != TREE_REPOSITORY;
}

static bool collect_changes(const struct tree_listing *before, const struct tree_listing *now,
                            struct tree_changes *out)
{
	FOR_EACH(entry, &now->entries) {
		if (!is_file_or_link(entry))
			continue;
		const struct tree_entry *old = tree_find(before, entry->path);
		if (!is_file_or_link(old)) {
			if (!TEXT_LIST_APPEND(&out->added, entry->path))
				return false;
		} else if (tree_entry_has_changed(old, entry) &&
		           !TEXT_LIST_APPEND(&out->changed, entry->path)) {
			return false;
		}
	}
	FOR_EACH(old, &before->entries)
		if (is_file_or_link(old) && !is_file_or_link(tree_find(now, old->path)) &&
		    !TEXT_LIST_APPEND(&out->removed, old->path))
			return false;
	return true;
}

struct pgokit_error *tree_compare(const struct tree_listing *before, const struct tree_listing *now,
                                  struct tree_changes *out)
{
	*out = (struct tree_changes){ 0 };
	if (collect_changes(before, now, out))
		return NULL;
	tree_changes_free(out);
	return error_no_memory();
}

void tree_changes_free(struct tree_changes *changes)
{
	free(changes->added.items);
	free(changes->changed.items);
	free(changes->removed.items);
	*changes = (struct tree_changes){ 0 };
}

static struct pgokit_error *stamp_entry(const char *path, uint64_t *out)
{
	struct stat status;

	if (lstat(path, &status))
		return error_system(errno, "cannot read %s", path);
	// The time of a folder also changes for a temporary file that has gone again.
	if (S_ISDIR(status.st_mode))
		return tree_stamp(path, out);
	// Builds make the same links anew on every run.
	if (S_ISLNK(status.st_mode)) {
		AUTO_FREE char *target = link_read(path);
		if (!target)
			return error_system(errno, "cannot read %s", path);
		*out = str_hash(str_from(target));
		return NULL;
	}

	const int64_t facts[] = { status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec };
	*out = str_hash((struct str){ (const char *)facts, sizeof(facts) });
	return NULL;
}

struct pgokit_error *tree_stamp(const char *folder, uint64_t *out)
{
	AUTO(folder_close) DIR *names = opendir(folder);

	*out = 0;
	for (const char *name; names && (name = folder_next_name(names));) {
		// Asking git for a version can refresh its index.
		if (tree_is_repository(name))
			continue;
		AUTO_FREE char *path = path_join(str_from(folder), name);
		uint64_t stamp = 0;
		struct pgokit_error *err = path ? error_if_stopped() : error_no_memory();
		if (err || (err = stamp_entry(path, &stamp)))
			return err;
		// A sum does not depend on the order of the names.
		*out += mix_u64(str_hash(str_from(name)) ^ stamp);
	}
	return errno ? error_system(errno, "cannot read %s", folder) : NULL;
}
