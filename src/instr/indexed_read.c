#include <inttypes.h>

#include "format/disk_table.h"
#include "format/names/name_blob.h"
#include "instr/indexed.h"
#include "instr/sections.h"

enum {
	HEADER_WORDS = 4,      // before the offsets: magic, version, unused, hash type
	ITEM_HEADER_SIZE = 26, // at most: the bucket's length, a hash and two sizes
	COUNTERS_IN_BLOCK = 8192,
};

// A name that differs from the one at the same position in the previous file. Such names are looked
// up in batches, so that the pool's lock is taken once for each window of the file.
struct pending_name {
	struct str text; // points into the input window
	uint64_t hash, offset;
	size_t item, first_record, end_record;
};

struct reader {
	struct input *file;
	uint32_t version;
	uint64_t offsets[INDEXED_SECTION_COUNT];
	struct name_list *recent;
	VECTOR(struct pending_name) pending;
	// The unused part of the current block of counters. Records get their counters from a
	// shared block so that a merge can add those of adjacent records in one loop.
	uint64_t *next_counter;
	size_t counters_left;
	struct instr_profile *out;
};

static void reader_free(struct reader *reader)
{
	free(reader->pending.items);
}

// Views at least `len` bytes from `offset`, if the file has them.
static struct pgokit_error *view(const struct reader *reader, uint64_t offset, uint64_t len,
                                 const char *section, struct cursor *out)
{
	*out = cursor_new(str_from(""), reader->file->path, section);
	return input_window(reader->file, offset, len, reader->file->size, out);
}

// Fails unless the file has `size` more bytes after the cursor. They need not be in the window.
static struct pgokit_error *need_in_file(const struct reader *reader, const struct cursor *in,
                                         uint64_t size)
{
	uint64_t offset = cursor_offset(in), rest = reader->file->size - offset;

	return size <= rest ? NULL : error_truncated(in->path, in->section, offset, size, rest);
}

static struct pgokit_error *skip_summary(const struct reader *reader, struct cursor *in)
{
	struct pgokit_error *err;
	uint64_t fields, cutoffs;

	in->section = "summary";
	if ((err = input_slide(reader->file, 16, reader->file->size, in)) ||
	    (err = cursor_u64(in, &fields)) || (err = cursor_u64(in, &cutoffs)))
		return err;
	uint64_t size =
		saturating_add(saturating_multiply(fields, 8), saturating_multiply(cutoffs, 24));
	err = input_slide(reader->file, size, reader->file->size, in);
	return err ? err : cursor_skip(in, size);
}

// Leaves the cursor at the first record.
static struct pgokit_error *read_header(struct reader *reader, struct cursor *in)
{
	struct instr_origin *origin = &reader->out->origin;
	struct pgokit_error *err;
	uint64_t words[HEADER_WORDS];

	if ((err = view(reader, 0, 0, "header", in)) ||
	    (err = cursor_u64s(in, words, ARRAY_LEN(words))) ||
	    (err = version_word_split(words[1], in->path, &origin->version, &origin->flags)))
		return err;
	reader->version = origin->version;
	if (origin->version < 1 || origin->version > INDEXED_NEWEST)
		return error_new(ERROR_UNSUPPORTED,
		                 "%s: unsupported indexed profile version %" PRIu32
		                 "; pgokit reads indexed versions 1 to %d",
		                 in->path, origin->version, INDEXED_NEWEST);
	if (words[3] != 0)
		return cursor_error(in, "expected hash type 0 (MD5), found %" PRIu64, words[3]);
	if ((err = cursor_u64s(in, reader->offsets, indexed_section_count(origin->version))) ||
	    origin->version < INDEXED_SUMMARY || (err = skip_summary(reader, in)))
		return err;
	return origin->flags & INSTR_CONTEXT_SENSITIVE ? skip_summary(reader, in) : NULL;
}

static struct pgokit_error *read_counters(struct reader *reader, struct cursor *in,
                                          struct instr_record *record)
{
	size_t len = cursor_left(in) / 8;
	struct pgokit_error *err;

	if (reader->version >= INDEXED_RECORD_LISTS && (err = cursor_count(in, 8, &len)))
		return err;
	if (!len || len > UINT32_MAX)
		return cursor_error(in, "a function cannot have %zu counters", len);
	if (len > reader->counters_left) {
		reader->counters_left = (size_t)max_u64(len, COUNTERS_IN_BLOCK);
		reader->next_counter = arena_array(&reader->out->arena, reader->counters_left, 8);
		if (!reader->next_counter)
			return error_no_memory();
	}
	record->counters = reader->next_counter;
	reader->next_counter += len;
	reader->counters_left -= len;
	record->shape.counters = (uint32_t)len;
	return cursor_u64s(in, record->counters, len);
}

static struct pgokit_error *read_bitmap(struct reader *reader, struct cursor *in,
                                        struct instr_record *record)
{
	bool is_packed = reader->version >= INDEXED_PACKED_BITMAPS;
	size_t stride = is_packed ? 1 : 8;
	struct pgokit_error *err;
	size_t len, uniformity;

	if ((err = cursor_count(in, stride, &len)))
		return err;
	if (len > UINT32_MAX)
		return cursor_error(in, "a function cannot have %zu bitmap bytes", len);
	if (len && !(record->bitmap = arena_array(&reader->out->arena, len, 1)))
		return error_no_memory();
	record->shape.bitmap_bytes = (uint32_t)len;
	for (size_t i = 0; i < len; i++)
		record->bitmap[i] = in->next[i * stride];
	if ((err = cursor_skip(in, len * stride + padding_to_8(len * stride))) || !is_packed ||
	    (err = cursor_count(in, 1, &uniformity)))
		return err;
	reader->out->origin.has_gpu_uniformity |= uniformity > 0;
	return cursor_skip(in, uniformity + padding_to_8(uniformity));
}

static struct pgokit_error *read_record(struct reader *reader, struct cursor *in,
                                        const struct name *name)
{
	struct instr_profile *out = reader->out;
	struct pgokit_error *err;

	if (!VECTOR_PUSH(&out->records, (struct instr_record){ .name = name }))
		return error_no_memory();
	struct instr_record *record = &out->records.items[out->records.len - 1];
	if ((err = cursor_u64(in, &record->hash)) || (err = read_counters(reader, in, record)) ||
	    (reader->version >= INDEXED_BITMAPS && (err = read_bitmap(reader, in, record))) ||
	    reader->version < INDEXED_VALUES)
		return err;
	return value_data_read(in, &out->arena, &record->shape, &record->sites);
}

// Interns the pending names and fills them into their records. The caller holds the pool's lock,
// even while names are hashed: when several threads start on files of one program, only the first
// then computes each MD5, and the others find the name in the pool.
static struct pgokit_error *resolve_names(struct reader *reader)
{
	struct name_pool *pool = reader->out->names;

	if (!table_reserve(&pool->by_hash, reader->recent->len))
		return error_no_memory();
	FOR_EACH(pending, &reader->pending) {
		const struct name *name = name_pool_find(pool, pending->text, pending->hash);
		if (!name && name_hash(pending->text) != pending->hash)
			return error_new(ERROR_INVALID,
			                 "%s: records at offset %" PRIu64
			                 ": the name %.*s does not match its hash",
			                 reader->file->path, pending->offset,
			                 STR_ARGS(pending->text));
		if (!name && !(name = name_pool_add(pool, pending->text, pending->hash)))
			return error_no_memory();
		reader->recent->items[pending->item] = name;
		for (size_t i = pending->first_record; i < pending->end_record; i++)
			reader->out->records.items[i].name = name;
	}
	return NULL;
}

static struct pgokit_error *flush_names(struct reader *reader)
{
	if (!reader->pending.len)
		return NULL;
	name_pool_lock(reader->out->names);
	struct pgokit_error *err = resolve_names(reader);
	name_pool_unlock(reader->out->names);
	reader->pending.len = 0;
	return err;
}

// Moves the window if it holds fewer than `len` more bytes of the table's items. Pending names
// point into the window, so they are resolved first.
static inline struct pgokit_error *slide(struct reader *reader, uint64_t len, struct cursor *in)
{
	if (len <= cursor_left(in))
		return NULL;
	struct pgokit_error *err = flush_names(reader);
	return err ? err
	           : input_slide(reader->file, len, reader->offsets[INDEXED_SECTION_TABLE], in);
}

static struct pgokit_error *read_item(struct reader *reader, struct disk_table_reader *table,
                                      size_t item)
{
	struct pending_name found = { .item = item, .first_record = reader->out->records.len };
	struct cursor *in = &table->payload;
	uint64_t key_size, data_size;
	struct pgokit_error *err;
	struct cursor data;

	if ((err = slide(reader, ITEM_HEADER_SIZE, in)) ||
	    (err = disk_table_next(table, &found.hash)) || (err = cursor_u64(in, &key_size)) ||
	    (err = cursor_u64(in, &data_size)) ||
	    (err = slide(reader, saturating_add(key_size, data_size), in)) ||
	    (err = cursor_bytes(in, key_size, &found.text)) ||
	    (err = cursor_slice(in, data_size, &data)))
		return err;
	if (!key_size)
		return cursor_error(&data, "a function has no name");
	const struct name *name = item < reader->recent->len ? reader->recent->items[item] : NULL;
	if (name && (name->hash != found.hash || !str_equal(name_str(name), found.text)))
		name = NULL;
	do {
		if ((err = read_record(reader, &data, name)))
			return err;
	} while (cursor_left(&data));
	if (name)
		return NULL;
	found.end_record = reader->out->records.len;
	found.offset = cursor_offset(in) - data_size - key_size;
	return VECTOR_PUSH(&reader->pending, found) ? NULL : error_no_memory();
}

static void prefetch_name(const struct name_list *names, size_t item)
{
	if (item < names->len && names->items[item]) {
		__builtin_prefetch(names->items[item]);
		__builtin_prefetch((const char *)names->items[item] + 64);
	}
}

// Like disk_table_open(), but reads neither the buckets nor more than a window of the items.
static struct pgokit_error *open_table(const struct reader *reader, uint64_t start,
                                       struct disk_table_reader *out)
{
	uint64_t end = reader->offsets[INDEXED_SECTION_TABLE], buckets;
	struct cursor *in = &out->payload;
	struct pgokit_error *err;

	if ((err = view(reader, end, 0, "hash table", in)) || (err = cursor_u64(in, &buckets)) ||
	    (err = cursor_u64(in, &out->items_left)) ||
	    (err = need_in_file(reader, in, saturating_multiply(buckets, 8))))
		return err;
	if (start > end || out->items_left > (end - start) / 8)
		return cursor_error(
			in, "%" PRIu64 " items do not fit between offset %" PRIu64 " and here",
			out->items_left, start);
	in->section = "records";
	return input_window(reader->file, start, 0, end, in);
}

static struct pgokit_error *read_records(struct reader *reader, uint64_t start)
{
	struct disk_table_reader table = { 0 };
	struct pgokit_error *err;

	if ((err = open_table(reader, start, &table)))
		return err;
	size_t item_count = (size_t)table.items_left;
	if (!VECTOR_RESERVE(&reader->out->records, item_count))
		return error_no_memory();
	while (reader->recent->len < item_count)
		if (!VECTOR_PUSH(reader->recent, NULL))
			return error_no_memory();
	for (size_t item = 0; item < item_count; item++) {
		prefetch_name(reader->recent, item + 8);
		if ((err = read_item(reader, &table, item)))
			return err;
	}
	// Extend the window to the end of the items. This also resolves the last pending names.
	err = slide(reader, UINT64_MAX, &table.payload);
	return err ? err : disk_table_check_end(&table);
}

// Opens a section that starts with its size in bytes. An absent section yields an empty cursor.
static struct pgokit_error *open_section(const struct reader *reader, enum indexed_section section,
                                         const char *title, struct cursor *out)
{
	struct cursor in = cursor_new(str_from(""), reader->file->path, title);
	struct pgokit_error *err;
	uint64_t size = 0;

	if (reader->offsets[section] &&
	    ((err = view(reader, reader->offsets[section], 0, title, &in)) ||
	     (err = cursor_u64(&in, &size)) ||
	     (err = input_slide(reader->file, size, reader->file->size, &in))))
		return err;
	return cursor_slice(&in, size, out);
}

static struct pgokit_error *read_traces(struct reader *reader)
{
	struct instr_profile *out = reader->out;
	struct pgokit_error *err;
	struct cursor in;
	size_t count;

	if (!(out->origin.flags & INSTR_TEMPORAL) || !reader->offsets[INDEXED_SECTION_TRACES])
		return NULL;
	if ((err = view(reader, reader->offsets[INDEXED_SECTION_TRACES], UINT64_MAX,
	                "temporal traces", &in)) ||
	    (err = cursor_count(&in, 16, &count)) || (err = cursor_u64(&in, &out->traces_seen)))
		return err;
	for (; count; count--) {
		struct instr_trace trace;
		if ((err = cursor_u64(&in, &trace.weight)) ||
		    (err = cursor_count(&in, 8, &trace.len)))
			return err;
		trace.name_hashes = arena_array(&out->arena, trace.len, sizeof(uint64_t));
		if (!trace.name_hashes || !VECTOR_PUSH(&out->traces, trace))
			return error_no_memory();
		if ((err = cursor_u64s(&in, trace.name_hashes, trace.len)))
			return err;
	}
	return NULL;
}

struct pgokit_error *indexed_read(struct input *file, struct name_list *recent,
                                  struct instr_profile *out)
{
	AUTO(reader_free) struct reader reader = { .file = file, .recent = recent, .out = out };
	struct cursor header, ids, vtable_names;
	struct pgokit_error *err;

	out->origin =
		(struct instr_origin){ .format = INSTR_FORMAT_INDEXED, .declares_level = true };
	if ((err = read_header(&reader, &header)) ||
	    (err = read_records(&reader, cursor_offset(&header))) ||
	    (err = open_section(&reader, INDEXED_SECTION_BINARY_IDS, "binary IDs", &ids)) ||
	    (err = binary_ids_read(&ids, true, out)) ||
	    (err = open_section(&reader, INDEXED_SECTION_VTABLE_NAMES, "vtable names",
	                        &vtable_names)) ||
	    (err = name_blob_read(&vtable_names, out->names, NULL, &out->vtable_names)))
		return err;
	out->origin.has_records = out->records.len > 0;
	out->origin.has_binary_ids = out->binary_ids.len > 0;
	return read_traces(&reader);
}

struct pgokit_error *indexed_read_memprof(struct input *file, const struct instr_origin *origin,
                                          struct memprof_indexed_header *header,
                                          struct memprof_profile *out)
{
	struct pgokit_error *err;
	struct str bytes;

	if (!(origin->flags & INSTR_MEMPROF) || origin->version < INDEXED_MEMPROF)
		return NULL;
	if ((err = input_contents(file, &bytes)))
		return err;
	struct cursor in = cursor_new(bytes, file->path, "MemProf");
	uint64_t offset =
		load_u64(bytes.data + 8 * (size_t)(HEADER_WORDS + INDEXED_SECTION_MEMPROF), false);
	return offset ? memprof_indexed_read(&in, offset, header, out) : NULL;
}
