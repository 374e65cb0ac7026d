#include "instr/indexed/record.h"

#include <inttypes.h>

static struct pgokit_error *locate_bitmap(struct cursor *in, uint32_t version,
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

struct pgokit_error *indexed_record_locate_any(struct cursor *in, uint32_t version,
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
	if (version >= INDEXED_BITMAPS && (err = locate_bitmap(in, version, out)))
		return err;
	uint64_t value_header;
	if (version < INDEXED_VALUES || (err = cursor_u64(in, &value_header)))
		return err;
	return value_data_locate(in, value_header, &out->shape, &out->values);
}

struct pgokit_error *indexed_name_error(const char *path, uint64_t offset, struct str name)
{
	return error_new(ERROR_INVALID,
	                 "%s: records at offset %" PRIu64 ": the name %.*s does not match its hash",
	                 path, offset, STR_ARGS(name));
}

bool indexed_record_copy(const struct indexed_record *record, uint32_t version,
                         const struct name *name, struct instr_profile *out)
{
	const struct instr_shape *shape = &record->shape;
	struct instr_record copy = {
		.name = name,
		.hash = record->hash,
		.counters = arena_array(&out->arena, shape->counters, sizeof(uint64_t)),
		.shape = *shape,
	};

	if (!copy.counters ||
	    (shape->bitmap_bytes &&
	     !(copy.bitmap = arena_array(&out->arena, shape->bitmap_bytes, 1))) ||
	    (instr_shape_site_count(shape) &&
	     !(copy.sites = value_data_copy(&record->values, shape, &out->arena))))
		return false;
	for (size_t i = 0; i < shape->counters; i++)
		copy.counters[i] = indexed_record_counter(record, i);
	for (size_t i = 0; i < shape->bitmap_bytes; i++)
		copy.bitmap[i] = record->bitmap[i * indexed_bitmap_stride(version)];
	out->origin.has_gpu_uniformity |= record->has_gpu_uniformity;
	return VECTOR_PUSH(&out->records, copy);
}

struct pgokit_error *indexed_decode_records(struct record_decoder *decoder, struct cursor *data,
                                            const struct name *name)
{
	struct indexed_record record;
	struct pgokit_error *err;

	do {
		if ((err = indexed_record_locate(data, decoder->version, &record)))
			return err;
		if (!indexed_record_copy(&record, decoder->version, name, decoder->out))
			return error_no_memory();
	} while (cursor_left(data));
	return NULL;
}
