// Multikey quicksort (Bentley and Sedgewick's three-way radix quicksort), with eight bytes as one
// digit.
//
// The items are partitioned into those whose digit is below, equal to or above the pivot's. Only
// the equal part moves on to the next digit, so each byte of a name is loaded once. For example,
// "_ZN4llvm5Value" and "_ZN4llvm4Type" tie on "_ZN4llvm", and are then ordered by "5Value" and
// "4Type" alone.
#include "format/names/name_sort.h"

#include "base/numbers.h"

enum {
	// At this recursion depth qsort() takes over, so that no input makes the sort quadratic.
	MAX_DEPTH = 48
};

struct range {
	struct named_item *items;
	size_t len;
	size_t offset; // the names agree before it, and `prefix` holds their bytes from there
};

// Loads eight bytes as a big-endian number, so that numbers compare as the text does. Bytes past
// the end of the name count as 0.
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

// Moves the items whose prefix is below `bound` to the front, removes them from `range` and returns
// them. This is a branchless Lomuto partition, so there is nothing to mispredict.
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
	// A pivot of 0 means that the name has ended, and UINT64_MAX would overflow `pivot + 1`.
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
