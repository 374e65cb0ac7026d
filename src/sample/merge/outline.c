#include "sample/merge/outline.h"

#include "sample/add.h"
#include "sample/order.h"

enum {
	FEW_TARGETS = 16 // up to this many, sorting by insertion beats calling qsort()
};

// The body of an inlinee has a lower level than the inlinee itself, and the end has the highest.
static uint64_t level_of(const struct sample_item *item)
{
	return item->key >> SAMPLE_KEY_DEPTH_SHIFT;
}

static struct sample_location location_of(const struct sample_item *item)
{
	return (struct sample_location){ (uint32_t)(item->key >> 33) & SAMPLE_MAX_LINE,
		                         (uint32_t)(item->key >> 1) };
}

static int compare_addresses(const void *a, const void *b)
{
	const struct sample_item *x = a, *y = b;

	return COMPARE((uintptr_t)x->name, (uintptr_t)y->name);
}

int sample_item_compare(const struct sample_item *a, const struct sample_item *b)
{
	if (a->key != b->key || a->name == b->name)
		return COMPARE(a->key, b->key);
	return a->key & SAMPLE_KEY_INLINEE_BIT ? sample_name_compare(a->name, b->name)
	                                       : compare_addresses(a, b);
}

bool sample_outline_is_sorted(struct sample_outline outline)
{
	const struct sample_item *previous[SAMPLE_OUTLINE_MAX_DEPTH + 2];

	previous[SAMPLE_OUTLINE_MAX_DEPTH + 1] = outline.items;
	for (const struct sample_item *item = outline.items + 2; item->key != SAMPLE_KEY_END;
	     item++) {
		const struct sample_item **last = &previous[level_of(item)];
		if ((*last)->key >= item->key && sample_item_compare(*last, item) >= 0)
			return false;
		last[0] = item;
		last[-1] = outline.items; // The body of an inlinee starts afresh.
	}
	return true;
}

static bool reserve_body(struct sample_profile *profile, struct sample_function *function,
                         const struct sample_item *item, uint64_t level)
{
	size_t lines = 0, inlinees = 0;

	for (; level_of(item) <= level; item++) {
		bool is_own = level_of(item) == level;
		lines += is_own & !(item->key & (SAMPLE_KEY_INLINEE_BIT | SAMPLE_KEY_TARGET_BIT));
		inlinees += is_own & !!(item->key & SAMPLE_KEY_INLINEE_BIT);
	}
	return SAMPLE_RESERVE(profile, &function->inlinees, inlinees) &&
	       SAMPLE_RESERVE(profile, &function->lines, lines);
}

// The two functions below return the item after those that they took, or NULL when memory runs out.

static const struct sample_item *expand_line(struct sample_profile *profile,
                                             struct sample_line *line,
                                             const struct sample_item *item)
{
	const struct sample_item *targets = item + 1;
	size_t len = 0;

	*line = (struct sample_line){ .location = location_of(item), .count = item->count };
	while (targets[len].key == (item->key | SAMPLE_KEY_TARGET_BIT))
		len++;
	if (!SAMPLE_RESERVE(profile, &line->targets, len))
		return NULL;
	line->targets.len = (uint32_t)len;
	for (size_t i = 0; i < len; i++)
		line->targets.items[i] =
			(struct sample_target){ targets[i].name, targets[i].count };
	return targets + len;
}

static const struct sample_item *expand_body(struct sample_profile *profile,
                                             struct sample_function *function,
                                             const struct sample_item *item, uint64_t level)
{
	if (!reserve_body(profile, function, item, level))
		return NULL;
	while (item && level_of(item) == level) {
		if (!(item->key & SAMPLE_KEY_INLINEE_BIT)) {
			item = expand_line(profile, &function->lines.items[function->lines.len++],
			                   item);
			continue;
		}
		struct sample_function *callee = sample_new_function(profile, item->name);
		if (!callee)
			return NULL;
		callee->total = item->count;
		function->inlinees.items[function->inlinees.len++] =
			(struct sample_inlinee){ location_of(item), callee };
		item = expand_body(profile, callee, item + 1, level - 1);
	}
	return item && sample_normalize(profile, function) ? item : NULL;
}

bool sample_outline_expand(struct sample_outline outline, struct sample_profile *profile)
{
	const struct sample_item *items = outline.items;
	struct sample_function function = { .name = items[SAMPLE_KEY_TOTAL].name,
		                            .total = items[SAMPLE_KEY_TOTAL].count,
		                            .head = items[SAMPLE_KEY_HEAD].count };

	table_prefetch(&profile->function_index, function.name->hash);
	return expand_body(profile, &function, items + 2, SAMPLE_OUTLINE_MAX_DEPTH + 1) &&
	       sample_adopt(profile, &function);
}

bool sample_batch_keep(struct sample_batch *batch, struct sample_item *end)
{
	size_t first = batch->all.len, len = (size_t)(end - batch->all.items) + 1 - first;

	*end = (struct sample_item){ .key = SAMPLE_KEY_END };
	if (!VECTOR_PUSH(&batch->functions, (struct sample_span){ first, len }))
		return false;
	batch->all.len += len;
	return true;
}

void sample_batch_discard(struct sample_batch *batch)
{
	while (batch->target_lists.len &&
	       batch->target_lists.items[batch->target_lists.len - 1].first >= batch->all.len)
		batch->target_lists.len--;
}

void sample_batch_sort_targets(struct sample_batch *batch)
{
	FOR_EACH(list, &batch->target_lists) {
		struct sample_item *items = batch->all.items + list->first;
		if (list->len > FEW_TARGETS) {
			mem_sort(items, list->len, sizeof(*items), compare_addresses);
			continue;
		}
		for (size_t i = 1; i < list->len; i++) {
			struct sample_item moving = items[i], *place = &items[i];
			for (; place > items && compare_addresses(place - 1, &moving) > 0; place--)
				*place = place[-1];
			*place = moving;
		}
	}
}

void sample_batch_clear(struct sample_batch *batch)
{
	batch->all.len = batch->functions.len = batch->target_lists.len = 0;
}

void sample_batch_free(struct sample_batch *batch)
{
	free(batch->all.items);
	free(batch->functions.items);
	free(batch->target_lists.items);
}
