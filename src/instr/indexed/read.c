#include <inttypes.h>

#include "format/disk_table.h"
#include "instr/indexed/file.h"
#include "instr/indexed/record.h"

enum {
	ITEM_HEADER_SIZE = 26
}; // at most: the bucket's length, a hash and two sizes

// A name that differs from the one at the same position in the previous file. Such names are looked
// up in batches, so that the pool's lock is taken once for each window of the file.
struct pending_name {
	struct str text; // points into the input window
	uint64_t hash, offset;
	size_t item, first_record, end_record;
};

struct reader {
	struct indexed_file file;
	struct record_decoder decoder;
	struct name_list *recent;
	VECTOR(struct pending_name) pending;
	struct instr_profile *out;
};

static void reader_free(struct reader *reader)
{
	free(reader->pending.items);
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
			                 reader->file.input->path, pending->offset,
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
	return err ? err : input_slide(reader->file.input, len, reader->file.items_end, in);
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
	if ((err = indexed_decode_records(&reader->decoder, &data, name)) || name)
		return err;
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

static struct pgokit_error *read_records(struct reader *reader)
{
	const struct indexed_file *file = &reader->file;
	struct disk_table_reader table = {
		.payload = cursor_new(str_from(""), file->input->path, "records"),
		.items_left = file->item_count,
	};
	struct pgokit_error *err;

	if ((err = input_window(file->input, file->items_start, 0, file->items_end,
	                        &table.payload)))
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

struct pgokit_error *indexed_read(struct input *file, struct name_list *recent,
                                  struct instr_profile *out)
{
	AUTO(reader_free) struct reader reader = { .recent = recent, .out = out };
	struct pgokit_error *err = indexed_file_open(file, &reader.file);

	out->origin = reader.file.origin;
	reader.decoder = (struct record_decoder){ .version = out->origin.version, .out = out };
	if (err || (err = read_records(&reader)))
		return err;
	out->origin.has_records = out->records.len > 0;
	return indexed_file_read_sections(&reader.file, out);
}
