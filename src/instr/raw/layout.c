#include "instr/raw/layout.h"

#include <inttypes.h>

#include "instr/raw/addresses.h"
#include "instr/raw/record.h"
#include "instr/sections.h"

enum {
	PREFETCH_DISTANCE = 16,
};

struct decoder {
	struct raw_layout *layout;
	const struct raw_header *header;
	const struct raw_decoding *how;
	struct input *file;
	struct name_list names;
	struct table names_by_hash;
	size_t next_name;
	struct cursor records; // at the record being decoded
};

static void decoder_free(struct decoder *decoder)
{
	raw_layout_free(decoder->layout);
	free((void *)decoder->names.items);
	table_free(&decoder->names_by_hash);
}

static struct pgokit_error *copy_section(struct decoder *decoder, enum raw_section section,
                                         struct cursor *out)
{
	size_t size = raw_section_present(decoder->header, decoder->file, section);
	// A block of its own keeps the arena from reserving twice its size for what follows.
	char *copy = mem_prefer_huge_pages(malloc(size ? size : 1), size);

	if (!copy || !arena_adopt(&decoder->layout->shared.arena, copy)) {
		free(copy);
		return error_no_memory();
	}
	decoder->layout->sections[section] = (struct str){ copy, size };
	*out = raw_section_cursor(decoder->header, decoder->file->path, section,
	                          decoder->layout->sections[section]);
	return size ? input_read(decoder->file, decoder->header->offsets[section], size, copy)
	            : NULL;
}

static struct pgokit_error *read_names(struct decoder *decoder, enum raw_section section,
                                       struct name_list *out)
{
	struct pgokit_error *err;
	struct cursor in;

	if ((err = copy_section(decoder, section, &in)) || decoder->header->version == 1)
		return err;
	bool is_cut = cursor_left(&in) < decoder->header->sizes[section];
	err = name_blob_read_cached(&in, decoder->how->names, decoder->how->chunks,
	                            decoder->how->spare, out);
	if (err && err->code == ERROR_TRUNCATED && is_cut && decoder->how->allow_truncation) {
		error_free(err);
		return NULL;
	}
	return err;
}

static struct pgokit_error *index_names(struct decoder *decoder)
{
	if (!table_reserve(&decoder->names_by_hash, decoder->names.len))
		return error_no_memory();
	for (size_t i = 0; i < decoder->names.len; i++) {
		uint64_t hash = decoder->names.items[i]->hash;
		size_t earlier;
		if (!table_get_index(&decoder->names_by_hash, hash, &earlier) &&
		    !table_add_index(&decoder->names_by_hash, hash, i))
			return error_no_memory();
	}
	return NULL;
}

static struct pgokit_error *find_name(struct decoder *decoder, uint64_t hash,
                                      const struct name **out)
{
	struct pgokit_error *err;
	size_t index = decoder->next_name;

	// Names that were first interned for other programs are scattered over the pool.
	if (index + PREFETCH_DISTANCE < decoder->names.len)
		__builtin_prefetch(decoder->names.items[index + PREFETCH_DISTANCE]);
	// Names mostly come in the order of the records, and then no table is needed.
	bool found = index < decoder->names.len && decoder->names.items[index]->hash == hash;
	if (!found && !decoder->names_by_hash.len && (err = index_names(decoder)))
		return err;
	if (found || table_get_index(&decoder->names_by_hash, hash, &index)) {
		*out = decoder->names.items[index];
		decoder->next_name = index + 1;
		return NULL;
	}
	if (decoder->how->borrow_names) {
		name_pool_lock(decoder->how->names);
		*out = name_pool_find_hash(decoder->how->names, hash);
		name_pool_unlock(decoder->how->names);
		decoder->layout->borrowed_names++;
		if (*out)
			return NULL;
	}
	return cursor_error(&decoder->records, "no name has the hash 0x%016" PRIx64, hash);
}

static struct pgokit_error *check_range(const struct decoder *decoder, const char *what,
                                        uint64_t offset, uint64_t size, uint64_t section_size)
{
	if (offset <= section_size && size <= section_size - offset)
		return NULL;
	return cursor_error(&decoder->records,
	                    "expected %" PRIu64 " bytes of %s at %" PRId64
	                    " in their section, which has %" PRIu64,
	                    size, what, (int64_t)offset, section_size);
}

// In version 1, a record has the size and the address of its name instead of a name hash.
static struct pgokit_error *read_inline_name(struct decoder *decoder, const struct name **out)
{
	const struct raw_header *header = decoder->header;
	struct str names = decoder->layout->sections[RAW_NAMES];
	uint64_t offset = raw_record_offset(header, decoder->records.start, decoder->records.next,
	                                    header->fields.name, header->names_delta);
	uint32_t size = load_u32(decoder->records.next, header->big_endian);
	struct pgokit_error *err;

	if ((err = check_range(decoder, "names", offset, size, names.len)))
		return err;
	if (!size)
		return cursor_error(&decoder->records, "a function has no name");
	*out = name_pool_intern(decoder->how->names, (struct str){ names.data + offset, size });
	return *out ? NULL : error_no_memory();
}

// Checks that a function's counters and its bitmap lie within their sections.
static struct pgokit_error *check_places(const struct decoder *decoder,
                                         const struct raw_external *stated)
{
	const struct raw_header *header = decoder->header;
	uint64_t size = (uint64_t)stated->counters * raw_counter_size(header);
	struct pgokit_error *err;

	if ((err = check_range(decoder, "counters", stated->counters_at, size,
	                       header->sizes[RAW_COUNTERS])))
		return err;
	if (size <= raw_timestamp_size(header))
		return cursor_error(&decoder->records, "%s has no counters", stated->name->text);
	if (!stated->bitmap_bytes)
		return NULL;
	return check_range(decoder, "bitmaps", stated->bitmap_at, stated->bitmap_bytes,
	                   header->sizes[RAW_BITMAP]);
}

// Detects a version 9 record in a version 10 dump, or the reverse. The two have the same size, and
// differ only in which of two words holds the size of the bitmap. Without this check, such a record
// would be read as having no bitmap.
static bool has_misplaced_bitmap(const struct raw_header *header, const uint8_t *record)
{
	const uint8_t *size = record + header->fields.bitmap_size;

	return header->sizes[RAW_BITMAP] && header->version <= 10 && !(header->flags & INSTR_IR) &&
	       raw_load_pointer(header, record + header->fields.bitmap) &&
	       !load_u32(size, header->big_endian) &&
	       load_u32(header->version == 9 ? size + 4 : size - 4, header->big_endian);
}

static struct pgokit_error *decode_record(struct decoder *decoder, struct raw_function *out)
{
	const struct raw_header *header = decoder->header;
	const uint8_t *record = decoder->records.next;
	struct raw_external stated = raw_record_read(header, decoder->records.start, record);
	struct name_list *names = &decoder->layout->record_names;
	struct pgokit_error *err;

	err = header->fields.name
	              ? read_inline_name(decoder, &stated.name)
	              : find_name(decoder, load_u64(record, header->big_endian), &stated.name);
	if (err || (err = check_places(decoder, &stated)))
		return err;
	if (has_misplaced_bitmap(header, record))
		return cursor_error(&decoder->records,
		                    "the size of the MC/DC bitmap of %s is misplaced",
		                    stated.name->text);
	*out = raw_function_make(header, &stated, record);
	names->items[names->len++] = stated.name;
	decoder->records.next += header->fields.size;
	return NULL;
}

// The runtime writes the records exactly as the linker concatenated them, and each compiler lays
// them out for its own raw version. So one object file from another release is enough to make the
// remaining records unreadable.
static struct pgokit_error *suggest_mixed_releases(struct pgokit_error *err)
{
	return error_suffix(err,
	                    "; unless the file is damaged, the program links objects or a "
	                    "profile runtime from different LLVM releases, and must be rebuilt "
	                    "with one");
}

static struct pgokit_error *decode_function(struct decoder *decoder, size_t index,
                                            struct raw_function *out)
{
	const struct raw_header *header = decoder->header;
	struct pgokit_error *err;

	if (index < header->record_count)
		return (err = decode_record(decoder, out)) ? suggest_mixed_releases(err) : NULL;
	const struct raw_external *stated =
		&decoder->layout->externals.items[index - header->record_count];
	if (!(err = check_places(decoder, stated)))
		*out = raw_function_make(header, stated, NULL);
	return err;
}

// Several records may point to the same counters, as the copies of a weak function do. This limits
// the sharing, so that a small file cannot make a merge allocate a huge amount of memory.
static struct pgokit_error *check_sharing(const struct decoder *decoder, uint64_t claimed)
{
	enum {
		MAX_SHARING = 64,
		ALWAYS_ALLOWED = 64 << 20
	};
	const uint64_t *sizes = decoder->header->sizes;
	uint64_t present = sizes[RAW_COUNTERS] + min_u64(sizes[RAW_BITMAP], decoder->file->size);

	if (claimed <= ALWAYS_ALLOWED || claimed / MAX_SHARING <= present)
		return NULL;
	return cursor_error(&decoder->records,
	                    "the records claim %" PRIu64
	                    " bytes of counters and bitmaps, found %" PRIu64,
	                    claimed, present);
}

static void write_u32(struct buffer *out, size_t value, bool big_endian)
{
	buffer_u32(out, big_endian ? __builtin_bswap32((uint32_t)value) : (uint32_t)value);
}

// Appends the value data (LLVM's ValueProfData) of a function whose sites recorded no values.
static void write_idle_values(const struct raw_sites *sites, bool big_endian, struct buffer *out)
{
	size_t size = 8, kinds = 0;

	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++) {
		size_t count = sites->counts[kind];
		kinds += count > 0;
		size += count ? 8 + count + padding_to_8(count) : 0;
	}
	write_u32(out, size, big_endian);
	write_u32(out, kinds, big_endian);
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++) {
		size_t count = sites->counts[kind];
		if (!count)
			continue;
		write_u32(out, kind, big_endian);
		write_u32(out, count, big_endian);
		buffer_fill(out, 0, count + padding_to_8(count));
	}
}

static struct pgokit_error *add_sites(struct decoder *decoder, uint32_t function,
                                      const struct instr_shape *shape)
{
	struct raw_layout *layout = decoder->layout;
	struct raw_sites sites = { .function = function, .first = (uint32_t)layout->site_count };

	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++)
		sites.counts[kind] = (uint16_t)shape->sites[kind];
	layout->site_count += instr_shape_site_count(shape);
	layout->has_call_sites |= shape->sites[VALUE_CALL_TARGET] > 0;
	// Each site takes at least one byte of value data. A truncated file may have lost that
	// data, so allow up to 64 sites for each byte of the file.
	if (layout->site_count > min_u64(decoder->file->size, UINT32_MAX / 64) * 64)
		return cursor_error(&decoder->records,
		                    "the records claim %zu value sites, in a file of %" PRIu64
		                    " bytes",
		                    layout->site_count, decoder->file->size);
	write_idle_values(&sites, decoder->header->big_endian, &layout->idle_values);
	if (!VECTOR_PUSH(&layout->with_sites, sites) ||
	    !VECTOR_PUSH(&layout->idle_ends, layout->idle_values.len))
		return error_no_memory();
	return buffer_error(&layout->idle_values);
}

static struct pgokit_error *decode_functions(struct decoder *decoder)
{
	const struct raw_header *header = decoder->header;
	struct raw_layout *layout = decoder->layout;
	struct pgokit_error *err;
	uint64_t claimed = 0;

	if ((err = copy_section(decoder, RAW_RECORDS, &decoder->records)))
		return err;
	layout->function_count = (size_t)header->record_count + decoder->layout->externals.len;
	if (!VECTOR_RESERVE(&layout->record_names, (size_t)header->record_count))
		return error_no_memory();
	for (uint32_t i = 0; i < layout->function_count; i++) {
		struct raw_function function;
		const struct instr_shape *shape = &function.shape;
		if ((err = decode_function(decoder, i, &function)) ||
		    (instr_shape_site_count(shape) && (err = add_sites(decoder, i, shape))))
			return err;
		layout->has_unaligned_counters |= function.counters_at % 8 != 0;
		layout->has_main |= str_equal(name_str(function.name), str_from("main"));
		instr_needs_add(&layout->needs, header->flags, function.name, function.hash, shape);
		// A single-byte coverage counter also takes eight bytes in the model.
		claimed += shape->counters * sizeof(uint64_t) + shape->bitmap_bytes;
	}
	if ((err = check_sharing(decoder, claimed)) || !layout->has_call_sites)
		return err;
	return raw_layout_index_addresses(layout) ? NULL : error_no_memory();
}

// The records tell how many names to expect, if the file really has that many.
static bool reserve_names(struct decoder *decoder)
{
	size_t count = raw_section_present(decoder->header, decoder->file, RAW_RECORDS) /
	               decoder->header->fields.size;

	name_pool_lock(decoder->how->names);
	bool ok = name_pool_reserve(decoder->how->names, count);
	name_pool_unlock(decoder->how->names);
	return ok && VECTOR_RESERVE(&decoder->names, count);
}

static struct pgokit_error *find_externals(struct decoder *decoder)
{
	const struct raw_correlator *correlator = decoder->how->correlator;
	const char *path = decoder->file->path;

	if (correlator)
		return error_prefix(correlator->find_functions(correlator->context, decoder->layout,
		                                               &decoder->layout->externals),
		                    "%s: ", path);
	if (decoder->header->record_count || !decoder->header->sizes[RAW_COUNTERS])
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
	                 "%s: it has counters but no function records; merge it with "
	                 "--debug-info=PROGRAM or --binary-file=PROGRAM",
	                 path);
}

static struct pgokit_error *check_limits(const struct input *file, const struct raw_header *header)
{
	for (unsigned section = 0; section < RAW_SECTION_COUNT; section++)
		if (header->sizes[section] > UINT32_MAX)
			return error_new(ERROR_UNSUPPORTED,
			                 "%s: a section has %" PRIu64 " bytes; the limit is 4 GiB",
			                 file->path, header->sizes[section]);
	return NULL;
}

struct pgokit_error *raw_layout_decode(struct input *file, const struct raw_header *header,
                                       const struct raw_decoding *how, struct raw_layout **out)
{
	AUTO(decoder_free) struct decoder decoder = { .header = header, .how = how, .file = file };
	struct pgokit_error *err;
	struct cursor ids;

	if ((err = check_limits(file, header)))
		return err;
	struct raw_layout *layout = decoder.layout = mem_array(1, sizeof(*layout));
	if (!layout || !reserve_names(&decoder))
		return error_no_memory();
	layout->header = *header;
	raw_layout_make_pattern(layout);
	layout->references = 1;
	layout->shared.names = how->names;
	if ((err = copy_section(&decoder, RAW_BINARY_IDS, &ids)) ||
	    (err = binary_ids_read(&ids, header->version != 7, &layout->shared)) ||
	    (err = read_names(&decoder, RAW_NAMES, &decoder.names)) ||
	    (err = read_names(&decoder, RAW_VTABLE_NAMES, &layout->shared.vtable_names)) ||
	    (err = find_externals(&decoder)) || (err = decode_functions(&decoder)))
		return err;
	*out = TAKE(decoder.layout);
	return NULL;
}

size_t raw_layout_memory(const struct raw_layout *layout)
{
	size_t size = layout->idle_values.len +
	              layout->record_names.len * sizeof(*layout->record_names.items) +
	              layout->externals.len * sizeof(*layout->externals.items) +
	              layout->by_address.mask * sizeof(*layout->by_address.slots);

	for (unsigned section = 0; section < RAW_SECTION_COUNT; section++)
		size += layout->sections[section].len;
	return size;
}

void raw_layout_free(struct raw_layout *layout)
{
	if (!layout)
		return;
	instr_profile_free(&layout->shared);
	free(layout->with_sites.items);
	buffer_free(&layout->idle_values);
	free(layout->idle_ends.items);
	index_table_free(&layout->by_address);
	free((void *)layout->record_names.items);
	free(layout->externals.items);
	free(layout);
}
