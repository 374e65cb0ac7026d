#include "sample/merge/outline_sum.h"

#include "sample/order.h"
#include "sample/prefetch.h"

enum {
	// Adding walks the sum's whole function, so it is too slow for one that is much shorter.
	MAX_LENGTH_RATIO = 256,
	LOOKAHEAD = 4, // how many functions ahead the sum is prefetched
};

static inline uint64_t add_count(struct sample_outline_sum *sum, uint64_t old, uint64_t count,
                                 uint64_t weight)
{
	if (!__builtin_mul_overflow(count, weight, &count) &&
	    !__builtin_add_overflow(old, count, &count))
		return count;
	sum->saturated = true;
	return UINT64_MAX;
}

// Adds the items of `from` up to the first that `into` lacks, and returns how many those are. An
// item cannot match one of another inlinee, even if `from` is not sorted: whatever follows the body
// of an inlinee has a higher key than all of that body.
static size_t add_known(struct sample_outline_sum *sum, struct sample_item *into,
                        struct sample_outline from, uint64_t weight)
{
	for (size_t i = 0; i < from.len; i++, into++) {
		struct sample_item item = from.items[i];
		for (; into->key != item.key || into->name != item.name; into++)
			if (into->key > item.key)
				return i;
		into->count = add_count(sum, into->count, item.count, weight);
	}
	return from.len;
}

struct sample_spare_block {
	struct sample_spare_block *next;
};

// Rounds a length up to three significant bits, and returns the list of spare blocks of that size.
static struct sample_spare_block **size_class(struct sample_outline_sum *sum, size_t *len)
{
	size_t last = max_u64(*len, 5) - 1, shift = (size_t)(61 - __builtin_clzll(last));

	*len = ((last >> shift) + 1) << shift;
	return &sum->spare_blocks[4 * shift + (last >> shift) - 4];
}

// Exchanges the outline's items for room for `len` of them.
static bool enlarge(struct sample_outline_sum *sum, struct sample_outline *outline, size_t len)
{
	struct sample_spare_block *block = (void *)outline->items, **spares;

	if (block) {
		spares = size_class(sum, &outline->capacity);
		block->next = *spares;
		*spares = block;
	}
	spares = size_class(sum, &len);
	if ((block = *spares))
		*spares = block->next;
	else
		block = arena_array(&sum->arena, len, sizeof(*outline->items));
	*outline = (struct sample_outline){ (void *)block, 0, len };
	return block != NULL;
}

// Replaces `*into`, which may be empty, by the merge of two sorted outlines.
static bool add_new(struct sample_outline_sum *sum, struct sample_outline *into,
                    struct sample_outline from, uint64_t weight)
{
	static const struct sample_item end = { .key = SAMPLE_KEY_END };
	const struct sample_item *old = into->len ? into->items : &end;

	if (!VECTOR_RESERVE(&sum->scratch, into->len + from.len))
		return false;
	struct sample_item *out = sum->scratch.items;
	FOR_EACH(item, &from) {
		int order = 0;
		while ((old->key != item->key || old->name != item->name) &&
		       (order = sample_item_compare(old, item)) < 0) {
			*out++ = *old++;
			order = 0;
		}
		*out = *item;
		out++->count = add_count(sum, order ? 0 : old++->count, item->count, weight);
	}
	size_t len = (size_t)(out - sum->scratch.items);
	if (len > into->capacity && !enlarge(sum, into, len))
		return false;
	memcpy(into->items, sum->scratch.items, len * sizeof(*out));
	into->len = len;
	return true;
}

static struct sample_outline outline_at(const struct sample_batch *batch, size_t index)
{
	struct sample_span span = batch->functions.items[index];

	return (struct sample_outline){ batch->all.items + span.first, span.len, 0 };
}

static uint64_t key_of(struct sample_outline outline)
{
	return (uintptr_t)outline.items[SAMPLE_KEY_TOTAL].name;
}

static struct sample_outline *find_function(const struct sample_outline_sum *sum,
                                            struct sample_outline outline)
{
	size_t index;

	return table_get_index(&sum->index, key_of(outline), &index) ? &sum->functions.items[index]
	                                                             : NULL;
}

static bool add_function(struct sample_outline_sum *sum, struct sample_outline from,
                         uint64_t weight, struct sample_profile *rest)
{
	struct sample_outline *into = find_function(sum, from);

	if (into && into->len / MAX_LENGTH_RATIO > from.len)
		return sample_outline_expand(from, rest);
	size_t added = into ? add_known(sum, into->items, from, weight) : 0;
	if (added == from.len)
		return true;
	for (size_t i = 0; i < added; i++)
		from.items[i].count = 0;
	if (!sample_outline_is_sorted(from))
		return sample_outline_expand(from, rest);
	if (into)
		return add_new(sum, into, from, weight);
	return VECTOR_PUSH(&sum->functions, (struct sample_outline){ 0 }) &&
	       table_add_index(&sum->index, key_of(from), sum->functions.len - 1) &&
	       add_new(sum, &sum->functions.items[sum->functions.len - 1], from, weight);
}

static void prefetch_outline(const struct sample_outline *outline)
{
	if (outline)
		prefetch_long(outline->items, outline->len * sizeof(*outline->items));
}

bool sample_outline_sum_add(struct sample_outline_sum *sum, struct sample_batch *batch,
                            uint64_t weight, struct sample_profile *rest)
{
	size_t len = batch->functions.len;

	for (size_t i = 0; i < len; i++)
		table_prefetch(&sum->index, key_of(outline_at(batch, i)));
	for (size_t i = 0; i < len; i++)
		__builtin_prefetch(find_function(sum, outline_at(batch, i)));
	for (size_t i = 0; i < len + LOOKAHEAD; i++) {
		if (i < len)
			prefetch_outline(find_function(sum, outline_at(batch, i)));
		if (i >= LOOKAHEAD &&
		    !add_function(sum, outline_at(batch, i - LOOKAHEAD), weight, rest))
			return false;
	}
	return true;
}

// The trees are built in the order of output, so that a writer reads memory from front to back.
bool sample_outline_sum_finish(struct sample_outline_sum *sum, struct sample_profile *profile)
{
	size_t len = sum->functions.len;
	AUTO_FREE struct named_item *order = mem_array(len, sizeof(*order));

	table_free(&sum->index);
	profile->saturated |= sum->saturated;
	if (!order || !table_reserve(&profile->function_index, profile->functions.len + len))
		return false;
	for (size_t i = 0; i < len; i++) {
		const struct sample_outline *outline = &sum->functions.items[i];
		const struct sample_item *total = &outline->items[SAMPLE_KEY_TOTAL];
		order[i] = (struct named_item){ total->name, outline, total->count };
	}
	sample_sort_by_total(order, len, sample_compare_named_items);
	for (size_t i = 0; i < len; i++) {
		const struct sample_outline *next = order[min_u64(i + 1, len - 1)].item;
		__builtin_prefetch(order[min_u64(i + 2 * (size_t)LOOKAHEAD, len - 1)].item);
		prefetch_outline(order[min_u64(i + LOOKAHEAD, len - 1)].item);
		FOR_EACH(item, next)
			__builtin_prefetch(item->name ? (const void *)item->name : item);
		if (!sample_outline_expand(*(const struct sample_outline *)order[i].item, profile))
			return false;
	}
	sample_outline_sum_free(sum);
	return true;
}

void sample_outline_sum_free(struct sample_outline_sum *sum)
{
	free(sum->functions.items);
	free(sum->scratch.items);
	table_free(&sum->index);
	arena_free(&sum->arena);
	*sum = (struct sample_outline_sum){ 0 };
}
