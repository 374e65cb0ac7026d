#include "coverage/mapping/records.h"

#include "format/deflate.h"
#include "format/names/name_hash.h"

enum {
	OLDEST_VERSION = 4,
	VERSION_WITH_DIRECTORY = 6,
	NEWEST_VERSION = 7,
	RECORD_HEADER_SIZE = 28,
	TYPICAL_RECORD_SIZE = 64,
};

struct reader {
	struct mapping_records *out;
	const char *object;
	size_t first; // of the object's records in the list
};

static void skip_padding(struct cursor *in)
{
	in->next += min_u64(padding_to_8((uint64_t)(in->next - in->start)), cursor_left(in));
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
		in = cursor_new(buffer_contents(&inflated), in.path, "an inflated list of files");
	if ((err = cursor_need(&in, count)))
		return err;
	if (!(out->items = arena_array(arena, count, sizeof(*out->items))))
		return error_no_memory();
	for (; out->len < count; out->len++) {
		struct str *path = &out->items[out->len];
		if ((err = cursor_leb(&in, &len)) || (err = cursor_bytes(&in, len, path)))
			return err;
		if (memchr(path->data, '\0', path->len))
			return cursor_error(&in, "the name of a source file has a NUL byte");
		if (!(path->data = arena_text(arena, *path)))
			return error_no_memory();
	}
	return NULL;
}

static struct pgokit_error *read_file_list(const struct reader *reader, struct cursor *in)
{
	struct file_list *list = arena_zeroed(&reader->out->arena, 1, sizeof(*list));
	const struct cursor start = *in;
	uint32_t size, version_minus_1;
	struct pgokit_error *err;
	struct cursor paths;

	if (!list)
		return error_no_memory();
	if ((err = cursor_skip(in, 4)) || (err = cursor_u32(in, &size)) ||
	    (err = cursor_skip(in, 4)) || (err = cursor_u32(in, &version_minus_1)))
		return err;
	const unsigned long long version = version_minus_1 + 1ULL;
	if (version < OLDEST_VERSION ||
	    (version > NEWEST_VERSION && !reader->out->tries_newer_versions))
		return cursor_error(&start,
		                    "the coverage mapping has version %llu, and pgokit reads "
		                    "versions %d to %d, which LLVM 11 to 23 write",
		                    version, OLDEST_VERSION, NEWEST_VERSION);
	if ((err = cursor_slice(in, size, &paths)) ||
	    (err = read_paths(paths, &reader->out->arena, list)))
		return err;
	list->has_directory = version >= VERSION_WITH_DIRECTORY;
	list->key = name_hash((struct str){ (const char *)paths.next, size });
	return table_has(&reader->out->file_lists, list->key) ||
	                       table_add(&reader->out->file_lists, list->key, list)
	               ? NULL
	               : error_no_memory();
}

struct cursor mapping_record_cursor(const struct mapping_record *record)
{
	struct cursor in = cursor_new(record->bytes, record->object, "__llvm_covfun");

	in.start_offset = record->offset;
	return in;
}

// Clang's record for a function that a unit declares inline and never uses. It has one file, no
// expressions, and one region, whose counter is zero.
static bool is_dummy(const struct mapping_record *record)
{
	struct cursor in = mapping_record_cursor(record);
	struct pgokit_error *err = NULL;
	uint64_t words[5];

	if (record->hash)
		return false;
	for (size_t i = 0; !err && i < ARRAY_LEN(words); i++)
		err = cursor_leb(&in, &words[i]);
	const bool is_whole = !err;
	error_free(err); // Decoding the record reports it.
	return is_whole && words[0] == 1 && words[2] == 0 && words[3] == 1 && words[4] % 4 == 0;
}

static uint64_t name_key(const void *records, size_t index)
{
	return ((const struct mapping_record *)records)[index].name_hash;
}

static bool add_record(const struct reader *reader, const struct mapping_record *record)
{
	struct mapping_records *out = reader->out;
	const size_t len = out->list.len - reader->first;
	struct mapping_record *earlier = NULL;

	if (!VECTOR_RESERVE(&out->list, out->list.len + 1))
		return false;
	struct mapping_record *own = out->list.items + reader->first;
	if (!index_table_has_room(&out->by_name, len + 1) &&
	    !index_table_reserve(&out->by_name, len + 1, own, len, name_key))
		return false;
	struct index_search search = index_table_search(&out->by_name, record->name_hash);
	for (size_t index; index_table_next(&out->by_name, &search, &index);)
		if (own[index].name_hash == record->name_hash && (!earlier || own[index].hash))
			earlier = &own[index];
	if (earlier && is_dummy(earlier) && !is_dummy(record)) {
		*earlier = *record;
	} else if (!earlier || (!earlier->hash && record->hash)) {
		index_table_put(&out->by_name, search, len);
		out->list.items[out->list.len++] = *record;
	}
	return true;
}

static struct pgokit_error *read_record(const struct reader *reader, struct cursor *in)
{
	const struct cursor start = *in;
	struct pgokit_error *err = cursor_skip(in, RECORD_HEADER_SIZE);

	if (err)
		return err;
	struct mapping_record record = {
		.name_hash = load_u64(start.next, in->big_endian),
		.hash = load_u64(start.next + 12, in->big_endian),
		.files = table_get(&reader->out->file_lists,
		                   load_u64(start.next + 20, in->big_endian)),
		.offset = cursor_offset(in),
		.object = reader->object,
	};
	if ((err = cursor_bytes(in, load_u32(start.next + 8, in->big_endian), &record.bytes)))
		return err;
	if (!record.files)
		return cursor_error(&start, "a function refers to a list of files that is missing");
	return add_record(reader, &record) ? NULL : error_no_memory();
}

static struct pgokit_error *
read_sections(const struct reader *reader, const struct elf_object *object,
              enum coverage_section kind,
              struct pgokit_error *(*read_item)(const struct reader *, struct cursor *))
{
	struct pgokit_error *err;
	struct cursor in;

	FOR_EACH(section, &object->sections) {
		if (section->kind != kind)
			continue;
		if ((err = elf_copy_section(object, section, &reader->out->arena, &in)))
			return err;
		for (; cursor_left(&in); skip_padding(&in))
			if ((err = read_item(reader, &in)))
				return err;
	}
	return NULL;
}

struct pgokit_error *mapping_records_read(const struct elf_object *object,
                                          struct mapping_records *out)
{
	const struct reader reader = { out, arena_text(&out->arena, str_from(object->name)),
		                       out->list.len };
	struct pgokit_error *err;

	if (!reader.object)
		return error_no_memory();
	// Clearing a table costs its whole size, which a large member of an archive would make
	// every later member pay.
	table_free(&out->file_lists);
	index_table_free(&out->by_name);
	uint64_t size = 0;
	FOR_EACH(section, &object->sections)
		size += section->kind == SECTION_RECORDS ? section->size : 0;
	if (!index_table_reserve(&out->by_name, (size_t)size / TYPICAL_RECORD_SIZE, NULL, 0,
	                         name_key))
		return error_no_memory();
	if ((err = read_sections(&reader, object, SECTION_FILE_LISTS, read_file_list)))
		return err;
	return read_sections(&reader, object, SECTION_RECORDS, read_record);
}

void mapping_records_reset(struct mapping_records *records)
{
	records->list.len = 0;
	arena_reset(&records->arena);
}

void mapping_records_free(struct mapping_records *records)
{
	free(records->list.items);
	arena_free(&records->arena);
	table_free(&records->file_lists);
	index_table_free(&records->by_name);
}
