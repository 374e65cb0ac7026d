// Multikey quicksort (Bentley and Sedgewick's three-way radix quicksort), with eight bytes as one
// digit.
//
// The items are partitioned into those whose digit is below, equal to or above the pivot's. Only
// the equal part moves on to the next digit, so each byte of a name is loaded once. For example,
// "_ZN4llvm5Value" and "_ZN4llvm4Type" tie on "_ZN4llvm", and are then ordered by "5Value" and
// "4Type" alone.
#include "format/names/name_sort.h"

#include "base/numbers.h"
#include "base/threads/pool.h"

enum {
	// At this recursion depth qsort() takes over, so that no input makes the sort quadratic.
	MAX_DEPTH = 128,
	DIGIT_SIZE = sizeof(uint64_t),
	SHORT_RANGE = 12, // is sorted by insertion
	PREFETCH_DISTANCE = 16,
	CACHED_RANGE = 512, // names that fit in the processor's cache together
	CACHED_LINES = 4,   // of each
	PARTS_PER_THREAD = 4,
};

struct range {
	struct named_item *items;
	size_t len;
	size_t offset;  // the names agree before it, and `prefix` holds their bytes from there
	bool is_cached; // its names have been fetched whole
};

struct sorter {
	int (*compare)(const void *, const void *);
	// Ranges of up to this many items are set aside, for several threads to sort.
	size_t part_size;
	VECTOR(struct range) parts;
};

// Loads eight bytes as a big-endian number, so that numbers compare as the text does. Bytes past
// the end of the name count as 0.
static uint64_t digit_at(const struct name *name, size_t offset)
{
	if (offset + DIGIT_SIZE <= name->len)
		return load_u64(name->text + offset, true);
	if (offset >= name->len)
		return 0;
	// This load ends where the text does. It may start in the fields before the text.
	const char *end = (const char *)name + offsetof(struct name, text) + name->len;
	return load_u64(end - DIGIT_SIZE, true) << 8 * (offset + DIGIT_SIZE - name->len);
}

// Fetching many names at once overlaps their cache misses, which the short ranges that follow could
// not do.
static void fetch_if_few(struct range *range)
{
	if (range->is_cached || range->len > CACHED_RANGE)
		return;
	FOR_EACH(item, range)
		name_prefetch(item->name, CACHED_LINES);
	range->is_cached = true;
}

static void load_digits(const struct range *range)
{
	for (size_t i = 0; i < range->len; i++) {
		if (!range->is_cached && i + PREFETCH_DISTANCE < range->len) {
			const struct name *later = range->items[i + PREFETCH_DISTANCE].name;
			__builtin_prefetch(later);
			__builtin_prefetch(later->text + range->offset);
		}
		range->items[i].prefix = digit_at(range->items[i].name, range->offset);
	}
}

// Returns the offset of the first digit, from the range's own on, that not all its names share.
static size_t end_of_shared_digits(const struct range *range)
{
	const struct name *first = range->items[0].name;
	size_t end = (size_t)max_u64(first->len, range->offset);

	for (size_t i = 1; i < range->len && end > range->offset; i++) {
		const struct name *name = range->items[i].name;
		size_t at = range->offset, limit = (size_t)min_u64(end, name->len);
		if (!range->is_cached && i + PREFETCH_DISTANCE < range->len)
			name_prefetch(range->items[i + PREFETCH_DISTANCE].name, 2);
		while (at + DIGIT_SIZE <= limit &&
		       memcmp(name->text + at, first->text + at, DIGIT_SIZE) == 0)
			at += DIGIT_SIZE;
		end = at;
	}
	return end;
}

// Moves the items whose prefix is below `bound` to the front, removes them from `range` and returns
// them. This is a branchless Lomuto partition, so there is nothing to mispredict.
static struct range take_below(struct range *range, uint64_t bound)
{
	struct range below = { range->items, 0, range->offset, range->is_cached };

	for (struct named_item *item = range->items, *end = item + range->len; item != end;
	     item++) {
		struct named_item taken = *item;
		*item = below.items[below.len];
		below.items[below.len] = taken;
		below.len += taken.prefix < bound;
	}
	range->items += below.len;
	range->len -= below.len;
	return below;
}

static void sort_range(struct sorter *sorter, struct range range, unsigned depth);

// Sorts items that have one digit by the rest of their names.
static void sort_ties(struct sorter *sorter, struct range ties, unsigned depth)
{
	if (ties.len < 2)
		return;
	if (!ties.items[0].prefix) { // The names may have ended.
		mem_sort(ties.items, ties.len, sizeof(*ties.items), sorter->compare);
		return;
	}
	ties.offset += DIGIT_SIZE;
	fetch_if_few(&ties);
	// The methods of a class template can share hundreds of bytes, which one pass skips.
	ties.offset = end_of_shared_digits(&ties);
	load_digits(&ties);
	sort_range(sorter, ties, depth);
}

static void sort_short_range(struct sorter *sorter, struct range range, unsigned depth)
{
	struct named_item *items = range.items;

	for (size_t i = 1, to; i < range.len; i++) {
		struct named_item taken = items[i];
		for (to = i; to && items[to - 1].prefix > taken.prefix; to--)
			items[to] = items[to - 1];
		items[to] = taken;
	}
	for (size_t first = 0, end = 0; first < range.len; first = end) {
		while (end < range.len && items[end].prefix == items[first].prefix)
			end++;
		sort_ties(
			sorter,
			(struct range){ items + first, end - first, range.offset, range.is_cached },
			depth);
	}
}

static uint64_t choose_pivot(const struct range *range)
{
	uint64_t a = range->items[range->len / 4].prefix, b = range->items[range->len / 2].prefix,
		 c = range->items[range->len - range->len / 4].prefix;

	return max_u64(min_u64(a, b), min_u64(max_u64(a, b), c));
}

static void sort_range(struct sorter *sorter, struct range range, unsigned depth)
{
	if (range.len < 2 || (range.len <= sorter->part_size && VECTOR_PUSH(&sorter->parts, range)))
		return;
	if (++depth == MAX_DEPTH) {
		mem_sort(range.items, range.len, sizeof(*range.items), sorter->compare);
		return;
	}
	fetch_if_few(&range);
	if (range.len <= SHORT_RANGE) {
		sort_short_range(sorter, range, depth);
		return;
	}
	uint64_t pivot = choose_pivot(&range);
	sort_range(sorter, take_below(&range, pivot), depth);
	if (pivot == UINT64_MAX) {
		sort_ties(sorter, range, depth);
		return;
	}
	sort_ties(sorter, take_below(&range, pivot + 1), depth);
	sort_range(sorter, range, depth);
}

static void sort_part(void *context, unsigned worker, size_t part)
{
	const struct sorter *whole = context;

	(void)worker;
	sort_range(&(struct sorter){ .compare = whole->compare }, whole->parts.items[part], 0);
}

void name_sort(struct named_item *items, size_t len, int (*compare)(const void *, const void *),
               unsigned threads)
{
	struct sorter sorter = { .compare = compare,
		                 .part_size = threads > 1 ? len / threads / PARTS_PER_THREAD : 0 };
	const struct range all = { items, len, 0, false };

	load_digits(&all);
	sort_range(&sorter, all, 0);
	if (sorter.parts.len)
		pool_run(threads, sorter.parts.len, sort_part, &sorter);
	free(sorter.parts.items);
}
