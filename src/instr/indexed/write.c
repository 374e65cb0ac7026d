#include "base/threads/pool.h"
#include "format/disk_table.h"
#include "format/names/name_blob.h"
#include "instr/indexed/indexed.h"
#include "instr/sections.h"
#include "instr/summarize.h"

enum {
	PREFETCH_DISTANCE = 16
};

// An item of the table is a name, and is numbered by its first record.
struct writer {
	const struct instr_profile *profile;
	uint32_t version;
};

static char *put_u64(char *out, uint64_t value)
{
	store_le64(out, value);
	return out + sizeof(value);
}

static char *put_u64s(char *out, const uint64_t *values, size_t len)
{
	if (!HOST_IS_BIG_ENDIAN && len)
		return mempcpy(out, values, len * 8);
	for (size_t i = 0; i < len; i++)
		out = put_u64(out, values[i]);
	return out;
}

static void write_u64s(const uint64_t *values, size_t len, struct buffer *out)
{
	char *space = buffer_extend(out, len * 8);

	if (space)
		put_u64s(space, values, len);
}

// Reserves a u64 for the size of what follows, which end_sized() fills in.
static size_t begin_sized(struct buffer *out)
{
	buffer_u64(out, 0);
	return out->len;
}

static void end_sized(struct buffer *out, size_t start)
{
	buffer_patch_u64(out, start - 8, out->len - start);
}

static struct pgokit_error *write_summary(const struct instr_profile *profile,
                                          bool context_sensitive, const struct warnings *warnings,
                                          struct buffer *out)
{
	AUTO(summary_free) struct summary summary = { 0 };
	struct pgokit_error *err;

	if ((err = instr_summarize(profile, context_sensitive, warnings, &summary)))
		return err;
	const uint64_t fields[] = { summary.functions,          summary.blocks,
		                    summary.max_function_count, summary.max_count,
		                    summary.max_internal_count, summary.total };
	buffer_u64(out, ARRAY_LEN(fields));
	buffer_u64(out, summary.entries.len);
	write_u64s(fields, ARRAY_LEN(fields), out);
	FOR_EACH(entry, &summary.entries)
		write_u64s((uint64_t[]){ entry->cutoff, entry->min_count, entry->blocks }, 3, out);
	return NULL;
}

static size_t bitmap_size(const struct instr_record *record, uint32_t version)
{
	size_t len = record->shape.bitmap_bytes;

	return version < INDEXED_PACKED_BITMAPS ? 8 + len * 8
	                                        : 16 + len + (size_t)padding_to_8(len);
}

static char *put_bitmap(char *out, const struct instr_record *record, uint32_t version)
{
	size_t len = record->shape.bitmap_bytes;

	out = put_u64(out, len);
	if (version < INDEXED_PACKED_BITMAPS) {
		for (size_t i = 0; i < len; i++)
			out = put_u64(out, record->bitmap[i]);
		return out;
	}
	if (len) {
		memset(mempcpy(out, record->bitmap, len), 0, (size_t)padding_to_8(len));
		out += len + padding_to_8(len);
	}
	return put_u64(out, 0); // no uniformity bits
}

static size_t records_size(const struct writer *writer, size_t first, size_t end)
{
	const struct instr_record *records = writer->profile->records.items;
	size_t size = 0;

	for (const struct instr_record *record = records + first; record != records + end; record++)
		size += 16 + (size_t)record->shape.counters * 8 +
		        (writer->version >= INDEXED_BITMAPS ? bitmap_size(record, writer->version)
		                                            : 0) +
		        (writer->version >= INDEXED_VALUES ? value_data_size(record) : 0);
	return size;
}

static void write_item(const void *context, size_t first, struct buffer *out)
{
	const struct writer *writer = context;
	const struct instr_record *records = writer->profile->records.items;
	const struct name *name = records[first].name;
	size_t end = instr_profile_name_end(writer->profile, first);
	size_t data_size = records_size(writer, first, end);
	char *next = buffer_extend(out, 16 + (size_t)name->len + data_size);

	if (!next)
		return;
	next = mempcpy(put_u64(put_u64(next, name->len), data_size), name->text, name->len);
	for (const struct instr_record *record = records + first; record != records + end;
	     record++) {
		next = put_u64(put_u64(next, record->hash), record->shape.counters);
		next = put_u64s(next, record->counters, record->shape.counters);
		if (writer->version >= INDEXED_BITMAPS)
			next = put_bitmap(next, record, writer->version);
		if (writer->version >= INDEXED_VALUES)
			next = value_data_write(record, next);
	}
}

// Items are written in hash order, which visits the records at random, so they are prefetched.
static void prefetch_item(const void *context, size_t first, bool is_near)
{
	const struct writer *writer = context;
	const struct instr_record *record = writer->profile->records.items + first;

	if (!is_near) {
		__builtin_prefetch(record);
		__builtin_prefetch(record + 1);
		return;
	}
	name_prefetch(record->name, 4);
	__builtin_prefetch(record->counters);
	__builtin_prefetch(record->counters + record->shape.counters - 1);
	__builtin_prefetch(instr_shape_site_count(&record->shape) ? (const void *)record->sites
	                                                          : record);
}

// `*size` gets the number of bytes that write_item() gives for all the items.
static bool plan_table(const struct writer *writer, struct disk_table *table, uint64_t *size)
{
	const struct instr_record *records = writer->profile->records.items;
	size_t len = writer->profile->records.len;

	if (!VECTOR_RESERVE(&table->items, len))
		return false;
	for (size_t first = 0, end; first < len; first = end) {
		if (first + PREFETCH_DISTANCE < len) {
			__builtin_prefetch(records[first + PREFETCH_DISTANCE].name);
			__builtin_prefetch(records[first + PREFETCH_DISTANCE].sites);
		}
		end = instr_profile_name_end(writer->profile, first);
		*size += 16 + records[first].name->len + records_size(writer, first, end);
		if (!disk_table_add(table, records[first].name->hash, first))
			return false;
	}
	return disk_table_arrange(table);
}

static void write_traces(const struct instr_profile *profile, struct buffer *out)
{
	buffer_u64(out, profile->traces.len);
	buffer_u64(out, profile->traces_seen);
	FOR_EACH(trace, &profile->traces) {
		buffer_u64(out, trace->weight);
		buffer_u64(out, trace->len);
		write_u64s(trace->name_hashes, trace->len, out);
	}
}

static void write_trailing_sections(const struct instr_profile *profile,
                                    const struct indexed_options *options, uint64_t *offsets,
                                    struct buffer *out)
{
	if (options->memprof_layout.version) {
		offsets[INDEXED_SECTION_MEMPROF] = buffer_offset(out);
		memprof_indexed_write(options->memprof, options->memprof_layout, out);
	}
	if (options->version >= INDEXED_BINARY_IDS) {
		offsets[INDEXED_SECTION_BINARY_IDS] = buffer_offset(out);
		size_t start = begin_sized(out);
		binary_ids_write(profile, out);
		end_sized(out, start);
	}
	if (options->version >= INDEXED_VTABLES) {
		offsets[INDEXED_SECTION_VTABLE_NAMES] = buffer_offset(out);
		size_t start = begin_sized(out);
		name_blob_write(out, &profile->vtable_names, options->compress_names);
		end_sized(out, start);
		buffer_fill(out, 0, (size_t)padding_to_8(out->len - start));
	}
	if (profile->origin.flags & INSTR_TEMPORAL) {
		offsets[INDEXED_SECTION_TRACES] = buffer_offset(out);
		write_traces(profile, out);
	}
}

// Versions without a summary store only the largest function entry count, in the header.
static uint64_t max_function_count(const struct instr_profile *profile)
{
	uint64_t max = 0;

	FOR_EACH(record, &profile->records)
		max = max_u64(max, record->counters[0]);
	return max;
}

struct pgokit_error *indexed_write(const struct instr_profile *profile,
                                   const struct indexed_options *options,
                                   const struct warnings *warnings, struct buffer *out)
{
	const struct writer writer = { profile, options->version };
	AUTO(disk_table_free) struct disk_table table = { 0 };
	AUTO(buffer_free) struct buffer trailer = { 0 };
	uint64_t offsets[INDEXED_SECTION_COUNT] = { 0 }, size = 0;
	unsigned offset_count = indexed_section_count(options->version);
	bool has_summary = options->version >= INDEXED_SUMMARY;
	uint64_t flags =
		profile->origin.flags | (options->memprof_layout.version ? INSTR_MEMPROF : 0);
	struct pgokit_error *err;

	FOR_EACH(name, &profile->vtable_names)
		if (memchr((*name)->text, NAME_SEPARATOR, name_str(*name).len))
			return error_new(ERROR_UNSUPPORTED,
			                 "an indexed profile cannot hold the byte 1 in the vtable "
			                 "name '%s'; leave out --keep-vtable-symbols",
			                 (*name)->text);
	buffer_u64(out, INDEXED_MAGIC);
	buffer_u64(out, options->version | flags);
	buffer_u64(out, has_summary ? 0 : max_function_count(profile));
	buffer_u64(out, 0); // names are hashed with MD5
	size_t offsets_at = out->len;
	write_u64s(offsets, offset_count, out);
	if (has_summary && (err = write_summary(profile, false, warnings, out)))
		return err;
	if (has_summary && (flags & INSTR_CONTEXT_SENSITIVE) &&
	    (err = write_summary(profile, true, warnings, out)))
		return err;
	if (!plan_table(&writer, &table, &size))
		return error_no_memory();

	// The header is completed before the table is written, so that the bytes can be streamed.
	const struct disk_table_extent extent = disk_table_measure(&table, out->len, size);
	offsets[INDEXED_SECTION_TABLE] = extent.buckets_offset;
	trailer.start = extent.end;
	write_trailing_sections(profile, options, offsets, &trailer);
	for (size_t i = 0; i < offset_count; i++)
		buffer_patch_u64(out, offsets_at + i * 8, offsets[i]);
	const struct disk_table_writer items = { write_item, &writer, prefetch_item,
		                                 pool_threads_for(options->threads, size) };
	disk_table_write(&table, &items, out);
	buffer_move(out, &trailer);
	return buffer_error(out);
}
