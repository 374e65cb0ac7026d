#include "instr/merge/merge.h"

#include "instr/merge/destinations.h"

static bool add_binary_id(struct instr_merger *merger, struct str id)
{
	struct table_search search = table_search(str_hash(id));
	struct instr_profile *extras = &merger->extras;
	size_t index;

	while (table_next_index(&merger->id_index, &search, &index))
		if (str_equal(extras->binary_ids.items[index], id))
			return true;
	id.data = arena_copy(&extras->arena, id.data, id.len, 1);
	return id.data && VECTOR_PUSH(&extras->binary_ids, id) &&
	       table_add_index(&merger->id_index, search.key, extras->binary_ids.len - 1);
}

static bool add_extras(struct instr_merger *merger, const struct instr_profile *profile)
{
	FOR_EACH(id, &profile->binary_ids)
		if (!add_binary_id(merger, *id))
			return false;
	FOR_EACH(name, &profile->vtable_names)
		if (!table_get(&merger->vtable_index, (uintptr_t)*name) &&
		    !(table_add(&merger->vtable_index, (uintptr_t)*name, *name) &&
		      VECTOR_PUSH(&merger->extras.vtable_names, *name)))
			return false;
	return true;
}

static struct instr_entry key_of(const struct instr_record *record)
{
	return (struct instr_entry){ .name = record->name,
		                     .hash = record->hash,
		                     .shape = record->shape,
		                     .is_pseudo = instr_record_is_pseudo(record) };
}

// Files of one program list their records in the same order, so most records match the entry that
// the previous file had at the same index. This clears the remembered entries that do not match,
// and returns how many need a lookup. It needs no lock.
static size_t check_recent(struct instr_adder *adder, const struct instr_profile *profile)
{
	size_t missing = 0;

	for (size_t i = 0; i < profile->records.len; i++) {
		const struct instr_entry **entry = &adder->recent.items[i];
		struct instr_entry key = key_of(&profile->records.items[i]);
		if (i >= adder->recent.len || !*entry || !instr_entry_matches(*entry, &key)) {
			*entry = NULL;
			missing++;
		}
	}
	adder->recent.len = profile->records.len;
	return missing;
}

static bool find_entries(struct instr_record_table *record_table, struct instr_adder *adder,
                         const struct instr_profile *profile)
{
	size_t previous = 0;

	if (!instr_record_table_reserve(record_table, profile->records.len))
		return false;
	for (size_t i = 0; i < profile->records.len; i++) {
		if (adder->recent.items[i])
			continue;
		struct instr_entry key = key_of(&profile->records.items[i]);
		if (!(adder->recent.items[i] =
		              instr_record_table_get(record_table, &key, &previous)))
			return false;
	}
	return true;
}

struct pgokit_error *instr_merger_add(struct instr_merger *merger, struct instr_adder *adder,
                                      const struct instr_profile *profile, uint64_t weight,
                                      struct input_ref input)
{
	if (!VECTOR_RESERVE(&adder->recent, profile->records.len))
		return error_no_memory();
	size_t missing = check_recent(adder, profile);
	const struct instr_needs needs = instr_profile_needs(profile);

	pthread_mutex_lock(&merger->lock);
	instr_provenance_add(&merger->provenance, &profile->origin, &needs, input);
	bool ok = (!missing || find_entries(&merger->record_table, adder, profile)) &&
	          add_extras(merger, profile) &&
	          trace_sample_add(&merger->traces, profile, weight, input.position);
	struct instr_places size = merger->record_table.size;
	pthread_mutex_unlock(&merger->lock);

	ok = ok && instr_sums_reserve(&adder->sums, size) &&
	     instr_sums_add_profile(&adder->sums, profile, adder->recent.items, weight);
	return ok ? NULL : error_no_memory();
}

struct pgokit_error *instr_merger_add_raw(struct instr_merger *merger, struct instr_adder *adder,
                                          const struct raw_reader *reader, uint64_t weight,
                                          struct input_ref input)
{
	struct pgokit_error *err;

	instr_profile_reset(&adder->trace);
	if ((err = raw_reader_to_trace(reader, &adder->trace)))
		return err;

	pthread_mutex_lock(&merger->lock);
	bool ok = trace_sample_add(&merger->traces, &adder->trace, weight, input.position);
	FOR_EACH(dump, &reader->dumps) {
		struct instr_origin origin = raw_dump_origin(dump);
		instr_provenance_add(&merger->provenance, &origin, &dump->layout->needs, input);
		if (ok && !dump->layout->destinations)
			ok = add_extras(merger, &dump->layout->shared) &&
			     raw_destinations_make(dump->layout, &merger->record_table);
	}
	pthread_mutex_unlock(&merger->lock);

	FOR_EACH(dump, &reader->dumps)
		ok = ok && raw_dump_add(reader, dump, weight, &adder->sums);
	return ok ? NULL : error_no_memory();
}

struct pgokit_error *instr_merger_combine(const struct instr_merger *merger,
                                          struct instr_adder *into, struct instr_adder *from)
{
	bool ok = instr_sums_reserve(&into->sums, merger->record_table.size) &&
	          instr_sums_combine(&into->sums, &from->sums, &merger->record_table);

	instr_adder_free(from);
	return ok ? NULL : error_no_memory();
}

void instr_adder_free(struct instr_adder *adder)
{
	instr_sums_free(&adder->sums);
	free((void *)adder->recent.items);
	instr_profile_free(&adder->trace);
	*adder = (struct instr_adder){ 0 };
}

void instr_merger_free(struct instr_merger *merger)
{
	instr_record_table_free(&merger->record_table);
	trace_sample_free(&merger->traces);
	instr_profile_free(&merger->extras);
	table_free(&merger->id_index);
	table_free(&merger->vtable_index);
}
