#include "instr/raw/header.h"

#include <inttypes.h>

#include "instr/sections.h"

enum header_word {
	IDS_SIZE,
	RECORD_COUNT,
	PADDING_BEFORE_COUNTERS,
	COUNTER_COUNT,
	PADDING_AFTER_COUNTERS,
	BITMAP_SIZE,
	PADDING_AFTER_BITMAP,
	UNIFORM_COUNT,
	PADDING_AFTER_UNIFORM,
	UNIFORM_DELTA,
	NAMES_SIZE,
	COUNTERS_DELTA,
	BITMAP_DELTA,
	NAMES_DELTA,
	VTABLE_COUNT,
	VTABLE_NAMES_SIZE,
	LAST_VALUE_KIND,
	WORD_COUNT,
};

// The first raw version that has each header word; the words not listed are in every version. LLVM
// has only ever inserted words, and never reordered them, so this describes every header.
static const uint8_t first_version_with[WORD_COUNT] = {
	[IDS_SIZE] = 7,
	[PADDING_BEFORE_COUNTERS] = 5,
	[PADDING_AFTER_COUNTERS] = 5,
	[BITMAP_SIZE] = 9,
	[PADDING_AFTER_BITMAP] = 9,
	[UNIFORM_COUNT] = 11,
	[PADDING_AFTER_UNIFORM] = 11,
	[UNIFORM_DELTA] = 11,
	[BITMAP_DELTA] = 9,
	[VTABLE_COUNT] = 10,
	[VTABLE_NAMES_SIZE] = 10,
	[LAST_VALUE_KIND] = 4,
};

static const char *const section_names[RAW_SECTION_COUNT] = {
	"binary IDs", "function records", "counters",     "bitmaps", "uniform counters",
	"names",      "vtable records",   "vtable names",
};

static bool is_magic(uint64_t word)
{
	return word == RAW_MAGIC_64 || word == RAW_MAGIC_32;
}

bool raw_has_magic(struct str bytes)
{
	return bytes.len >= 8 &&
	       (is_magic(load_u64(bytes.data, false)) || is_magic(load_u64(bytes.data, true)));
}

static uint8_t take_field(unsigned *end, unsigned size)
{
	*end += size;
	return (uint8_t)(*end - size);
}

static struct raw_record_fields record_fields(const struct raw_header *header)
{
	unsigned pointer = header->pointer_size;
	struct raw_record_fields fields = { 0 };
	unsigned end = 16;

	if (header->version == 1) {
		fields.counter_count = 4;
		fields.name = take_field(&end, pointer);
		fields.counters = take_field(&end, pointer);
	} else {
		fields.counters = take_field(&end, pointer);
		end += header->version >= 11 ? pointer : 0; // uniform counters
		fields.bitmap = header->version >= 9 ? take_field(&end, pointer) : 0;
		fields.function = take_field(&end, pointer);
		fields.values = take_field(&end, pointer);
		fields.counter_count = take_field(&end, 4);
		fields.site_counts = take_field(&end, header->version >= 10 ? 8 : 4);
		fields.bitmap_size = header->version >= 9 ? take_field(&end, 4) : 0;
	}
	fields.size = (uint8_t)(end + padding_to_8(end));
	return fields;
}

// Computes the offset and size of each section. The arithmetic saturates, so a header with absurd
// sizes is reported as a truncated file instead of wrapping around.
static void place_sections(struct raw_header *header, const uint64_t *words, uint64_t offset)
{
	const uint64_t padding_after[RAW_SECTION_COUNT] = {
		[RAW_RECORDS] = words[PADDING_BEFORE_COUNTERS],
		[RAW_COUNTERS] = words[PADDING_AFTER_COUNTERS],
		[RAW_BITMAP] = words[PADDING_AFTER_BITMAP],
		[RAW_UNIFORM_COUNTERS] = words[PADDING_AFTER_UNIFORM],
		[RAW_NAMES] = header->version == 1 ? 0 : padding_to_8(words[NAMES_SIZE]),
		[RAW_VTABLE_NAMES] = padding_to_8(words[VTABLE_NAMES_SIZE]),
	};
	uint64_t *sizes = header->sizes;

	sizes[RAW_BINARY_IDS] = words[IDS_SIZE];
	sizes[RAW_RECORDS] = saturating_multiply(words[RECORD_COUNT], header->fields.size);
	sizes[RAW_COUNTERS] = saturating_multiply(words[COUNTER_COUNT], raw_counter_size(header));
	sizes[RAW_BITMAP] = words[BITMAP_SIZE];
	sizes[RAW_UNIFORM_COUNTERS] = saturating_multiply(words[UNIFORM_COUNT], 8);
	sizes[RAW_NAMES] = words[NAMES_SIZE];
	sizes[RAW_VTABLES] = saturating_multiply(words[VTABLE_COUNT], raw_vtable_size(header));
	sizes[RAW_VTABLE_NAMES] = words[VTABLE_NAMES_SIZE];
	for (unsigned section = 0; section < RAW_SECTION_COUNT; section++) {
		header->offsets[section] = offset;
		offset = saturating_add(offset,
		                        saturating_add(sizes[section], padding_after[section]));
	}
	header->values_offset = offset;
}

static struct pgokit_error *read_identity(struct cursor *in, struct raw_header *out)
{
	struct pgokit_error *err;

	if (cursor_left(in) >= 8 && !raw_has_magic((struct str){ (const char *)in->next, 8 }))
		return cursor_error(in, "expected the end of the file or another profile, found "
		                        "other bytes");
	if ((err = cursor_need(in, 16)))
		return err;
	in->big_endian = out->big_endian = !is_magic(load_u64(in->next, false));
	out->pointer_size = load_u64(in->next, in->big_endian) == RAW_MAGIC_64 ? 8 : 4;
	if ((err = version_word_split(load_u64(in->next + 8, in->big_endian), in->path,
	                              &out->version, &out->flags)))
		return err;
	uint32_t version = out->version;
	if (version != 1 && version != 4 && version != 5 && (version < 7 || version > 11))
		return error_new(ERROR_UNSUPPORTED,
		                 "%s: unsupported raw profile version %" PRIu32
		                 "; pgokit reads raw versions 1, 4, 5 and 7 to 11",
		                 in->path, version);
	return NULL;
}

struct pgokit_error *raw_header_read(struct input *file, uint64_t offset, struct raw_header *out)
{
	size_t available = (size_t)min_u64((2 + WORD_COUNT) * 8, file->size - offset);
	uint64_t words[WORD_COUNT] = { 0 };
	struct pgokit_error *err;
	struct str bytes;
	size_t size = 16;

	*out = (struct raw_header){ 0 };
	if ((err = input_view(file, offset, available, &bytes)))
		return err;
	struct cursor in = cursor_new(bytes, file->path, "header");
	in.start_offset = offset;
	if ((err = read_identity(&in, out)))
		return err;
	for (unsigned word = 0; word < WORD_COUNT; word++) {
		if (out->version < first_version_with[word])
			continue;
		size += 8;
		if (size <= available)
			words[word] = load_u64(bytes.data + size - 8, out->big_endian);
	}
	if ((err = cursor_need(&in, size)))
		return err;
	uint64_t last_kind = out->version >= 10 ? VALUE_VTABLE : VALUE_MEMOP_SIZE;
	if (words[LAST_VALUE_KIND] > last_kind)
		return cursor_error(&in, "expected value kinds up to %" PRIu64 ", found %" PRIu64,
		                    last_kind, words[LAST_VALUE_KIND]);
	out->value_kinds = out->version == 1 ? 0 : (uint8_t)(words[LAST_VALUE_KIND] + 1);
	out->fields = record_fields(out);
	out->record_count = words[RECORD_COUNT];
	out->counters_delta = words[COUNTERS_DELTA];
	out->bitmap_delta = words[BITMAP_DELTA];
	out->names_delta = words[NAMES_DELTA];
	place_sections(out, words, offset + size);
	return NULL;
}

struct pgokit_error *raw_header_check_sections(const struct raw_header *header,
                                               const struct input *file, enum raw_section last)
{
	for (unsigned section = 0; section <= last; section++) {
		uint64_t start = header->offsets[section];
		uint64_t end = section + 1 < RAW_SECTION_COUNT ? header->offsets[section + 1]
		                                               : header->values_offset;
		uint64_t found = file->size - start;
		if (found < header->sizes[section])
			return error_truncated(file->path, section_names[section], start,
			                       header->sizes[section], found);
		bool needs_padding = section < last || last == RAW_SECTION_COUNT - 1;
		if (end > file->size && needs_padding)
			return error_truncated(file->path, section_names[section], start,
			                       end - start, found);
	}
	return NULL;
}

size_t raw_section_present(const struct raw_header *header, const struct input *file,
                           enum raw_section section)
{
	uint64_t start = min_u64(header->offsets[section], file->size);

	return (size_t)min_u64(header->sizes[section], file->size - start);
}

struct cursor raw_section_cursor(const struct raw_header *header, const char *path,
                                 enum raw_section section, struct str bytes)
{
	struct cursor in = cursor_new(bytes, path, section_names[section]);

	in.start_offset = header->offsets[section];
	in.big_endian = header->big_endian;
	return in;
}
