#include "format/disk_table.h"
#include "format/names/name_blob.h"
#include "instr/indexed/indexed.h"
#include "instr/sections.h"
#include "instr/summarize.h"

struct writer {
	const struct instr_profile *profile;
	uint32_t version;
	// The index of the first record of each name, followed by the number of records.
	const size_t *first_records;
};

static void write_u64s(const uint64_t *values, size_t len, struct buffer *out)
{
	char *space = buffer_extend(out, len * 8);

	for (size_t i = 0; space && i < len; i++)
		store_le64(space + i * 8, values[i]);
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

static void write_bitmap(const struct instr_record *record, uint32_t version, struct buffer *out)
{
	size_t len = record->shape.bitmap_bytes;

	buffer_u64(out, len);
	if (version < INDEXED_PACKED_BITMAPS) {
		for (size_t i = 0; i < len; i++)
			buffer_u64(out, record->bitmap[i]);
		return;
	}
	buffer_bytes(out, record->bitmap, len);
	buffer_fill(out, 0, (size_t)padding_to_8(len));
	buffer_u64(out, 0); // no uniformity bits
}

static void write_item(const void *context, size_t item, struct buffer *out)
{
	const struct writer *writer = context;
	const struct instr_record *record =
		writer->profile->records.items + writer->first_records[item];
	const struct instr_record *end =
		writer->profile->records.items + writer->first_records[item + 1];

	buffer_u64(out, record->name->len);
	size_t size_offset = begin_sized(out) - 8;
	buffer_str(out, name_str(record->name));
	size_t start = out->len;
	for (; record != end; record++) {
		buffer_u64(out, record->hash);
		buffer_u64(out, record->shape.counters);
		write_u64s(record->counters, record->shape.counters, out);
		if (writer->version >= INDEXED_BITMAPS)
			write_bitmap(record, writer->version, out);
		if (writer->version >= INDEXED_VALUES)
			value_data_write(record, out);
	}
	buffer_patch_u64(out, size_offset, out->len - start);
}

// Items are written in hash order, which visits the records at random, so they are prefetched.
static void prefetch_item(const void *context, size_t item, bool is_near)
{
	const struct writer *writer = context;
	const struct instr_record *record =
		writer->profile->records.items + writer->first_records[item];

	if (is_near) {
		__builtin_prefetch(record->name);
		__builtin_prefetch((const char *)record->name + 64);
		__builtin_prefetch(record->counters);
		__builtin_prefetch(record->sites);
	} else {
		__builtin_prefetch(record);
		__builtin_prefetch(record + 1);
	}
}

static uint64_t write_table(const struct instr_profile *profile, uint32_t version,
                            struct buffer *out)
{
	AUTO_FREE size_t *first_records = mem_array(profile->records.len + 1, sizeof(size_t));
	AUTO_FREE uint64_t *hashes = mem_array(profile->records.len, sizeof(uint64_t));
	const struct writer writer = { profile, version, first_records };
	struct disk_table_items items = {
		.hashes = hashes, .write = write_item, .context = &writer, .prefetch = prefetch_item
	};

	if (!first_records || !hashes) {
		out->failed = true;
		return 0;
	}
	for (size_t i = 0; i < profile->records.len; i = first_records[items.len]) {
		hashes[items.len++] = profile->records.items[i].name->hash;
		first_records[items.len] = instr_profile_name_end(profile, i);
	}
	return disk_table_write(&items, out);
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
		offsets[INDEXED_SECTION_MEMPROF] = out->len;
		memprof_indexed_write(options->memprof, options->memprof_layout, out);
	}
	if (options->version >= INDEXED_BINARY_IDS) {
		offsets[INDEXED_SECTION_BINARY_IDS] = out->len;
		size_t start = begin_sized(out);
		binary_ids_write(profile, out);
		end_sized(out, start);
	}
	if (options->version >= INDEXED_VTABLES) {
		offsets[INDEXED_SECTION_VTABLE_NAMES] = out->len;
		size_t start = begin_sized(out);
		name_blob_write(out, &profile->vtable_names, options->compress_names);
		end_sized(out, start);
		buffer_fill(out, 0, (size_t)padding_to_8(out->len - start));
	}
	if (profile->origin.flags & INSTR_TEMPORAL) {
		offsets[INDEXED_SECTION_TRACES] = out->len;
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
	uint64_t offsets[INDEXED_SECTION_COUNT] = { 0 };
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
	offsets[INDEXED_SECTION_TABLE] = write_table(profile, options->version, out);
	write_trailing_sections(profile, options, offsets, out);
	for (size_t i = 0; i < offset_count; i++)
		buffer_patch_u64(out, offsets_at + i * 8, offsets[i]);
	return buffer_error(out);
}
