#include "memprof/merge.h"

#include "base/numbers.h"

#define SORT(vector, compare)                                                                      \
	mem_sort((vector)->items, (vector)->len, sizeof(*(vector)->items), compare)
#define LAST(vector) ((vector)->items[(vector)->len - 1])

static bool merge_heap(struct memprof_profile *into, const struct memprof_profile *from,
                       uint64_t weight)
{
	AUTO_FREE uint32_t *stacks = memprof_stacks_import(&into->stacks, &from->stacks);

	if (!stacks)
		return false;
	FOR_EACH(function, &from->functions)
		if (!VECTOR_PUSH(&into->functions, *function))
			return false;
	FOR_EACH(allocation, &from->allocations) {
		if (!VECTOR_PUSH(&into->allocations, *allocation))
			return false;
		struct memprof_allocation *copy = &LAST(&into->allocations);
		copy->stack = stacks[copy->stack];
		if (weight > 1 && !memprof_info_scale(&copy->info, weight))
			into->overflowed = true;
	}
	FOR_EACH(call, &from->calls) {
		if (!memprof_add_call(into, call->function, stacks[call->stack], call->callees))
			return false;
		LAST(&into->calls).position = call->position;
	}
	return true;
}

static bool merge_accesses(struct memprof_profile *into, const struct memprof_profile *from,
                           uint64_t weight)
{
	FOR_EACH(access, &from->accesses) {
		if (!memprof_add_access(into, *access))
			return false;
		LAST(&into->accesses).position = access->position;
		LAST(&into->accesses).count = saturating_multiply(access->count, weight);
		into->overflowed |= access->count > UINT64_MAX / weight;
	}
	FOR_EACH(symbol, &from->cold_symbols)
		if (!memprof_add_cold_symbol(into, *symbol))
			return false;
	FOR_EACH(hash, &from->cold_hashes)
		if (!VECTOR_PUSH(&into->cold_hashes, *hash))
			return false;
	return true;
}

struct pgokit_error *memprof_merge(struct memprof_profile *into, const struct memprof_profile *from,
                                   uint64_t weight)
{
	into->is_merged = true;
	into->schema |= from->schema;
	into->overflowed |= from->overflowed;
	if (!merge_heap(into, from, weight) || !merge_accesses(into, from, weight))
		return error_no_memory();
	return NULL;
}

typedef int comparison(const void *, const void *);

// Sorts the items and removes duplicates. Returns how many are left.
static size_t sort_unique(void *items, size_t len, size_t size, comparison *compare)
{
	char *bytes = items;
	size_t kept = 0;

	mem_sort(items, len, size, compare);
	for (size_t i = 0; i < len; i++)
		if (!kept || compare(bytes + (kept - 1) * size, bytes + i * size))
			memmove(bytes + kept++ * size, bytes + i * size, size);
	return kept;
}

// Combines the lists that the duplicates of one item have, such as the callees of a call site. If
// all the lists are equal, the result is that list in its own order. Otherwise it is their sorted
// union, which does not depend on the order of the inputs.
struct list_union {
	size_t item_size;
	comparison *compare;
	VECTOR(char) bytes;
	size_t lists;
	bool differ, failed;
};

static void union_add(struct list_union *all, const void *items, size_t len)
{
	size_t size = len * all->item_size;

	all->differ |= all->lists && size != all->bytes.len;
	for (size_t at = 0; all->lists && !all->differ && at < size; at += all->item_size)
		all->differ = all->compare(all->bytes.items + at, (const char *)items + at) != 0;
	if ((all->lists++ && !all->differ) || !size)
		return;
	if (!VECTOR_RESERVE(&all->bytes, all->bytes.len + size)) {
		all->failed = true;
		return;
	}
	memcpy(all->bytes.items + all->bytes.len, items, size);
	all->bytes.len += size;
}

// Releases `all`, and returns the combined list in the arena, or NULL when memory runs out.
static const void *union_finish(struct list_union *all, struct arena *arena, size_t *len)
{
	AUTO_FREE char *items = all->bytes.items;

	*len = all->bytes.len / all->item_size;
	if (all->differ)
		*len = sort_unique(items, *len, all->item_size, all->compare);
	return all->failed ? NULL : arena_copy(arena, items, *len, all->item_size);
}

static int compare_allocations(const void *left, const void *right)
{
	const struct memprof_allocation *a = left, *b = right;
	int order = COMPARE(a->function, b->function);

	order = order ? order : COMPARE(a->position, b->position);
	order = order ? order : COMPARE(a->stack, b->stack);
	for (unsigned field = 0; !order && field < MEMPROF_FIELD_COUNT; field++)
		order = COMPARE(a->info.values[field], b->info.values[field]);
	return order;
}

static int compare_call_sites(const void *left, const void *right)
{
	const struct memprof_call *a = left, *b = right;
	int order = COMPARE(a->function, b->function);

	return order ? order : COMPARE(a->stack, b->stack);
}

static int compare_calls(const void *left, const void *right)
{
	const struct memprof_call *a = left, *b = right;

	if (a->function == b->function && a->position != b->position)
		return COMPARE(a->position, b->position);
	return compare_call_sites(a, b);
}

static bool combine_calls(struct memprof_profile *profile)
{
	struct memprof_call *calls = profile->calls.items;
	size_t len = profile->calls.len, kept = 0;

	SORT(&profile->calls, compare_call_sites);
	for (size_t next = 0; next < len;) {
		struct memprof_call call = calls[next];
		struct list_union all = { .item_size = sizeof(uint64_t),
			                  .compare = compare_u64_items };
		for (; next < len && !compare_call_sites(&call, &calls[next]); next++) {
			call.position = (size_t)min_u64(call.position, calls[next].position);
			union_add(&all, calls[next].callees.items, calls[next].callees.len);
		}
		if (!(call.callees.items = union_finish(&all, &profile->arena, &call.callees.len)))
			return false;
		calls[kept++] = call;
	}
	profile->calls.len = kept;
	SORT(&profile->calls, compare_calls);
	return true;
}

static int compare_guids(const void *left, const void *right)
{
	const struct memprof_function *a = left, *b = right;

	return COMPARE(a->guid, b->guid);
}

static int compare_functions(const void *left, const void *right)
{
	const struct memprof_function *a = left, *b = right;

	return a->position != b->position ? COMPARE(a->position, b->position) : compare_guids(a, b);
}

// Removes duplicate functions, and points each function to its allocations and calls, which must
// already be sorted by function.
static void combine_functions(struct memprof_profile *profile)
{
	struct memprof_function *functions = profile->functions.items;
	size_t len = profile->functions.len, kept = 0, allocation = 0, call = 0;

	SORT(&profile->functions, compare_guids);
	for (size_t next = 0; next < len;) {
		struct memprof_function one = { .guid = functions[next].guid,
			                        .position = SIZE_MAX };
		for (; next < len && functions[next].guid == one.guid; next++)
			one.position = (size_t)min_u64(one.position, functions[next].position);
		for (; allocation < profile->allocations.len &&
		       profile->allocations.items[allocation].function == one.guid;
		     allocation++)
			if (!one.allocations.len++)
				one.allocations.items = &profile->allocations.items[allocation];
		for (; call < profile->calls.len && profile->calls.items[call].function == one.guid;
		     call++)
			if (!one.calls.len++)
				one.calls.items = &profile->calls.items[call];
		functions[kept++] = one;
	}
	profile->functions.len = kept;
	SORT(&profile->functions, compare_functions);
}

static int compare_texts(const void *a, const void *b)
{
	return str_compare(*(const struct str *)a, *(const struct str *)b);
}

static int compare_locations(const void *left, const void *right)
{
	const struct memprof_location *a = left, *b = right;
	int order = str_compare(a->file, b->file);

	return order ? order : COMPARE(a->line, b->line);
}

static int compare_targets(const void *left, const void *right)
{
	const struct memprof_access *a = left, *b = right;
	int order = str_compare(a->symbol, b->symbol);

	return order ? order : COMPARE(a->hash, b->hash);
}

static int compare_accesses(const void *left, const void *right)
{
	const struct memprof_access *a = left, *b = right;
	int order = COMPARE(b->count, a->count);

	order = order ? order : COMPARE(a->position, b->position);
	return order ? order : compare_targets(a, b);
}

static bool combine_accesses(struct memprof_profile *profile)
{
	struct memprof_access *accesses = profile->accesses.items;
	size_t len = profile->accesses.len, kept = 0;

	SORT(&profile->accesses, compare_targets);
	for (size_t next = 0; next < len;) {
		struct memprof_access one = accesses[next];
		struct list_union all = { .item_size = sizeof(struct memprof_location),
			                  .compare = compare_locations };
		for (one.count = 0; next < len && !compare_targets(&one, &accesses[next]); next++) {
			const struct memprof_access *copy = &accesses[next];
			profile->overflowed |= copy->count > UINT64_MAX - one.count;
			one.count = saturating_add(one.count, copy->count);
			one.position = (size_t)min_u64(one.position, copy->position);
			union_add(&all, copy->locations.items, copy->locations.len);
		}
		one.locations.items = union_finish(&all, &profile->arena, &one.locations.len);
		if (!one.locations.items)
			return false;
		accesses[kept++] = one;
	}
	profile->accesses.len = kept;
	SORT(&profile->accesses, compare_accesses);
	return true;
}

struct pgokit_error *memprof_number_stacks(struct memprof_profile *profile)
{
	AUTO_FREE uint32_t *stacks = memprof_stacks_sort(&profile->stacks);

	if (!stacks)
		return error_no_memory();
	FOR_EACH(allocation, &profile->allocations)
		allocation->stack = stacks[allocation->stack];
	FOR_EACH(call, &profile->calls)
		call->stack = stacks[call->stack];
	return NULL;
}

struct pgokit_error *memprof_finish(struct memprof_profile *profile)
{
	struct pgokit_error *err;

	// Stack numbers break ties between positions, and a single input has no such ties.
	if (profile->is_merged && (err = memprof_number_stacks(profile)))
		return err;
	SORT(&profile->allocations, compare_allocations);
	if (!combine_calls(profile) || !combine_accesses(profile))
		return error_no_memory();
	combine_functions(profile);
	profile->cold_symbols.len =
		sort_unique(profile->cold_symbols.items, profile->cold_symbols.len,
	                    sizeof(struct str), compare_texts);
	profile->cold_hashes.len = sort_unique(profile->cold_hashes.items, profile->cold_hashes.len,
	                                       sizeof(uint64_t), compare_u64_items);
	return NULL;
}
