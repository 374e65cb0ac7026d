// Writing an on-disk hash table with the same bytes as LLVM's OnDiskChainedHashTableGenerator.
#include "base/threads/pool.h"
#include "format/disk_table.h"

enum {
	FIRST_BUCKET_COUNT = 64,
	RADIX_BITS = 8,
	BATCH_ITEMS = 1024,
	PREFETCH_DISTANCE = 8,
};

static void reverse(struct disk_table_item *items, size_t len)
{
	for (size_t i = 0; i < len / 2; i++) {
		struct disk_table_item taken = items[i];
		items[i] = items[len - 1 - i];
		items[len - 1 - i] = taken;
	}
}

static size_t bucket_of(const struct disk_table *table, size_t item)
{
	return table->items.items[item].hash & (table->bucket_count - 1);
}

// A stable radix sort. Several passes that each write to a few places beat one that writes all
// over.
static bool sort_by_bucket(struct disk_table *table, size_t bucket_count)
{
	const size_t len = table->items.len;
	AUTO_FREE struct disk_table_item *spare = mem_array(len, sizeof(*spare));

	if (!spare)
		return false;
	table->bucket_count = bucket_count;
	for (unsigned shift = 0; (bucket_count - 1) >> shift; shift += RADIX_BITS) {
		const uint64_t mask = (bucket_count - 1) >> shift & ((1 << RADIX_BITS) - 1);
		struct disk_table_item *items = table->items.items;
		size_t starts[1 << RADIX_BITS] = { 0 };
		for (size_t i = 0; i < len; i++)
			starts[items[i].hash >> shift & mask]++;
		for (size_t digit = 0, start = 0; digit <= mask; digit++) {
			size_t count = starts[digit];
			starts[digit] = start;
			start += count;
		}
		for (size_t i = 0; i < len; i++)
			spare[starts[items[i].hash >> shift & mask]++] = items[i];
		table->items.items = spare;
		table->items.capacity = len;
		spare = items;
	}
	table->used_buckets = len > 0;
	for (size_t i = 1; i < len; i++)
		table->used_buckets += bucket_of(table, i) != bucket_of(table, i - 1);
	return true;
}

// LLVM puts each new item at the front of its chain, and reverses every chain when it doubles the
// table. Doubling never brings two chains together. So the same order results from treating all
// items as one chain, and splitting that into buckets at the end. The chain is kept backwards here.
bool disk_table_arrange(struct disk_table *table)
{
	size_t len = table->items.len, grown = FIRST_BUCKET_COUNT, final = 1;

	if (len > UINT32_MAX)
		return false;
	for (; grown / 4 * 3 <= len; grown *= 2)
		reverse(table->items.items, grown / 4 * 3 - 1);
	reverse(table->items.items, len);
	if (!sort_by_bucket(table, grown))
		return false;
	// A small table shrinks before it is written, which does join chains.
	while (len > 2 && final <= len * 4 / 3)
		final *= 2;
	if (final == grown)
		return true;
	reverse(table->items.items, len);
	return sort_by_bucket(table, final);
}

struct disk_table_extent disk_table_measure(const struct disk_table *table, uint64_t start,
                                            uint64_t contents_size)
{
	uint64_t offset = start + table->used_buckets * sizeof(uint16_t) +
	                  table->items.len * sizeof(uint64_t) + contents_size;

	offset += padding_to_8(offset);
	return (struct disk_table_extent){ offset,
		                           offset + (2 + table->bucket_count) * sizeof(uint64_t) };
}

struct job {
	struct disk_table *table;
	const struct disk_table_writer *writer;
	struct buffer *out;
	size_t claimed;
};

// Items that make up whole buckets.
struct batch {
	size_t first, end;
	struct buffer bytes;
};

static size_t end_of_bucket(const struct disk_table *table, size_t item)
{
	size_t end = item + 1;

	while (end < table->items.len && bucket_of(table, end) == bucket_of(table, item))
		end++;
	return end;
}

static struct pgokit_error *claim(void *context, void *address, bool *is_found)
{
	struct job *job = context;
	struct batch *batch = address;
	size_t len = job->table->items.len;

	batch->first = job->claimed;
	*is_found = batch->first < len;
	if (*is_found)
		job->claimed = batch->end = end_of_bucket(
			job->table, (size_t)min_u64(batch->first + BATCH_ITEMS, len) - 1);
	return NULL;
}

static struct pgokit_error *encode(void *context, void *address)
{
	const struct job *job = context;
	const struct disk_table_writer *writer = job->writer;
	struct disk_table_item *items = job->table->items.items;
	struct batch *batch = address;
	struct buffer *out = &batch->bytes;

	for (size_t i = batch->first, bucket_end = i; i < batch->end; i++) {
		size_t start = out->len, near = i + PREFETCH_DISTANCE,
		       far = near + PREFETCH_DISTANCE;
		if (writer->prefetch && far < batch->end)
			writer->prefetch(writer->context, items[far].index, false);
		if (writer->prefetch && near < batch->end)
			writer->prefetch(writer->context, items[near].index, true);
		if (i == bucket_end) {
			bucket_end = end_of_bucket(job->table, i);
			out->failed |= bucket_end - i > UINT16_MAX;
			buffer_u16(out, (uint16_t)(bucket_end - i));
		}
		buffer_u64(out, items[i].hash);
		writer->write(writer->context, items[i].index, out);
		out->failed |= out->len - start > UINT32_MAX;
		items[i].size = (uint32_t)(out->len - start);
	}
	return NULL;
}

static struct pgokit_error *pass_on(void *context, void *batch)
{
	const struct job *job = context;

	buffer_move(job->out, &((struct batch *)batch)->bytes);
	return buffer_error(job->out);
}

static void batch_free(void *batch)
{
	buffer_free(&((struct batch *)batch)->bytes);
}

// `offset` is where the items start.
static void write_buckets(const struct disk_table *table, uint64_t offset, struct buffer *out)
{
	const size_t step = BUFFER_DRAIN_SIZE / sizeof(uint64_t);

	buffer_u64(out, table->bucket_count);
	buffer_u64(out, table->items.len);
	for (size_t first = 0, item = 0; first < table->bucket_count; first += step) {
		size_t len = (size_t)min_u64(step, table->bucket_count - first), at = out->len;
		buffer_fill(out, 0, len * sizeof(uint64_t));
		while (item < table->items.len && bucket_of(table, item) < first + len) {
			buffer_patch_u64(out, at + (bucket_of(table, item) - first) * 8, offset);
			for (size_t end = end_of_bucket(table, item); item < end; item++)
				offset += table->items.items[item].size;
		}
		buffer_checkpoint(out);
	}
}

uint64_t disk_table_write(struct disk_table *table, const struct disk_table_writer *writer,
                          struct buffer *out)
{
	static const struct pool_stages stages = { claim, encode, pass_on, sizeof(struct batch),
		                                   batch_free };
	struct job job = { table, writer, out, 0 };
	uint64_t start = buffer_offset(out);
	struct pgokit_error *err = pool_run_in_order(writer->threads, &stages, &job);

	out->failed |= err != NULL;
	error_free(err);
	buffer_fill(out, 0, (size_t)padding_to_8(buffer_offset(out)));
	uint64_t offset = buffer_offset(out);
	write_buckets(table, start, out);
	return offset;
}

void disk_table_free(struct disk_table *table)
{
	free(table->items.items);
	*table = (struct disk_table){ 0 };
}
