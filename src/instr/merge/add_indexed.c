// Adding an indexed file to a merge straight from its bytes, batch by batch.
//
// Files of one program list their records in the same order. So a record nearly always matches the
// entry after the previous record's, and comparing the two saves hashing its name and looking it
// up.
#include "instr/merge/merge.h"
#include "instr/merge/staged_counts.h"

enum {
	PREFETCH_DISTANCE = 8,
	// A search in vain is a cache miss. After a few in a row, the records are likely to be all
	// new, and only some are searched for.
	FAILURES_BEFORE_SKIPPING = 4,
	SKIPPING_STRIDE = 16,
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
	struct indexed_batch
		found; // Its `records` are the strangers: those not found in the table.
	struct staged_counts staged;
	struct instr_needs needs;
	struct instr_places size; // of sums that are large enough for what is staged
	// These have an element for each stranger.
	VECTOR(const struct name *) names;
	VECTOR(struct instr_entry) entries;
};

struct prediction {
	size_t next_entry, failures;
};

static void batch_free(void *address)
{
	struct batch *batch = address;

	indexed_batch_free(&batch->found);
	staged_counts_free(&batch->staged);
	free((void *)batch->names.items);
	free(batch->entries.items);
}

static bool is_pseudo(const struct indexed_record *record)
{
	return indexed_record_counter(record, 0) > INSTR_MAX_COUNT;
}

// May miss an entry that is there. The record is then treated as new, which only costs time.
static inline const struct packed_entry *find_entry(const struct instr_record_table *table,
                                                    const struct indexed_record *record,
                                                    struct prediction *prediction)
{
	const struct instr_key key = { record->name_text, record->name_hash, record->hash,
		                       &record->shape, is_pseudo(record) };
	const size_t next = prediction->next_entry;

	if (next + PREFETCH_DISTANCE < table->entries.len)
		name_prefetch(table->entries.items[next + PREFETCH_DISTANCE].name, 2);
	if (next < table->entries.len &&
	    instr_entry_matches(table, &table->entries.items[next], &key))
		return &table->entries.items[prediction->next_entry++];
	if (++prediction->failures > FAILURES_BEFORE_SKIPPING &&
	    prediction->failures % SKIPPING_STRIDE)
		return NULL;
	const struct packed_entry *entry = instr_record_table_find(table, &key);
	if (entry)
		*prediction = (struct prediction){ (size_t)(entry - table->entries.items) + 1, 0 };
	return entry;
}

static inline bool stage(struct batch *batch, uint64_t flags, const struct indexed_record *record,
                         const struct name *name, struct instr_places at)
{
	// In an IR profile, only a bitmap can need anything.
	if (!(flags & INSTR_IR) || record->shape.bitmap_bytes)
		instr_needs_add(&batch->needs, flags, name, record->hash, &record->shape);
	return staged_counts_append(&batch->staged, record, is_pseudo(record), at);
}

// Each record is decoded, compared and staged in one go, while it is in registers.
static struct pgokit_error *stage_known_records(const struct instr_record_table *table,
                                                const struct indexed_file *file,
                                                struct batch *batch)
{
	const struct instr_origin origin = file->origin;
	struct cursor in = indexed_batch_cursor(&batch->found, file);
	struct prediction prediction = { 0 };
	struct indexed_record record;
	struct pgokit_error *err;

	FOR_EACH(item, &batch->found.items) {
		indexed_item_open(*item, &in, &record);
		do {
			if ((err = indexed_record_locate(&in, origin.version, &record)))
				return err;
			const struct packed_entry *entry = find_entry(table, &record, &prediction);
			if (entry ? !stage(batch, origin.flags, &record, entry->name, entry->at)
			          : !VECTOR_PUSH(&batch->found.records, record))
				return error_no_memory();
		} while (cursor_left(&in));
	}
	batch->size = table->size;
	return NULL;
}

static struct pgokit_error *prepare(void *context, void *address)
{
	const struct addition *addition = context;
	struct instr_merger *merger = addition->merger;
	struct batch *batch = address;

	batch->needs = (struct instr_needs){ 0 };
	if (!staged_counts_start(&batch->staged, &batch->found))
		return error_no_memory();
	pthread_rwlock_rdlock(&merger->table_lock);
	struct pgokit_error *err =
		stage_known_records(&merger->record_table, addition->file, batch);
	pthread_rwlock_unlock(&merger->table_lock);
	return err ? err : indexed_batch_check_names(&batch->found, addition->file);
}

static bool stage_strangers(struct addition *addition, struct batch *batch)
{
	struct instr_merger *merger = addition->merger;
	struct instr_record_table *table = &merger->record_table;
	const struct indexed_record *records = batch->found.records.items;
	const size_t len = batch->found.records.len;

	if (!VECTOR_RESERVE(&batch->names, len) || !VECTOR_RESERVE(&batch->entries, len) ||
	    !indexed_batch_intern_names(&batch->found, addition->file, addition->sections->names,
	                                batch->names.items))
		return false;
	struct instr_entry *entries = batch->entries.items;
	for (size_t i = 0; i < len; i++)
		entries[i] = (struct instr_entry){ .name = batch->names.items[i],
			                           .hash = records[i].hash,
			                           .shape = records[i].shape,
			                           .is_pseudo = is_pseudo(&records[i]) };
	pthread_rwlock_wrlock(&merger->table_lock);
	bool ok = instr_record_table_reserve(table, (size_t)addition->file->item_count) &&
	          instr_record_table_enter(table, entries, len, &addition->next_entry);
	batch->size = table->size;
	pthread_rwlock_unlock(&merger->table_lock);
	for (size_t i = 0; ok && i < len; i++)
		ok = stage(batch, addition->file->origin.flags, &records[i], entries[i].name,
		           entries[i].at);
	return ok;
}

static struct pgokit_error *add(void *context, void *address)
{
	struct addition *addition = context;
	struct shared_sums *shared = &addition->merger->sums;
	struct batch *batch = address;
	struct instr_sums *sums;

	if ((batch->found.records.len && !stage_strangers(addition, batch)) ||
	    !(sums = shared_sums_borrow(shared, batch->size, &addition->adder->set_of_sums)))
		return error_no_memory();
	bool ok = staged_counts_add(&batch->staged, addition->file->origin.version,
	                            addition->weight, sums);
	shared_sums_return(shared, addition->adder->set_of_sums);
	instr_needs_combine(&addition->needs, &batch->needs);
	addition->sections->origin.has_gpu_uniformity |= batch->staged.has_gpu_uniformity;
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
	static const struct indexed_visitor visitor = { prepare, add_nothing, sizeof(struct batch),
		                                        batch_free, true };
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
		                                        batch_free, true };
	struct addition addition = { .merger = merger,
		                     .adder = adder,
		                     .file = file,
		                     .sections = sections,
		                     .weight = weight };
	struct pgokit_error *err = indexed_scan(file, &visitor, &addition, merger->spare);

	return err ? err
	           : instr_merger_add_sections(merger, sections, &addition.needs, weight, input);
}
