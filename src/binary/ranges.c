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

// The last of the first `count` ranges that ends after `address`, from 1; or 0.
static size_t last_reaching(const struct range_index *index, size_t count, uint64_t address)
{
	while (count && index->items[count - 1].end <= address)
		count = index->items[count - 1].enclosing;
	return count;
}

void range_index_finish(struct range_index *index)
{
	mem_sort(index->items, index->len, sizeof(*index->items), compare_ranges);
	for (size_t i = 0; i < index->len; i++)
		index->items[i].enclosing = last_reaching(index, i, index->items[i].start);
}

bool range_index_find(const struct range_index *index, uint64_t address, size_t *value)
{
	size_t started = LOWER_BOUND(index->items, index->len, item->start <= address);
	size_t found = last_reaching(index, started, address);

	if (found)
		*value = index->items[found - 1].value;
	return found != 0;
}
