// The last step of a merge, which turns the sums into sorted records. Everything that could depend
// on the order of the inputs is decided here: which of several mismatched records to keep, how to
// order the values of a site, and which values to drop.
#include <inttypes.h>

#include "format/names/name_sort.h"
#include "instr/merge/merge.h"

struct finisher {
	const struct instr_sums *sums;
	struct value_site *sites; // by their place in the sums
	const struct warnings *warnings;
	struct instr_profile *out;
};

static int compare_by_position(const void *left, const void *right)
{
	const struct value_sum *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count)
	                            : COMPARE(a->position, b->position);
}

static int compare_by_value(const void *left, const void *right)
{
	const struct value_sum *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->value, b->value);
}

// Groups the values by site with a counting sort. `ends[site]` is set to the index just past the
// site's last value.
static void group_values(const struct instr_sums *sums, struct value_sum *grouped, size_t *ends)
{
	const struct value_sum *slots = sums->values.slots;
	size_t start = 0;

	for (size_t i = 0; i < sums->values.capacity; i++)
		if (slots[i].rank)
			ends[slots[i].site]++;
	for (size_t site = 0; site < sums->visits.len; site++) {
		size_t len = ends[site];
		ends[site] = start;
		start += len;
	}
	for (size_t i = 0; i < sums->values.capacity; i++)
		if (slots[i].rank)
			grouped[ends[slots[i].site]++] = slots[i];
}

// Builds the value sites, each sorted by descending count. Ties are broken as in LLVM, because the
// compiler promotes the value that comes first: they stay in file order if the record was seen only
// once, and are otherwise sorted by value.
static bool make_sites(struct finisher *finisher)
{
	const struct instr_sums *sums = finisher->sums;
	AUTO_FREE struct value_sum *grouped = mem_array(sums->values.len, sizeof(*grouped));
	AUTO_FREE size_t *ends = mem_array(sums->visits.len, sizeof(*ends));
	struct site_value *values =
		arena_array(&finisher->out->arena, sums->values.len, sizeof(*values));
	uint8_t visits = 0;

	finisher->sites =
		arena_array(&finisher->out->arena, sums->visits.len, sizeof(struct value_site));
	if (!grouped || !ends || !values || !finisher->sites)
		return false;
	group_values(sums, grouped, ends);
	for (size_t site = 0, start = 0; site < sums->visits.len; start = ends[site++]) {
		size_t len = ends[site] - start;
		// Only a record's first site has a visit count. Its other sites inherit it.
		visits = sums->visits.items[site] ? sums->visits.items[site] : visits;
		mem_sort(grouped + start, len, sizeof(*grouped),
		         visits == 1 ? compare_by_position : compare_by_value);
		for (size_t i = start; i < start + len; i++)
			values[i] = (struct site_value){ grouped[i].value, grouped[i].count };
		finisher->sites[site] = (struct value_site){ values + start, len };
	}
	return true;
}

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

static bool sort_entries(const struct instr_entry **entries, size_t len)
{
	AUTO_FREE struct named_item *named = mem_array(len, sizeof(*named));

	if (!named)
		return false;
	for (size_t i = 0; i < len; i++)
		named[i] = (struct named_item){ .name = entries[i]->name, .item = entries[i] };
	name_sort(named, len, compare_entries);
	for (size_t i = 0; i < len; i++)
		entries[i] = named[i].item;
	return true;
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
                                        const struct instr_entry *const *entries, size_t len)
{
	const struct instr_entry *best = entries[0];
	unsigned __int128 highest = len > 1 ? priority(finisher, best) : 0;

	for (size_t i = 1; i < len; i++) {
		unsigned __int128 found = priority(finisher, entries[i]);
		if (found > highest) {
			best = entries[i];
			highest = found;
		}
	}
	for (size_t i = 0; i < len; i++)
		if (entries[i] != best)
			warn_of_mismatch(finisher, best, entries[i]);
	return best;
}

// Clamps the counters so that none looks like a pseudo count, and keeps only the hottest values of
// each site. Returns whether a count overflowed.
static bool cap_counts(struct instr_record *record, bool is_pseudo)
{
	bool overflowed = false;

	for (size_t i = 0; !is_pseudo && i < record->shape.counters; i++) {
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

static bool add_record(struct finisher *finisher, const struct instr_entry *entry)
{
	struct arena *arena = &finisher->out->arena;
	const struct instr_sums *sums = finisher->sums;
	const struct instr_shape *shape = &entry->shape;
	struct instr_record record = {
		.name = entry->name,
		.hash = entry->hash,
		.shape = *shape,
		.counters = arena_copy(arena, sums->counters.items + entry->at.counters,
		                       shape->counters, sizeof(uint64_t)),
		.sites = finisher->sites + entry->at.sites,
	};

	if (shape->bitmap_bytes)
		record.bitmap = arena_copy(arena, sums->bitmap.items + entry->at.bitmap,
		                           shape->bitmap_bytes, 1);
	if (!record.counters || (shape->bitmap_bytes && !record.bitmap))
		return false;
	if (cap_counts(&record, entry->is_pseudo))
		warning(finisher->warnings, "%s: counter overflow; it stays at the largest count",
		        entry->name->text);
	return VECTOR_PUSH(&finisher->out->records, record);
}

// Sorted by name, the entries and their sums are scattered over memory, so they are prefetched.
static void prefetch_entries(const struct finisher *finisher, const struct instr_entry **entries,
                             size_t len)
{
	if (len <= 16)
		return;
	__builtin_prefetch(entries[16]);
	__builtin_prefetch(&entries[16]->at.sites);
	__builtin_prefetch(finisher->sums->counters.items + entries[8]->at.counters);
	__builtin_prefetch(finisher->sites + entries[8]->at.sites);
}

static bool add_records(struct finisher *finisher, struct instr_record_table *record_table)
{
	const struct instr_entry **entries = record_table->entries.items;
	size_t len = record_table->entries.len;

	if (!sort_entries(entries, len) || !VECTOR_RESERVE(&finisher->out->records, len))
		return false;
	for (size_t first = 0, end = 0; first < len; first = end) {
		prefetch_entries(finisher, entries + first, len - first);
		while (end < len && entries[end]->name == entries[first]->name &&
		       entries[end]->hash == entries[first]->hash)
			end++;
		if (!add_record(finisher, choose(finisher, entries + first, end - first)))
			return false;
	}
	return true;
}

static int compare_ids(const void *left, const void *right)
{
	return str_compare(*(const struct str *)left, *(const struct str *)right);
}

struct pgokit_error *instr_merger_finish(struct instr_merger *merger, struct instr_adder *adder,
                                         const struct warnings *warnings, struct instr_profile *out)
{
	struct finisher finisher = { .sums = &adder->sums, .warnings = warnings, .out = out };
	uint64_t flags = instr_deciding_inputs(&merger->provenance)->flags;
	struct name_pool *names = out->names;

	instr_profile_free(out);
	*out = merger->extras;
	out->names = names;
	merger->extras = (struct instr_profile){ 0 };
	mem_sort(out->binary_ids.items, out->binary_ids.len, sizeof(struct str), compare_ids);
	name_list_sort_unique(&out->vtable_names);
	if (!instr_sums_reserve(&adder->sums, merger->record_table.size) ||
	    !make_sites(&finisher) || !add_records(&finisher, &merger->record_table) ||
	    !trace_sample_finish(&merger->traces, out))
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
