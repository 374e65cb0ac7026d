#include "instr/indexed/record.h"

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
