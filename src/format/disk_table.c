#include "format/disk_table.h"

#include <inttypes.h>

#include "base/memory.h"

enum {
	FIRST_BUCKET_COUNT = 64
};

// Chains of item numbers. Numbers count from 1, so that 0 ends a chain.
struct chains {
	const uint64_t *hashes;
	size_t *heads, *next;
	size_t bucket_count;
};

static void push_item(struct chains *chains, size_t item)
{
	size_t *head = &chains->heads[chains->hashes[item - 1] & (chains->bucket_count - 1)];

	chains->next[item] = *head;
	*head = item;
}

static bool resize(struct chains *chains, size_t bucket_count)
{
	size_t *heads = mem_array(bucket_count, sizeof(*heads));

	if (!heads)
		return false;
	AUTO_FREE size_t *old_heads = chains->heads;
	size_t old_count = chains->bucket_count;
	chains->heads = heads;
	chains->bucket_count = bucket_count;
	for (size_t bucket = 0; bucket < old_count; bucket++) {
		for (size_t item = old_heads[bucket], next; item; item = next) {
			next = chains->next[item];
			push_item(chains, item);
		}
	}
	return true;
}

// A resize reverses the order of the items in each chain. To write the same bytes as LLVM, this
// therefore grows the table at the same points as OnDiskChainedHashTableGenerator, and makes the
// same final resize.
static bool build_chains(struct chains *chains, size_t len)
{
	size_t final_count = 1;

	if (!resize(chains, FIRST_BUCKET_COUNT))
		return false;
	for (size_t item = 1; item <= len; item++) {
		if (4 * item >= 3 * chains->bucket_count &&
		    !resize(chains, chains->bucket_count * 2))
			return false;
		push_item(chains, item);
	}
	while (len > 2 && final_count <= len * 4 / 3)
		final_count *= 2;
	return final_count == chains->bucket_count || resize(chains, final_count);
}

static void write_bucket(const struct chains *chains, size_t first,
                         const struct disk_table_items *items, struct buffer *out)
{
	size_t len = 0;

	for (size_t item = first; item; item = chains->next[item])
		len++;
	out->failed |= len > UINT16_MAX;
	buffer_u16(out, (uint16_t)len);
	for (size_t item = first; item; item = chains->next[item]) {
		buffer_u64(out, items->hashes[item - 1]);
		items->write(items->context, item - 1, out);
	}
}

static void prefetch_bucket(const struct chains *chains, size_t bucket, bool is_near,
                            const struct disk_table_items *items)
{
	if (items->prefetch && bucket < chains->bucket_count)
		for (size_t item = chains->heads[bucket]; item; item = chains->next[item])
			items->prefetch(items->context, item - 1, is_near);
}

uint64_t disk_table_write(const struct disk_table_items *items, struct buffer *out)
{
	AUTO_FREE size_t *next = mem_array(items->len + 1, sizeof(*next));
	struct chains chains = { .hashes = items->hashes, .next = next };
	bool built = next && build_chains(&chains, items->len);
	AUTO_FREE size_t *heads = chains.heads;

	if (!built) {
		out->failed = true;
		return 0;
	}
	// As each bucket is written, its entry in `heads` is replaced with its file offset.
	for (size_t bucket = 0; bucket < chains.bucket_count; bucket++) {
		size_t first = heads[bucket];
		prefetch_bucket(&chains, bucket + 16, false, items);
		prefetch_bucket(&chains, bucket + 8, true, items);
		if (first) {
			heads[bucket] = out->len;
			write_bucket(&chains, first, items, out);
		}
	}
	buffer_fill(out, 0, (size_t)padding_to_8(out->len));
	uint64_t offset = out->len;
	buffer_u64(out, chains.bucket_count);
	buffer_u64(out, items->len);
	for (size_t bucket = 0; bucket < chains.bucket_count; bucket++)
		buffer_u64(out, heads[bucket]);
	return offset;
}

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

struct pgokit_error *disk_table_check_end(const struct disk_table_reader *table)
{
	// Up to 7 bytes align the bucket array.
	if (table->left_in_bucket || cursor_left(&table->payload) > 7)
		return cursor_error(&table->payload,
		                    "expected the end of the items, found %zu more bytes",
		                    cursor_left(&table->payload));
	return NULL;
}
