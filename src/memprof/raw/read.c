#include <inttypes.h>

#include "base/cursor.h"
#include "memprof/raw/raw.h"

enum {
	OLDEST_VERSION = 3,
	NEWEST_VERSION = 5,
	HEADER_SIZE = 48,
	BUILD_ID_SPACE = 32,
	SEGMENT_SIZE = 32 + BUILD_ID_SPACE,
	MANTISSA_BITS = 12,
};

struct reader {
	struct memprof_raw *raw;
	uint64_t version;
	struct str segment_bytes; // of the previous dump
	VECTOR(struct str) stacks;
	struct table stacks_by_id;   // of this dump
	struct table contexts_by_id; // of this process
};

static void reader_free(struct reader *reader)
{
	free(reader->stacks.items);
	table_free(&reader->stacks_by_id);
	table_free(&reader->contexts_by_id);
}

uint64_t memprof_raw_version(struct str head)
{
	return head.len >= 16 ? load_u64(head.data + 8, false) : 0;
}

bool memprof_raw_is_supported(uint64_t version)
{
	return version >= OLDEST_VERSION && version <= NEWEST_VERSION;
}

static struct pgokit_error *read_segments(struct reader *reader, struct cursor *in)
{
	struct memprof_raw *raw = reader->raw;
	struct pgokit_error *err;
	size_t len;

	if ((err = cursor_count(in, SEGMENT_SIZE, &len)))
		return err;
	struct str bytes = { (const char *)in->next, len * SEGMENT_SIZE };
	if (raw->processes.len && str_equal(bytes, reader->segment_bytes))
		return NULL;
	reader->segment_bytes = bytes;
	table_free(&reader->contexts_by_id);

	struct memprof_segment *segments = arena_array(&raw->arena, len, sizeof(*segments));
	if (!segments || !VECTOR_PUSH(&raw->processes, (struct memprof_process){ segments, len }))
		return error_no_memory();
	for (struct memprof_segment *segment = segments; segment < segments + len; segment++) {
		uint64_t id_size;
		if ((err = cursor_u64(in, &segment->start)) ||
		    (err = cursor_u64(in, &segment->end)) ||
		    (err = cursor_u64(in, &segment->module_base)) ||
		    (err = cursor_u64(in, &id_size)) ||
		    (err = cursor_bytes(in, BUILD_ID_SPACE, &segment->build_id)))
			return err;
		if (id_size > BUILD_ID_SPACE)
			return cursor_error(in, "a build ID of %" PRIu64 " bytes", id_size);
		segment->build_id.len = (size_t)id_size;
	}
	return NULL;
}

static struct pgokit_error *read_stacks(struct reader *reader, struct cursor *in)
{
	struct pgokit_error *err;
	size_t len, depth, known;

	reader->stacks.len = 0;
	table_free(&reader->stacks_by_id);
	if ((err = cursor_count(in, 2 * sizeof(uint64_t), &len)))
		return err;
	while (len--) {
		struct str addresses;
		uint64_t id;
		if ((err = cursor_u64(in, &id)) || (err = cursor_count(in, sizeof(id), &depth)) ||
		    (err = cursor_bytes(in, depth * sizeof(id), &addresses)))
			return err;
		if (table_get_index(&reader->stacks_by_id, id, &known))
			return cursor_error(in, "call stack %" PRIu64 " appears twice", id);
		if (!table_add_index(&reader->stacks_by_id, id, reader->stacks.len) ||
		    !VECTOR_PUSH(&reader->stacks, addresses))
			return error_no_memory();
	}
	return NULL;
}

static struct pgokit_error *read_histogram(struct reader *reader, struct cursor *in,
                                           struct memprof_raw_context *context)
{
	size_t len = (size_t)context->info.values[MEMPROF_HISTOGRAM_SIZE];
	// Version 5 stores each count in 16 bits: a 4-bit exponent above a 12-bit mantissa.
	bool is_compact = reader->version >= 5;
	struct pgokit_error *err;

	if ((err = cursor_need_items(in, len, is_compact ? sizeof(uint16_t) : sizeof(uint64_t))))
		return err;
	if (!(context->histogram = arena_array(&reader->raw->arena, len, sizeof(uint64_t))))
		return error_no_memory();
	if (!is_compact)
		return cursor_u64s(in, context->histogram, len);
	for (size_t i = 0; i < len; i++) {
		uint16_t code;
		if ((err = cursor_u16(in, &code)))
			return err;
		context->histogram[i] = (uint64_t)(code % (1 << MANTISSA_BITS))
		                        << (code >> MANTISSA_BITS);
	}
	return NULL;
}

static void append_context(struct memprof_raw *raw, struct memprof_raw_context *known,
                           const struct memprof_raw_context *later)
{
	uint64_t known_len = known->info.values[MEMPROF_HISTOGRAM_SIZE];
	uint64_t later_len = later->info.values[MEMPROF_HISTOGRAM_SIZE];
	const uint64_t *shorter = later_len > known_len ? known->histogram : later->histogram;

	if (later_len > known_len)
		known->histogram = later->histogram;
	for (size_t i = 0; i < min_u64(known_len, later_len); i++)
		known->histogram[i] = saturating_add(known->histogram[i], shorter[i]);
	raw->overflowed |= !memprof_info_append(&known->info, &later->info);
}

static struct pgokit_error *read_context(struct reader *reader, struct cursor *in)
{
	struct memprof_raw *raw = reader->raw;
	struct memprof_raw_context context = { .process = raw->processes.len - 1 };
	unsigned field_count = reader->version >= 4 ? MEMPROF_FIELD_COUNT : MEMPROF_HISTOGRAM_SIZE;
	struct pgokit_error *err;
	size_t index;

	if ((err = cursor_u64(in, &context.id)))
		return err;
	if (!table_get_index(&reader->stacks_by_id, context.id, &index))
		return cursor_error(in, "there is no call stack %" PRIu64, context.id);
	context.addresses = reader->stacks.items[index];
	for (unsigned field = 0; field < field_count; field++) {
		struct str bytes;
		if ((err = cursor_bytes(in, memprof_field_size(field), &bytes)))
			return err;
		context.info.values[field] = memprof_field_load(field, bytes.data);
	}
	// The address is meaningless outside the process, and would make identical runs differ.
	context.info.values[MEMPROF_HISTOGRAM_ADDRESS] = 0;
	if ((err = read_histogram(reader, in, &context)))
		return err;

	// After a fork, one stack ID can stand for different stacks, so the addresses are compared
	// too.
	uint64_t key = context.id ^ str_hash(context.addresses);
	struct table_search search = table_search(key);
	while (table_next_index(&reader->contexts_by_id, &search, &index)) {
		struct memprof_raw_context *known = &raw->contexts.items[index];
		if (str_equal(known->addresses, context.addresses)) {
			append_context(raw, known, &context);
			return NULL;
		}
	}
	if (!table_add_index(&reader->contexts_by_id, key, raw->contexts.len) ||
	    !VECTOR_PUSH(&raw->contexts, context))
		return error_no_memory();
	return NULL;
}

static struct pgokit_error *read_dump(struct reader *reader, struct cursor *file)
{
	uint64_t start = cursor_offset(file), magic, size, offsets[3];
	struct cursor in = *file;
	struct pgokit_error *err;
	size_t len;

	if ((err = cursor_u64(&in, &magic)))
		return err;
	if (magic != MEMPROF_RAW_MAGIC)
		return cursor_error(file, "expected another dump or the end of the file");
	if ((err = cursor_u64(&in, &reader->version)))
		return err;
	if (!memprof_raw_is_supported(reader->version))
		return error_new(ERROR_UNSUPPORTED,
		                 "%s: raw MemProf version %" PRIu64
		                 " is not supported; pgokit reads "
		                 "versions %d to %d, which clang 17 and later write",
		                 in.path, reader->version, OLDEST_VERSION, NEWEST_VERSION);
	if ((err = cursor_u64(&in, &size)) || (err = cursor_u64s(&in, offsets, ARRAY_LEN(offsets))))
		return err;
	// The offsets are those of the segments, the allocations and the call stacks.
	for (size_t i = 0; i < ARRAY_LEN(offsets); i++)
		if (offsets[i] < HEADER_SIZE || offsets[i] >= size)
			return cursor_error(file, "a section lies outside the dump");
	if ((err = cursor_slice(file, size, &in)) ||
	    (err = cursor_seek(&in, start + offsets[0], "segments")) ||
	    (err = read_segments(reader, &in)) ||
	    (err = cursor_seek(&in, start + offsets[2], "call stacks")) ||
	    (err = read_stacks(reader, &in)) ||
	    (err = cursor_seek(&in, start + offsets[1], "allocations")) ||
	    (err = cursor_count(&in, sizeof(uint64_t), &len)))
		return err;
	while (len--)
		if ((err = read_context(reader, &in)))
			return err;
	return NULL;
}

struct pgokit_error *memprof_raw_read(struct str bytes, const char *path, struct memprof_raw *out)
{
	AUTO(reader_free) struct reader reader = { .raw = out };
	struct cursor file = cursor_new(bytes, path, "raw MemProf header");
	struct pgokit_error *err;

	out->path = path;
	do {
		if ((err = read_dump(&reader, &file)))
			return err;
		out->dumps++;
	} while (cursor_left(&file));
	out->version = (uint32_t)reader.version;
	return NULL;
}

void memprof_raw_free(struct memprof_raw *raw)
{
	free(raw->processes.items);
	free(raw->contexts.items);
	arena_free(&raw->arena);
	*raw = (struct memprof_raw){ 0 };
}
