#include "sample/order.h"

int sample_name_compare(const struct name *a, const struct name *b)
{
	if (a == b)
		return 0;
	bool a_is_hash = sample_name_is_hash(a), b_is_hash = sample_name_is_hash(b);
	if (a_is_hash != b_is_hash)
		return a_is_hash ? -1 : 1;
	return a_is_hash ? COMPARE(a->hash, b->hash) : name_compare(a, b);
}

static struct sample_frame frame_at(const struct sample_function *function, size_t index)
{
	if (index < function->callers.len)
		return function->callers.items[index];
	return (struct sample_frame){ .name = function->name };
}

int sample_context_compare(const struct sample_function *a, const struct sample_function *b)
{
	for (size_t i = 0; i <= a->callers.len && i <= b->callers.len; i++) {
		struct sample_frame x = frame_at(a, i), y = frame_at(b, i);
		int order = sample_name_compare(x.name, y.name);
		if (order || (order = sample_location_compare(x.location, y.location)))
			return order;
	}
	return COMPARE(a->callers.len, b->callers.len);
}

int sample_compare_named_items(const void *a, const void *b)
{
	const struct named_item *x = a, *y = b;

	return sample_name_compare(x->name, y->name);
}

static int compare_falling_prefixes(const void *a, const void *b)
{
	const struct named_item *x = a, *y = b;

	return COMPARE(y->prefix, x->prefix);
}

// Returns the end of the run of equal prefixes that starts at `first`.
static size_t end_of_tie(const struct named_item *items, size_t first, size_t len)
{
	size_t end = first + 1;

	while (end < len && items[end].prefix == items[first].prefix)
		end++;
	return end;
}

void sample_sort_by_name(struct named_item *items, size_t len,
                         int (*compare)(const void *, const void *))
{
	size_t hashes = 0;

	for (size_t i = 0; i < len; i++) {
		struct named_item item = items[i];
		if (sample_name_is_hash(item.name)) {
			item.prefix = ~item.name->hash;
			items[i] = items[hashes];
			items[hashes++] = item;
		}
	}
	mem_sort(items, hashes, sizeof(*items), compare_falling_prefixes);
	for (size_t first = 0, end; first < hashes; first = end) {
		end = end_of_tie(items, first, hashes);
		mem_sort(items + first, end - first, sizeof(*items), compare);
	}
	name_sort(items + hashes, len - hashes, compare, 1);
}

void sample_sort_by_total(struct named_item *items, size_t len,
                          int (*compare)(const void *, const void *))
{
	mem_sort(items, len, sizeof(*items), compare_falling_prefixes);
	for (size_t first = 0, end; first < len; first = end) {
		end = end_of_tie(items, first, len);
		if (end - first > 1)
			sample_sort_by_name(items + first, end - first, compare);
	}
}

static int compare_functions(const struct sample_function *a, const struct sample_function *b)
{
	int order = COMPARE(b->total, a->total);

	if (order || (order = sample_context_compare(a, b)))
		return order;
	return COMPARE(a->checksum, b->checksum);
}

static int compare_named_functions(const void *a, const void *b)
{
	const struct named_item *x = a, *y = b;

	return compare_functions(x->item, y->item);
}

bool sample_sort_functions(struct sample_function_list *functions)
{
	struct sample_function **list = functions->items;
	size_t len = functions->len, in_order = 1;

	while (in_order < len && compare_functions(list[in_order - 1], list[in_order]) <= 0)
		in_order++;
	if (in_order >= len)
		return true;
	AUTO_FREE struct named_item *items = mem_array(len, sizeof(*items));
	if (!items)
		return false;
	for (size_t i = 0; i < len; i++)
		items[i] =
			(struct named_item){ frame_at(list[i], 0).name, list[i], list[i]->total };
	sample_sort_by_total(items, len, compare_named_functions);
	for (size_t i = 0; i < len; i++)
		list[i] = (struct sample_function *)items[i].item;
	return true;
}

static void *sorted_view(void *items, uint32_t *len, size_t size,
                         int (*compare)(const void *, const void *), struct arena *scratch,
                         bool *failed)
{
	const char *bytes = items;
	size_t in_order = 1;

	while (in_order < *len &&
	       compare(bytes + (in_order - 1) * size, bytes + in_order * size) <= 0)
		in_order++;
	if (in_order >= *len)
		return items;
	if ((items = arena_copy(scratch, items, *len, size))) {
		qsort(items, *len, size, compare);
	} else {
		*failed = true;
		*len = 0;
	}
	return items;
}

static int compare_types(const void *a, const void *b)
{
	const struct sample_target *x = a, *y = b;

	return sample_name_compare(x->name, y->name);
}

static int compare_targets(const void *a, const void *b)
{
	const struct sample_target *x = a, *y = b;

	return x->count != y->count ? COMPARE(y->count, x->count) : compare_types(a, b);
}

static int compare_inlinees(const void *a, const void *b)
{
	const struct sample_inlinee *x = a, *y = b;
	int order = sample_location_compare(x->location, y->location);

	return order ? order : sample_name_compare(x->function->name, y->function->name);
}

struct sample_targets sample_sorted_targets(const struct sample_line *line, struct arena *scratch,
                                            bool *failed)
{
	struct sample_targets view = line->targets;

	view.items = sorted_view(view.items, &view.len, sizeof(*view.items), compare_targets,
	                         scratch, failed);
	return view;
}

struct sample_targets sample_sorted_types(const struct sample_line *line, struct arena *scratch,
                                          bool *failed)
{
	struct sample_targets view = line->targets;

	view.items = sorted_view(view.items, &view.len, sizeof(*view.items), compare_types, scratch,
	                         failed);
	return view;
}

struct sample_inlinees sample_sorted_inlinees(const struct sample_function *caller,
                                              struct arena *scratch, bool *failed)
{
	struct sample_inlinees view = caller->inlinees;

	view.items = sorted_view(view.items, &view.len, sizeof(*view.items), compare_inlinees,
	                         scratch, failed);
	return view;
}

void sample_print_location(struct buffer *out, struct sample_location location)
{
	buffer_decimal(out, location.line);
	if (location.discriminator) {
		buffer_char(out, '.');
		buffer_decimal(out, location.discriminator);
	}
}

void sample_print_context(struct buffer *out, const struct sample_function *function)
{
	FOR_EACH(frame, &function->callers) {
		buffer_str(out, name_str(frame->name));
		buffer_char(out, ':');
		sample_print_location(out, frame->location);
		buffer_text(out, " @ ");
	}
	buffer_str(out, name_str(function->name));
}
