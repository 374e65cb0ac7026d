// This is a sweep line over the regions, sorted so that each comes before those inside it. The open
// regions are on a stack, whose top gives the count. They are also in a heap by their end, because
// regions may overlap without nesting, and then close in another order than they opened.

#include "coverage/views/segments.h"

#include "base/search.h"

enum {
	INSERTION_RUN = 12
};

static bool has_same_range(const struct region *a, const struct region *b)
{
	return memcmp(&a->range, &b->range, sizeof(a->range)) == 0;
}

// Of regions with one range, only those of the lowest kind count. A macro that expands to nothing
// but another macro has both a code region and an expansion there, with the same count.
static void combine(struct region *kept, const struct region *other)
{
	if (other->kind < kept->kind)
		*kept = *other;
	else if (other->kind == kept->kind)
		kept->count = saturating_add(kept->count, other->count);
}

bool segment_builder_add(struct segment_builder *builder, struct region_slice regions)
{
	if (!VECTOR_RESERVE(&builder->regions, builder->regions.len + regions.len))
		return false;
	FOR_EACH(region, &regions)
		builder->regions.items[builder->regions.len++] = *region;
	return true;
}

static uint64_t range_key(const void *regions, size_t index)
{
	return range_hash(((const struct region *)regions)[index].range);
}

bool segment_builder_combine(struct segment_builder *builder, struct region_slice regions,
                             uint32_t times)
{
	const size_t total = builder->regions.len + regions.len;

	if (!VECTOR_RESERVE(&builder->regions, total) ||
	    (!index_table_has_room(&builder->by_range, total) &&
	     !index_table_reserve(&builder->by_range, total, builder->regions.items,
	                          builder->regions.len, range_key)))
		return false;
	FOR_EACH(region, &regions) {
		struct index_search search =
			index_table_search(&builder->by_range, range_hash(region->range));
		struct region added = *region, *kept = NULL;
		added.count = saturating_multiply(added.count, times);
		for (size_t index; !kept && index_table_next(&builder->by_range, &search, &index);)
			if (has_same_range(&builder->regions.items[index], region))
				kept = &builder->regions.items[index];
		if (kept) {
			combine(kept, &added);
			continue;
		}
		index_table_put(&builder->by_range, search, builder->regions.len);
		builder->regions.items[builder->regions.len++] = added;
	}
	return true;
}

static inline bool comes_before(const struct region *a, const struct region *b)
{
	const uint64_t a_start = position_key(a->range.start),
		       b_start = position_key(b->range.start);

	return a_start != b_start ? a_start < b_start
	                          : position_key(a->range.end) > position_key(b->range.end);
}

// A merge sort, which is nearly linear on regions as they come: in long runs that are almost
// sorted.
static void sort_regions(struct region *regions, size_t len, struct region *spare)
{
	if (len <= INSERTION_RUN) {
		for (size_t i = 1; i < len; i++) {
			const struct region moved = regions[i];
			size_t place = i;
			for (; place && comes_before(&moved, &regions[place - 1]); place--)
				regions[place] = regions[place - 1];
			regions[place] = moved;
		}
		return;
	}
	const size_t half = len / 2;
	sort_regions(regions, half, spare);
	sort_regions(regions + half, len - half, spare);
	size_t first = half;
	while (first && comes_before(&regions[half], &regions[first - 1]))
		first--;
	memcpy(spare, regions + first, (half - first) * sizeof(*spare));
	const struct region *left = spare, *left_end = spare + (half - first),
			    *right = regions + half;
	for (struct region *to = regions + first; left != left_end; to++)
		*to = right != regions + len && comes_before(right, left) ? *right++ : *left++;
}

static size_t combine_neighbours(struct region *regions, size_t len)
{
	size_t kept = 0;

	for (size_t i = 0; i < len; i++) {
		if (kept && has_same_range(&regions[kept - 1], &regions[i]))
			combine(&regions[kept - 1], &regions[i]);
		else
			regions[kept++] = regions[i];
	}
	return kept;
}

// Its arrays have room for the worst case. The stack and the heap hold indexes of regions.
struct sweep {
	const struct region *regions;
	uint32_t *stack, *heap;
	size_t stack_len, heap_len;
	struct segments *out;
};

static uint64_t end_of(const struct sweep *sweep, uint32_t region)
{
	return position_key(sweep->regions[region].range.end);
}

static bool closes_before(const struct sweep *sweep, uint32_t a, uint32_t b)
{
	return end_of(sweep, a) != end_of(sweep, b) ? end_of(sweep, a) < end_of(sweep, b) : a < b;
}

static void open_region(struct sweep *sweep, uint32_t region)
{
	size_t place = sweep->heap_len++;

	sweep->stack[sweep->stack_len++] = region;
	for (; place && closes_before(sweep, region, sweep->heap[(place - 1) / 2]);
	     place = (place - 1) / 2)
		sweep->heap[place] = sweep->heap[(place - 1) / 2];
	sweep->heap[place] = region;
}

static uint32_t take_first_to_close(struct sweep *sweep)
{
	const uint32_t first = sweep->heap[0], moved = sweep->heap[--sweep->heap_len];
	size_t place = 0;

	for (size_t child; (child = 2 * place + 1) < sweep->heap_len; place = child) {
		child += child + 1 < sweep->heap_len &&
		         closes_before(sweep, sweep->heap[child + 1], sweep->heap[child]);
		if (!closes_before(sweep, sweep->heap[child], moved))
			break;
		sweep->heap[place] = sweep->heap[child];
	}
	sweep->heap[place] = moved;
	return first;
}

static const struct region *innermost(const struct sweep *sweep)
{
	return sweep->stack_len ? &sweep->regions[sweep->stack[sweep->stack_len - 1]] : NULL;
}

static void emit_uncounted(struct sweep *sweep, struct position at, bool is_entry)
{
	sweep->out->items[sweep->out->len++] = (struct segment){ .at = at, .is_entry = is_entry };
}

static void emit(struct sweep *sweep, const struct region *region, struct position at,
                 bool is_entry)
{
	struct segments *out = sweep->out;
	const struct segment *last = out->len ? &out->items[out->len - 1] : NULL;
	const bool is_counted = region->kind != REGION_SKIPPED;

	if (!is_entry && last && !last->is_entry && last->is_counted == is_counted &&
	    last->count == region->count)
		return;
	out->items[out->len++] = (struct segment){ at, is_counted ? region->count : 0, is_counted,
		                                   is_entry, region->kind == REGION_GAP };
}

// Closes the regions that end at or before `limit`. After each end comes the count of the region
// that closes next, and after the last that of the innermost one that stays open.
static void close_regions(struct sweep *sweep, uint64_t limit)
{
	const struct region *closed = NULL;

	while (sweep->heap_len && end_of(sweep, sweep->heap[0]) <= limit) {
		uint32_t next = take_first_to_close(sweep);
		while (sweep->heap_len && end_of(sweep, sweep->heap[0]) == end_of(sweep, next))
			next = take_first_to_close(sweep);
		if (closed)
			emit(sweep, &sweep->regions[next], closed->range.end, false);
		closed = &sweep->regions[next];
	}
	if (!closed)
		return;
	// A closed region below an open one leaves the stack once it comes to the top.
	while (sweep->stack_len && position_key(innermost(sweep)->range.end) <= limit)
		sweep->stack_len--;
	if (position_key(closed->range.end) == limit)
		return;
	if (sweep->stack_len)
		emit(sweep, innermost(sweep), closed->range.end, false);
	else
		emit_uncounted(sweep, closed->range.end, false);
}

static void pass_empty_region(struct sweep *sweep, const struct region *region, bool is_last)
{
	const struct region *outer = innermost(sweep);
	const bool is_entry = region->kind != REGION_GAP;

	if (!is_last && region->kind != REGION_SKIPPED) {
		emit(sweep, outer ? outer : region, region->range.start, is_entry);
		return;
	}
	emit_uncounted(sweep, region->range.start, is_entry);
	if (outer)
		emit(sweep, outer, region->range.start, false);
}

static void sweep_regions(struct sweep *sweep, size_t len)
{
	for (uint32_t i = 0; i < len; i++) {
		const struct region *region = &sweep->regions[i];
		const uint64_t start = position_key(region->range.start);
		close_regions(sweep, start);
		if (start == end_of(sweep, i)) {
			pass_empty_region(sweep, region, i + 1 == len);
			continue;
		}
		if (i + 1 == len || position_key(region[1].range.start) != start)
			emit(sweep, region, region->range.start, region->kind != REGION_GAP);
		open_region(sweep, i);
	}
	close_regions(sweep, UINT64_MAX);
}

bool segment_builder_finish(struct segment_builder *builder, struct segments *out)
{
	struct region *regions = builder->regions.items;
	const size_t len = builder->regions.len;

	builder->regions.len = out->len = 0;
	if (builder->by_range.slots)
		index_table_free(&builder->by_range);
	if (len > UINT32_MAX || !VECTOR_RESERVE(&builder->spare, len / 2) ||
	    !VECTOR_RESERVE(&builder->stack, len) || !VECTOR_RESERVE(&builder->heap, len) ||
	    !VECTOR_RESERVE(out, 2 * len))
		return false;
	sort_regions(regions, len, builder->spare.items);
	struct sweep sweep = { .regions = regions,
		               .stack = builder->stack.items,
		               .heap = builder->heap.items,
		               .out = out };
	sweep_regions(&sweep, combine_neighbours(regions, len));
	return true;
}

bool segments_skip_lines(struct segments *segments, const struct line_spans *lines)
{
	struct segments result = { 0 };
	struct segment carried = { 0 };
	size_t next = 0;

	if (!lines->len)
		return true;
	if (!VECTOR_RESERVE(&result, segments->len + 2 * lines->len))
		return false;
	// A macro's few segments must not pay for every span of its file.
	for (size_t i = 0; next < segments->len && i < lines->len; i++) {
		if (!carried.is_counted)
			i += LOWER_BOUND(lines->items + i, lines->len - i,
			                 item->last < segments->items[next].at.line);
		if (i == lines->len)
			break;
		const struct line_span *span = &lines->items[i];
		while (next < segments->len && segments->items[next].at.line < span->first)
			carried = result.items[result.len++] = segments->items[next++];
		if (next == segments->len)
			break;
		while (next < segments->len && segments->items[next].at.line <= span->last)
			carried = segments->items[next++];
		result.items[result.len++] =
			(struct segment){ .at = { span->first, 1 }, .is_entry = true };
		carried.at = (struct position){ span->last, END_OF_LINE };
		carried.is_entry = false;
		if (carried.is_counted)
			result.items[result.len++] = carried;
	}
	while (next < segments->len)
		result.items[result.len++] = segments->items[next++];
	free(segments->items);
	*segments = result;
	return true;
}

void segment_builder_free(struct segment_builder *builder)
{
	free(builder->regions.items);
	free(builder->spare.items);
	index_table_free(&builder->by_range);
	free(builder->stack.items);
	free(builder->heap.items);
}
