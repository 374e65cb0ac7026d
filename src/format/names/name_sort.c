// A multikey quicksort on eight bytes at a time, which looks at each byte of a name once.
#include "format/names/name_sort.h"

#include "base/numbers.h"

enum {
	// Nested calls. Past this, qsort() takes over, so that no input makes the sort quadratic.
	MAX_DEPTH = 48
};

struct range {
	struct named_item *items;
	size_t len;
	size_t offset; // the names agree before it, and `prefix` holds their bytes from there
};

// Missing bytes count as 0.
static uint64_t bytes_at(const struct name *name, size_t offset)
{
	uint8_t bytes[8] = { 0 };

	if (offset + sizeof(bytes) <= name->len)
		return load_u64(name->text + offset, true);
	if (offset < name->len)
		memcpy(bytes, name->text + offset, name->len - offset);
	return load_u64(bytes, true);
}

static struct range load_prefixes(struct range range)
{
	FOR_EACH(item, &range)
		item->prefix = bytes_at(item->name, range.offset);
	return range;
}

// Splits off the items below `bound`. It has no branch to mispredict.
static struct range take_below(struct range *range, uint64_t bound)
{
	struct range below = { range->items, 0, range->offset };

	FOR_EACH(item, range) {
		struct named_item taken = *item;
		*item = below.items[below.len];
		below.items[below.len] = taken;
		below.len += taken.prefix < bound;
	}
	range->items += below.len;
	range->len -= below.len;
	return below;
}

static void sort_range(struct range range, unsigned depth,
                       int (*compare)(const void *, const void *))
{
	if (range.len < 2)
		return;
	uint64_t pivot = range.items[range.len / 2].prefix;
	if (depth == MAX_DEPTH || !pivot || pivot == UINT64_MAX) {
		mem_sort(range.items, range.len, sizeof(*range.items), compare);
		return;
	}
	struct range below = take_below(&range, pivot), equal = take_below(&range, pivot + 1);
	sort_range(below, depth + 1, compare);
	sort_range(range, depth + 1, compare);
	equal.offset += sizeof(pivot);
	if (equal.len > 1)
		sort_range(load_prefixes(equal), depth + 1, compare);
}

void name_sort(struct named_item *items, size_t len, int (*compare)(const void *, const void *))
{
	sort_range(load_prefixes((struct range){ items, len, 0 }), 0, compare);
}
