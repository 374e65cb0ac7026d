// LLVM's OnDiskChainedHashTable. The items come first, grouped by bucket, and each group starts
// with its 16-bit length. They are followed by the bucket count, the item count, and the bucket
// array, which holds the file offset of each group.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

struct disk_table_items {
	const uint64_t *hashes; // in insertion order, which decides the order within a bucket
	size_t len;
	// Writes what follows an item's hash: its sizes, key and data.
	void (*write)(const void *context, size_t index, struct buffer *out);
	const void *context;
	// An optional hook for prefetching. It is called twice for most items: well before the item
	// is written, and again shortly before, with `is_near` set.
	void (*prefetch)(const void *context, size_t index, bool is_near);
};

// Lays the table out as LLVM does, and returns the offset of the bucket array.
uint64_t disk_table_write(const struct disk_table_items *items, struct buffer *out);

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
struct pgokit_error *disk_table_check_end(const struct disk_table_reader *table);
