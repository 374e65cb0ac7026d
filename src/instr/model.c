#include "instr/model.h"

#include "base/numbers.h"

uint64_t instr_record_sum(const struct instr_record *record)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < record->shape.counters; i++)
		sum = saturating_add(sum, record->counters[i]);
	return sum;
}

uint64_t instr_record_max(const struct instr_record *record)
{
	uint64_t max = 0;

	for (size_t i = 0; i < record->shape.counters; i++)
		max = max_u64(max, record->counters[i]);
	return max;
}

size_t instr_profile_name_end(const struct instr_profile *profile, size_t first)
{
	const struct instr_record *records = profile->records.items;
	size_t end = first + 1;

	while (end < profile->records.len && records[end].name == records[first].name)
		end++;
	return end;
}

static bool add_symbol(struct table *symbols, const struct name *name)
{
	return table_get(symbols, name->hash) || table_add(symbols, name->hash, name);
}

struct pgokit_error *instr_profile_symbols(const struct instr_profile *profile, struct table *out)
{
	FOR_EACH(record, &profile->records)
		if (!add_symbol(out, record->name))
			return error_no_memory();
	FOR_EACH(name, &profile->vtable_names)
		if (!add_symbol(out, *name))
			return error_no_memory();
	return NULL;
}

void instr_profile_reset(struct instr_profile *profile)
{
	profile->origin = (struct instr_origin){ 0 };
	profile->records.len = 0;
	profile->binary_ids.len = 0;
	profile->vtable_names.len = 0;
	profile->traces.len = 0;
	profile->traces_seen = 0;
	arena_reset(&profile->arena);
}

void instr_profile_free(struct instr_profile *profile)
{
	free(profile->records.items);
	free(profile->binary_ids.items);
	free((void *)profile->vtable_names.items);
	free(profile->traces.items);
	arena_free(&profile->arena);
	*profile = (struct instr_profile){ .names = profile->names };
}
