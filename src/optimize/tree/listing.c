#include "optimize/tree/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/io/folder.h"
#include "base/io/path.h"
#include "base/table.h"
#include "optimize/tree/files.h"
#include "optimize/tree/links.h"
#include "optimize/tree/recognise.h"

enum {
	// The coarsest timestamps, those of FAT, count in steps of two seconds.
	TIMESTAMP_STEP_SECONDS = 2
};

struct walk {
	const char *excluded;
	const struct tree_listing *known;
	struct table known_by_path;
	const struct warnings *warnings;
	struct stat own_streams[2];
	struct tree_listing *listing;
};

static bool is_same_time(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

// Returns the earlier listing's entry if the file's contents cannot have changed since.
static const struct tree_entry *find_untouched(const struct walk *walk,
                                               const struct tree_entry *entry)
{
	struct table_search search = table_search(str_hash(str_from(entry->path)));
	const struct tree_entry *known;

	while ((known = table_next(&walk->known_by_path, &search)) &&
	       strcmp(known->path, entry->path))
		continue;
	if (!known || known->mode != entry->mode || known->size != entry->size ||
	    known->inode != entry->inode || !is_same_time(known->modified, entry->modified) ||
	    !is_same_time(known->status_changed, entry->status_changed))
		return NULL;
	// A file that was written just before it was listed can have been written again afterwards
	// without getting a new time.
	return known->status_changed.tv_sec < walk->known->started - TIMESTAMP_STEP_SECONDS ? known
	                                                                                    : NULL;
}

static struct pgokit_error *describe_file(const struct walk *walk, const char *path,
                                          struct tree_entry *entry)
{
	const struct tree_entry *known = find_untouched(walk, entry);
	if (known) {
		entry->hash = known->hash;
		entry->kind = known->kind;
		return NULL;
	}

	struct file_head head;
	struct pgokit_error *err = file_hash_with_head(path, &entry->hash, &head);
	if (!err)
		entry->kind = tree_kind_of_file(path, (struct str){ head.bytes, head.len });
	return err;
}

static struct pgokit_error *describe_link(struct tree_listing *listing, const char *path,
                                          struct tree_entry *entry)
{
	AUTO_FREE char *target = link_read(path);
	if (!target)
		return error_system(errno, "cannot read %s", path);
	entry->target = tree_link_target(&listing->arena, listing->root, entry->path, target);
	if (!entry->target)
		return error_no_memory();
	entry->hash = str_hash(str_from(entry->target));
	return NULL;
}

static bool is_own_stream(const struct walk *walk, const struct stat *status)
{
	for (size_t i = 0; i < ARRAY_LEN(walk->own_streams); i++) {
		const struct stat *stream = &walk->own_streams[i];
		if (S_ISREG(stream->st_mode) && stream->st_dev == status->st_dev &&
		    stream->st_ino == status->st_ino)
			return true;
	}
	return false;
}

static bool is_left_out(const struct walk *walk, const char *path, const struct stat *status)
{
	if (walk->excluded && strcmp(path, walk->excluded) == 0)
		return true;
	if (S_ISDIR(status->st_mode))
		return tree_is_build_folder(path);
	if (S_ISREG(status->st_mode))
		return tree_is_counter_file(path) || is_own_stream(walk, status);
	return !S_ISLNK(status->st_mode);
}

static struct pgokit_error *list_folder(struct walk *walk, const char *path);

static struct pgokit_error *list_entry(struct walk *walk, const char *path)
{
	struct tree_listing *listing = walk->listing;
	struct stat status;

	if (lstat(path, &status))
		return error_system(errno, "cannot read %s", path);
	if (is_left_out(walk, path, &status))
		return NULL;

	struct tree_entry entry = {
		.path = arena_text(&listing->arena, str_from(path_below(listing->root, path))),
		.mode = status.st_mode,
		.target = "",
		.size = (uint64_t)status.st_size,
		.inode = status.st_ino,
		.modified = status.st_mtim,
		.status_changed = status.st_ctim,
	};
	struct pgokit_error *err = NULL;
	if (!entry.path)
		return error_no_memory();
	if (tree_is_repository(path))
		entry.kind = TREE_REPOSITORY;
	else if (S_ISDIR(status.st_mode))
		err = list_folder(walk, path);
	else if (S_ISLNK(status.st_mode))
		err = describe_link(listing, path, &entry);
	else
		err = describe_file(walk, path, &entry);
	if (!err && !VECTOR_PUSH(&listing->entries, entry))
		return error_no_memory();
	return err;
}

// Turns the failure to read one entry into a warning. Failures that are not the entry's fault stay.
static struct pgokit_error *tolerate_unreadable(const struct walk *walk, struct pgokit_error *err)
{
	if (!err || !err->errnum || errno_is_shortage(err->errnum))
		return err;
	// A file that has just been removed is no longer part of the tree.
	if (err->errnum != ENOENT)
		warning(walk->warnings, "%s; building without it", err->message);
	error_free(err);
	return NULL;
}

static struct pgokit_error *list_folder(struct walk *walk, const char *path)
{
	AUTO(folder_close) DIR *folder = opendir(path);
	size_t len_before = walk->listing->entries.len;

	for (const char *name; folder && (name = folder_next_name(folder));) {
		AUTO_FREE char *child = path_join(str_from(path), name);
		struct pgokit_error *err = child ? error_if_stopped() : error_no_memory();
		if (err || (err = tolerate_unreadable(walk, list_entry(walk, child))))
			return err;
	}
	if (!errno)
		return NULL;
	walk->listing->entries.len = len_before;
	return error_system(errno, "cannot read %s", path);
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct tree_entry *)a)->path, ((const struct tree_entry *)b)->path);
}

static bool index_by_path(const struct tree_listing *listing, struct table *table)
{
	FOR_EACH(entry, &listing->entries)
		if (!table_add(table, str_hash(str_from(entry->path)), entry))
			return false;
	return true;
}

struct pgokit_error *tree_list(const char *root, const char *excluded,
                               const struct tree_listing *known, const struct warnings *warnings,
                               struct tree_listing *out)
{
	*out = (struct tree_listing){ .started = time(NULL) };
	AUTO_FREE char *real_root = realpath(root, NULL);
	if (!real_root)
		return error_system(errno, "cannot read %s", root);

	struct walk walk = {
		.excluded = excluded, .known = known, .warnings = warnings, .listing = out
	};
	// A closed stream keeps its zeros, which match no file.
	fstat(STDOUT_FILENO, &walk.own_streams[0]);
	fstat(STDERR_FILENO, &walk.own_streams[1]);

	out->root = arena_text(&out->arena, str_from(real_root));
	struct pgokit_error *err =
		out->root && (!known || index_by_path(known, &walk.known_by_path))
			? list_folder(&walk, out->root)
			: error_no_memory();
	table_free(&walk.known_by_path);
	if (err)
		tree_listing_free(out);
	else
		mem_sort(out->entries.items, out->entries.len, sizeof(struct tree_entry),
		         compare_paths);
	return err;
}

const struct tree_entry *tree_find(const struct tree_listing *listing, const char *path)
{
	const struct tree_entry key = { .path = path };

	if (!listing->entries.len)
		return NULL;
	return bsearch(&key, listing->entries.items, listing->entries.len, sizeof(key),
	               compare_paths);
}

void tree_listing_free(struct tree_listing *listing)
{
	free(listing->entries.items);
	arena_free(&listing->arena);
	*listing = (struct tree_listing){ 0 };
}
