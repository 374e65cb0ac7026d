// The steps that follow the addition of profiles. They run once at the end, so that the result is
// the same for any order of inputs.
#include <inttypes.h>

#include "sample/add.h"
#include "sample/order.h"
#include "sample/symbols.h"

struct settler {
	struct sample_profile *profile;
	const struct warnings *warnings;
	struct buffer label;
};

static const char *label(struct settler *s, const struct sample_function *function)
{
	s->label.len = 0;
	sample_print_context(&s->label, function);
	buffer_char(&s->label, '\0');
	return s->label.failed ? function->name->text : s->label.data;
}

static bool spell_out(void *context, const struct name **name)
{
	const struct sample_name_set *set = context;

	*name = set->list.items[sample_name_position(set, *name)];
	return true;
}

// Whether the pool has any MD5 name. Scanning the pool is much faster than visiting every use of a
// name in the profile.
static bool has_hashes(struct name_pool *pool)
{
	bool found = false;

	name_pool_lock(pool);
	for (size_t i = 0; !found && i < pool->all.len; i++)
		found = sample_name_is_hash(pool->all.items[i]);
	name_pool_unlock(pool);
	return found;
}

// Replaces each MD5 name with the real name, if the profile uses that anywhere else.
static bool spell_out_hashes(struct sample_profile *profile)
{
	AUTO(sample_name_set_free) struct sample_name_set set = { 0 };

	if (!has_hashes(profile->names))
		return true;
	if (!sample_collect_names(&profile->functions, &set))
		return false;
	for (size_t i = 0; set.has_twins && i < profile->functions.len; i++)
		sample_visit_names(profile->functions.items[i], spell_out, &set);
	return true;
}

// Whether version `a` should replace the best version so far, `b`. Versions come in order of
// checksum, so one without a checksum can only be `b`. It always loses, because it is compatible
// with any other version and can be added to the winner.
static bool is_better(const struct sample_function *a, const struct sample_function *b)
{
	return !b->checksum || a->total > b->total;
}

// Adds `loser` to `winner` if it has no checksum, and otherwise drops it with a warning. `owner` is
// the top-level function that `loser` is inlined into, or `loser` itself.
static bool add_or_drop(struct settler *s, struct sample_function *winner,
                        const struct sample_function *loser, const struct sample_function *owner)
{
	if (!loser->checksum)
		return sample_add_function(s->profile, winner, loser, 1);
	warning(s->warnings,
	        "%s%s%s: function hash mismatch: kept %" PRIu64 " samples with checksum %" PRIu64
	        ", dropped %" PRIu64 " with checksum %" PRIu64,
	        owner == loser ? "" : loser->name->text, owner == loser ? "" : ", inlined in ",
	        label(s, owner), winner->total, winner->checksum, loser->total, loser->checksum);
	return true;
}

// Keeps one version of each callee at each call site, throughout the inline tree of `caller`.
static bool choose_inlinees(struct settler *s, struct sample_function *caller,
                            const struct sample_function *owner)
{
	struct sample_inlinee *items = caller->inlinees.items;
	uint32_t kept = 0;

	for (size_t first = 0, end; first < caller->inlinees.len; first = end) {
		struct sample_inlinee best = items[first];
		for (end = first + 1;
		     end < caller->inlinees.len &&
		     !sample_location_compare(items[end].location, best.location) &&
		     items[end].function->name->hash == best.function->name->hash;
		     end++)
			if (is_better(items[end].function, best.function))
				best = items[end];
		for (size_t i = first; i < end; i++)
			if (items[i].function != best.function &&
			    !add_or_drop(s, best.function, items[i].function, owner))
				return false;
		if (!choose_inlinees(s, best.function, owner))
			return false;
		items[kept++] = best;
	}
	caller->inlinees.len = kept;
	return true;
}

static int compare_versions(const void *a, const void *b)
{
	const struct sample_function *x = *(struct sample_function *const *)a;
	const struct sample_function *y = *(struct sample_function *const *)b;
	int order = sample_context_compare(x, y);

	return order ? order : COMPARE(x->checksum, y->checksum);
}

static bool keep_all(void *context, const struct sample_function *function)
{
	(void)context;
	(void)function;
	return true;
}

static bool choose_versions(struct settler *s)
{
	struct sample_function_list *list = &s->profile->functions;
	struct sample_function **items = list->items;
	size_t kept = 0;

	mem_sort((void *)items, list->len, sizeof(*items), compare_versions);
	for (size_t first = 0, end; first < list->len; first = end) {
		struct sample_function *best = items[first];
		for (end = first + 1; end < list->len && !sample_context_compare(items[end], best);
		     end++)
			if (is_better(items[end], best))
				best = items[end];
		for (size_t i = first; i < end; i++)
			if (items[i] != best && !add_or_drop(s, best, items[i], items[i]))
				return false;
		if (!choose_inlinees(s, best, best))
			return false;
		items[kept++] = best;
	}
	list->len = kept;
	// Filtering rebuilds the index, which removes the dropped versions from it.
	sample_profile_filter(s->profile, keep_all, NULL);
	return true;
}

static bool has_saturated_line(const struct sample_lines *lines)
{
	FOR_EACH(line, lines) {
		if (line->count == UINT64_MAX)
			return true;
		FOR_EACH(target, &line->targets)
			if (target->count == UINT64_MAX)
				return true;
	}
	return false;
}

static bool has_saturated_count(const struct sample_function *function)
{
	FOR_EACH(inlinee, &function->inlinees)
		if (has_saturated_count(inlinee->function))
			return true;
	return function->total == UINT64_MAX || function->head == UINT64_MAX ||
	       has_saturated_line(&function->lines) || has_saturated_line(&function->vtables);
}

struct pgokit_error *sample_profile_settle(struct sample_profile *profile,
                                           const struct warnings *warnings)
{
	struct settler s = { .profile = profile, .warnings = warnings };
	bool done = spell_out_hashes(profile) &&
	            (!(profile->flags & SAMPLE_PROBES) || choose_versions(&s)) &&
	            sample_sort_functions(&profile->functions);

	if (done) {
		FOR_EACH(function, &profile->functions)
			if (profile->saturated && has_saturated_count(*function))
				warning(warnings, "%s: counter overflow; counts stop at %" PRIu64,
				        label(&s, *function), UINT64_MAX);
		profile->saturated = false;
	}
	buffer_free(&s.label);
	return done ? NULL : error_no_memory();
}
