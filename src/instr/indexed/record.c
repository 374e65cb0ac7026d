#include "instr/indexed/record.h"

#include "instr/sections.h"
#include "instr/versions.h"

enum {
	COUNTERS_IN_BLOCK = 8192
};

static struct pgokit_error *read_counters(struct record_decoder *decoder, struct cursor *in,
                                          struct instr_record *record)
{
	size_t len = cursor_left(in) / 8;
	struct pgokit_error *err;

	if (decoder->version >= INDEXED_RECORD_LISTS && (err = cursor_count(in, 8, &len)))
		return err;
	if (!len || len > UINT32_MAX)
		return cursor_error(in, "a function cannot have %zu counters", len);
	if (len > decoder->counters_left) {
		decoder->counters_left = (size_t)max_u64(len, COUNTERS_IN_BLOCK);
		decoder->next_counter =
			arena_array(&decoder->out->arena, decoder->counters_left, 8);
		if (!decoder->next_counter)
			return error_no_memory();
	}
	record->counters = decoder->next_counter;
	decoder->next_counter += len;
	decoder->counters_left -= len;
	record->shape.counters = (uint32_t)len;
	return cursor_u64s(in, record->counters, len);
}

static struct pgokit_error *read_bitmap(struct record_decoder *decoder, struct cursor *in,
                                        struct instr_record *record)
{
	bool is_packed = decoder->version >= INDEXED_PACKED_BITMAPS;
	size_t stride = is_packed ? 1 : 8;
	struct pgokit_error *err;
	size_t len, uniformity;

	if ((err = cursor_count(in, stride, &len)))
		return err;
	if (len > UINT32_MAX)
		return cursor_error(in, "a function cannot have %zu bitmap bytes", len);
	if (len && !(record->bitmap = arena_array(&decoder->out->arena, len, 1)))
		return error_no_memory();
	record->shape.bitmap_bytes = (uint32_t)len;
	for (size_t i = 0; i < len; i++)
		record->bitmap[i] = in->next[i * stride];
	if ((err = cursor_skip(in, len * stride + padding_to_8(len * stride))) || !is_packed ||
	    (err = cursor_count(in, 1, &uniformity)))
		return err;
	decoder->out->origin.has_gpu_uniformity |= uniformity > 0;
	return cursor_skip(in, uniformity + padding_to_8(uniformity));
}

static struct pgokit_error *read_record(struct record_decoder *decoder, struct cursor *in,
                                        const struct name *name)
{
	struct instr_profile *out = decoder->out;
	struct pgokit_error *err;

	if (!VECTOR_PUSH(&out->records, (struct instr_record){ .name = name }))
		return error_no_memory();
	struct instr_record *record = &out->records.items[out->records.len - 1];
	if ((err = cursor_u64(in, &record->hash)) || (err = read_counters(decoder, in, record)) ||
	    (decoder->version >= INDEXED_BITMAPS && (err = read_bitmap(decoder, in, record))) ||
	    decoder->version < INDEXED_VALUES)
		return err;
	return value_data_read(in, &out->arena, &record->shape, &record->sites);
}

struct pgokit_error *indexed_decode_records(struct record_decoder *decoder, struct cursor *data,
                                            const struct name *name)
{
	struct pgokit_error *err;

	do
		err = read_record(decoder, data, name);
	while (!err && cursor_left(data));
	return err;
}
