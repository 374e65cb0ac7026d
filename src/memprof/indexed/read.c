// The versions differ mostly in how a record names a stack:
//   0, 1  a list of frame IDs, which are keys of a hash table
//   2     a stack ID, the key of such a list in a second hash table
//   3, 4  a place in an array of frame indexes, where stacks share their outer frames
#include <inttypes.h>

#include "format/disk_table.h"
#include "memprof/indexed/accesses.h"
#include "memprof/indexed/indexed.h"

enum {
	// Version 0 has no version word, and begins with a file offset instead. That offset lies
	// past the file's header, so a first word below this value must be a version.
	LEAST_OFFSET = 24,
	SLOT_SIZE = 4,
};

struct offsets {
	uint64_t record_items, record_buckets;
	uint64_t frame_items, frame_buckets;
	uint64_t stack_items, stack_buckets;
	uint64_t accesses;
};

struct reader {
	struct memprof_profile *profile;
	uint32_t version;
	enum memprof_field schema[MEMPROF_FIELD_COUNT];
	size_t schema_len, info_size;

	struct table frames_by_id; // to their bytes
	struct table stacks_by_id;
	struct str frames, slots;
	uint32_t *slot_stacks; // the stack that runs outwards from each slot, once known
	VECTOR(size_t) path;
	VECTOR(uint64_t) callees;
};

static void reader_free(struct reader *reader)
{
	table_free(&reader->frames_by_id);
	table_free(&reader->stacks_by_id);
	free(reader->slot_stacks);
	free(reader->path.items);
	free(reader->callees.items);
}

static struct pgokit_error *push_frame(struct reader *reader, const char *bytes, uint32_t *stack)
{
	struct memprof_frame frame = { load_u64(bytes, false), load_u32(bytes + 8, false),
		                       load_u32(bytes + 12, false), bytes[16] != 0 };

	*stack = memprof_stacks_push(&reader->profile->stacks, *stack, &frame);
	return *stack ? NULL : error_no_memory();
}

static struct pgokit_error *read_frame_ids(struct reader *reader, struct cursor *in, size_t len,
                                           uint32_t *stack)
{
	struct pgokit_error *err;
	struct str ids;

	*stack = 0;
	if (!len)
		return cursor_error(in, "a call stack has no frames");
	if ((err = cursor_bytes(in, len * sizeof(uint64_t), &ids)))
		return err;
	while (len--) {
		uint64_t id = load_u64(ids.data + len * sizeof(id), false);
		const char *frame = table_get(&reader->frames_by_id, id);
		if (!frame)
			return cursor_error(in, "frame 0x%" PRIx64 " is not in the frame table",
			                    id);
		if ((err = push_frame(reader, frame, stack)))
			return err;
	}
	return NULL;
}

// Loads one 32-bit slot of the stack array. Past the end it returns INT32_MAX, which the caller
// rejects as an invalid frame index.
static uint32_t load_slot(const struct reader *reader, size_t slot)
{
	if (slot >= reader->slots.len / SLOT_SIZE)
		return INT32_MAX;
	return load_u32(reader->slots.data + slot * SLOT_SIZE, false);
}

// Decodes the call stack at index `start` of the stack array, which is LLVM's call stack radix
// tree; see write_stack_array() in write.c. The walk towards the outermost frame stops at the first
// slot whose stack is already known, so each slot is decoded only once for the whole file.
static struct pgokit_error *follow_slots(struct reader *reader, const struct cursor *in,
                                         uint32_t start, uint32_t *stack)
{
	size_t slot = start;
	uint32_t depth = load_slot(reader, slot++);
	struct pgokit_error *err;

	*stack = 0;
	reader->path.len = 0;
	for (; depth; depth--, slot++) {
		if (load_slot(reader, slot) > INT32_MAX) {
			uint32_t jump = -load_slot(reader, slot);
			slot = (size_t)min_u64((uint64_t)slot + jump, SIZE_MAX);
		}
		if (load_slot(reader, slot) >= reader->frames.len / MEMPROF_FRAME_SIZE)
			return cursor_error(in, "call stack %" PRIu32 " leads to no frame", start);
		if ((*stack = reader->slot_stacks[slot]))
			break;
		if (!VECTOR_PUSH(&reader->path, slot))
			return error_no_memory();
	}
	if (*stack ? memprof_stack(&reader->profile->stacks, *stack)->depth != depth
	           : !reader->path.len)
		return cursor_error(in, "call stack %" PRIu32 " has the wrong length", start);
	while (reader->path.len) {
		slot = reader->path.items[--reader->path.len];
		size_t frame = load_slot(reader, slot);
		if ((err = push_frame(reader, reader->frames.data + frame * MEMPROF_FRAME_SIZE,
		                      stack)))
			return err;
		reader->slot_stacks[slot] = *stack;
	}
	return NULL;
}

static struct pgokit_error *read_stack(struct reader *reader, struct cursor *in, uint32_t *stack)
{
	struct pgokit_error *err;
	size_t number;
	uint32_t slot;
	uint64_t id;

	*stack = 0;
	if (reader->version >= 3) {
		err = cursor_u32(in, &slot);
		return err ? err : follow_slots(reader, in, slot, stack);
	}
	if (reader->version < 2) {
		err = cursor_count(in, sizeof(id), &number);
		return err ? err : read_frame_ids(reader, in, number, stack);
	}
	if ((err = cursor_u64(in, &id)))
		return err;
	if (!table_get_index(&reader->stacks_by_id, id, &number))
		return cursor_error(in, "call stack 0x%" PRIx64 " is not in the stack table", id);
	*stack = (uint32_t)number;
	return NULL;
}

static struct pgokit_error *read_allocation(struct reader *reader, uint64_t guid, struct cursor *in)
{
	struct memprof_info info = { 0 };
	struct pgokit_error *err;
	struct str bytes;
	uint32_t stack;

	if ((err = read_stack(reader, in, &stack)) ||
	    (err = cursor_bytes(in, reader->info_size, &bytes)))
		return err;
	for (size_t i = 0; i < reader->schema_len; i++) {
		enum memprof_field field = reader->schema[i];
		info.values[field] = memprof_field_load(field, bytes.data);
		bytes = str_skip(bytes, memprof_field_size(field));
	}
	return memprof_add_allocation(reader->profile, guid, stack, &info) ? NULL
	                                                                   : error_no_memory();
}

static struct pgokit_error *read_call(struct reader *reader, uint64_t guid, struct cursor *in)
{
	struct pgokit_error *err;
	uint32_t stack;
	size_t len = 0;

	if ((err = read_stack(reader, in, &stack)) ||
	    (reader->version >= 4 && (err = cursor_count(in, sizeof(uint64_t), &len))))
		return err;
	if (!VECTOR_RESERVE(&reader->callees, len + 1))
		return error_no_memory();
	if ((err = cursor_u64s(in, reader->callees.items, len)))
		return err;
	struct memprof_guids callees = { reader->callees.items, len };
	return memprof_add_call(reader->profile, guid, stack, callees) ? NULL : error_no_memory();
}

static struct pgokit_error *read_record(struct reader *reader, uint64_t guid, struct cursor *in)
{
	struct pgokit_error *err;
	size_t len;

	if ((err = cursor_count(in, SLOT_SIZE, &len)))
		return err;
	while (len--)
		if ((err = read_allocation(reader, guid, in)))
			return err;
	if ((err = cursor_count(in, SLOT_SIZE, &len)))
		return err;
	while (len--)
		if ((err = read_call(reader, guid, in)))
			return err;
	return memprof_add_function(reader->profile, guid) ? NULL : error_no_memory();
}

static struct pgokit_error *read_frame_item(struct reader *reader, uint64_t id, struct cursor *in)
{
	struct str frame;
	struct pgokit_error *err = cursor_bytes(in, MEMPROF_FRAME_SIZE, &frame);

	if (err)
		return err;
	if (table_get(&reader->frames_by_id, id))
		return cursor_error(in, "frame 0x%" PRIx64 " appears twice", id);
	return table_add(&reader->frames_by_id, id, frame.data) ? NULL : error_no_memory();
}

static struct pgokit_error *read_stack_item(struct reader *reader, uint64_t id, struct cursor *in)
{
	uint32_t stack;
	size_t known;
	struct pgokit_error *err = read_frame_ids(reader, in, cursor_left(in) / sizeof(id), &stack);

	if (err)
		return err;
	if (table_get_index(&reader->stacks_by_id, id, &known))
		return cursor_error(in, "call stack 0x%" PRIx64 " appears twice", id);
	return table_add_index(&reader->stacks_by_id, id, stack) ? NULL : error_no_memory();
}

// Each table's keys are 64-bit numbers that serve as their own hashes.
struct table_kind {
	const char *section;
	bool has_key_size;
	struct pgokit_error *(*read_item)(struct reader *reader, uint64_t key, struct cursor *in);
};

static const struct table_kind frame_table = { "MemProf frames", true, read_frame_item };
static const struct table_kind stack_table = { "MemProf call stacks", false, read_stack_item };
static const struct table_kind record_table = { "MemProf records", true, read_record };

static struct pgokit_error *read_table(struct reader *reader, const struct cursor *file,
                                       const struct table_kind *kind, uint64_t items_offset,
                                       uint64_t buckets_offset)
{
	struct disk_table_reader table;
	struct cursor *in = &table.payload, item;
	struct pgokit_error *err;

	if ((err = disk_table_open(file, items_offset, buckets_offset, &table)))
		return err;
	in->section = kind->section;
	while (table.items_left) {
		uint64_t hash, key, size, key_size = sizeof(key);
		if ((err = disk_table_next(&table, &hash)) ||
		    (kind->has_key_size && (err = cursor_u64(in, &key_size))) ||
		    (err = cursor_u64(in, &size)) || (err = cursor_u64(in, &key)))
			return err;
		if (key_size != sizeof(key) || key != hash)
			return cursor_error(in, "an item's key does not match its hash");
		if ((err = cursor_slice(in, size, &item)) ||
		    (err = kind->read_item(reader, key, &item)))
			return err;
		if (cursor_left(&item))
			return cursor_error(&item, "an item has %zu bytes too many",
			                    cursor_left(&item));
	}
	return disk_table_check_end(&table);
}

static struct pgokit_error *read_schema(struct reader *reader, struct cursor *in)
{
	struct pgokit_error *err;
	uint32_t seen = 0;
	uint64_t id;
	size_t len;

	if ((err = cursor_count(in, sizeof(id), &len)))
		return err;
	while (len--) {
		if ((err = cursor_u64(in, &id)))
			return err;
		if (!id || id > MEMPROF_FIELD_COUNT || seen >> (id - 1) & 1)
			return cursor_error(in, "field %" PRIu64 " is unknown or repeated", id);
		enum memprof_field field = (enum memprof_field)(id - 1);
		seen |= UINT32_C(1) << field;
		reader->schema[reader->schema_len++] = field;
		reader->info_size += memprof_field_size(field);
	}
	reader->profile->schema |= seen;
	return NULL;
}

static struct pgokit_error *read_summary(struct cursor *in, struct memprof_summary *out)
{
	uint64_t values[6];
	struct pgokit_error *err;
	uint32_t len;

	if ((err = cursor_u32(in, &len)))
		return err;
	if (len < ARRAY_LEN(values))
		return cursor_error(in, "the summary has only %" PRIu32 " fields", len);
	if ((err = cursor_u64s(in, values, ARRAY_LEN(values))))
		return err;
	*out = (struct memprof_summary){ values[0], values[1], values[2],
		                         values[3], values[4], values[5] };
	// Later releases may add fields without changing the version.
	return cursor_skip(in, (len - ARRAY_LEN(values)) * (uint64_t)sizeof(*values));
}

static struct pgokit_error *read_version(struct cursor *in, uint32_t *out)
{
	struct cursor after = *in;
	uint64_t word;
	struct pgokit_error *err = cursor_u64(&after, &word);

	*out = 0;
	if (err || word >= LEAST_OFFSET)
		return err;
	if (!word || word > MEMPROF_NEWEST_VERSION)
		return error_new(ERROR_UNSUPPORTED,
		                 "%s: indexed MemProf version %" PRIu64
		                 " is not supported; pgokit reads versions 0 to %d",
		                 in->path, word, MEMPROF_NEWEST_VERSION);
	*out = (uint32_t)word;
	*in = after;
	return NULL;
}

// Reads the offset of one of the section's parts.
static struct pgokit_error *read_offset(struct cursor *in, uint64_t *out)
{
	struct pgokit_error *err = cursor_u64(in, out);

	if (!err && *out < in->start_offset)
		return cursor_error(in, "offset %" PRIu64 " lies before the section", *out);
	return err;
}

static struct pgokit_error *read_hashed(struct reader *reader, struct cursor *in,
                                        struct offsets *at)
{
	struct pgokit_error *err;

	if ((err = read_offset(in, &at->record_buckets)) ||
	    (err = read_offset(in, &at->frame_items)) ||
	    (err = read_offset(in, &at->frame_buckets)))
		return err;
	if (reader->version == 2 && ((err = read_offset(in, &at->stack_items)) ||
	                             (err = read_offset(in, &at->stack_buckets))))
		return err;
	if ((err = read_schema(reader, in)))
		return err;
	at->record_items = cursor_offset(in);
	if ((err = read_table(reader, in, &frame_table, at->frame_items, at->frame_buckets)) ||
	    reader->version < 2)
		return err;
	return read_table(reader, in, &stack_table, at->stack_items, at->stack_buckets);
}

static struct pgokit_error *read_arrays(struct reader *reader, struct cursor *in,
                                        struct offsets *at, struct memprof_summary *summary)
{
	struct pgokit_error *err;

	if ((err = read_offset(in, &at->stack_items)) ||
	    (err = read_offset(in, &at->record_items)) ||
	    (err = read_offset(in, &at->record_buckets)))
		return err;
	if (reader->version >= 4 &&
	    ((err = cursor_u64(in, &at->accesses)) || (err = read_summary(in, summary))))
		return err;
	if ((err = read_schema(reader, in)))
		return err;
	if (at->stack_items < cursor_offset(in) || at->record_items < at->stack_items)
		return cursor_error(in, "the frames, call stacks and records are out of order");
	in->section = "MemProf call stacks";
	if ((err = cursor_bytes(in, at->stack_items - cursor_offset(in), &reader->frames)) ||
	    (err = cursor_bytes(in, at->record_items - at->stack_items, &reader->slots)))
		return err;
	reader->slot_stacks = mem_array(reader->slots.len / SLOT_SIZE, sizeof(uint32_t));
	return reader->slot_stacks ? NULL : error_no_memory();
}

struct pgokit_error *memprof_indexed_read(const struct cursor *file,
                                          struct memprof_indexed_header *header,
                                          struct memprof_profile *out)
{
	AUTO(reader_free) struct reader reader = { .profile = out };
	struct cursor in = *file;
	struct offsets at = { 0 };
	struct pgokit_error *err;

	if ((err = read_version(&in, &reader.version)))
		return err;
	*header = (struct memprof_indexed_header){ .version = reader.version };
	err = reader.version < 3 ? read_hashed(&reader, &in, &at)
	                         : read_arrays(&reader, &in, &at, &header->summary);
	if (err ||
	    (err = read_table(&reader, file, &record_table, at.record_items, at.record_buckets)))
		return err;
	if (!at.accesses)
		return NULL;
	if (at.accesses < file->start_offset)
		return cursor_error(file, "the data accesses lie before the section");
	err = cursor_seek(&in, at.accesses, "data accesses");
	return err ? err : memprof_accesses_read(&in, out);
}
