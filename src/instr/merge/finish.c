// The last step of a merge, which turns the sums into sorted records. Everything that could depend
// on the order of the inputs is decided here: which of several mismatched records to keep
// (rivals.c), how to order the values of a site (sites.c), and which values to drop.
#include "format/names/name_sort.h"
#include "instr/merge/merge.h"
#include "instr/merge/rivals.h"
#include "instr/merge/sites.h"

enum {
	PREFETCH_DISTANCE = 16,
	// Sorting a name takes about as long as copying this many bytes.
	SORTING_COST = 256,
};

struct finisher {
	const struct instr_sums *sums;
	struct value_site *sites; // by their place in the sums
	bool has_huge_counts;
	const struct warnings *warnings;
	struct instr_profile *out;
};

static int compare_entries(const void *left, const void *right)
{
	const struct packed_entry *a = ((const struct named_item *)left)->item;
	const struct packed_entry *b = ((const struct named_item *)right)->item;

	return a->name != b->name ? name_compare(a->name, b->name) : COMPARE(a->hash, b->hash);
}

static struct named_item *sort_entries(const struct instr_merger *merger)
{
	const struct packed_entry *entries = merger->record_table.entries.items;
	size_t len = merger->record_table.entries.len;
	struct named_item *sorted = mem_array(len, sizeof(*sorted));
	AUTO(thread_loan_return) struct thread_loan loan =
		thread_loan_take(merger->spare, (uint64_t)len * SORTING_COST);

	if (!sorted)
		return NULL;
	for (size_t i = 0; i < len; i++)
		sorted[i] = (struct named_item){ .name = entries[i].name, .item = &entries[i] };
	name_sort(sorted, len, compare_entries, loan.threads);
	return sorted;
}

// Clamps the counters so that none looks like a pseudo count. Returns whether a count overflowed.
static bool cap_counts(struct instr_record *record, bool is_pseudo)
{
	bool overflowed = false;

	for (size_t i = 0; !is_pseudo && i < record->shape.counters; i++) {
		overflowed |= record->counters[i] > INSTR_MAX_COUNT;
		record->counters[i] = min_u64(record->counters[i], INSTR_MAX_COUNT);
	}
	for (size_t i = 0; i < instr_shape_site_count(&record->shape); i++)
		overflowed |= record->sites[i].len && record->sites[i].items[0].count == UINT64_MAX;
	return overflowed;
}

// The record points into the sums, which the profile takes over.
static void add_record(const struct finisher *finisher, const struct instr_entry *entry)
{
	const struct instr_sums *sums = finisher->sums;
	struct instr_record *record = &finisher->out->records.items[finisher->out->records.len++];

	*record = (struct instr_record){
		.name = entry->name,
		.hash = entry->hash,
		.shape = entry->shape,
		.counters = sums->counters.items + entry->at.counters,
		.bitmap = entry->shape.bitmap_bytes ? sums->bitmap.items + entry->at.bitmap : NULL,
		.sites = finisher->sites + entry->at.sites,
	};
	if (finisher->has_huge_counts && cap_counts(record, entry->is_pseudo))
		warning(finisher->warnings, "%s: counter overflow; it stays at the largest count",
		        entry->name->text);
}

// One pass over all counts spares a visit to those of each record, which lie far apart.
static bool has_huge_counts(const struct instr_sums *sums)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < sums->counters.len; i++)
		bits |= sums->counters.items[i];
	FOR_EACH(value, &sums->values)
		bits |= value->count;
	return bits > INSTR_MAX_COUNT;
}

static bool are_rivals(const struct named_item *a, const struct named_item *b)
{
	const struct packed_entry *x = a->item, *y = b->item;

	return a->name == b->name && x->hash == y->hash;
}

static bool add_records(const struct finisher *finisher, const struct instr_merger *merger)
{
	const struct instr_record_table *table = &merger->record_table;
	AUTO_FREE struct named_item *sorted = sort_entries(merger);
	AUTO_VECTOR(struct instr_entry) rivals = { 0 };
	size_t len = table->entries.len;

	if (!sorted || !VECTOR_RESERVE(&finisher->out->records, len))
		return false;
	for (size_t first = 0, end; first < len; first = end) {
		if (first + PREFETCH_DISTANCE < len) {
			const struct packed_entry *later = sorted[first + PREFETCH_DISTANCE].item;
			__builtin_prefetch(later);
			__builtin_prefetch(&later->form);
		}
		for (end = first + 1; end < len && are_rivals(&sorted[first], &sorted[end]);)
			end++;
		struct instr_entry entry = instr_entry_unpack(table, sorted[first].item);
		if (end - first > 1) {
			if (!VECTOR_RESERVE(&rivals, end - first))
				return false;
			for (size_t i = first; i < end; i++)
				rivals.items[i - first] = instr_entry_unpack(table, sorted[i].item);
			entry = instr_choose_rival(rivals.items, end - first, finisher->sums,
			                           finisher->warnings);
		}
		add_record(finisher, &entry);
	}
	return true;
}

static bool take_records(struct instr_merger *merger, const struct warnings *warnings,
                         struct instr_profile *out)
{
	instr_record_table_drop_index(&merger->record_table);
	struct instr_sums *sums = shared_sums_combine(&merger->sums, &merger->record_table);
	if (!sums)
		return false;
	struct finisher finisher = { sums, NULL, has_huge_counts(sums), warnings, out };
	finisher.sites = instr_sums_take_sites(sums, &out->arena);
	if (!finisher.sites || !add_records(&finisher, merger) ||
	    !arena_adopt(&out->arena, sums->counters.items))
		return false;
	sums->counters.items = NULL;
	if (!arena_adopt(&out->arena, sums->bitmap.items))
		return false;
	sums->bitmap.items = NULL;
	return true;
}

static int compare_ids(const void *left, const void *right)
{
	return str_compare(*(const struct str *)left, *(const struct str *)right);
}

struct pgokit_error *instr_merger_finish(struct instr_merger *merger,
                                         const struct warnings *warnings, struct instr_profile *out)
{
	uint64_t flags = instr_deciding_inputs(&merger->provenance)->flags;
	struct name_pool *names = out->names;

	instr_profile_free(out);
	*out = merger->extras;
	out->names = names;
	merger->extras = (struct instr_profile){ 0 };
	mem_sort(out->binary_ids.items, out->binary_ids.len, sizeof(struct str), compare_ids);
	name_list_sort_unique(&out->vtable_names);
	if (!take_records(merger, warnings, out) || !trace_sample_finish(&merger->traces, out))
		return error_no_memory();
	out->origin = (struct instr_origin){
		.flags = (flags & ~(INSTR_DEBUG_CORRELATED | INSTR_MEMPROF)) |
		         (out->traces_seen ? INSTR_TEMPORAL : 0),
		.declares_level = true,
		.has_records = out->records.len > 0,
		.has_binary_ids = out->binary_ids.len > 0,
	};
	return NULL;
}
