#include "binary/ranges.h"

#include "base/numbers.h"
#include "base/search.h"

bool range_index_add(struct range_index *index, uint64_t start, uint64_t end, size_t value)
{
	return start >= end || VECTOR_PUSH(index, (struct address_range){ start, end, value, 0 });
}

static int compare_ranges(const void *left, const void *right)
{
	const struct address_range *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->value, b->value);
}

// Among the first `count` ranges, finds the last that ends after `address`. Returns its 1-based
// index, or 0 if there is none. Following `enclosing` skips ranges that end too early.
static size_t last_ending_after(const struct range_index *index, size_t count, uint64_t address)
{
	while (count && index->items[count - 1].end <= address)
		count = index->items[count - 1].enclosing;
	return count;
}

void range_index_finish(struct range_index *index)
{
	mem_sort(index->items, index->len, sizeof(*index->items), compare_ranges);
	for (size_t i = 0; i < index->len; i++)
		index->items[i].enclosing = last_ending_after(index, i, index->items[i].start);
}

bool range_index_find(const struct range_index *index, uint64_t address, size_t *value)
{
	size_t started = LOWER_BOUND(index->items, index->len, item->start <= address);
	size_t found = last_ending_after(index, started, address);

	if (found)
		*value = index->items[found - 1].value;
	return found != 0;
}
