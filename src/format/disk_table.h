// LLVM's OnDiskChainedHashTable. The items come first, grouped by bucket, and each group starts
// with its 16-bit length. They are followed by the bucket count, the item count, and the bucket
// array, which holds the file offset of each group.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/memory.h"

struct disk_table_item {
	uint64_t hash;
	uint32_t index; // the caller's number for it
	uint32_t size;  // in the file, set as it is written
};

// A table to be written. All zeros is an empty one.
struct disk_table {
	VECTOR(struct disk_table_item) items;
	size_t bucket_count, used_buckets;
};

// The order of adding decides the order within a bucket. False when memory runs out.
static inline bool disk_table_add(struct disk_table *table, uint64_t hash, size_t index)
{
	return index <= UINT32_MAX &&
	       VECTOR_PUSH(&table->items, (struct disk_table_item){ hash, (uint32_t)index, 0 });
}

// Puts the items in the order in which LLVM writes them. False when memory runs out.
bool disk_table_arrange(struct disk_table *table);

// Where the parts of an arranged table will be.
struct disk_table_extent {
	uint64_t buckets_offset, end;
};

// `contents_size` is the number of bytes that the writer gives for all items together.
struct disk_table_extent disk_table_measure(const struct disk_table *table, uint64_t start,
                                            uint64_t contents_size);

struct disk_table_writer {
	// Writes what follows an item's hash: its sizes, key and data.
	void (*write)(const void *context, size_t index, struct buffer *out);
	const void *context;
	// An optional hook for prefetching. It is called twice for most items: well before the item
	// is written, and again shortly before, with `is_near` set.
	void (*prefetch)(const void *context, size_t index, bool is_near);
	unsigned threads; // that may call those functions at once; 0 means 1
};

// Writes an arranged table, and returns the offset of its bucket array. A stream passes the bytes
// on as they come.
uint64_t disk_table_write(struct disk_table *table, const struct disk_table_writer *writer,
                          struct buffer *out);

void disk_table_free(struct disk_table *table);

// Visits the items in file order.
struct disk_table_reader {
	struct cursor payload; // after disk_table_next(), at the item's sizes
	uint64_t items_left;
	uint16_t left_in_bucket;
};

// `file` spans the whole file.
struct pgokit_error *disk_table_open(const struct cursor *file, uint64_t payload_offset,
                                     uint64_t buckets_offset, struct disk_table_reader *out);

// Call while `items_left` is not 0. The caller then reads the rest of the item from `payload`.
struct pgokit_error *disk_table_next(struct disk_table_reader *table, uint64_t *hash);

// Fails if the payload holds more items than the table's item count.
struct pgokit_error *disk_table_check_rest(const struct cursor *after_items,
                                           uint16_t left_in_bucket, uint64_t bytes_left);

static inline struct pgokit_error *disk_table_check_end(const struct disk_table_reader *table)
{
	return disk_table_check_rest(&table->payload, table->left_in_bucket,
	                             cursor_left(&table->payload));
}
