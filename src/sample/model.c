#include "sample/model.h"

#include "base/search.h"

bool sample_grow(struct sample_profile *profile, void *address_of_items, size_t len,
                 uint32_t *capacity, size_t total, size_t item_size)
{
	// The arena cannot free the old array. Growing by a factor of at least 1.5 bounds that
	// waste.
	uint64_t wanted = max_u64(total, *capacity + (uint64_t)*capacity / 2);
	void *old, *items;

	if (wanted > UINT32_MAX || !(items = arena_array(&profile->arena, wanted, item_size)))
		return false;
	memcpy((void *)&old, address_of_items, sizeof(old));
	if (len)
		memcpy(items, old, len * item_size);
	memcpy(address_of_items, (void *)&items, sizeof(items));
	*capacity = (uint32_t)wanted;
	return true;
}

#define INSERT(profile, array, index, ...)                                                         \
	(SAMPLE_RESERVE(profile, array, (size_t)(array)->len + 1) &&                               \
	 (memmove((array)->items + (index) + 1, (array)->items + (index),                          \
	          ((array)->len - (index)) * sizeof(*(array)->items)),                             \
	  (array)->items[index] = (__VA_ARGS__), (array)->len += 1))

static size_t line_position(const struct sample_lines *lines, struct sample_location location)
{
	return LOWER_BOUND(lines->items, lines->len,
	                   sample_location_compare(item->location, location) < 0);
}

struct sample_line *sample_find_line(const struct sample_lines *lines,
                                     struct sample_location location)
{
	size_t at = line_position(lines, location);

	if (at == lines->len || sample_location_compare(lines->items[at].location, location))
		return NULL;
	return &lines->items[at];
}

struct sample_line *sample_get_line(struct sample_profile *profile, struct sample_lines *lines,
                                    struct sample_location location)
{
	size_t at = line_position(lines, location);

	if ((at == lines->len || sample_location_compare(lines->items[at].location, location)) &&
	    !INSERT(profile, lines, at, (struct sample_line){ .location = location }))
		return NULL;
	return &lines->items[at];
}

struct sample_target *sample_get_target(struct sample_profile *profile, struct sample_line *line,
                                        const struct name *name)
{
	struct sample_targets *targets = &line->targets;
	size_t at = LOWER_BOUND(targets->items, targets->len, item->name->hash < name->hash);

	if ((at == targets->len || targets->items[at].name->hash != name->hash) &&
	    !INSERT(profile, targets, at, (struct sample_target){ name, 0 }))
		return NULL;
	return &targets->items[at];
}

static int compare_inlinee(const struct sample_inlinee *inlinee, struct sample_location location,
                           uint64_t hash)
{
	int order = sample_location_compare(inlinee->location, location);

	return order ? order : COMPARE(inlinee->function->name->hash, hash);
}

static size_t inlinee_position(const struct sample_function *caller,
                               struct sample_location location, uint64_t hash)
{
	return LOWER_BOUND(caller->inlinees.items, caller->inlinees.len,
	                   compare_inlinee(item, location, hash) < 0);
}

struct sample_inlinees sample_find_inlinees(const struct sample_function *caller,
                                            struct sample_location location)
{
	size_t first = inlinee_position(caller, location, 0);
	size_t end = LOWER_BOUND(caller->inlinees.items, caller->inlinees.len,
	                         sample_location_compare(item->location, location) <= 0);

	if (first == end)
		return (struct sample_inlinees){ 0 };
	return (struct sample_inlinees){ caller->inlinees.items + first, (uint32_t)(end - first),
		                         0 };
}

struct sample_function *sample_find_inlinee(const struct sample_function *caller,
                                            struct sample_location location, uint64_t hash)
{
	size_t at = inlinee_position(caller, location, hash);

	if (at == caller->inlinees.len ||
	    compare_inlinee(&caller->inlinees.items[at], location, hash))
		return NULL;
	return caller->inlinees.items[at].function;
}

struct sample_function *sample_new_function(struct sample_profile *profile, const struct name *name)
{
	struct sample_function *function = arena_array(&profile->arena, 1, sizeof(*function));

	if (function)
		*function = (struct sample_function){ .name = name };
	return function;
}

struct sample_function *sample_get_inlinee(struct sample_profile *profile,
                                           struct sample_function *caller,
                                           struct sample_location location, const struct name *name)
{
	struct sample_function *callee = sample_find_inlinee(caller, location, name->hash);

	if (callee)
		return callee;
	size_t at = inlinee_position(caller, location, name->hash);
	if (!(callee = sample_new_function(profile, name)) ||
	    !INSERT(profile, &caller->inlinees, at, (struct sample_inlinee){ location, callee }))
		return NULL;
	return callee;
}

static uint64_t function_key(uint64_t hash, struct sample_callers callers)
{
	FOR_EACH(frame, &callers)
		hash = mix_u64(mix_u64(hash) + frame->name->hash) +
		       sample_location_key(frame->location);
	return hash;
}

static bool has_identity(const struct sample_function *function, uint64_t hash,
                         struct sample_callers callers)
{
	if (function->name->hash != hash || function->callers.len != callers.len)
		return false;
	for (size_t i = 0; i < callers.len; i++) {
		struct sample_frame a = function->callers.items[i], b = callers.items[i];
		if (a.name->hash != b.name->hash || sample_location_compare(a.location, b.location))
			return false;
	}
	return true;
}

// A NULL `checksum` matches any.
static struct sample_function *find_by_key(const struct sample_profile *profile, uint64_t key,
                                           uint64_t hash, struct sample_callers callers,
                                           const uint64_t *checksum)
{
	struct table_search search = table_search(key);
	struct sample_function *function;

	while ((function = table_next(&profile->function_index, &search)))
		if ((!checksum || function->checksum == *checksum) &&
		    has_identity(function, hash, callers))
			break;
	return function;
}

// The versions of a function differ only in checksum. The first is indexed under function_key().
// The others get keys that include the checksum, so that a look-up need not step through them all.
static uint64_t version_key(uint64_t key, uint64_t checksum)
{
	return key ^ (mix_u64(checksum) | 1);
}

static struct sample_function *create_function(struct sample_profile *profile, uint64_t key,
                                               const struct name *name,
                                               struct sample_callers callers, uint64_t checksum)
{
	struct sample_function *function = sample_new_function(profile, name);

	if (callers.len && !(callers.items = arena_copy(&profile->arena, callers.items, callers.len,
	                                                sizeof(*callers.items))))
		return NULL;
	if (!function || !VECTOR_PUSH(&profile->functions, function))
		return NULL;
	function->callers = callers.len ? callers : SAMPLE_NO_CALLERS;
	function->checksum = checksum;
	return table_add(&profile->function_index, key, function) ? function : NULL;
}

struct sample_function *sample_find_function(const struct sample_profile *profile, uint64_t hash,
                                             struct sample_callers callers)
{
	return find_by_key(profile, function_key(hash, callers), hash, callers, NULL);
}

struct sample_function *sample_get_function(struct sample_profile *profile, const struct name *name,
                                            struct sample_callers callers)
{
	uint64_t key = function_key(name->hash, callers);
	struct sample_function *function = find_by_key(profile, key, name->hash, callers, NULL);

	return function ? function : create_function(profile, key, name, callers, 0);
}

struct sample_function *sample_get_version(struct sample_profile *profile, const struct name *name,
                                           struct sample_callers callers, uint64_t checksum)
{
	uint64_t key = function_key(name->hash, callers);
	struct sample_function *function = find_by_key(profile, key, name->hash, callers, NULL);

	if (function && function->checksum != checksum) {
		key = version_key(key, checksum);
		function = find_by_key(profile, key, name->hash, callers, &checksum);
	}
	return function ? function : create_function(profile, key, name, callers, checksum);
}

void sample_profile_filter(struct sample_profile *profile,
                           bool (*keep)(void *context, const struct sample_function *function),
                           void *context)
{
	size_t kept = 0;

	FOR_EACH(function, &profile->functions)
		if (keep(context, *function))
			profile->functions.items[kept++] = *function;
	profile->functions.len = kept;
	table_clear(&profile->function_index);
	FOR_EACH(function, &profile->functions) {
		uint64_t hash = (*function)->name->hash;
		uint64_t key = function_key(hash, (*function)->callers);
		if (find_by_key(profile, key, hash, (*function)->callers, NULL))
			key = version_key(key, (*function)->checksum);
		// This cannot fail, because the table still has the capacity for all of them.
		table_add(&profile->function_index, key, *function);
	}
}

struct sample_function_list sample_profile_take_functions(struct sample_profile *profile)
{
	struct sample_function_list taken = profile->functions;

	profile->functions = (struct sample_function_list){ 0 };
	table_clear(&profile->function_index);
	return taken;
}

void sample_profile_reset(struct sample_profile *profile)
{
	profile->flags = 0;
	profile->saturated = profile->has_passed_functions = false;
	profile->functions.len = 0;
	profile->symbols.len = 0;
	table_clear(&profile->function_index);
	arena_reset(&profile->arena);
}

void sample_profile_free(struct sample_profile *profile)
{
	free((void *)profile->functions.items);
	free((void *)profile->symbols.items);
	table_free(&profile->function_index);
	table_free(&profile->name_cache);
	arena_free(&profile->arena);
	*profile = (struct sample_profile){ .names = profile->names };
}
