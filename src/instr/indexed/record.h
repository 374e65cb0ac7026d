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

static inline struct pgokit_error *indexed_locate_bitmap(struct cursor *in, uint32_t version,
                                                         struct indexed_record *out)
{
	size_t stride = indexed_bitmap_stride(version), len, uniformity;
	struct pgokit_error *err;

	if ((err = cursor_count(in, stride, &len)))
		return err;
	if (len > UINT32_MAX)
		return cursor_error(in, "a function cannot have %zu bitmap bytes", len);
	out->bitmap = in->next;
	out->shape.bitmap_bytes = (uint32_t)len;
	if ((err = cursor_skip(in, len * stride + padding_to_8(len * stride))) ||
	    version < INDEXED_PACKED_BITMAPS || (err = cursor_count(in, 1, &uniformity)))
		return err;
	out->has_gpu_uniformity = uniformity > 0;
	return cursor_skip(in, uniformity + padding_to_8(uniformity));
}

// Reads the next record of an item's data, and sets all of `*out` but the name and its hash.
static inline struct pgokit_error *indexed_record_locate(struct cursor *in, uint32_t version,
                                                         struct indexed_record *out)
{
	struct pgokit_error *err;

	out->values = (struct value_data){ 0 };
	out->shape = (struct instr_shape){ 0 };
	out->has_gpu_uniformity = false;
	if ((err = cursor_u64(in, &out->hash)))
		return err;
	size_t len = cursor_left(in) / 8;
	if (version >= INDEXED_RECORD_LISTS && (err = cursor_count(in, 8, &len)))
		return err;
	if (!len || len > UINT32_MAX)
		return cursor_error(in, "a function cannot have %zu counters", len);
	out->counters = in->next;
	out->shape.counters = (uint32_t)len;
	in->next += len * 8;
	if (version >= INDEXED_BITMAPS && (err = indexed_locate_bitmap(in, version, out)))
		return err;
	return version >= INDEXED_VALUES ? value_data_locate(in, &out->shape, &out->values) : NULL;
}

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
