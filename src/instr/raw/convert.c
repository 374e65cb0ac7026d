// Converting raw dumps to an instr_profile (instr/model.h).
#include "instr/raw/counters.h"

struct first_call {
	uint64_t timestamp, name_hash;
};

struct instr_origin raw_dump_origin(const struct raw_dump *dump)
{
	const struct raw_header *header = &dump->layout->header;

	return (struct instr_origin){
		.format = INSTR_FORMAT_RAW,
		.version = header->version,
		.flags = header->flags,
		.declares_level = true,
		.has_records = dump->layout->function_count > 0,
		.has_binary_ids = dump->layout->shared.binary_ids.len > 0,
		.has_gpu_uniformity = header->sizes[RAW_UNIFORM_COUNTERS] > 0,
		.lacks_values = dump->lacks_values,
		.big_endian = header->big_endian,
		.pointer_size = header->pointer_size,
		.value_kinds = header->value_kinds,
		.dumps = 1,
	};
}

static bool add_record(const struct raw_dump *dump, const char *counters,
                       const struct raw_function *function, struct value_site *sites,
                       struct instr_profile *out)
{
	const struct raw_header *header = &dump->layout->header;
	const struct instr_shape *shape = &function->shape;
	struct instr_record record = {
		.name = function->name,
		.hash = function->hash,
		.shape = *shape,
		.counters = arena_array(&out->arena, shape->counters, sizeof(uint64_t)),
		.bitmap = arena_copy(&out->arena, dump->bitmap + function->bitmap_at,
		                     shape->bitmap_bytes, 1),
		.sites = sites,
	};

	if (!record.counters || !record.bitmap)
		return false;
	for (size_t i = 0; i < shape->counters; i++)
		record.counters[i] = raw_load_counter(header, counters + function->counters_at +
		                                                      i * raw_counter_size(header));
	return VECTOR_PUSH(&out->records, record);
}

// Builds all the value sites of a dump, in the order in which its layout numbers them.
static struct value_site *make_sites(const struct raw_reader *reader, const struct raw_dump *dump,
                                     struct arena *arena)
{
	struct value_site *sites = arena_zeroed(arena, dump->layout->site_count, sizeof(*sites));
	struct site_value *values = arena_array(arena, dump->value_count, sizeof(*values));

	if (!sites || !values)
		return NULL;
	for (size_t i = 0; i < dump->value_count; i++) {
		const struct listed_value *listed = &reader->values.items[dump->first_value + i];
		values[i] = (struct site_value){ listed->value, listed->count };
		if (!sites[listed->site].len++)
			sites[listed->site].items = &values[i];
	}
	return sites;
}

static bool add_dump(const struct raw_reader *reader, const struct raw_dump *dump,
                     const char *counters, struct instr_profile *out)
{
	const struct raw_layout *layout = dump->layout;
	struct value_site *sites = make_sites(reader, dump, &out->arena);

	if (!sites || !VECTOR_RESERVE(&out->records, out->records.len + layout->function_count))
		return false;
	for (size_t i = 0; i < layout->function_count; i++) {
		const struct raw_function function = raw_layout_function(layout, i);
		if (!add_record(dump, counters, &function, sites, out))
			return false;
		sites += instr_shape_site_count(&function.shape);
	}
	FOR_EACH(id, &layout->shared.binary_ids) {
		struct str copy = { arena_copy(&out->arena, id->data, id->len, 1), id->len };
		if (!copy.data || !VECTOR_PUSH(&out->binary_ids, copy))
			return false;
	}
	FOR_EACH(name, &layout->shared.vtable_names)
		if (!VECTOR_PUSH(&out->vtable_names, *name))
			return false;
	return true;
}

struct pgokit_error *raw_reader_to_profile(const struct raw_reader *reader,
                                           struct instr_profile *out)
{
	struct pgokit_error *err;

	out->origin = raw_dump_origin(&reader->dumps.items[0]);
	out->origin.dumps = (uint32_t)reader->dumps.len;
	FOR_EACH(dump, &reader->dumps) {
		struct instr_origin origin = raw_dump_origin(dump);
		out->origin.flags |= origin.flags;
		out->origin.has_records |= origin.has_records;
		out->origin.has_binary_ids |= origin.has_binary_ids;
		out->origin.has_gpu_uniformity |= origin.has_gpu_uniformity;
		out->origin.lacks_values |= origin.lacks_values;
		AUTO_FREE char *counters = NULL;
		if ((err = raw_dump_copy_counters(reader, dump, &counters)))
			return err;
		if (!add_dump(reader, dump, counters, out))
			return error_no_memory();
	}
	return raw_reader_to_trace(reader, out);
}

static int compare_first_calls(const void *a, const void *b)
{
	const struct first_call *x = a, *y = b;

	return x->timestamp != y->timestamp ? COMPARE(x->timestamp, y->timestamp)
	                                    : COMPARE(x->name_hash, y->name_hash);
}

struct pgokit_error *raw_reader_to_trace(const struct raw_reader *reader, struct instr_profile *out)
{
	AUTO_VECTOR(struct first_call) calls = { 0 };
	struct pgokit_error *err;

	FOR_EACH(dump, &reader->dumps) {
		const struct raw_layout *layout = dump->layout;
		if (!(layout->header.flags & INSTR_TEMPORAL))
			continue;
		AUTO_FREE char *counters = NULL;
		if ((err = raw_dump_copy_counters(reader, dump, &counters)))
			return err;
		for (size_t i = 0; i < layout->function_count; i++) {
			const struct raw_function function = raw_layout_function(layout, i);
			// The function's timestamp is in the 8 bytes before its counters.
			struct first_call call = {
				load_u64(counters + function.counters_at - 8,
				         layout->header.big_endian),
				function.name->hash,
			};
			// A function that never ran keeps the initial value of its timestamp: all
			// zeros, or all ones with single-byte coverage.
			bool ran = call.timestamp != 0 && call.timestamp != UINT64_MAX;
			if (ran && !VECTOR_PUSH(&calls, call))
				return error_no_memory();
		}
	}
	if (!calls.len)
		return NULL;
	mem_sort(calls.items, calls.len, sizeof(*calls.items), compare_first_calls);
	struct instr_trace trace = { 1, arena_array(&out->arena, calls.len, sizeof(uint64_t)),
		                     calls.len };
	if (!trace.name_hashes || !VECTOR_PUSH(&out->traces, trace))
		return error_no_memory();
	for (size_t i = 0; i < calls.len; i++)
		trace.name_hashes[i] = calls.items[i].name_hash;
	out->traces_seen = 1;
	return NULL;
}
