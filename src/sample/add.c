// A function's lines, call targets and inlinees are sorted arrays, so adding one function to
// another is a merge of sorted arrays in which items with equal keys are summed. For example,
// adding the lines {1: 5, 3: 2} to {1: 10, 2: 7} gives {1: 15, 2: 7, 3: 2}.
#include "sample/add.h"

#include "sample/prefetch.h"

enum {
	FEW_ITEMS = 16, // up to this many, sorting by insertion beats calling qsort()
	LOOKAHEAD = 32, // how many functions are looked up before any of them is added
	MAX_PREFETCHED_FUNCTIONS = 512,
	PREFETCHED_FUNCTION_BYTES = 96, // from the start of a struct sample_function
};

static int compare_targets(const void *a, const void *b)
{
	const struct sample_target *x = a, *y = b;

	return x->name == y->name ? 0 : COMPARE(x->name->hash, y->name->hash);
}

static int compare_lines(const void *a, const void *b)
{
	const struct sample_line *x = a, *y = b;

	return sample_location_compare(x->location, y->location);
}

static int compare_inlinees(const void *a, const void *b)
{
	const struct sample_inlinee *x = a, *y = b;
	int order = sample_location_compare(x->location, y->location);

	if (!order && x->function->name != y->function->name)
		order = COMPARE(x->function->name->hash, y->function->name->hash);
	return order ? order : COMPARE(x->function->checksum, y->function->checksum);
}

// The two names have the same MD5. If `*kept` is known only by that hash, `other` replaces it.
static void prefer_text(const struct name **kept, const struct name *other)
{
	if (*kept != other && sample_name_is_hash(*kept))
		*kept = other;
}

// The operations on one kind of item: a call target, a line or an inlinee.
struct item_type {
	size_t size;
	int (*compare)(const void *a, const void *b);
	// Initialises `item` with the same key as the item `key`, and with no samples.
	bool (*start)(struct sample_profile *profile, void *item, const void *key);
	bool (*add)(struct sample_profile *profile, void *into, const void *from, uint64_t weight);
};

// These generic functions are always inlined, so that the compiler specialises them for each
// item_type and turns the callbacks into direct code.
#define SPECIALIZED static inline __attribute__((always_inline))

// Advances `*at` to the first item that is not less than `key`, and returns whether that item
// equals `key`. The next item nearly always matches, so the first three probes are linear. A binary
// search then bounds the cost of the other cases.
SPECIALIZED bool seek(const struct item_type *type, const char *items, size_t len, size_t *at,
                      const void *key)
{
	size_t low = *at, high = len;

	for (size_t probe = low, tries = 0; low < high; tries++) {
		int order = type->compare(items + probe * type->size, key);
		if (!order) {
			*at = probe;
			return true;
		}
		if (order < 0)
			low = probe + 1;
		else
			high = probe;
		probe = tries < 2 ? low : low + (high - low) / 2;
	}
	*at = low;
	return false;
}

// Merges the sorted array `from` into the sorted array at `address_of_items`. The first pass adds
// the items whose keys are already present. If any are missing, a second pass grows the array and
// merges them in from the back, in place. That is rare after the first few profiles of a program.
SPECIALIZED bool add_items(struct sample_profile *profile, const struct item_type *type,
                           void *address_of_items, uint32_t *len, uint32_t *capacity,
                           const char *from, size_t from_len, uint64_t weight)
{
	size_t size = type->size, old = *len, missing = 0, at = 0;
	char *items;

	memcpy((void *)&items, address_of_items, sizeof(items));
	for (size_t i = 0; i < from_len; i++) {
		if (!seek(type, items, old, &at, from + i * size))
			missing++;
		else if (!type->add(profile, items + at++ * size, from + i * size, weight))
			return false;
	}
	if (!missing)
		return true;
	if (old + missing > *capacity &&
	    !sample_grow(profile, address_of_items, old, capacity, old + missing, size))
		return false;
	memcpy((void *)&items, address_of_items, sizeof(items));
	*len = (uint32_t)(old + missing);
	while (missing) {
		const char *next = from + (from_len - 1) * size;
		char *place = items + (old + missing - 1) * size;
		int order = old ? type->compare(items + (old - 1) * size, next) : -1;
		if (order >= 0)
			memcpy(place, items + --old * size, size);
		else if (type->start(profile, place, next) &&
		         type->add(profile, place, next, weight))
			missing--;
		else
			return false;
		from_len -= order <= 0;
	}
	return true;
}

#define ADD_ITEMS(profile, type, into, from, weight)                                               \
	add_items(profile, type, (void *)&(into)->items, &(into)->len, &(into)->capacity,          \
	          (const char *)(from)->items, (from)->len, weight)

// Sums `len` items with equal keys into the first. The items are added pairwise, as in a merge
// sort, because adding each to the first could grow that item's arrays `len` times.
SPECIALIZED bool add_up(struct sample_profile *profile, const struct item_type *type, char *items,
                        size_t len)
{
	for (size_t step = 1; step < len; step *= 2)
		for (size_t i = 0; i + step < len; i += 2 * step)
			if (!type->add(profile, items + i * type->size,
			               items + (i + step) * type->size, 1))
				return false;
	return true;
}

// Sorts an array, and replaces each run of items with equal keys by their sum.
SPECIALIZED bool normalize_items(struct sample_profile *profile, const struct item_type *type,
                                 void *array, uint32_t *len)
{
	size_t size = type->size, sorted = 1, kept = 0;
	char *items = array;

	while (sorted < *len &&
	       type->compare(items + (sorted - 1) * size, items + sorted * size) < 0)
		sorted++;
	if (sorted >= *len)
		return true;
	if (*len > FEW_ITEMS)
		qsort(items, *len, size, type->compare);
	for (size_t i = sorted; *len <= FEW_ITEMS && i < *len; i++) {
		union {
			struct sample_target target;
			struct sample_line line;
			struct sample_inlinee inlinee;
		} moving;
		char *place = items + i * size;
		memcpy(&moving, place, size);
		for (; place > items && type->compare(place - size, &moving) > 0; place -= size)
			memcpy(place, place - size, size);
		memcpy(place, &moving, size);
	}
	for (size_t first = 0, end; first < *len; first = end) {
		char *run = items + first * size;
		for (end = first + 1; end < *len && !type->compare(run, items + end * size);)
			end++;
		if (!add_up(profile, type, run, end - first))
			return false;
		memmove(items + kept++ * size, run, size);
	}
	*len = (uint32_t)kept;
	return true;
}

static bool start_target(struct sample_profile *profile, void *item, const void *key)
{
	(void)profile;
	*(struct sample_target *)item =
		(struct sample_target){ ((const struct sample_target *)key)->name, 0 };
	return true;
}

static bool add_target(struct sample_profile *profile, void *into, const void *from,
                       uint64_t weight)
{
	struct sample_target *sum = into;
	const struct sample_target *target = from;

	prefer_text(&sum->name, target->name);
	sample_add_count(profile, &sum->count, target->count, weight);
	return true;
}

static const struct item_type target_type = { sizeof(struct sample_target), compare_targets,
	                                      start_target, add_target };

static bool add_targets(struct sample_profile *profile, struct sample_targets *into,
                        const struct sample_targets *from, uint64_t weight)
{
	return ADD_ITEMS(profile, &target_type, into, from, weight);
}

static bool start_line(struct sample_profile *profile, void *item, const void *key)
{
	(void)profile;
	*(struct sample_line *)item =
		(struct sample_line){ .location = ((const struct sample_line *)key)->location };
	return true;
}

static inline bool add_line(struct sample_profile *profile, void *into, const void *from,
                            uint64_t weight)
{
	struct sample_line *sum = into;
	const struct sample_line *line = from;

	sample_add_count(profile, &sum->count, line->count, weight);
	return !line->targets.len || add_targets(profile, &sum->targets, &line->targets, weight);
}

static const struct item_type line_type = { sizeof(struct sample_line), compare_lines, start_line,
	                                    add_line };

bool sample_add_lines(struct sample_profile *profile, struct sample_lines *into,
                      const struct sample_lines *from, uint64_t weight)
{
	return ADD_ITEMS(profile, &line_type, into, from, weight);
}

static bool start_inlinee(struct sample_profile *profile, void *item, const void *key)
{
	const struct sample_inlinee *inlinee = key;
	struct sample_function *function = sample_new_function(profile, inlinee->function->name);

	*(struct sample_inlinee *)item = (struct sample_inlinee){ inlinee->location, function };
	return function != NULL;
}

static bool add_inlinee(struct sample_profile *profile, void *into, const void *from,
                        uint64_t weight)
{
	return sample_add_function(profile, ((struct sample_inlinee *)into)->function,
	                           ((const struct sample_inlinee *)from)->function, weight);
}

static const struct item_type inlinee_type = { sizeof(struct sample_inlinee), compare_inlinees,
	                                       start_inlinee, add_inlinee };

bool sample_add_function(struct sample_profile *profile, struct sample_function *into,
                         const struct sample_function *from, uint64_t weight)
{
	if (into->name != from->name && into->name->hash == from->name->hash)
		prefer_text(&into->name, from->name);
	if (!into->checksum)
		into->checksum = from->checksum;
	into->attributes |= from->attributes;
	sample_add_count(profile, &into->total, from->total, weight);
	sample_add_count(profile, &into->head, from->head, weight);
	return sample_add_lines(profile, &into->lines, &from->lines, weight) &&
	       (!from->vtables.len ||
	        sample_add_lines(profile, &into->vtables, &from->vtables, weight)) &&
	       ADD_ITEMS(profile, &inlinee_type, &into->inlinees, &from->inlinees, weight);
}

static bool normalize_lines(struct sample_profile *profile, struct sample_lines *lines)
{
	FOR_EACH(line, lines)
		if (line->targets.len > 1 &&
		    !normalize_items(profile, &target_type, line->targets.items,
		                     &line->targets.len))
			return false;
	return normalize_items(profile, &line_type, lines->items, &lines->len);
}

bool sample_normalize(struct sample_profile *profile, struct sample_function *function)
{
	return normalize_lines(profile, &function->lines) &&
	       (!function->vtables.len || normalize_lines(profile, &function->vtables)) &&
	       normalize_items(profile, &inlinee_type, function->inlinees.items,
	                       &function->inlinees.len);
}

bool sample_adopt(struct sample_profile *profile, const struct sample_function *function)
{
	size_t known = profile->functions.len;
	struct sample_function *place =
		sample_get_version(profile, function->name, function->callers, function->checksum);

	if (!place)
		return false;
	if (profile->functions.len == known)
		return sample_add_function(profile, place, function, 1);
	struct sample_callers callers = place->callers;
	*place = *function;
	place->callers = callers;
	return true;
}

static bool add_symbols(struct name_list *into, const struct name_list *from)
{
	size_t size = from->len * sizeof(*from->items);

	// Profiles of the same program have identical symbol lists, which need no merging.
	if (!from->len ||
	    (into->len == from->len && memcmp((void *)into->items, (void *)from->items, size) == 0))
		return true;
	if (!VECTOR_RESERVE(into, into->len + from->len))
		return false;
	memcpy((void *)(into->items + into->len), (void *)from->items, size);
	into->len += from->len;
	name_list_sort_unique(into);
	return true;
}

// Prefetches the inline trees of the first `len` functions in `queue`. The walk is breadth-first,
// and appends inlinees to `queue` until that holds MAX_PREFETCHED_FUNCTIONS.
static void prefetch_trees(struct sample_function **queue, size_t len)
{
	for (size_t first = 0, end; first < len; first = end) {
		for (end = first; end < len; end++) {
			const struct sample_function *function = queue[end];
			prefetch_bytes(function->lines.items,
			               function->lines.len * sizeof(struct sample_line));
			__builtin_prefetch(function->inlinees.items);
		}
		for (size_t i = first; i < end; i++) {
			FOR_EACH(line, &queue[i]->lines)
				__builtin_prefetch(line->targets.items);
			FOR_EACH(inlinee, &queue[i]->inlinees) {
				if (len == MAX_PREFETCHED_FUNCTIONS)
					break;
				queue[len++] = inlinee->function;
				prefetch_bytes(inlinee->function, sizeof(*inlinee->function));
			}
		}
	}
}

// Adds a batch of top-level functions, using group prefetching: each loop prefetches what the next
// loop reads, so the cache misses of all the functions overlap.
static bool add_batch(struct sample_profile *into, struct sample_function *const *from, size_t len,
                      uint64_t weight)
{
	struct sample_function *sums[MAX_PREFETCHED_FUNCTIONS];

	for (size_t i = 0; i < len; i++)
		__builtin_prefetch(from[i]);
	for (size_t i = 0; i < len; i++)
		__builtin_prefetch(from[i]->name);
	for (size_t i = 0; i < len; i++)
		table_prefetch(&into->function_index, from[i]->name->hash);
	for (size_t i = 0; i < len; i++)
		prefetch_bytes(table_get(&into->function_index, from[i]->name->hash),
		               PREFETCHED_FUNCTION_BYTES);
	for (size_t i = 0; i < len; i++) {
		sums[i] = sample_get_version(into, from[i]->name, from[i]->callers,
		                             from[i]->checksum);
		if (!sums[i])
			return false;
	}
	prefetch_trees(sums, len);
	for (size_t i = 0; i < len; i++) {
		if (!sample_add_function(into, sums[i], from[i], weight))
			return false;
		// Casting away const is safe, because `into` has its own copy of the frames.
		struct sample_frame *frames = (struct sample_frame *)sums[i]->callers.items;
		for (size_t frame = 0; frame < sums[i]->callers.len; frame++)
			prefer_text(&frames[frame].name, from[i]->callers.items[frame].name);
	}
	return true;
}

bool sample_add_profile(struct sample_profile *into, const struct sample_profile *from,
                        uint64_t weight)
{
	into->flags |= from->flags;
	into->saturated |= from->saturated;
	for (size_t done = 0; done < from->functions.len; done += LOOKAHEAD)
		if (!add_batch(into, from->functions.items + done,
		               min_u64(LOOKAHEAD, from->functions.len - done), weight))
			return false;
	return add_symbols(&into->symbols, &from->symbols);
}
