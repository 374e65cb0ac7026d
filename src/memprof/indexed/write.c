// Writing the MemProf section. LLVM uses hashes as the IDs of frames and call stacks, but readers
// treat IDs as opaque, so pgokit uses sequential numbers.
#include "format/disk_table.h"
#include "memprof/indexed/accesses.h"
#include "memprof/indexed/indexed.h"

struct writer {
	const struct memprof_profile *profile;
	struct memprof_layout layout;
	VECTOR(struct memprof_frame) frames; // sorted, each once
	VECTOR(uint64_t) used_stacks;        // those of allocations and calls, ascending
	uint32_t *frame_of;                  // by stack: the index of its innermost frame
	uint32_t *slot_of;                   // by used stack: its place in the stack array
};

static void writer_free(struct writer *writer)
{
	free(writer->frames.items);
	free(writer->used_stacks.items);
	free(writer->frame_of);
	free(writer->slot_of);
}

static const struct memprof_stack *stack_node(const struct writer *writer, uint64_t stack)
{
	return memprof_stack(&writer->profile->stacks, (uint32_t)stack);
}

static int compare_innermost_frames(const void *a, const void *b)
{
	return memprof_frame_compare(&(*(const struct memprof_stack *const *)a)->frame,
	                             &(*(const struct memprof_stack *const *)b)->frame);
}

static bool number_frames(struct writer *writer)
{
	const struct memprof_stack *nodes = writer->profile->stacks.nodes.items;
	size_t len = writer->profile->stacks.nodes.len;
	AUTO_FREE const struct memprof_stack **order =
		(const struct memprof_stack **)mem_array(len, sizeof(*order));

	if (!order || !(writer->frame_of = mem_array(len + 1, sizeof(*writer->frame_of))))
		return false;
	for (size_t i = 0; i < len; i++)
		order[i] = &nodes[i];
	mem_sort((void *)order, len, sizeof(*order), compare_innermost_frames);
	for (size_t i = 0; i < len; i++) {
		bool is_new = !i || memprof_frame_compare(&order[i - 1]->frame, &order[i]->frame);
		if (is_new && !VECTOR_PUSH(&writer->frames, order[i]->frame))
			return false;
		writer->frame_of[order[i] - nodes + 1] = (uint32_t)writer->frames.len - 1;
	}
	return true;
}

static bool list_used_stacks(struct writer *writer)
{
	const struct memprof_profile *profile = writer->profile;
	AUTO_FREE bool *is_used = mem_array(profile->stacks.nodes.len + 1, sizeof(*is_used));

	if (!is_used)
		return false;
	FOR_EACH(allocation, &profile->allocations)
		is_used[allocation->stack] = true;
	FOR_EACH(call, &profile->calls)
		is_used[call->stack] = true;
	for (size_t stack = 1; stack <= profile->stacks.nodes.len; stack++)
		if (is_used[stack] && !VECTOR_PUSH(&writer->used_stacks, stack))
			return false;
	return true;
}

static void write_frame(const struct memprof_frame *frame, struct buffer *out)
{
	buffer_u64(out, frame->function);
	buffer_u32(out, frame->line_offset);
	buffer_u32(out, frame->column);
	buffer_char(out, (char)frame->is_inline);
}

// Writes the call stacks of versions 3 and 4, in the encoding of LLVM's call stack radix tree
// (CallStackRadixTreeBuilder).
//
// A stack is stored as its length and then its frame indexes, innermost first. If its outer frames
// are stored later in the array, a negative number replaces them: -n means "continue n slots
// further on". For example, the stacks (d b a) and (c b a) can be stored as:
//
//     3 d -3 3 c b a
//
// Jumps only go forwards, so the array is built from its end and then reversed.
static bool write_stack_array(struct writer *writer, struct buffer *out)
{
	size_t stack_count = writer->profile->stacks.nodes.len;
	// Places count from the end of the array, from 1.
	AUTO_FREE uint32_t *frame_place = mem_array(stack_count + 1, sizeof(*frame_place));
	AUTO_VECTOR(uint32_t) slots = { 0 };

	writer->slot_of = mem_array(stack_count + 1, sizeof(*writer->slot_of));
	if (!frame_place || !writer->slot_of)
		return false;
	// Stacks are numbered by depth. Writing the deepest first needs the fewest jumps.
	for (size_t i = writer->used_stacks.len; i--;) {
		uint32_t stack = (uint32_t)writer->used_stacks.items[i], shared = stack,
			 new_frames = 0;
		for (; shared && !frame_place[shared]; shared = stack_node(writer, shared)->callers)
			new_frames++;
		size_t end = slots.len + (shared != 0) + new_frames + 1, place = end;
		if (end > INT32_MAX || !VECTOR_RESERVE(&slots, end))
			return false;
		writer->slot_of[stack] = (uint32_t)place;
		slots.items[--place] = stack_node(writer, stack)->depth;
		for (; stack != shared; stack = stack_node(writer, stack)->callers) {
			frame_place[stack] = (uint32_t)place;
			slots.items[--place] = writer->frame_of[stack];
		}
		if (shared)
			slots.items[place - 1] = frame_place[shared] - (uint32_t)place;
		slots.len = end;
	}
	FOR_EACH(stack, &writer->used_stacks)
		writer->slot_of[*stack] = (uint32_t)slots.len - writer->slot_of[*stack];
	while (slots.len)
		buffer_u32(out, slots.items[--slots.len]);
	return true;
}

static void write_stack_id(const struct writer *writer, uint32_t stack, struct buffer *out)
{
	if (writer->layout.version >= 3)
		buffer_u32(out, writer->slot_of[stack]);
	else
		buffer_u64(out, stack);
}

static void write_info(uint32_t schema, const struct memprof_info *info, struct buffer *out)
{
	for (unsigned field = 0; field < MEMPROF_FIELD_COUNT; field++) {
		if (!(schema >> field & 1))
			continue;
		if (memprof_field_size(field) == sizeof(uint32_t))
			buffer_u32(out, (uint32_t)info->values[field]);
		else
			buffer_u64(out, info->values[field]);
	}
}

static void write_record_item(const void *context, size_t index, struct buffer *out)
{
	const struct writer *writer = context;
	const struct memprof_function *function = &writer->profile->functions.items[index];

	buffer_u64(out, sizeof(function->guid));
	size_t size_offset = out->len;
	buffer_u64(out, 0);
	buffer_u64(out, function->guid);
	size_t start = out->len;
	buffer_u64(out, function->allocations.len);
	FOR_EACH(allocation, &function->allocations) {
		write_stack_id(writer, allocation->stack, out);
		write_info(writer->layout.schema, &allocation->info, out);
	}
	buffer_u64(out, function->calls.len);
	FOR_EACH(call, &function->calls) {
		write_stack_id(writer, call->stack, out);
		if (writer->layout.version < 4)
			continue;
		buffer_u64(out, call->callees.len);
		FOR_EACH(callee, &call->callees)
			buffer_u64(out, *callee);
	}
	buffer_patch_u64(out, size_offset, out->len - start);
}

static void write_frame_item(const void *context, size_t index, struct buffer *out)
{
	const struct writer *writer = context;

	buffer_u64(out, sizeof(uint64_t));
	buffer_u64(out, MEMPROF_FRAME_SIZE);
	buffer_u64(out, index);
	write_frame(&writer->frames.items[index], out);
}

static void write_stack_item(const void *context, size_t index, struct buffer *out)
{
	const struct writer *writer = context;
	uint64_t stack = writer->used_stacks.items[index];

	buffer_u64(out, stack_node(writer, stack)->depth * (uint64_t)sizeof(uint64_t));
	buffer_u64(out, stack);
	for (; stack; stack = stack_node(writer, stack)->callers)
		buffer_u64(out, writer->frame_of[stack]);
}

// Fills in the next of the offsets that follow the version.
static void set_offset(struct buffer *out, size_t *header, uint64_t offset)
{
	buffer_patch_u64(out, *header, offset);
	*header += sizeof(offset);
}

// Writes a table whose items have been added, and fills in its offset.
static bool write_table(const struct writer *writer, struct disk_table *table,
                        void (*write_item)(const void *, size_t, struct buffer *), size_t *header,
                        struct buffer *out)
{
	const struct disk_table_writer items = { .write = write_item, .context = writer };

	if (!disk_table_arrange(table))
		return false;
	set_offset(out, header, disk_table_write(table, &items, out));
	return true;
}

static bool write_records(const struct writer *writer, size_t *header, struct buffer *out)
{
	AUTO(disk_table_free) struct disk_table table = { 0 };

	for (size_t i = 0; i < writer->profile->functions.len; i++)
		if (!disk_table_add(&table, writer->profile->functions.items[i].guid, i))
			return false;
	return write_table(writer, &table, write_record_item, header, out);
}

static bool write_hashed(const struct writer *writer, size_t header, struct buffer *out)
{
	AUTO(disk_table_free) struct disk_table frames = { 0 }, stacks = { 0 };

	for (size_t i = 0; i < writer->frames.len; i++)
		if (!disk_table_add(&frames, i, i))
			return false;
	for (size_t i = 0; i < writer->used_stacks.len; i++)
		if (!disk_table_add(&stacks, writer->used_stacks.items[i], i))
			return false;
	if (!write_records(writer, &header, out))
		return false;
	set_offset(out, &header, buffer_offset(out));
	if (!write_table(writer, &frames, write_frame_item, &header, out))
		return false;
	set_offset(out, &header, buffer_offset(out));
	return write_table(writer, &stacks, write_stack_item, &header, out);
}

static bool write_arrays(struct writer *writer, size_t header, struct buffer *out)
{
	FOR_EACH(frame, &writer->frames)
		write_frame(frame, out);
	set_offset(out, &header, buffer_offset(out));
	if (!write_stack_array(writer, out))
		return false;
	set_offset(out, &header, buffer_offset(out));
	if (!write_records(writer, &header, out))
		return false;
	if (writer->layout.version >= 4 && memprof_has_data_accesses(writer->profile)) {
		set_offset(out, &header, buffer_offset(out));
		memprof_accesses_write(writer->profile, out);
	}
	return true;
}

static void write_summary(const struct memprof_profile *profile, struct buffer *out)
{
	struct memprof_summary summary;
	struct pgokit_error *err = memprof_summarize(profile, &summary);
	uint64_t values[] = { summary.contexts,      summary.cold_contexts, summary.hot_contexts,
		              summary.max_cold_size, summary.max_warm_size, summary.max_hot_size };

	out->failed |= err != NULL;
	error_free(err);
	buffer_u32(out, ARRAY_LEN(values));
	for (size_t i = 0; i < ARRAY_LEN(values); i++)
		buffer_u64(out, values[i]);
}

void memprof_indexed_write(const struct memprof_profile *profile, struct memprof_layout layout,
                           struct buffer *out)
{
	static const uint8_t offset_counts[] = { [2] = 5, [3] = 3, [4] = 4 };
	AUTO(writer_free) struct writer writer = { .profile = profile, .layout = layout };

	buffer_u64(out, layout.version);
	size_t header = out->len;
	buffer_fill(out, 0, offset_counts[layout.version] * sizeof(uint64_t));
	if (layout.version >= 4)
		write_summary(profile, out);
	buffer_u64(out, (uint64_t)__builtin_popcount(layout.schema));
	for (unsigned field = 0; field < MEMPROF_FIELD_COUNT; field++)
		if (layout.schema >> field & 1)
			buffer_u64(out, field + 1);
	if (!number_frames(&writer) || !list_used_stacks(&writer) ||
	    !(layout.version == 2 ? write_hashed(&writer, header, out)
	                          : write_arrays(&writer, header, out)))
		out->failed = true;
}
