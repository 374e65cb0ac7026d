#include "format/disk_table.h"

#include <inttypes.h>

struct pgokit_error *disk_table_open(const struct cursor *file, uint64_t payload_offset,
                                     uint64_t buckets_offset, struct disk_table_reader *out)
{
	struct cursor in = *file;
	uint64_t bucket_count, item_count;
	struct pgokit_error *err;

	*out = (struct disk_table_reader){ 0 };
	if ((err = cursor_seek(&in, buckets_offset, "hash table")) ||
	    (err = cursor_u64(&in, &bucket_count)) || (err = cursor_u64(&in, &item_count)) ||
	    (err = cursor_need_items(&in, bucket_count, sizeof(uint64_t))))
		return err;
	if (payload_offset > buckets_offset)
		return cursor_error(&in, "it lies before its items, at %" PRIu64, payload_offset);
	if ((err = cursor_seek(&in, payload_offset, "records")) ||
	    (err = cursor_slice(&in, buckets_offset - payload_offset, &out->payload)) ||
	    (err = cursor_need_items(&out->payload, item_count, sizeof(uint64_t))))
		return err;
	out->items_left = item_count;
	return NULL;
}

struct pgokit_error *disk_table_next(struct disk_table_reader *table, uint64_t *hash)
{
	struct pgokit_error *err;

	*hash = 0;
	if (!table->left_in_bucket && (err = cursor_u16(&table->payload, &table->left_in_bucket)))
		return err;
	if (!table->left_in_bucket)
		return cursor_error(&table->payload,
		                    "an empty bucket, with %" PRIu64 " items to come",
		                    table->items_left);
	table->left_in_bucket--;
	table->items_left--;
	return cursor_u64(&table->payload, hash);
}

struct pgokit_error *disk_table_check_rest(const struct cursor *after_items,
                                           uint16_t left_in_bucket, uint64_t bytes_left)
{
	// Up to 7 bytes align the bucket array.
	if (left_in_bucket || bytes_left > 7)
		return cursor_error(after_items,
		                    "expected the end of the items, found %" PRIu64 " more bytes",
		                    bytes_left);
	return NULL;
}
