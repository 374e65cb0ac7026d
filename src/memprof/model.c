#include "memprof/model.h"

#include "base/numbers.h"
#include "format/names/names.h"

#define UNIQUE_MARK ".__uniq."

// Removes a final ".TAG.N" suffix. For example, "f.llvm.12" becomes "f" with the tag "llvm".
static struct str drop_suffix(struct str name, const char *tag)
{
	struct str tagged, stem, last;

	if (str_split_last(name, '.', &tagged, &last) &&
	    str_split_last(tagged, '.', &stem, &last) && str_equal(last, str_from(tag)))
		return stem;
	return name;
}

struct str memprof_function_name(struct str linkage_name)
{
	return drop_suffix(drop_suffix(linkage_name, "llvm"), "part");
}

uint64_t memprof_function_guid(struct str linkage_name)
{
	return name_hash(memprof_function_name(linkage_name));
}

struct str memprof_symbol_name(struct str symbol)
{
	if (!symbol.len)
		return symbol;

	const char *mark = memmem(symbol.data, symbol.len, UNIQUE_MARK, strlen(UNIQUE_MARK));
	size_t kept = mark ? (size_t)(mark - symbol.data) + strlen(UNIQUE_MARK) : 0;
	const char *dot = memchr(symbol.data + kept, '.', symbol.len - kept);
	if (dot && dot != symbol.data)
		symbol.len = (size_t)(dot - symbol.data);
	return symbol;
}

bool memprof_add_function(struct memprof_profile *profile, uint64_t guid)
{
	struct memprof_function function = { .guid = guid, .position = profile->functions.len };

	return VECTOR_PUSH(&profile->functions, function);
}

bool memprof_add_allocation(struct memprof_profile *profile, uint64_t function, uint32_t stack,
                            const struct memprof_info *info)
{
	struct memprof_allocation allocation = { function, stack, profile->allocations.len, *info };

	return VECTOR_PUSH(&profile->allocations, allocation);
}

bool memprof_add_call(struct memprof_profile *profile, uint64_t function, uint32_t stack,
                      struct memprof_guids callees)
{
	struct memprof_call call = { function, stack, profile->calls.len, callees };

	call.callees.items =
		arena_copy(&profile->arena, callees.items, callees.len, sizeof(*callees.items));
	return call.callees.items && VECTOR_PUSH(&profile->calls, call);
}

static bool keep_text(struct memprof_profile *profile, struct str *text)
{
	text->data = arena_copy(&profile->arena, text->data, text->len, 1);
	return text->data != NULL;
}

bool memprof_add_access(struct memprof_profile *profile, struct memprof_access access)
{
	struct memprof_location *locations = arena_copy(&profile->arena, access.locations.items,
	                                                access.locations.len, sizeof(*locations));

	access.symbol = memprof_symbol_name(access.symbol);
	if (!locations || !keep_text(profile, &access.symbol))
		return false;
	for (size_t i = 0; i < access.locations.len; i++)
		if (!keep_text(profile, &locations[i].file))
			return false;
	access.locations.items = locations;
	access.position = profile->accesses.len;
	return VECTOR_PUSH(&profile->accesses, access);
}

bool memprof_add_cold_symbol(struct memprof_profile *profile, struct str symbol)
{
	symbol = memprof_symbol_name(symbol);
	return keep_text(profile, &symbol) && VECTOR_PUSH(&profile->cold_symbols, symbol);
}

bool memprof_has_data_accesses(const struct memprof_profile *profile)
{
	return profile->accesses.len || profile->cold_symbols.len || profile->cold_hashes.len;
}

bool memprof_has_callees(const struct memprof_profile *profile)
{
	FOR_EACH(call, &profile->calls)
		if (call->callees.len)
			return true;
	return false;
}

bool memprof_is_empty(const struct memprof_profile *profile)
{
	return !profile->functions.len && !memprof_has_data_accesses(profile);
}

struct pgokit_error *memprof_summarize(const struct memprof_profile *profile,
                                       struct memprof_summary *out)
{
	AUTO_FREE bool *counted = mem_array(profile->stacks.nodes.len + 1, sizeof(*counted));

	*out = (struct memprof_summary){ 0 };
	if (!counted)
		return error_no_memory();
	// As in LLVM, the first record of each stack decides whether it is cold. No context counts
	// as hot, because the compiler does not emit hot hints by default.
	FOR_EACH(function, &profile->functions) {
		FOR_EACH(allocation, &function->allocations) {
			if (counted[allocation->stack])
				continue;
			counted[allocation->stack] = true;
			bool is_cold = memprof_info_is_cold(&allocation->info);
			uint64_t *max = is_cold ? &out->max_cold_size : &out->max_warm_size;
			*max = max_u64(*max, allocation->info.values[MEMPROF_TOTAL_SIZE]);
			out->cold_contexts += is_cold;
			out->contexts++;
		}
	}
	return NULL;
}

void memprof_free(struct memprof_profile *profile)
{
	memprof_stacks_free(&profile->stacks);
	free(profile->functions.items);
	free(profile->allocations.items);
	free(profile->calls.items);
	free(profile->accesses.items);
	free(profile->cold_symbols.items);
	free(profile->cold_hashes.items);
	arena_free(&profile->arena);
	*profile = (struct memprof_profile){ 0 };
}
