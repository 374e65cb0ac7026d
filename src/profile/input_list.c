#include "profile/input_list.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/io/folder.h"
#include "base/io/lines.h"
#include "base/io/output.h"
#include "base/io/path.h"

// A directory and those that led to it, to notice a link that leads back.
struct folder {
	struct stat status;
	const struct folder *parent;
};

struct walk {
	struct input_list *list;
	uint64_t weight;
	struct stat output;
	const char *output_name; // NULL if there is no such file yet
};

struct entry {
	const char *path;
	bool is_plain_file;
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static struct pgokit_error *add_file(struct input_list *list, const char *path, uint64_t weight)
{
	return VECTOR_PUSH(&list->files, (struct merge_input){ .path = path, .weight = weight })
	               ? NULL
	               : error_no_memory();
}

static int compare_entries(const void *left, const void *right)
{
	return strcmp(((const struct entry *)left)->path, ((const struct entry *)right)->path);
}

static struct pgokit_error *walk_folder(struct walk *walk, const char *path,
                                        const struct folder *folder);

static struct pgokit_error *walk_entry(struct walk *walk, const struct entry *entry,
                                       const struct folder *parent)
{
	struct folder found = { .parent = parent };

	// Most entries need no system call.
	if (entry->is_plain_file &&
	    (!walk->output_name || strcmp(path_name(entry->path), walk->output_name) != 0))
		return add_file(walk->list, entry->path, walk->weight);
	if (stat(entry->path, &found.status) != 0) {
		if (errno_is_shortage(errno))
			return error_system(errno, "Could not open file %s", entry->path);
		warning(walk->list->warnings, "%s: left out: %s", entry->path, strerror(errno));
		return NULL;
	}
	if (S_ISDIR(found.status.st_mode))
		return walk_folder(walk, entry->path, &found);
	if (!S_ISREG(found.status.st_mode)) {
		warning(walk->list->warnings, "%s: left out: not a regular file", entry->path);
		return NULL;
	}
	if (walk->output_name && is_same_file(&found.status, &walk->output))
		warning(walk->list->warnings,
		        "%s: the output is in an input directory, so its old counts are added "
		        "again",
		        entry->path);
	return add_file(walk->list, entry->path, walk->weight);
}

static struct pgokit_error *walk_folder(struct walk *walk, const char *path,
                                        const struct folder *folder)
{
	AUTO_VECTOR(struct entry) entries = { 0 };
	struct pgokit_error *err;
	const struct dirent *found;

	for (const struct folder *above = folder->parent; above; above = above->parent)
		if (is_same_file(&above->status, &folder->status))
			return NULL; // Its files are counted already.
	AUTO(folder_close) DIR *stream = opendir(path);
	while (stream && (errno = 0, found = readdir(stream))) {
		const char *name = found->d_name;
		if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
		    output_is_temporary(name) || strcmp(name, FOLDER_LOCK_NAME) == 0)
			continue;
		struct entry entry = { path_join_in(&walk->list->arena, str_from(path), name),
			               found->d_type == DT_REG };
		if (!entry.path || !VECTOR_PUSH(&entries, entry))
			return error_no_memory();
	}
	if (errno)
		return error_system(errno, "Could not read directory %s", path);
	folder_close(&stream);
	mem_sort(entries.items, entries.len, sizeof(struct entry), compare_entries);
	FOR_EACH(entry, &entries)
		if ((err = walk_entry(walk, entry, folder)))
			return err;
	return NULL;
}

struct pgokit_error *input_list_add(struct input_list *list, const char *path, uint64_t weight)
{
	struct walk walk = { .list = list, .weight = weight };
	struct folder top = { 0 };

	if (strcmp(path, "-") != 0 && stat(path, &top.status) != 0)
		return error_system(errno, "Could not open file %s", path);
	if (!S_ISDIR(top.status.st_mode))
		return add_file(list, path, weight);
	AUTO_FREE char *output = list->output ? realpath(list->output, NULL) : NULL;
	if (output && stat(output, &walk.output) == 0)
		walk.output_name = path_name(output);
	size_t before = list->files.len;
	struct pgokit_error *err = walk_folder(&walk, path, &top);
	if (!err && list->files.len == before)
		warning(list->warnings, "%s: the directory holds no files", path);
	return err;
}

static struct pgokit_error *add_text(struct input_list *list, struct str text, bool needs_weight)
{
	struct str number, path;
	uint64_t weight = 1;

	// A path may have a comma too, but then what comes before it is no number.
	bool has_comma = str_split(text, ',', &number, &path);
	number = str_trim(number);
	if (needs_weight ||
	    (has_comma && number.len && strspn(number.data, "0123456789+-") >= number.len)) {
		if (!has_comma || !str_to_u64(number, 10, &weight) || !weight)
			return error_new(ERROR_USAGE,
			                 "input weight must be a positive integer: expected "
			                 "WEIGHT,FILE, found '%.*s'",
			                 STR_ARGS(text));
		text = needs_weight ? path : str_trim(path);
	}
	const char *copy = arena_text(&list->arena, text);
	return copy ? input_list_add(list, copy, weight) : error_no_memory();
}

struct pgokit_error *input_list_add_weighted(struct input_list *list, const char *text)
{
	return add_text(list, str_from(text), true);
}

struct pgokit_error *input_list_add_listed(struct input_list *list, const char *list_path)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	struct str text, line;

	if ((err = lines_read_file(&file, list_path, &text)))
		return err;
	for (struct lines in = lines_new(text, list_path); lines_next(&in, &line);)
		if ((err = add_text(list, str_trim(line), false)))
			return error_prefix(err, "%s:%zu: ", list_path, in.number);
	return NULL;
}

void input_list_free(struct input_list *list)
{
	free(list->files.items);
	arena_free(&list->arena);
}
