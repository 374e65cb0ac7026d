#include "instr/inspect/pairs.h"

enum {
	PREFETCH_DISTANCE = 8,
	MAX_INSERTION_SORT = 24,
};

static int compare_values(const void *a, const void *b)
{
	const struct site_value *x = a, *y = b;

	return COMPARE(x->value, y->value);
}

static void sort_site(struct value_site *site)
{
	if (site->len > MAX_INSERTION_SORT) {
		mem_sort(site->items, site->len, sizeof(*site->items), compare_values);
		return;
	}
	for (size_t i = 1, at; i < site->len; i++) {
		const struct site_value item = site->items[i];
		for (at = i; at && site->items[at - 1].value > item.value; at--)
			site->items[at] = site->items[at - 1];
		site->items[at] = item;
	}
}

// Sorts by value, and adds up repeats.
static void normalize_site(struct value_site *site)
{
	size_t kept = 0;

	sort_site(site);
	FOR_EACH(item, site) {
		struct site_value *last = kept ? &site->items[kept - 1] : NULL;
		if (last && last->value == item->value)
			last->count = saturating_add(last->count, item->count);
		else
			site->items[kept++] = *item;
	}
	site->len = kept;
}

// The site gets new memory only if it gains a value, so adding many dumps of one program takes
// none.
static bool add_site(struct function_pairs *pairs, struct value_site *site,
                     const struct value_site *more)
{
	struct value_site both = {
		arena_array(&pairs->scratch, site->len + more->len, sizeof(*both.items)), 0
	};

	if (!both.items)
		return false;
	FOR_EACH(item, site)
		both.items[both.len++] = *item;
	FOR_EACH(item, more)
		both.items[both.len++] = *item;
	normalize_site(&both);
	if (both.len > site->len &&
	    !(site->items = arena_array(&pairs->arena, both.len, sizeof(*both.items))))
		return false;
	site->len = 0;
	FOR_EACH(item, &both)
		site->items[site->len++] = *item;
	return true;
}

static bool add_sites(struct function_pairs *pairs, struct function_counts *counts,
                      const struct record_view *view)
{
	const size_t len = instr_shape_site_count(&view->shape);

	if (!counts->sites) {
		counts->sites = record_view_copy_sites(view, &pairs->arena);
		for (size_t i = 0; counts->sites && i < len; i++)
			normalize_site(&counts->sites[i]);
		return counts->sites != NULL;
	}
	arena_reset(&pairs->scratch);
	const struct value_site *more = record_view_copy_sites(view, &pairs->scratch);
	for (size_t i = 0; more && i < len; i++)
		if (more[i].len && !add_site(pairs, &counts->sites[i], &more[i]))
			return false;
	return more != NULL;
}

// Sets `*max` to the largest counter of the sum, unless the record leaves the counters as they are.
static bool add_counts(struct function_pairs *pairs, struct function_counts **sum,
                       const struct record_view *view, uint64_t *max)
{
	const size_t len = view->shape.counters;
	bool has_run = view->sum && !record_view_is_pseudo(view);

	if (!has_run && !record_view_has_values(view))
		return true;
	if (!*sum && !(*sum = arena_zeroed(&pairs->arena, 1,
	                                   sizeof(**sum) + len * sizeof(*(*sum)->counters))))
		return false;
	uint64_t *counters = (*sum)->counters;
	for (size_t i = 0; has_run && i < len; i++) {
		counters[i] = saturating_add(counters[i], record_view_counter(view, i));
		*max = max_u64(*max, counters[i]);
	}
	return !record_view_has_values(view) || add_sites(pairs, *sum, view);
}

static uint64_t key_at(const void *pairs, size_t index)
{
	const struct function_pair *pair = (const struct function_pair *)pairs + index;

	return pair->name_hash + pair->hash;
}

static bool is_same_function(const struct function_pair *a, const struct function_pair *b)
{
	return a->name_hash == b->name_hash && a->name_check == b->name_check &&
	       a->hash == b->hash && a->counters == b->counters &&
	       memcmp(a->sites, b->sites, sizeof(a->sites)) == 0;
}

// Returns the index of the record's pair, and adds the pair if it is new. Room must be reserved.
static size_t find_pair(struct function_pairs *pairs, const struct record_view *view)
{
	const uint32_t *sites = view->shape.sites;
	const struct function_pair wanted = { view->name_hash, str_hash(view->name), view->hash,
		                              view->shape.counters,
		                              .sites = { sites[0], sites[1], sites[2] } };
	struct function_pair *items = pairs->pairs.items;
	size_t index = pairs->expected;

	// Two profiles of one program list their functions in the same order.
	if (index < pairs->pairs.len && is_same_function(&items[index], &wanted))
		return index;
	struct index_search search = index_table_search(&pairs->index, key_at(&wanted, 0));
	while (index_table_next(&pairs->index, &search, &index))
		if (is_same_function(&items[index], &wanted))
			return index;
	index_table_put(&pairs->index, search, pairs->pairs.len);
	items[pairs->pairs.len] = wanted;
	return pairs->pairs.len++;
}

static bool list_base_names(struct function_pairs *pairs)
{
	if (pairs->base_names.len)
		return true;
	if (!table_reserve(&pairs->base_names, pairs->base_count))
		return false;
	for (size_t i = 0; i < pairs->base_count; i++)
		if (!table_include(&pairs->base_names, pairs->pairs.items[i].name_hash))
			return false;
	return true;
}

static bool note_tested(struct function_pairs *pairs, size_t index, const struct record_view *view,
                        uint64_t max)
{
	const struct instr_overlap_options *options = pairs->options;
	struct function_pair *pair = &pairs->pairs.items[index];
	bool has_partner = index < pairs->base_count;

	if (!pair->test_position) {
		if (!has_partner && !list_base_names(pairs))
			return false;
		const struct tested_function function = {
			(uint32_t)index,
			.has_base_name =
				has_partner || table_has(&pairs->base_names, view->name_hash),
		};
		if (!VECTOR_PUSH(&pairs->tested, function))
			return false;
		pair->test_position = (uint32_t)pairs->tested.len;
	}
	const struct name **name = &pairs->tested.items[pair->test_position - 1].report_name;
	bool is_reported =
		has_partner && max &&
		(max >= options->value_cutoff || (options->function && *options->function &&
	                                          str_contains(view->name, options->function)));
	return !is_reported || *name || (*name = record_view_keep_name(view, &pairs->arena));
}

static struct pgokit_error *add_records(void *context, const struct record_view *views, size_t len)
{
	struct function_pairs *pairs = context;
	size_t most = pairs->pairs.len + len;

	if (!VECTOR_RESERVE(&pairs->pairs, most) ||
	    (!index_table_has_room(&pairs->index, most) &&
	     !index_table_reserve(&pairs->index, most, pairs->pairs.items, pairs->pairs.len,
	                          key_at)))
		return error_no_memory();
	for (size_t i = 0; i < len; i++) {
		const struct record_view *view = &views[i];
		uint64_t max = 0;
		if (i + PREFETCH_DISTANCE < len && pairs->expected == pairs->pairs.len)
			index_table_prefetch(&pairs->index, view[PREFETCH_DISTANCE].name_hash +
			                                            view[PREFETCH_DISTANCE].hash);
		if (!record_view_is_in_scope(view, pairs->origin,
		                             pairs->options->context_sensitive))
			continue;
		size_t index = find_pair(pairs, view);
		pairs->expected = index + 1;
		if (!add_counts(pairs, &pairs->pairs.items[index].counts[pairs->side], view,
		                &max) ||
		    (pairs->side == SIDE_TEST && !note_tested(pairs, index, view, max)))
			return error_no_memory();
	}
	if (pairs->side == SIDE_BASE)
		pairs->base_count = pairs->pairs.len;
	return NULL;
}

struct record_visitor function_pairs_visitor(struct function_pairs *pairs, enum side side,
                                             const struct instr_origin *origin)
{
	pairs->side = side;
	pairs->origin = origin;
	pairs->expected = 0;
	return (struct record_visitor){ add_records, .context = pairs };
}

void function_pairs_free(struct function_pairs *pairs)
{
	free(pairs->pairs.items);
	free(pairs->tested.items);
	index_table_free(&pairs->index);
	table_free(&pairs->base_names);
	arena_free(&pairs->arena);
	arena_free(&pairs->scratch);
}
