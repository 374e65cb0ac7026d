#include "sample/transform/reshape.h"

#include "sample/add.h"
#include "sample/order.h"
#include "sample/summary.h"

static uint64_t saturating_subtract(uint64_t a, uint64_t b)
{
	return a - min_u64(a, b);
}

// Cold contexts

static bool is_warm(void *threshold, const struct sample_function *function)
{
	return function->total >= *(const uint64_t *)threshold;
}

// Adds the counts of `function` to the top-level function with the given callers. The attributes
// are not copied, because an inlining decision for one context need not suit a sum of contexts.
static bool add_copy(struct sample_profile *profile, const struct sample_function *function,
                     struct sample_callers callers)
{
	struct sample_function *sum =
		sample_get_version(profile, function->name, callers, function->checksum);
	struct sample_function counts = *function;

	counts.attributes = 0;
	return sum && sample_add_function(profile, sum, &counts, 1);
}

struct pgokit_error *sample_reduce_cold_contexts(struct sample_profile *profile,
                                                 const struct sample_cold_options *options,
                                                 const struct warnings *warnings)
{
	AUTO(sample_profile_free) struct sample_profile merged = { .names = profile->names };
	uint64_t threshold = options->threshold;

	if (!options->merged_frames && !options->trim)
		return NULL;
	FOR_EACH(function, &profile->functions) {
		if (!options->merged_frames || is_warm(&threshold, *function))
			continue;
		struct sample_callers callers = (*function)->callers;
		if (callers.len >= options->merged_frames) {
			callers.items += callers.len - (options->merged_frames - 1);
			callers.len = options->merged_frames - 1;
		}
		if (!add_copy(&merged, *function, callers))
			return error_no_memory();
	}
	sample_profile_filter(profile, is_warm, &threshold);
	profile->saturated |= merged.saturated;
	FOR_EACH(item, &merged.functions) {
		const struct sample_function *function = *item;
		if (options->trim && !is_warm(&threshold, function) &&
		    !sample_find_function(profile, function->name->hash, function->callers))
			continue;
		if (!add_copy(profile, function, function->callers))
			return error_no_memory();
	}
	return sample_profile_settle(profile, warnings);
}

// Nesting

static size_t inlining_depth(const struct sample_function *function)
{
	size_t depth = 0;

	FOR_EACH(inlinee, &function->inlinees)
		depth = max_u64(depth, 1 + inlining_depth(inlinee->function));
	return depth;
}

static int compare_longest_first(const void *a, const void *b)
{
	const struct sample_function *x = *(struct sample_function *const *)a;
	const struct sample_function *y = *(struct sample_function *const *)b;

	return x->callers.len != y->callers.len ? COMPARE(y->callers.len, x->callers.len)
	                                        : sample_context_compare(x, y);
}

#define REMOVE(array, item)                                                                        \
	memmove(item, (item) + 1,                                                                  \
	        (size_t)((array)->items + --(array)->len - (item)) * sizeof(*(item)))

// Removes `callee` from the call targets at `location`, and subtracts its calls from the line's
// count. Returns the number subtracted.
static uint64_t remove_call(struct sample_lines *lines, struct sample_location location,
                            const struct name *callee)
{
	struct sample_line *line = sample_find_line(lines, location);
	uint64_t calls = 0;

	if (!line)
		return 0;
	FOR_EACH(target, &line->targets) {
		if (target->name->hash == callee->hash) {
			calls = min_u64(target->count, line->count);
			REMOVE(&line->targets, target);
			break;
		}
	}
	line->count -= calls;
	if (!line->count)
		REMOVE(lines, line);
	return calls;
}

// Replaces the calls to `callee` at `location` with an inlinee. The inlinee is only appended, so
// `caller` must be normalized afterwards.
static bool inline_call(struct sample_profile *profile, struct sample_function *caller,
                        struct sample_location location, struct sample_function *callee)
{
	if (!SAMPLE_RESERVE(profile, &caller->inlinees, (size_t)caller->inlinees.len + 1))
		return false;
	caller->inlinees.items[caller->inlinees.len++] =
		(struct sample_inlinee){ location, callee };
	sample_add_count(profile, &caller->total, callee->total, 1);
	caller->total = saturating_subtract(caller->total,
	                                    remove_call(&caller->lines, location, callee->name));
	return true;
}

// Makes one context an inlinee of its caller's context, or appends it to `bases` if the profile has
// no such context. Its own callees must already be nested, so the longest contexts go first.
static bool nest_context(struct sample_profile *profile, struct sample_function *function,
                         bool copy_into_base, struct sample_function_list *bases)
{
	struct sample_callers outer = function->callers;
	const struct sample_frame *call = outer.len ? &outer.items[--outer.len] : NULL;
	struct sample_function *caller =
		call ? sample_find_function(profile, call->name->hash, outer) : NULL;

	function->callers = SAMPLE_NO_CALLERS;
	if (!sample_normalize(profile, function))
		return false;
	if (!caller)
		return VECTOR_PUSH(bases, function);
	if (copy_into_base) {
		struct sample_function *copy = sample_new_function(profile, function->name);
		if (!copy || !sample_add_function(profile, copy, function, 1) ||
		    !VECTOR_PUSH(bases, copy))
			return false;
		function->attributes |= SAMPLE_COPIED_INTO_BASE;
	}
	return inline_call(profile, caller, call->location, function);
}

struct pgokit_error *sample_nest(struct sample_profile *profile, bool copy_into_base,
                                 const struct warnings *warnings)
{
	AUTO_FREE struct sample_function_list bases = { 0 };
	struct sample_function_list *contexts = &profile->functions;

	FOR_EACH(function, contexts)
		if ((*function)->callers.len + inlining_depth(*function) > SAMPLE_MAX_DEPTH)
			return error_new(
				ERROR_UNSUPPORTED,
				"%s: cannot nest a context that is more than %d levels deep",
				(*function)->name->text, SAMPLE_MAX_DEPTH);
	mem_sort((void *)contexts->items, contexts->len, sizeof(*contexts->items),
	         compare_longest_first);
	FOR_EACH(function, contexts)
		if (!nest_context(profile, *function, copy_into_base, &bases))
			return error_no_memory();
	free((void *)sample_profile_take_functions(profile).items);
	FOR_EACH(function, &bases)
		if (!sample_adopt(profile, *function))
			return error_no_memory();
	profile->flags &= ~(uint32_t)SAMPLE_CONTEXTS;
	return sample_profile_settle(profile, warnings);
}

// Flattening

static bool add_call(struct sample_profile *profile, struct sample_function *caller,
                     const struct sample_inlinee *call, uint64_t count)
{
	struct sample_line *line = sample_get_line(profile, &caller->lines, call->location);
	struct sample_target *target =
		line ? sample_get_target(profile, line, call->function->name) : NULL;

	if (!target)
		return false;
	sample_add_count(profile, &line->count, count, 1);
	sample_add_count(profile, &target->count, count, 1);
	return true;
}

// Undoes inlining: adds `function` and each of its inlinees to the top-level function of the same
// name. In the caller, each inlinee becomes a call target with the inlinee's estimated entry count.
static bool outline(struct sample_profile *profile, const struct sample_function *function,
                    struct arena *scratch)
{
	struct sample_function *sum =
		sample_get_version(profile, function->name, SAMPLE_NO_CALLERS, function->checksum);
	bool failed = false;
	struct sample_inlinees calls = sample_sorted_inlinees(function, scratch, &failed);
	uint64_t total = function->total;

	if (failed || !sum || !sample_add_lines(profile, &sum->lines, &function->lines, 1) ||
	    !sample_add_lines(profile, &sum->vtables, &function->vtables, 1))
		return false;
	sum->attributes |= function->attributes;
	FOR_EACH(call, &calls) {
		uint64_t entries = sample_entry_estimate(profile, call->function);
		if (!add_call(profile, sum, call, entries) ||
		    !outline(profile, call->function, scratch))
			return false;
		total = saturating_subtract(total, call->function->total);
		sample_add_count(profile, &total, entries, 1);
	}
	sample_add_count(profile, &sum->total, total, 1);
	return true;
}

struct pgokit_error *sample_flatten(struct sample_profile *profile, const struct warnings *warnings)
{
	AUTO_FREE struct sample_function_list old = sample_profile_take_functions(profile);
	AUTO(arena_free) struct arena scratch = { 0 };
	bool had_contexts = profile->flags & SAMPLE_CONTEXTS;
	struct pgokit_error *err;

	profile->flags &= ~(uint32_t)SAMPLE_CONTEXTS;
	FOR_EACH(function, &old) {
		if (had_contexts ? !add_copy(profile, *function, SAMPLE_NO_CALLERS)
		                 : !outline(profile, *function, &scratch))
			return error_no_memory();
		arena_reset(&scratch);
	}
	if ((err = sample_profile_settle(profile, warnings)) || had_contexts)
		return err;
	FOR_EACH(function, &profile->functions)
		(*function)->head = sample_entry_estimate(profile, *function);
	return NULL;
}
