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

struct pgokit_error *instr_merger_add_sections(struct instr_merger *merger,
                                               const struct instr_profile *profile,
                                               const struct instr_needs *needs, uint64_t weight,
                                               struct input_ref input)
{
	pthread_mutex_lock(&merger->lock);
	instr_provenance_add(&merger->provenance, &profile->origin, needs, input);
	bool ok = add_extras(merger, profile) &&
	          trace_sample_add(&merger->traces, profile, weight, input.position);
	pthread_mutex_unlock(&merger->lock);
	return ok ? NULL : error_no_memory();
}

struct pgokit_error *instr_merger_add(struct instr_merger *merger, struct instr_adder *adder,
                                      const struct instr_profile *profile, uint64_t weight,
                                      struct input_ref input)
{
	const size_t len = profile->records.len;
	AUTO_FREE struct instr_entry *entries = mem_array(len, sizeof(*entries));
	const struct instr_needs needs = instr_profile_needs(profile);
	struct instr_sums *sums;
	size_t next_entry = 0;

	if (!entries)
		return error_no_memory();
	for (size_t i = 0; i < len; i++) {
		const struct instr_record *record = &profile->records.items[i];
		entries[i] = (struct instr_entry){ .name = record->name,
			                           .hash = record->hash,
			                           .shape = record->shape,
			                           .is_pseudo = instr_record_is_pseudo(record) };
	}
	pthread_rwlock_wrlock(&merger->table_lock);
	bool ok = instr_record_table_reserve(&merger->record_table, len) &&
	          instr_record_table_enter(&merger->record_table, entries, len, &next_entry);
	struct instr_places size = merger->record_table.size;
	pthread_rwlock_unlock(&merger->table_lock);

	if (!ok || !(sums = shared_sums_borrow(&merger->sums, size, &adder->set_of_sums)))
		return error_no_memory();
	ok = instr_sums_add_profile(sums, profile, entries, weight);
	shared_sums_return(&merger->sums, adder->set_of_sums);
	return ok ? instr_merger_add_sections(merger, profile, &needs, weight, input)
	          : error_no_memory();
}

// The caller holds the lock.
static bool enter_layout(struct instr_merger *merger, struct raw_layout *layout)
{
	pthread_rwlock_wrlock(&merger->table_lock);
	bool is_first = !merger->record_table.entries.len;
	bool ok = raw_destinations_make(layout, &merger->record_table);
	if (is_first) // Many merges have one program only, and will not search the table again.
		instr_record_table_drop_index(&merger->record_table);
	pthread_rwlock_unlock(&merger->table_lock);
	return ok && add_extras(merger, &layout->shared);
}

struct pgokit_error *instr_merger_add_raw(struct instr_merger *merger, struct instr_adder *adder,
                                          struct raw_reader *reader, uint64_t weight,
                                          struct input_ref input)
{
	struct instr_places size = { 0 };
	struct pgokit_error *err;
	struct instr_sums *sums;

	instr_profile_reset(&adder->trace);
	if ((err = raw_reader_to_trace(reader, &adder->trace)))
		return err;

	pthread_mutex_lock(&merger->lock);
	bool ok = trace_sample_add(&merger->traces, &adder->trace, weight, input.position);
	FOR_EACH(dump, &reader->dumps) {
		struct instr_origin origin = raw_dump_origin(dump);
		instr_provenance_add(&merger->provenance, &origin, &dump->layout->needs, input);
		ok = ok && (dump->layout->destinations || enter_layout(merger, dump->layout));
		// Every entry has counters, so their number tells which size is the latest.
		if (ok && raw_destinations_size(dump->layout).counters > size.counters)
			size = raw_destinations_size(dump->layout);
	}
	pthread_mutex_unlock(&merger->lock);

	if (!ok || !(sums = shared_sums_borrow(&merger->sums, size, &adder->set_of_sums)))
		return error_no_memory();
	for (size_t i = 0; !err && i < reader->dumps.len; i++)
		err = raw_dump_add(reader, &reader->dumps.items[i], weight, sums);
	shared_sums_return(&merger->sums, adder->set_of_sums);
	return err;
}

void instr_adder_free(struct instr_adder *adder)
{
	instr_profile_free(&adder->trace);
}

void instr_merger_free(struct instr_merger *merger)
{
	shared_sums_free(&merger->sums);
	instr_record_table_free(&merger->record_table);
	trace_sample_free(&merger->traces);
	instr_profile_free(&merger->extras);
	table_free(&merger->id_index);
	table_free(&merger->vtable_index);
}
