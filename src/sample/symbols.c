#include "sample/symbols.h"

#include "sample/order.h"

static bool visit_targets(struct sample_lines *lines,
                          bool (*visit)(void *context, const struct name **name), void *context)
{
	FOR_EACH(line, lines)
		FOR_EACH(target, &line->targets)
			if (!visit(context, &target->name))
				return false;
	return true;
}

bool sample_visit_names(struct sample_function *function,
                        bool (*visit)(void *context, const struct name **name), void *context)
{
	// The frames are the profile's own copy.
	FOR_EACH(frame, &function->callers)
		if (!visit(context, &((struct sample_frame *)frame)->name))
			return false;
	FOR_EACH(inlinee, &function->inlinees)
		if (!sample_visit_names(inlinee->function, visit, context))
			return false;
	return visit(context, &function->name) && visit_targets(&function->lines, visit, context) &&
	       visit_targets(&function->vtables, visit, context);
}

static bool collect(void *context, const struct name **name)
{
	struct sample_name_set *set = context;
	size_t position;

	if (!table_get_index(&set->index, (*name)->hash, &position))
		return VECTOR_PUSH(&set->list, *name) &&
		       table_add_index(&set->index, (*name)->hash, set->list.len - 1);
	if (set->list.items[position] == *name)
		return true;
	set->has_twins = true;
	if (!sample_name_is_hash(*name))
		set->list.items[position] = *name;
	return true;
}

bool sample_name_set_add(struct sample_name_set *set, const struct name *name)
{
	return collect(set, &name);
}

static bool is_plain_name(void *context, const struct name **name)
{
	(void)context;
	return !str_contains(name_str(*name), ".__uniq.");
}

bool sample_has_unique_suffixes(const struct sample_profile *profile)
{
	FOR_EACH(function, &profile->functions)
		if (!sample_visit_names(*function, is_plain_name, NULL))
			return true;
	return profile->flags & SAMPLE_UNIQUE_SUFFIXES;
}

bool sample_collect_names(const struct sample_function_list *functions, struct sample_name_set *out)
{
	FOR_EACH(function, functions)
		if (!sample_visit_names(*function, collect, out))
			return false;
	FOR_EACH(name, &out->list)
		out->hashes += sample_name_is_hash(*name);
	return true;
}

bool sample_name_set_sort(struct sample_name_set *set)
{
	AUTO_FREE struct named_item *items = mem_array(set->list.len, sizeof(*items));

	if (!items)
		return false;
	for (size_t i = 0; i < set->list.len; i++)
		items[i].name = set->list.items[i];
	sample_sort_by_name(items, set->list.len, sample_compare_named_items);
	table_clear(&set->index);
	for (size_t i = 0; i < set->list.len; i++) {
		set->list.items[i] = items[i].name;
		// This cannot fail, because the table held them before.
		table_add_index(&set->index, items[i].name->hash, i);
	}
	return true;
}

void sample_name_set_free(struct sample_name_set *set)
{
	free((void *)set->list.items);
	table_free(&set->index);
	*set = (struct sample_name_set){ 0 };
}
