// Converting raw dumps to an instr_profile (instr/model.h).
#include "instr/raw/counters.h"
#include "instr/raw/visit.h"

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

static bool add_shared_parts(const struct raw_layout *layout, struct instr_profile *out)
{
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

struct pgokit_error *raw_reader_to_outline(const struct raw_reader *reader,
                                           struct instr_profile *out)
{
	out->origin = raw_dump_origin(&reader->dumps.items[0]);
	out->origin.dumps = (uint32_t)reader->dumps.len;
	FOR_EACH(dump, &reader->dumps) {
		struct instr_origin origin = raw_dump_origin(dump);
		out->origin.flags |= origin.flags;
		out->origin.has_records |= origin.has_records;
		out->origin.has_binary_ids |= origin.has_binary_ids;
		out->origin.has_gpu_uniformity |= origin.has_gpu_uniformity;
		out->origin.lacks_values |= origin.lacks_values;
		if (!add_shared_parts(dump->layout, out))
			return error_no_memory();
	}
	return raw_reader_to_trace(reader, out);
}

static struct pgokit_error *copy_records(void *context, const struct record_view *views, size_t len)
{
	struct instr_profile *out = context;

	for (size_t i = 0; i < len; i++, out->records.len++)
		if (!record_view_copy(&views[i], &out->arena,
		                      &out->records.items[out->records.len]))
			return error_no_memory();
	return NULL;
}

struct pgokit_error *raw_reader_to_profile(const struct raw_reader *reader,
                                           struct instr_profile *out)
{
	size_t count = out->records.len;

	FOR_EACH(dump, &reader->dumps)
		count += dump->layout->function_count;
	if (!VECTOR_RESERVE(&out->records, count))
		return error_no_memory();
	struct pgokit_error *err = raw_reader_to_outline(reader, out);
	return err ? err
	           : raw_reader_visit(reader,
	                              (struct record_visitor){ copy_records, .context = out });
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
