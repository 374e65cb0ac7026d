// Decoding the records that an indexed file holds under one name.
#pragma once

#include "instr/sections.h"
#include "instr/versions.h"

// A record that has been checked, and points into the bytes of its file.
struct indexed_record {
	struct str name_text;
	uint64_t name_hash; // as the file states it
	uint64_t hash;
	const uint8_t *counters; // little-endian, and not aligned
	const uint8_t *bitmap;   // see indexed_bitmap_stride()
	struct value_data values;
	struct instr_shape shape;
	bool has_gpu_uniformity;
};

static inline size_t indexed_bitmap_stride(uint32_t version)
{
	return version >= INDEXED_PACKED_BITMAPS ? 1 : 8;
}

static inline uint64_t indexed_record_counter(const struct indexed_record *record, size_t index)
{
	return load_u64(record->counters + index * 8, false);
}

struct pgokit_error *indexed_record_locate_any(struct cursor *in, uint32_t version,
                                               struct indexed_record *out);

// Reads the next record of an item's data, and sets all of `*out` but the name and its hash. The
// usual record, which is whole and has no bitmap, takes few checks.
static inline struct pgokit_error *indexed_record_locate(struct cursor *in, uint32_t version,
                                                         struct indexed_record *out)
{
	const size_t sizes =
		(size_t)(version >= INDEXED_BITMAPS) + (version >= INDEXED_PACKED_BITMAPS);
	const size_t words = cursor_left(in) / 8, fixed_words = 3 + sizes;
	const uint8_t *next = in->next;

	if (version < INDEXED_VALUES || words <= fixed_words || words > UINT32_MAX)
		return indexed_record_locate_any(in, version, out);
	uint64_t len = load_u64(next + 8, false);
	if (!len || len > words - fixed_words)
		return indexed_record_locate_any(in, version, out);
	const uint8_t *after = next + 16 + len * 8;
	if ((sizes > 0 && load_u64(after, false)) || (sizes > 1 && load_u64(after + 8, false)))
		return indexed_record_locate_any(in, version, out);
	uint64_t value_header = load_u64(after + sizes * 8, false);
	out->hash = load_u64(next, false);
	out->counters = next + 16;
	out->values = (struct value_data){ 0 };
	out->shape = (struct instr_shape){ .counters = (uint32_t)len };
	out->has_gpu_uniformity = false;
	in->next = after + sizes * 8 + VALUE_HEADER_SIZE;
	if (value_header == VALUE_HEADER_SIZE)
		return NULL;
	return value_data_locate(in, value_header, &out->shape, &out->values);
}

// The error for a name, at this offset in the file, whose hash is not the one stated.
struct pgokit_error *indexed_name_error(const char *path, uint64_t offset, struct str name);

// Appends a copy of the record to the profile. False when memory runs out.
bool indexed_record_copy(const struct indexed_record *record, uint32_t version,
                         const struct name *name, struct instr_profile *out);

struct record_decoder {
	uint32_t version;
	struct instr_profile *out;
};

// Appends the records in `data`, which spans the data of one item, to the decoder's profile.
struct pgokit_error *indexed_decode_records(struct record_decoder *decoder, struct cursor *data,
                                            const struct name *name);
