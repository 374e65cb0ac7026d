#include "instr/inspect/ranking.h"

enum {
	// Trimming sorts, and copies names, so it waits until most of many functions can go.
	TRIM_FACTOR = 4,
	FEWEST_TO_TRIM = 256,
};

static int compare_ranks(const void *a, const void *b)
{
	const struct ranked_function *x = a, *y = b;

	return x->max != y->max ? COMPARE(y->max, x->max) : COMPARE(x->position, y->position);
}

void ranking_finish(struct ranking *ranking)
{
	mem_sort(ranking->functions.items, ranking->functions.len, sizeof(struct ranked_function),
	         compare_ranks);
	ranking->functions.len = (size_t)min_u64(ranking->functions.len, ranking->limit);
}

// Drops the functions that can no longer be among the wanted, and the memory of their names.
static bool trim(struct ranking *ranking)
{
	AUTO(arena_free) struct arena old_names = ranking->names;

	ranking->names = (struct arena){ 0 };
	ranking_finish(ranking);
	// A later function loses a tie.
	ranking->floor = saturating_add(ranking->functions.items[ranking->limit - 1].max, 1);
	FOR_EACH(function, &ranking->functions)
		if (function->owns_name &&
		    !(function->name = name_new(&ranking->names, name_str(function->name),
		                                function->name->hash)))
			return false;
	return true;
}

bool ranking_add(struct ranking *ranking, const struct record_view *view)
{
	const struct ranked_function function = { record_view_keep_name(view, &ranking->names),
		                                  record_view_max(view), ranking->added++,
		                                  !view->pooled_name };

	if (!function.name || !VECTOR_PUSH(&ranking->functions, function))
		return false;
	return ranking->functions.len < FEWEST_TO_TRIM ||
	       ranking->functions.len / TRIM_FACTOR < ranking->limit || trim(ranking);
}

void ranking_free(struct ranking *ranking)
{
	free(ranking->functions.items);
	arena_free(&ranking->names);
}
