#include "coverage/mapping.h"

#include "format/deflate.h"
#include "format/names/names.h"

enum {
	// From this value of the version field on, a file list starts with the compilation
	// directory.
	VERSION_WITH_DIRECTORY = 5
};

// The source files of one translation unit.
struct file_list {
	struct str *items;
	size_t len;
	bool has_directory;
};

static struct pgokit_error *open_section(struct binary *binary, const char *name,
                                         struct cursor *out)
{
	struct binary_section section = binary_find_section(binary, name);
	struct str bytes = str_from("");
	struct pgokit_error *err =
		section.size ? binary_read_section(binary, section, &bytes) : NULL;

	*out = cursor_new(bytes, binary->path, name);
	out->big_endian = binary->big_endian;
	return err;
}

static void skip_padding(struct cursor *in)
{
	in->next += min_u64(padding_to_8(cursor_offset(in)), cursor_left(in));
}

static struct pgokit_error *read_paths(struct cursor in, struct arena *arena, struct file_list *out)
{
	AUTO(buffer_free) struct buffer inflated = { 0 };
	uint64_t count, plain_size, packed_size, len;
	struct pgokit_error *err;

	if ((err = cursor_leb(&in, &count)) || (err = cursor_leb(&in, &plain_size)) ||
	    (err = cursor_leb(&in, &packed_size)) ||
	    (packed_size && (err = deflate_read(&in, packed_size, plain_size, &inflated))))
		return err;
	if (packed_size)
		in = cursor_new(buffer_contents(&inflated), in.path, in.section);
	if ((err = cursor_need(&in, count)))
		return err;
	if (!(out->items = arena_array(arena, count, sizeof(*out->items))))
		return error_no_memory();
	for (; out->len < count; out->len++) {
		struct str *path = &out->items[out->len];
		if ((err = cursor_leb(&in, &len)) || (err = cursor_bytes(&in, len, path)))
			return err;
		if (!(path->data = arena_copy(arena, path->data, path->len, 1)))
			return error_no_memory();
	}
	return NULL;
}

static struct pgokit_error *read_file_list(struct cursor *in, struct coverage_map *map)
{
	struct file_list *list = arena_zeroed(&map->arena, 1, sizeof(*list));
	struct pgokit_error *err;
	struct cursor paths;
	uint32_t size, version;

	if (!list)
		return error_no_memory();
	if ((err = cursor_skip(in, 4)) || (err = cursor_u32(in, &size)) ||
	    (err = cursor_skip(in, 4)) || (err = cursor_u32(in, &version)) ||
	    (err = cursor_slice(in, size, &paths)) || (err = read_paths(paths, &map->arena, list)))
		return err;
	list->has_directory = version >= VERSION_WITH_DIRECTORY;
	// A function record refers to its file list by the MD5 of the list's encoded bytes.
	uint64_t key = name_hash((struct str){ (const char *)paths.next, size });
	return table_add(&map->file_lists, key, list) ? NULL : error_no_memory();
}

static struct pgokit_error *skip_numbers(struct cursor *in, uint64_t count)
{
	struct pgokit_error *err = NULL;

	for (uint64_t unused; !err && count; count--)
		err = cursor_leb(in, &unused);
	return err;
}

// Reads the file and line where a function starts. A function's mapping lists its files, then its
// counter expressions with two operands each, and then each file's regions. A region starts with
// its counter and its line, and the first region covers the whole function body.
static struct pgokit_error *read_start_location(struct cursor in, const struct file_list *files,
                                                struct covered_function *out)
{
	uint64_t file_count, file, expressions, regions, line;
	struct pgokit_error *err;

	if ((err = cursor_leb(&in, &file_count)) || !file_count || (err = cursor_leb(&in, &file)) ||
	    (err = skip_numbers(&in, file_count - 1)) || (err = cursor_leb(&in, &expressions)) ||
	    (err = skip_numbers(&in, saturating_multiply(expressions, 2))) ||
	    (err = cursor_leb(&in, &regions)) || !regions || (err = skip_numbers(&in, 1)) ||
	    (err = cursor_leb(&in, &line)))
		return err;
	if (!files || file >= files->len)
		return cursor_error(&in, "a function is in a file that is not listed");
	out->file = files->items[file];
	out->line = (uint32_t)line;
	if (files->has_directory)
		out->directory = files->items[0];
	return NULL;
}

static struct pgokit_error *read_function(struct cursor *in, struct coverage_map *map)
{
	struct covered_function function = { .directory = str_from(""), .file = str_from("") };
	struct pgokit_error *err;
	struct cursor mapping;
	uint64_t files;
	uint32_t size;
	size_t index;

	if ((err = cursor_u64(in, &function.name_hash)) || (err = cursor_u32(in, &size)) ||
	    (err = cursor_u64(in, &function.hash)) || (err = cursor_u64(in, &files)) ||
	    (err = cursor_slice(in, size, &mapping)) ||
	    table_get_index(&map->by_name, function.name_hash, &index) ||
	    (err = read_start_location(mapping, table_get(&map->file_lists, files), &function)))
		return err;
	return table_add_index(&map->by_name, function.name_hash, map->functions.len) &&
	                       VECTOR_PUSH(&map->functions, function)
	               ? NULL
	               : error_no_memory();
}

struct pgokit_error *coverage_map_read(struct binary *binary, struct coverage_map *out)
{
	struct cursor files, functions;
	struct pgokit_error *err;

	if ((err = open_section(binary, "__llvm_covfun", &functions)) || !cursor_left(&functions) ||
	    (err = open_section(binary, "__llvm_covmap", &files)))
		return err;
	for (; !err && cursor_left(&files); skip_padding(&files))
		err = read_file_list(&files, out);
	for (; !err && cursor_left(&functions); skip_padding(&functions))
		err = read_function(&functions, out);
	return err;
}

const struct covered_function *coverage_map_find(const struct coverage_map *map, uint64_t name_hash)
{
	size_t index;

	return table_get_index(&map->by_name, name_hash, &index) ? &map->functions.items[index]
	                                                         : NULL;
}

void coverage_map_free(struct coverage_map *map)
{
	free(map->functions.items);
	table_free(&map->by_name);
	table_free(&map->file_lists);
	arena_free(&map->arena);
}
