#include "perf/data/mapped_files.h"

#include <limits.h>
#include <unistd.h>

#include "perf/data/records.h"

struct str mapped_path_on_disk(struct str path)
{
	struct str deleted = str_from(" (deleted)");

	if (path.len > deleted.len && str_equal(str_skip(path, path.len - deleted.len), deleted))
		path.len -= deleted.len;
	return path;
}

bool mapped_path_is_anonymous(struct str path)
{
	static const char *const prefixes[] = { "//anon",        "/anon_hugepage", "/memfd:",
		                                "/dev/zero",     "/SYSV",          "[anon",
		                                "/dev/hugepages" };

	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
		if (str_starts_with(path, prefixes[i]))
			return true;
	// The file system of huge pages may be mounted anywhere. Loaders unlink their files in it.
	return mapped_path_on_disk(path).len < path.len && str_contains(path, "huge");
}

static struct str base_name(struct str path)
{
	struct str folder, name;

	path = mapped_path_on_disk(path);
	return str_split_last(path, '/', &folder, &name) ? name : path;
}

// perf truncates a build ID to 20 bytes, and old releases pad a shorter one with zeros.
bool build_ids_match(struct str a, struct str b)
{
	for (size_t i = 0; i < MAX_BUILD_ID; i++)
		if ((i < a.len ? a.data[i] : 0) != (i < b.len ? b.data[i] : 0))
			return false;
	return true;
}

// /proc/PID/exe cannot be resolved if it leads into a container, but it can still be read.
static char *resolve(const char *path)
{
	char *real = realpath(path, NULL), target[PATH_MAX];
	ssize_t len = real ? 0 : readlink(path, target, sizeof(target));

	return len > 0 ? strndup(target, (size_t)len) : real;
}

struct pgokit_error *mapped_files_want(struct mapped_files *files, const struct binary *binary)
{
	if (!VECTOR_PUSH(&files->binaries, (struct recorded_binary){ .binary = binary }))
		return error_no_memory();
	files->binaries.items[files->binaries.len - 1].real_path = resolve(binary->path);
	return NULL;
}

struct recorded_binary *mapped_files_binary(const struct mapped_files *files, size_t index)
{
	const struct mapped_file *file = &files->items[index];
	bool is_counted = file->match == FILE_SAME_BUILD || file->match == FILE_SAME_NAME;

	return is_counted ? &files->binaries.items[file->binary] : NULL;
}

enum likeness {
	UNLIKE,
	LIKE_IN_NAME,
	LIKE_IN_PATH,
	LIKE_IN_BUILD,
};

static enum likeness compare(const struct recorded_binary *wanted, const struct mapped_file *file)
{
	struct str name = base_name(file->path), id = wanted->binary->build_id;
	struct str given = str_from(wanted->binary->path);
	struct str real = wanted->real_path ? str_from(wanted->real_path) : given;

	if (id.len && build_ids_match(id, file->build_id))
		return LIKE_IN_BUILD;
	if (wanted->is_found)
		return UNLIKE;
	if (str_equal(mapped_path_on_disk(file->path), mapped_path_on_disk(real)))
		return LIKE_IN_PATH;
	return str_equal(name, base_name(given)) || str_equal(name, base_name(real)) ? LIKE_IN_NAME
	                                                                             : UNLIKE;
}

// A name that several of the binaries share does not show which of them a file is.
static void match(const struct mapped_files *files, struct mapped_file *file)
{
	enum likeness best = UNLIKE;
	bool is_tied = false;

	for (size_t i = 0; i < files->binaries.len && best != LIKE_IN_BUILD; i++) {
		enum likeness found = compare(&files->binaries.items[i], file);
		is_tied = found == best || (is_tied && found < best);
		if (found > best) {
			best = found;
			file->binary = i;
		}
	}
	if (best == LIKE_IN_BUILD)
		file->match = FILE_SAME_BUILD;
	else if (best == UNLIKE || is_tied)
		file->match = FILE_OTHER;
	else
		file->match = file->build_id.len ? FILE_OTHER_BUILD : FILE_SAME_NAME;
}

static bool keep(struct mapped_files *files, struct str *text)
{
	text->data = text->len ? arena_copy(&files->arena, text->data, text->len, 1) : "";
	return text->data != NULL;
}

static bool is_same_file(const struct mapped_files *files, size_t index,
                         struct file_identity identity)
{
	const struct mapped_file *file = &files->items[index];
	const struct recorded_binary *binary = mapped_files_binary(files, index);

	if (!str_equal(file->path, identity.path))
		return false;
	if (identity.build_id.len)
		return build_ids_match(file->build_id, identity.build_id);
	// A file without a build ID may be rebuilt while it is being recorded, even in place.
	if (!files->is_live || !files->takes_all || !identity.inode)
		return true;
	return file->inode == identity.inode && !(binary && binary_has_changed(binary->binary));
}

struct pgokit_error *mapped_files_get(struct mapped_files *files, struct file_identity identity,
                                      size_t *index)
{
	struct mapped_file file = { .path = identity.path,
		                    .build_id = identity.build_id,
		                    .inode = identity.inode };
	struct table_search search = table_search(str_hash(identity.path));

	while (table_next_index(&files->by_path, &search, index))
		if (is_same_file(files, *index, identity))
			return NULL;
	*index = files->len;
	match(files, &file);
	if (!keep(files, &file.path) || !keep(files, &file.build_id) || !VECTOR_PUSH(files, file) ||
	    !table_add_index(&files->by_path, search.key, *index))
		return error_no_memory();
	return NULL;
}

struct pgokit_error *mapped_files_identify(struct mapped_files *files, struct str path,
                                           struct str build_id)
{
	size_t index;
	struct pgokit_error *err =
		mapped_files_get(files, (struct file_identity){ path, str_from(""), 0 }, &index);

	if (err || files->items[index].build_id.len)
		return err;
	struct mapped_file *file = &files->items[index];
	struct recorded_binary *counted = mapped_files_binary(files, index);
	file->build_id = build_id;
	if (!keep(files, &file->build_id))
		return error_no_memory();
	match(files, file);
	if (!counted || counted == mapped_files_binary(files, index) ||
	    (!file->samples && !file->traces))
		return NULL;
	if (!counted->is_found)
		return error_new(ERROR_INVALID,
		                 "build ID mismatch: %s is not the build of %.*s that was recorded",
		                 counted->binary->path, STR_ARGS(path));
	file->refusal = counted->refusal = "it was rebuilt after it ran";
	return NULL;
}

void mapped_files_free(struct mapped_files *files)
{
	free(files->items);
	FOR_EACH(binary, &files->binaries) {
		free(binary->real_path);
		recorded_counts_free(&binary->recorded);
		binary_close(&binary->file);
		binary_close(&binary->debug_file);
	}
	free(files->binaries.items);
	table_free(&files->by_path);
	arena_free(&files->arena);
}
