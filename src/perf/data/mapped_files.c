#include "perf/data/mapped_files.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "perf/data/records.h"

static struct str base_name(struct str path)
{
	struct str folder, name, deleted = str_from(" (deleted)");

	if (path.len > deleted.len && str_equal(str_skip(path, path.len - deleted.len), deleted))
		path.len -= deleted.len;
	return str_split_last(path, '/', &folder, &name) ? name : path;
}

// perf truncates a build ID to 20 bytes, and old releases pad a shorter one with zeros.
static bool is_same_id(struct str a, struct str b)
{
	for (size_t i = 0; i < MAX_BUILD_ID; i++)
		if ((i < a.len ? a.data[i] : 0) != (i < b.len ? b.data[i] : 0))
			return false;
	return true;
}

struct pgokit_error *mapped_files_want(struct mapped_files *files, const struct binary *binary)
{
	if (!VECTOR_PUSH(&files->binaries, (struct recorded_binary){ .binary = binary }))
		return error_no_memory();
	files->binaries.items[files->binaries.len - 1].real_path = realpath(binary->path, NULL);
	return NULL;
}

struct recorded_binary *mapped_files_binary(const struct mapped_files *files, size_t index)
{
	const struct mapped_file *file = &files->items[index];
	bool is_counted = file->match == FILE_SAME_BUILD || file->match == FILE_SAME_NAME;

	return is_counted ? &files->binaries.items[file->binary] : NULL;
}

static enum file_match compare(const struct recorded_binary *wanted, const struct mapped_file *file)
{
	struct str name = base_name(file->path), id = wanted->binary->build_id;

	if (id.len && is_same_id(id, file->build_id))
		return FILE_SAME_BUILD;
	if (!str_equal(name, base_name(str_from(wanted->binary->path))) &&
	    (!wanted->real_path || !str_equal(name, base_name(str_from(wanted->real_path)))))
		return FILE_OTHER;
	return file->build_id.len ? FILE_OTHER_BUILD : FILE_SAME_NAME;
}

static void match(const struct mapped_files *files, struct mapped_file *file)
{
	file->match = FILE_OTHER;
	for (size_t i = 0; i < files->binaries.len && file->match != FILE_SAME_BUILD; i++) {
		enum file_match found = compare(&files->binaries.items[i], file);
		if (found != FILE_OTHER) {
			file->match = found;
			file->binary = i;
		}
	}
}

static bool keep(struct mapped_files *files, struct str *text)
{
	text->data = text->len ? arena_copy(&files->arena, text->data, text->len, 1) : "";
	return text->data != NULL;
}

struct pgokit_error *mapped_files_get(struct mapped_files *files, struct str path,
                                      struct str build_id, size_t *index)
{
	struct mapped_file file = { .path = path, .build_id = build_id };
	struct table_search search = table_search(str_hash(path));

	while (table_next_index(&files->by_path, &search, index))
		if (str_equal(files->items[*index].path, path) &&
		    (!build_id.len || is_same_id(files->items[*index].build_id, build_id)))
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
	struct pgokit_error *err = mapped_files_get(files, path, str_from(""), &index);

	if (err || files->items[index].build_id.len)
		return err;
	struct mapped_file *file = &files->items[index];
	bool was_counted = (file->samples || file->traces) && file->match == FILE_SAME_NAME;
	file->build_id = build_id;
	if (!keep(files, &file->build_id))
		return error_no_memory();
	match(files, file);
	if (was_counted && file->match == FILE_OTHER_BUILD)
		return error_new(ERROR_INVALID,
		                 "build ID mismatch: %s is not the build of %.*s that was recorded",
		                 files->binaries.items[file->binary].binary->path, STR_ARGS(path));
	return NULL;
}

// Returns the file of that kind with the most samples, or NULL if none has any.
static const struct mapped_file *busiest(const struct mapped_files *files, enum file_match kind)
{
	const struct mapped_file *best = NULL;

	FOR_EACH(file, files)
		if (file->match == kind &&
		    file->samples + file->traces > (best ? best->samples + best->traces : 0))
			best = file;
	return best;
}

static struct pgokit_error *mismatch(const struct binary *binary, const struct mapped_file *file)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	buffer_printf(&text, "%" PRIu64 " samples are from %.*s with the ID ",
	              file->samples + file->traces, STR_ARGS(file->path));
	buffer_hex(&text, file->build_id);
	buffer_printf(&text, ", but %s has %s", binary->path, binary->build_id.len ? "" : "none");
	buffer_hex(&text, binary->build_id);
	return text.failed ? error_no_memory()
	                   : error_new(ERROR_INVALID, "build ID mismatch: %.*s",
	                               STR_ARGS(buffer_contents(&text)));
}

struct pgokit_error *mapped_files_check(const struct mapped_files *files,
                                        const struct warnings *warnings)
{
	const struct mapped_file *stale = busiest(files, FILE_OTHER_BUILD);
	const struct mapped_file *other = busiest(files, FILE_OTHER);
	const struct mapped_file *trusted = busiest(files, FILE_SAME_NAME);
	const struct recorded_binary *wanted = files->binaries.items;
	const char *path = wanted->binary->path;
	bool has_samples_inside = wanted->recorded.samples_inside || wanted->recorded.traces_inside;

	if (stale) {
		struct pgokit_error *err = mismatch(wanted->binary, stale);
		if (!has_samples_inside)
			return err;
		warning(warnings, "%s; they are left out", err->message);
		error_free(err);
	}
	if (!has_samples_inside && other)
		return error_new(ERROR_INVALID,
		                 "no samples in %s; most are in %.*s: name the file that ran with "
		                 "--binary, or record for longer",
		                 path, STR_ARGS(other->path));
	if (!has_samples_inside)
		return error_new(ERROR_INVALID, "no samples in %s; record for longer", path);
	if (trusted)
		warning(warnings,
		        "no build ID was recorded for %.*s, so only its name shows that it is %s; "
		        "%s",
		        STR_ARGS(trusted->path), path,
		        wanted->binary->build_id.len ? "perf record --buildid-mmap records one"
		                                     : "link with -Wl,--build-id");
	return NULL;
}

void mapped_files_free(struct mapped_files *files)
{
	free(files->items);
	FOR_EACH(binary, &files->binaries) {
		free(binary->real_path);
		recorded_counts_free(&binary->recorded);
	}
	free(files->binaries.items);
	table_free(&files->by_path);
	arena_free(&files->arena);
}
