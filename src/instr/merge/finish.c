// The last step of a merge, which turns the sums into sorted records. Everything that could depend
// on the order of the inputs is decided here: which of several mismatched records to keep, how to
// order the values of a site (sites.c), and which values to drop.
#include <inttypes.h>

#include "format/names/name_sort.h"
#include "instr/merge/merge.h"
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
	const struct instr_entry *a = ((const struct named_item *)left)->item;
	const struct instr_entry *b = ((const struct named_item *)right)->item;

	if (a->name != b->name)
		return name_compare(a->name, b->name);
	if (a->hash != b->hash)
		return COMPARE(a->hash, b->hash);
	if (a->is_pseudo != b->is_pseudo)
		return COMPARE(a->is_pseudo, b->is_pseudo);
	if (a->shape.counters != b->shape.counters)
		return COMPARE(b->shape.counters, a->shape.counters);
	if (a->shape.bitmap_bytes != b->shape.bitmap_bytes)
		return COMPARE(b->shape.bitmap_bytes, a->shape.bitmap_bytes);
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++)
		if (a->shape.sites[kind] != b->shape.sites[kind])
			return COMPARE(b->shape.sites[kind], a->shape.sites[kind]);
	return 0;
}

static struct named_item *sort_entries(const struct instr_merger *merger)
{
	const struct instr_entry *entries = merger->record_table.entries.items;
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

// Among mismatched entries, the one with the highest priority is kept. Measured counts rank by
// their total. A pseudo count ranks below them, unless they are all 0.
static unsigned __int128 priority(const struct finisher *finisher, const struct instr_entry *entry)
{
	unsigned __int128 total = 0;

	if (entry->is_pseudo)
		return 1;
	for (size_t i = 0; i < entry->shape.counters; i++)
		total += finisher->sums->counters.items[entry->at.counters + i];
	return 2 * total;
}

static void warn_of_mismatch(const struct finisher *finisher, const struct instr_entry *kept,
                             const struct instr_entry *dropped)
{
	const struct instr_shape *a = &kept->shape, *b = &dropped->shape;
	const char *name = kept->name->text;

	if (kept->is_pseudo != dropped->is_pseudo)
		warning(finisher->warnings,
		        "%s: counts cannot be added to a pseudo count (counter mismatch); kept the "
		        "%s",
		        name, kept->is_pseudo ? "pseudo count, since they are all 0" : "counts");
	else if (a->counters != b->counters)
		warning(finisher->warnings,
		        "%s: function basic block count change detected (counter mismatch); "
		        "kept the records with %" PRIu32
		        " counters and left out those with %" PRIu32,
		        name, a->counters, b->counters);
	else if (a->bitmap_bytes != b->bitmap_bytes)
		warning(finisher->warnings,
		        "%s: function bitmap size change detected (bitmap size mismatch); kept the "
		        "records with %" PRIu32 " bytes and left out those with %" PRIu32,
		        name, a->bitmap_bytes, b->bitmap_bytes);
	else
		warning(finisher->warnings,
		        "%s: function value site count change detected (counter mismatch); "
		        "kept the records with %zu sites and left out those with %zu",
		        name, instr_shape_site_count(a), instr_shape_site_count(b));
}

// Chooses which of the entries with one name and hash to keep, and warns about the others.
static const struct instr_entry *choose(const struct finisher *finisher,
                                        const struct named_item *rivals, size_t len)
{
	const struct instr_entry *best = rivals[0].item;
	unsigned __int128 highest = len > 1 ? priority(finisher, best) : 0;

	for (size_t i = 1; i < len; i++) {
		unsigned __int128 found = priority(finisher, rivals[i].item);
		if (found > highest) {
			best = rivals[i].item;
			highest = found;
		}
	}
	for (size_t i = 0; i < len; i++)
		if (rivals[i].item != best)
			warn_of_mismatch(finisher, best, rivals[i].item);
	return best;
}

// Clamps the counters so that none looks like a pseudo count, and keeps only the hottest values of
// each site. Returns whether a count overflowed.
static bool cap_counts(struct instr_record *record, bool may_be_huge)
{
	bool overflowed = false;

	for (size_t i = 0; may_be_huge && i < record->shape.counters; i++) {
		overflowed |= record->counters[i] > INSTR_MAX_COUNT;
		record->counters[i] = min_u64(record->counters[i], INSTR_MAX_COUNT);
	}
	for (size_t i = 0; i < instr_shape_site_count(&record->shape); i++) {
		struct value_site *site = &record->sites[i];
		overflowed |= site->len && site->items[0].count == UINT64_MAX;
		site->len = (size_t)min_u64(site->len, INSTR_MAX_SITE_VALUES);
	}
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
	if (cap_counts(record, finisher->has_huge_counts && !entry->is_pseudo))
		warning(finisher->warnings, "%s: counter overflow; it stays at the largest count",
		        entry->name->text);
}

// One pass over all counters spares a visit to those of each record, which lie far apart.
static bool has_huge_counts(const struct instr_sums *sums)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < sums->counters.len; i++)
		bits |= sums->counters.items[i];
	return bits > INSTR_MAX_COUNT;
}

static bool are_rivals(const struct named_item *a, const struct named_item *b)
{
	const struct instr_entry *x = a->item, *y = b->item;

	return a->name == b->name && x->hash == y->hash;
}

static bool add_records(const struct finisher *finisher, const struct instr_merger *merger)
{
	AUTO_FREE struct named_item *sorted = sort_entries(merger);
	size_t len = merger->record_table.entries.len;

	if (!sorted || !VECTOR_RESERVE(&finisher->out->records, len))
		return false;
	for (size_t first = 0, end; first < len; first = end) {
		if (first + PREFETCH_DISTANCE < len) {
			const struct instr_entry *later = sorted[first + PREFETCH_DISTANCE].item;
			__builtin_prefetch(later);
			__builtin_prefetch(&later->at.sites);
		}
		for (end = first + 1; end < len && are_rivals(&sorted[first], &sorted[end]);)
			end++;
		add_record(finisher, choose(finisher, sorted + first, end - first));
	}
	return true;
}

static bool take_records(struct instr_merger *merger, const struct warnings *warnings,
                         struct instr_profile *out)
{
	index_table_free(&merger->record_table.index);
	struct instr_sums *sums = shared_sums_combine(&merger->sums, &merger->record_table);
	if (!sums)
		return false;
	const struct finisher finisher = { sums, instr_sums_take_sites(sums, &out->arena),
		                           has_huge_counts(sums), warnings, out };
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
