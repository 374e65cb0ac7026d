#include "instr/indexed/lookup.h"

#include <inttypes.h>

#include "format/disk_table.h"

enum {
	ITEM_HEADER_SIZE = 26, // at most: the bucket's length, a hash and two sizes
	MAX_PADDING = 7,       // between the last item and the bucket array
	BUCKETS_PER_READ = 64,
};

struct item {
	uint64_t hash, offset; // the offset is that of the name
	struct str name;
	struct cursor data;
};

// The part of the bucket array that was read last.
struct bucket_array {
	const struct indexed_file *file;
	uint64_t first, len;
	uint8_t bytes[BUCKETS_PER_READ * 8];
};

// A bucket and the empty ones that follow it, and the range of the file that they must fill.
struct span {
	uint64_t bucket, start, end;
	bool is_empty; // all the buckets so far are, so the range must be too
};

struct indexed_lookup indexed_lookup_new(const struct indexed_file *file, struct instr_profile *out)
{
	return (struct indexed_lookup){
		.file = file, .decoder = { .version = file->origin.version, .out = out }
	};
}

static struct pgokit_error *bucket_error(const struct indexed_file *file, uint64_t bucket,
                                         const char *fault, uint64_t offset)
{
	return error_new(
		ERROR_INVALID,
		"%s: hash table at offset %" PRIu64 ": bucket %" PRIu64 " %s offset %" PRIu64,
		file->input->path, file->buckets_start + 8 * bucket, bucket, fault, offset);
}

// `*offset` is 0 for an empty bucket.
static struct pgokit_error *read_bucket_offset(struct bucket_array *array, uint64_t bucket,
                                               uint64_t *offset)
{
	const struct indexed_file *file = array->file;
	struct pgokit_error *err;

	*offset = 0;
	if (bucket - array->first >= array->len) {
		array->first = bucket - bucket % BUCKETS_PER_READ;
		array->len = min_u64(BUCKETS_PER_READ, file->bucket_count - array->first);
		if ((err = input_read(file->input, file->buckets_start + 8 * array->first,
		                      (size_t)array->len * 8, array->bytes)))
			return err;
	}
	*offset = load_u64(array->bytes + 8 * (bucket - array->first), false);
	if (*offset && (*offset < file->items_start || *offset >= file->items_end))
		return bucket_error(file, bucket, "lies outside the records, at", *offset);
	return NULL;
}

// Buckets are written in order and without gaps. So a bucket that claims to be empty, or shorter
// than it is, leaves bytes between its neighbours that nothing accounts for. The span is what lets
// a look-up tell such damage from a function that has no profile.
static struct pgokit_error *find_span(const struct indexed_file *file, uint64_t bucket,
                                      struct span *out)
{
	struct bucket_array array = { .file = file };
	struct pgokit_error *err;

	*out = (struct span){ .bucket = bucket };
	while (!(err = read_bucket_offset(&array, out->bucket, &out->start)) && !out->start &&
	       out->bucket)
		out->bucket--;
	while (!err && !out->end && ++bucket < file->bucket_count)
		err = read_bucket_offset(&array, bucket, &out->end);
	if (err)
		return err;
	out->is_empty = !out->start;
	out->start = out->start ? out->start : file->items_start;
	out->end = out->end ? out->end : file->items_end;
	if (out->end < out->start)
		return bucket_error(file, out->bucket, "starts after the next one, at", out->start);
	return NULL;
}

static struct pgokit_error *split_item(struct cursor *in, uint64_t name_size, uint64_t data_size,
                                       struct item *item)
{
	struct pgokit_error *err;

	item->offset = cursor_offset(in);
	if ((err = cursor_bytes(in, name_size, &item->name)) ||
	    (err = cursor_slice(in, data_size, &item->data)))
		return err;
	return name_size ? NULL : cursor_error(&item->data, "a function has no name");
}

static struct pgokit_error *check_name(const struct item *item)
{
	if (name_hash(item->name) == item->hash)
		return NULL;
	return indexed_name_error(item->data.path, item->offset, item->name);
}

// The caller has checked the name against its hash.
static struct pgokit_error *take_item(struct indexed_lookup *lookup, struct item *item,
                                      bool with_records)
{
	struct name_pool *pool = lookup->decoder.out->names;

	name_pool_lock(pool);
	const struct name *name = name_pool_add(pool, item->name, item->hash);
	name_pool_unlock(pool);
	if (!name)
		return error_no_memory();
	if (!with_records || table_has(&lookup->taken, item->offset))
		return NULL;
	if (!table_include(&lookup->taken, item->offset))
		return error_no_memory();
	return indexed_decode_records(&lookup->decoder, &item->data, name);
}

static struct pgokit_error *load_span(struct indexed_lookup *lookup, const struct span *span,
                                      struct cursor *out)
{
	struct input *input = lookup->file->input;
	size_t size = (size_t)(span->end - span->start);

	lookup->bucket.len = 0;
	char *bytes = buffer_extend(&lookup->bucket, size);
	*out = cursor_new(buffer_contents(&lookup->bucket), input->path, "records");
	out->start_offset = span->start;
	return bytes ? input_read(input, span->start, size, bytes) : error_no_memory();
}

// Every item of the bucket is checked, because any of them could be the wanted one with a damaged
// hash.
static struct pgokit_error *search(struct indexed_lookup *lookup, uint64_t hash, bool with_records)
{
	const struct indexed_file *file = lookup->file;
	uint64_t mask = file->bucket_count - 1, name_size, data_size;
	struct pgokit_error *err;
	struct span span;
	struct cursor in;
	uint16_t len = 0;

	if ((err = find_span(file, hash & mask, &span)) || (err = load_span(lookup, &span, &in)) ||
	    (!span.is_empty && (err = cursor_u16(&in, &len))))
		return err;
	for (; len; len--) {
		struct item item;
		if ((err = cursor_u64(&in, &item.hash)) || (err = cursor_u64(&in, &name_size)) ||
		    (err = cursor_u64(&in, &data_size)) ||
		    (err = split_item(&in, name_size, data_size, &item)) ||
		    (err = check_name(&item)))
			return err;
		if ((item.hash & mask) != span.bucket)
			return bucket_error(file, span.bucket, "has a name of another bucket, at",
			                    item.offset);
		if (item.hash == hash && (err = take_item(lookup, &item, with_records)))
			return err;
	}
	if (cursor_left(&in) > (span.end == file->items_end ? MAX_PADDING : 0))
		return cursor_error(&in, "%zu bytes are in no bucket of the hash table",
		                    cursor_left(&in));
	return NULL;
}

// If the number of buckets is wrong, every search goes to the wrong one. The last bucket shows
// that, because it no longer ends where the items do.
struct pgokit_error *indexed_lookup_check(const struct indexed_file *file)
{
	AUTO(name_pool_free) struct name_pool names = NAME_POOL_INIT;
	struct instr_profile none = { .names = &names };
	AUTO(indexed_lookup_free) struct indexed_lookup lookup = indexed_lookup_new(file, &none);

	if (__builtin_popcountll(file->bucket_count) != 1)
		return error_new(ERROR_INVALID,
		                 "%s: hash table at offset %" PRIu64 ": %" PRIu64
		                 " buckets are not a power of two",
		                 file->input->path, file->items_end, file->bucket_count);
	return search(&lookup, UINT64_MAX, false);
}

struct pgokit_error *indexed_lookup_records(struct indexed_lookup *lookup, uint64_t name_hash)
{
	return search(lookup, name_hash, true);
}

struct pgokit_error *indexed_lookup_targets(struct indexed_lookup *lookup)
{
	const struct instr_profile *profile = lookup->decoder.out;
	struct pgokit_error *err;

	FOR_EACH(record, &profile->records)
		for (size_t i = 0; i < record->shape.sites[VALUE_CALL_TARGET]; i++)
			FOR_EACH(target, instr_record_site(record, VALUE_CALL_TARGET, i))
				if (!name_pool_find_hash(profile->names, target->value) &&
				    (err = search(lookup, target->value, false)))
					return err;
	return NULL;
}

struct pgokit_error *indexed_lookup_scan(struct indexed_lookup *lookup,
                                         bool (*is_wanted)(const void *context, struct str name),
                                         const void *context)
{
	const struct indexed_file *file = lookup->file;
	struct disk_table_reader table = {
		.payload = cursor_new(str_from(""), file->input->path, "records"),
		.items_left = file->item_count,
	};
	struct cursor *in = &table.payload;
	uint64_t end = file->items_end, name_size, data_size;
	struct pgokit_error *err = input_window(file->input, file->items_start, 0, end, in);

	while (!err && table.items_left) {
		struct item item;
		if ((err = input_slide(file->input, ITEM_HEADER_SIZE, end, in)) ||
		    (err = disk_table_next(&table, &item.hash)) ||
		    (err = cursor_u64(in, &name_size)) || (err = cursor_u64(in, &data_size)) ||
		    (err = input_slide(file->input, saturating_add(name_size, data_size), end,
		                       in)) ||
		    (err = split_item(in, name_size, data_size, &item)))
			return err;
		if (is_wanted(context, item.name) && !(err = check_name(&item)))
			err = take_item(lookup, &item, true);
	}
	if (err || (err = input_slide(file->input, MAX_PADDING + 1, end, in)))
		return err;
	return disk_table_check_end(&table);
}

void indexed_lookup_free(struct indexed_lookup *lookup)
{
	table_free(&lookup->taken);
	buffer_free(&lookup->bucket);
}
