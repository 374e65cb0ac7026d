#include "instr/indexed/scan.h"

#include "format/disk_table.h"

enum {
	BATCH_SIZE = 128 << 10,
	ITEM_HEADER_SIZE = INDEXED_ITEM_HEADER_SIZE,
	PREFETCH_DISTANCE = 8,
	PREFETCH_BYTES = 768,
};

struct scan {
	const struct indexed_file *file;
	const struct indexed_visitor *visitor;
	void *context;

	// Where the next batch starts.
	uint64_t offset, items_left;
	uint16_t left_in_bucket;
};

struct cursor indexed_batch_cursor(const struct indexed_batch *batch,
                                   const struct indexed_file *file)
{
	struct cursor in = cursor_new(buffer_contents(&batch->bytes), file->input->path, "records");

	in.start_offset = batch->offset;
	return in;
}

static struct pgokit_error *read_bytes(const struct scan *scan, uint64_t size,
                                       struct indexed_batch *batch)
{
	size = min_u64(size, scan->file->items_end - scan->offset);
	batch->offset = scan->offset;
	batch->bytes.len = 0;
	if (size > SIZE_MAX / 2 ||
	    !buffer_reserve(&batch->bytes, (size_t)size + INDEXED_BATCH_SLACK))
		return error_no_memory();
	batch->bytes.len = (size_t)size;
	return input_read(scan->file->input, scan->offset, (size_t)size, batch->bytes.data);
}

// Takes the items that lie whole in the batch's bytes, up to the first that is damaged.
static bool take_items(struct scan *scan, struct indexed_batch *batch)
{
	const uint8_t *start = (const uint8_t *)batch->bytes.data, *next = start;
	const uint8_t *end = start + batch->bytes.len;
	size_t most = (size_t)min_u64(scan->items_left, batch->bytes.len / ITEM_HEADER_SIZE),
	       len = 0;
	uint16_t left_in_bucket = scan->left_in_bucket;

	if (!VECTOR_RESERVE(&batch->items, most))
		return false;
	for (; len < most && end - next > ITEM_HEADER_SIZE; len++) {
		// Whether a bucket starts here is unpredictable, so it is decided without a branch.
		bool starts_bucket = !left_in_bucket;
		const uint8_t *item = next + starts_bucket * sizeof(uint16_t);
		uint16_t left = left_in_bucket | (load_u16(next, false) & -(uint16_t)starts_bucket);
		uint64_t name_size = load_u64(item + 8, false),
			 data_size = load_u64(item + 16, false);
		uint64_t size =
			saturating_add(saturating_add(name_size, data_size), ITEM_HEADER_SIZE);
		if (!left || !name_size || size > (size_t)(end - item))
			break;
		// Each item's place depends on the one before, so a cache miss would stall them
		// all.
		for (size_t line = 0; line < 4; line++)
			__builtin_prefetch(
				item + min_u64(PREFETCH_BYTES + line * 64, (size_t)(end - item)));
		batch->items.items[len] = item;
		left_in_bucket = left - 1;
		next = item + size;
	}
	batch->items.len = len;
	scan->offset += (uint64_t)(next - start);
	scan->items_left -= len;
	scan->left_in_bucket = left_in_bucket;
	return true;
}

// Finds out why not even the first item could be taken. If it is only longer than the batch,
// `*size` is set to the number of bytes that hold it.
static struct pgokit_error *measure_first_item(const struct scan *scan,
                                               const struct indexed_batch *batch, uint64_t *size)
{
	struct disk_table_reader table = { indexed_batch_cursor(batch, scan->file),
		                           scan->items_left, scan->left_in_bucket };
	struct cursor *in = &table.payload;
	uint64_t hash, sizes[2];
	struct pgokit_error *err;

	if ((err = disk_table_next(&table, &hash)) || (err = cursor_u64(in, &sizes[0])) ||
	    (err = cursor_u64(in, &sizes[1])))
		return err;
	uint64_t end = cursor_offset(in);
	for (size_t i = 0; i < ARRAY_LEN(sizes); end += sizes[i++])
		if (sizes[i] > scan->file->items_end - end)
			return error_truncated(in->path, in->section, end, sizes[i],
			                       scan->file->items_end - end);
	*size = end - scan->offset;
	return sizes[0] ? NULL : cursor_error(in, "a function has no name");
}

static struct pgokit_error *check_end(const struct scan *scan)
{
	struct cursor in = cursor_new(str_from(""), scan->file->input->path, "records");

	in.start_offset = scan->offset;
	return disk_table_check_rest(&in, scan->left_in_bucket,
	                             scan->file->items_end - scan->offset);
}

static struct pgokit_error *claim(void *context, void *address, bool *is_found)
{
	struct scan *scan = context;
	struct indexed_batch *batch = address;
	struct pgokit_error *err;

	if (!(*is_found = scan->items_left > 0))
		return check_end(scan);
	for (uint64_t size = BATCH_SIZE;;) {
		if ((err = read_bytes(scan, size, batch)))
			return err;
		if (!take_items(scan, batch))
			return error_no_memory();
		if (batch->items.len || (err = measure_first_item(scan, batch, &size)))
			return err;
	}
}

static struct pgokit_error *decode_items(const struct indexed_file *file,
                                         struct indexed_batch *batch)
{
	const uint32_t version = file->origin.version;
	struct cursor in = indexed_batch_cursor(batch, file);
	struct indexed_record named;
	struct pgokit_error *err;

	FOR_EACH(item, &batch->items) {
		indexed_item_open(*item, &in, &named);
		do {
			if (!VECTOR_RESERVE(&batch->records, batch->records.len + 1))
				return error_no_memory();
			struct indexed_record *record = &batch->records.items[batch->records.len++];
			record->name_text = named.name_text;
			record->name_hash = named.name_hash;
			if ((err = indexed_record_locate(&in, version, record)))
				return err;
		} while (cursor_left(&in));
	}
	return NULL;
}

static struct pgokit_error *prepare(void *context, void *address)
{
	const struct scan *scan = context;
	struct indexed_batch *batch = address;

	batch->records.len = 0;
	struct pgokit_error *err =
		scan->visitor->decodes_items ? NULL : decode_items(scan->file, batch);
	return err ? err : scan->visitor->prepare(scan->context, batch);
}

static struct pgokit_error *commit(void *context, void *batch)
{
	const struct scan *scan = context;

	return scan->visitor->commit(scan->context, batch);
}

struct pgokit_error *indexed_scan(const struct indexed_file *file,
                                  const struct indexed_visitor *visitor, void *context,
                                  struct spare_threads *spare)
{
	const struct pool_stages stages = { claim, prepare, commit, visitor->batch_size,
		                            visitor->release };
	struct scan scan = { file, visitor, context, file->items_start, file->item_count, 0 };
	AUTO(thread_loan_return) struct thread_loan loan =
		thread_loan_take(spare, file->items_end - file->items_start);

	return pool_run_in_order(loan.threads, &stages, &scan);
}

// A name is hashed once, however many records it has.
static bool repeats_name(const struct indexed_batch *batch, size_t record)
{
	const struct indexed_record *records = batch->records.items;

	return record && records[record].name_text.data == records[record - 1].name_text.data;
}

struct pgokit_error *indexed_batch_check_names(struct indexed_batch *batch,
                                               const struct indexed_file *file)
{
	size_t len = 0;

	if (!VECTOR_RESERVE(&batch->unchecked_names, batch->records.len) ||
	    !VECTOR_RESERVE(&batch->hashes, batch->records.len))
		return error_no_memory();
	struct str *names = batch->unchecked_names.items;
	for (size_t i = 0; i < batch->records.len; i++)
		if (!repeats_name(batch, i))
			names[len++] = batch->records.items[i].name_text;
	name_hash_many(names, len, batch->hashes.items);
	for (size_t i = 0; i < len; i++)
		if (batch->hashes.items[i] != load_u64(names[i].data - ITEM_HEADER_SIZE, false))
			return indexed_name_error(
				file->input->path,
				batch->offset + (uint64_t)(names[i].data - batch->bytes.data),
				names[i]);
	return NULL;
}

bool indexed_batch_intern_names(const struct indexed_batch *batch, const struct indexed_file *file,
                                struct name_pool *pool, const struct name **names)
{
	const struct indexed_record *records = batch->records.items;

	name_pool_lock(pool);
	bool ok = name_pool_reserve(pool, (size_t)file->item_count);
	for (size_t i = 0; ok && i < batch->records.len; i++) {
		if (i + PREFETCH_DISTANCE < batch->records.len)
			index_table_prefetch(&pool->by_hash,
			                     records[i + PREFETCH_DISTANCE].name_hash);
		names[i] = repeats_name(batch, i) ? names[i - 1]
		                                  : name_pool_add(pool, records[i].name_text,
		                                                  records[i].name_hash);
		ok = names[i] != NULL;
	}
	name_pool_unlock(pool);
	return ok;
}

void indexed_batch_free(void *address)
{
	struct indexed_batch *batch = address;

	free(batch->records.items);
	buffer_free(&batch->bytes);
	free((void *)batch->items.items);
	free(batch->unchecked_names.items);
	free(batch->hashes.items);
}
