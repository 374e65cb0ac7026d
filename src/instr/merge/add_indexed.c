// Adding an indexed file to a merge straight from its bytes, batch by batch.
//
// Files of one program list their records in the same order. So a record nearly always matches the
// entry after the previous record's, and comparing the two saves hashing its name and looking it
// up.
#include "instr/indexed/scan.h"
#include "instr/merge/merge.h"

enum {
	PREFETCH_DISTANCE = 8,
	COUNTERS_IN_BLOCK = INDEXED_BATCH_SLACK / 8,
};

struct addition {
	struct instr_merger *merger;
	struct instr_adder *adder;
	const struct indexed_file *file;
	struct instr_profile *sections;
	uint64_t weight;
	struct instr_needs needs;
	size_t next_entry;
};

struct batch {
	struct indexed_batch found;
	// These have an element for each record. A name is NULL until its record has an entry.
	VECTOR(struct instr_entry) entries;
	VECTOR(const struct name *) names;
	size_t new_records;
	VECTOR(uint64_t) counters; // of all the records, in turn
	VECTOR(size_t) with_more;  // the records that have more than counters
};

static void batch_free(void *address)
{
	struct batch *batch = address;

	indexed_batch_free(&batch->found);
	free(batch->entries.items);
	free((void *)batch->names.items);
	free(batch->counters.items);
	free(batch->with_more.items);
}

static struct instr_key key_of(const struct indexed_record *record)
{
	return (struct instr_key){ record->name_text, record->name_hash, record->hash,
		                   &record->shape,
		                   indexed_record_counter(record, 0) > INSTR_MAX_COUNT };
}

static void find_entries(const struct instr_record_table *table, struct batch *batch)
{
	const struct indexed_record *records = batch->found.records.items;
	const size_t len = batch->found.records.len;
	size_t next = 0;

	batch->new_records = 0;
	for (size_t i = 0; i < len; i++) {
		const struct instr_key key = key_of(&records[i]);
		const struct packed_entry *entry =
			next < table->entries.len ? &table->entries.items[next] : NULL;
		if (next + PREFETCH_DISTANCE < table->entries.len) {
			name_prefetch(entry[PREFETCH_DISTANCE].name, 2);
		}
		if (!entry || !instr_entry_matches(table, entry, &key)) {
			const struct instr_key later =
				key_of(&records[min_u64(i + PREFETCH_DISTANCE, len - 1)]);
			instr_record_table_prefetch(table, &later);
			entry = instr_record_table_find(table, &key);
		}
		batch->names.items[i] = entry ? entry->name : NULL;
		batch->entries.items[i] =
			(struct instr_entry){ batch->names.items[i], key.hash, *key.shape,
			                      key.is_pseudo,
			                      entry ? entry->at : (struct instr_places){ 0 } };
		batch->new_records += !entry;
		if (entry)
			next = (size_t)(entry - table->entries.items) + 1;
	}
}

static struct pgokit_error *identify(void *context, void *address)
{
	const struct addition *addition = context;
	struct instr_merger *merger = addition->merger;
	struct batch *batch = address;

	if (!VECTOR_RESERVE(&batch->entries, batch->found.records.len) ||
	    !VECTOR_RESERVE(&batch->names, batch->found.records.len))
		return error_no_memory();
	pthread_rwlock_rdlock(&merger->table_lock);
	find_entries(&merger->record_table, batch);
	pthread_rwlock_unlock(&merger->table_lock);
	if (!batch->new_records)
		return NULL;
	return indexed_batch_check_names(&batch->found, addition->file, batch->names.items);
}

// Put side by side, the counters of many records can be added in one loop. Most functions have few,
// so copying whole blocks spares a branch that would be unpredictable.
static bool gather(struct batch *batch)
{
	if (!VECTOR_RESERVE(&batch->counters, batch->found.bytes.len / 8 + COUNTERS_IN_BLOCK) ||
	    !VECTOR_RESERVE(&batch->with_more, batch->found.records.len))
		return false;
	uint64_t *counters = batch->counters.items;
	size_t with_more = 0;
	for (size_t i = 0; i < batch->found.records.len; i++) {
		const struct indexed_record *record = &batch->found.records.items[i];
		const size_t len = record->shape.counters;
		for (size_t at = 0; at < len; at += COUNTERS_IN_BLOCK)
			memcpy(counters + at, record->counters + at * 8, INDEXED_BATCH_SLACK);
		for (size_t at = 0; HOST_IS_BIG_ENDIAN && at < len; at++)
			counters[at] = indexed_record_counter(record, at);
		counters += len;
		batch->with_more.items[with_more] = i;
		with_more += (instr_shape_site_count(&record->shape) | record->shape.bitmap_bytes |
		              record->has_gpu_uniformity) != 0;
	}
	batch->with_more.len = with_more;
	return true;
}

static struct pgokit_error *prepare(void *context, void *batch)
{
	struct pgokit_error *err = identify(context, batch);

	return err || gather(batch) ? err : error_no_memory();
}

// Gives every record its entry. `*size` gets the size of the sums that they need.
static bool enter_records(struct addition *addition, struct batch *batch, struct instr_places *size)
{
	struct instr_merger *merger = addition->merger;
	struct instr_record_table *table = &merger->record_table;
	const size_t len = batch->found.records.len;
	bool ok = true;

	if (batch->new_records) {
		if (!indexed_batch_intern_names(&batch->found, addition->file,
		                                addition->sections->names, batch->names.items))
			return false;
		pthread_rwlock_wrlock(&merger->table_lock);
		ok = instr_record_table_reserve(table, (size_t)addition->file->item_count);
		for (size_t first = 0, end; ok && first < len; first = end + 1) {
			for (end = first; end < len && !batch->entries.items[end].name; end++)
				batch->entries.items[end].name = batch->names.items[end];
			ok = instr_record_table_enter(table, batch->entries.items + first,
			                              end - first, &addition->next_entry);
		}
	} else {
		pthread_rwlock_rdlock(&merger->table_lock);
	}
	*size = table->size;
	pthread_rwlock_unlock(&merger->table_lock);
	return ok;
}

static bool add_to_sums(const struct addition *addition, const struct batch *batch,
                        struct instr_sums *sums)
{
	const size_t stride = indexed_bitmap_stride(addition->file->origin.version);

	instr_sums_add_counters(sums, batch->entries.items, batch->found.records.len,
	                        batch->counters.items, addition->weight);
	FOR_EACH(index, &batch->with_more) {
		const struct indexed_record *record = &batch->found.records.items[*index];
		const struct instr_places at = batch->entries.items[*index].at;
		addition->sections->origin.has_gpu_uniformity |= record->has_gpu_uniformity;
		for (size_t i = 0; i < record->shape.bitmap_bytes; i++)
			sums->bitmap.items[at.bitmap + i] |= record->bitmap[i * stride];
		if (instr_shape_site_count(&record->shape))
			instr_sums_visit(sums, at.sites);
		if (!value_data_list(&record->values, &record->shape, at.sites, &sums->listed))
			return false;
	}
	return instr_sums_add_listed(sums, addition->weight);
}

static struct pgokit_error *add(void *context, void *address)
{
	struct addition *addition = context;
	struct shared_sums *shared = &addition->merger->sums;
	struct batch *batch = address;
	struct instr_places size;
	struct instr_sums *sums;

	if (!enter_records(addition, batch, &size) ||
	    !(sums = shared_sums_borrow(shared, size, &addition->adder->set_of_sums)))
		return error_no_memory();
	bool ok = add_to_sums(addition, batch, sums);
	shared_sums_return(shared, addition->adder->set_of_sums);
	// In an IR profile, only bitmaps can need anything.
	const uint64_t flags = addition->file->origin.flags;
	for (size_t i = 0; (!(flags & INSTR_IR) || size.bitmap) && i < batch->found.records.len;
	     i++) {
		const struct instr_entry *entry = &batch->entries.items[i];
		instr_needs_add(&addition->needs, flags, entry->name, entry->hash, &entry->shape);
	}
	return ok ? NULL : error_no_memory();
}

static struct pgokit_error *add_nothing(void *context, void *batch)
{
	(void)context, (void)batch;
	return NULL;
}

struct pgokit_error *instr_merger_check_indexed(struct instr_merger *merger,
                                                const struct indexed_file *file)
{
	static const struct indexed_visitor visitor = { identify, add_nothing, sizeof(struct batch),
		                                        batch_free };
	struct addition addition = { .merger = merger, .file = file };

	return indexed_scan(file, &visitor, &addition, merger->spare);
}

struct pgokit_error *instr_merger_add_indexed(struct instr_merger *merger,
                                              struct instr_adder *adder,
                                              const struct indexed_file *file,
                                              struct instr_profile *sections, uint64_t weight,
                                              struct input_ref input)
{
	static const struct indexed_visitor visitor = { prepare, add, sizeof(struct batch),
		                                        batch_free };
	struct addition addition = { .merger = merger,
		                     .adder = adder,
		                     .file = file,
		                     .sections = sections,
		                     .weight = weight };
	struct pgokit_error *err = indexed_scan(file, &visitor, &addition, merger->spare);

	return err ? err
	           : instr_merger_add_sections(merger, sections, &addition.needs, weight, input);
}
