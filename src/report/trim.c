// Each list has a limit on its rows and one on its bytes, because one name can take kilobytes. The
// rows are admitted by falling weight until either is reached.
#include "report/trim.h"

#include "base/buffer.h"
#include "base/numbers.h"
#include "report/demangle.h"
#include "report/parts.h"

enum {
	MEGABYTE = 1 << 20,
	ROW_BYTES = 32, // about what the numbers of a row take
};

// docs/report.md states these.
static const struct {
	size_t rows, bytes;
} limits[REPORT_LIST_COUNT] = {
	[REPORT_FUNCTIONS] = { 100000, 24UL * MEGABYTE },
	[REPORT_LOSSES] = { 20000, 8UL * MEGABYTE },
	[REPORT_GAPS] = { 20000, 4UL * MEGABYTE },
	[REPORT_SOURCES] = { 20000, 32UL * MEGABYTE },
	[REPORT_FRAMES] = { 200000, 16UL * MEGABYTE },
	[REPORT_CALLS] = { 20000, 8UL * MEGABYTE },
	[REPORT_DATA] = { 20000, 4UL * MEGABYTE },
	[REPORT_ALLOCATIONS] = { 20000, 8UL * MEGABYTE },
};

struct trimmer {
	struct report *report;
	struct table known_names; // the page stores each name once
	struct buffer readable;
	bool *stack_is_used;
	bool failed;
};

static void trimmer_free(struct trimmer *trimmer)
{
	table_free(&trimmer->known_names);
	buffer_free(&trimmer->readable);
	free(trimmer->stack_is_used);
}

static size_t name_bytes(struct trimmer *trimmer, struct str name)
{
	uint64_t key = str_hash(name);

	if (!name.len || table_has(&trimmer->known_names, key))
		return 0;
	trimmer->readable.len = 0;
	demangle(name, &trimmer->readable);
	trimmer->failed |= !table_add(&trimmer->known_names, key, trimmer);
	return name.len +
	       (str_equal(name, buffer_contents(&trimmer->readable)) ? 0 : trimmer->readable.len);
}

// What report_trim() needs to know about the rows of one list.
struct row_type {
	size_t size;
	uint64_t (*weight)(const void *row);
	size_t (*bytes)(struct trimmer *trimmer, const void *row);
	// If set, this is told of each row that is left out, and may correct what the row adds to
	// the omission.
	void (*omit)(const struct report *report, const void *row, struct report_omission *part);
};

struct rank {
	uint64_t weight;
	size_t index;
};

static int compare_ranks(const void *left, const void *right)
{
	const struct rank *a = left, *b = right;

	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->index, b->index);
}

// Returns a flag for each row, or NULL when memory runs out. A row that is too large for the whole
// list is passed over, so that it does not keep out all the lighter ones.
static bool *choose_rows(struct trimmer *trimmer, enum report_list list, const char *rows,
                         size_t len, struct row_type type)
{
	AUTO_FREE struct rank *ranks = mem_array(len, sizeof(*ranks));
	bool *is_kept = ranks ? mem_array(len, sizeof(bool)) : NULL;
	size_t room = limits[list].bytes;

	if (!is_kept)
		return NULL;
	for (size_t i = 0; i < len; i++)
		ranks[i] = (struct rank){ type.weight(rows + i * type.size), i };
	mem_sort(ranks, len, sizeof(*ranks), compare_ranks);
	for (size_t i = 0; i < len && i < limits[list].rows; i++) {
		size_t bytes = ROW_BYTES + type.bytes(trimmer, rows + ranks[i].index * type.size);
		if (bytes > limits[list].bytes)
			continue;
		if (bytes > room)
			break;
		room -= bytes;
		is_kept[ranks[i].index] = true;
	}
	return is_kept;
}

// Closes the gaps that the other rows leave, and returns how many are kept.
static size_t keep_rows(struct trimmer *trimmer, enum report_list list, char *rows, size_t len,
                        struct row_type type, const bool *is_kept)
{
	struct report_omission *omitted = &trimmer->report->omitted[list];
	size_t kept = 0;

	for (size_t i = 0; i < len; i++) {
		const char *row = rows + i * type.size;
		if (is_kept[i]) {
			memmove(rows + kept++ * type.size, row, type.size);
			continue;
		}
		struct report_omission part = { 1, type.weight(row), type.weight(row) != 0, 0 };
		if (type.omit)
			type.omit(trimmer->report, row, &part);
		omitted->rows++;
		omitted->weighted_rows += part.weighted_rows;
		omitted->weight = saturating_add(omitted->weight, part.weight);
		omitted->marked = saturating_add(omitted->marked, part.marked);
	}
	return kept;
}

static size_t trim_rows(struct trimmer *trimmer, enum report_list list, void *rows, size_t len,
                        struct row_type type)
{
	AUTO_FREE bool *is_kept = choose_rows(trimmer, list, rows, len, type);

	trimmer->failed |= !is_kept;
	return is_kept ? keep_rows(trimmer, list, rows, len, type, is_kept) : len;
}

#define TRIM(trimmer, list, rows, ...)                                                             \
	((rows).len = trim_rows(trimmer, list, (void *)(rows).items, (rows).len,                   \
	                        (struct row_type){ sizeof(*(rows).items), __VA_ARGS__ }))

static uint64_t function_weight(const void *row)
{
	return ((const struct report_function *)row)->total;
}

static size_t function_bytes(struct trimmer *trimmer, const void *row)
{
	return name_bytes(trimmer, ((const struct report_function *)row)->name);
}

static void omit_function(const struct report *report, const void *row,
                          struct report_omission *part)
{
	const struct report_function *function = row;

	part->marked = report_is_hot(report, function);
	if (function->is_only_inlined) // Its callers' totals include its own.
		part->weight = 0;
}

static uint64_t loss_weight(const void *row)
{
	return ((const struct report_loss *)row)->count;
}

static size_t loss_bytes(struct trimmer *trimmer, const void *row)
{
	const struct report_loss *loss = row;

	return name_bytes(trimmer, loss->function) + loss->detail.len;
}

static uint64_t gap_weight(const void *row)
{
	return ((const struct report_gap *)row)->unprofiled;
}

static size_t gap_bytes(struct trimmer *trimmer, const void *row)
{
	return name_bytes(trimmer, ((const struct report_gap *)row)->file);
}

static uint64_t source_weight(const void *row)
{
	uint64_t max = 0;

	FOR_EACH(heat, &(*(struct report_source *const *)row)->heat)
		max = max_u64(max, heat->count);
	return max;
}

static size_t source_bytes(struct trimmer *trimmer, const void *row)
{
	const struct report_source *source = *(struct report_source *const *)row;
	size_t bytes = source->path.len + source->text.len + source->heat.len * (ROW_BYTES / 2);

	FOR_EACH(remark, &source->remarks)
		bytes += ROW_BYTES / 2 + name_bytes(trimmer, remark->text);
	return bytes;
}

static void omit_source(const struct report *report, const void *row, struct report_omission *part)
{
	(void)report;
	(void)part;
	report_source_free(*(struct report_source *const *)row);
}

// The counts of a file that is too large are still worth having.
static bool drop_large_texts(struct report *report)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	FOR_EACH(source, &report->sources) {
		if ((*source)->text.len <= limits[REPORT_SOURCES].bytes / 2)
			continue;
		(*source)->text.len = text.len = 0;
		buffer_printf(&text, "%.*s is too large to include, so only its counts are shown.",
		              STR_ARGS((*source)->path));
		struct str note = buffer_contents(&text);
		if (text.failed || !report_keep(report, &note) ||
		    !VECTOR_PUSH(&report->notes, note))
			return false;
	}
	return true;
}

static uint64_t call_weight(const void *row)
{
	const struct report_call *call = row;
	uint64_t sum = 0;

	for (size_t i = 0; i < call->target_count; i++)
		sum = saturating_add(sum, call->targets[i].count);
	return sum;
}

static size_t call_bytes(struct trimmer *trimmer, const void *row)
{
	const struct report_call *call = row;
	size_t bytes = name_bytes(trimmer, call->function);

	for (size_t i = 0; i < call->target_count; i++)
		bytes += ROW_BYTES / 2 + name_bytes(trimmer, call->targets[i].name);
	return bytes;
}

static uint64_t datum_weight(const void *row)
{
	return ((const struct report_datum *)row)->accesses;
}

static size_t datum_bytes(struct trimmer *trimmer, const void *row)
{
	const struct report_datum *datum = row;

	return name_bytes(trimmer, datum->name) + name_bytes(trimmer, datum->place.file);
}

static uint64_t allocation_weight(const void *row)
{
	return ((const struct report_allocation *)row)->bytes;
}

// This also marks the frames of the allocation's stack as used.
static size_t allocation_bytes(struct trimmer *trimmer, const void *row)
{
	const struct report_stack *stacks = trimmer->report->stacks.items;
	size_t bytes = 0;

	for (uint32_t stack = ((const struct report_allocation *)row)->stack;
	     stack && !trimmer->stack_is_used[stack]; stack = stacks[stack - 1].callers) {
		trimmer->stack_is_used[stack] = true;
		bytes += ROW_BYTES + name_bytes(trimmer, stacks[stack - 1].name);
	}
	return bytes;
}

static void omit_allocation(const struct report *report, const void *row,
                            struct report_omission *part)
{
	(void)report;
	part->marked = ((const struct report_allocation *)row)->is_cold ? part->weight : 0;
}

static bool trim_heap(struct trimmer *trimmer)
{
	struct report *report = trimmer->report;
	AUTO_FREE uint32_t *numbers = mem_array(report->stacks.len + 1, sizeof(*numbers));
	uint32_t kept = 0;

	if (!numbers || !(trimmer->stack_is_used = mem_array(report->stacks.len + 1, sizeof(bool))))
		return false;
	TRIM(trimmer, REPORT_ALLOCATIONS, report->allocations, allocation_weight, allocation_bytes,
	     omit_allocation);
	for (size_t number = 1; number <= report->stacks.len; number++) {
		struct report_stack stack = report->stacks.items[number - 1];
		if (!trimmer->stack_is_used[number])
			continue;
		stack.callers = numbers[stack.callers];
		report->stacks.items[kept++] = stack;
		numbers[number] = kept;
	}
	report->stacks.len = kept;
	FOR_EACH(allocation, &report->allocations)
		allocation->stack = numbers[allocation->stack];
	return true;
}

static uint64_t frame_weight(const void *row)
{
	return ((const struct report_frame *)row)->total;
}

static size_t frame_bytes(struct trimmer *trimmer, const void *row)
{
	return name_bytes(trimmer, ((const struct report_frame *)row)->name);
}

// A file may give a callee a larger total than its caller, so a frame can be chosen without its
// parent. It is then left out too.
static bool trim_frames(struct trimmer *trimmer)
{
	const struct row_type type = { sizeof(struct report_frame), frame_weight, frame_bytes,
		                       NULL };
	struct report *report = trimmer->report;
	char *rows = (char *)report->frames.items;
	AUTO_FREE bool *is_kept =
		choose_rows(trimmer, REPORT_FRAMES, rows, report->frames.len, type);
	uint32_t deepest = 0; // the greatest depth at which the next frame has a parent

	if (!is_kept)
		return false;
	for (size_t i = 0; i < report->frames.len; i++) {
		uint32_t depth = report->frames.items[i].depth;
		if (depth <= deepest)
			deepest = depth + is_kept[i];
		else
			is_kept[i] = false;
	}
	report->frames.len =
		keep_rows(trimmer, REPORT_FRAMES, rows, report->frames.len, type, is_kept);
	return true;
}

bool report_trim(struct report *report)
{
	AUTO(trimmer_free) struct trimmer trimmer = { .report = report };

	if (!drop_large_texts(report))
		return false;
	table_clear(&report->function_index);
	table_clear(&report->source_index);
	TRIM(&trimmer, REPORT_FUNCTIONS, report->functions, function_weight, function_bytes,
	     omit_function);
	TRIM(&trimmer, REPORT_LOSSES, report->losses, loss_weight, loss_bytes, NULL);
	TRIM(&trimmer, REPORT_GAPS, report->gaps, gap_weight, gap_bytes, NULL);
	TRIM(&trimmer, REPORT_SOURCES, report->sources, source_weight, source_bytes, omit_source);
	TRIM(&trimmer, REPORT_CALLS, report->calls, call_weight, call_bytes, NULL);
	TRIM(&trimmer, REPORT_DATA, report->data, datum_weight, datum_bytes, NULL);
	return trim_frames(&trimmer) && trim_heap(&trimmer) && !trimmer.failed &&
	       !trimmer.readable.failed;
}
