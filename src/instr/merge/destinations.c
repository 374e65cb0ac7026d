#include "instr/merge/destinations.h"

#include <stdatomic.h>

// A run of counters or bitmap bytes that is contiguous both in the dump and in the sums.
struct run {
	// `to` is an index into the sums, and `len` counts items.
	size_t to;
	uint32_t from; // a byte offset in the dump's section
	uint32_t len;
};

struct runs {
	struct run *items;
	size_t len;
};

struct raw_destinations {
	struct runs counters, bitmaps;
	uint32_t *sites; // for each site of the layout, its index in the sums
	atomic_size_t uses;
	struct instr_places size;
};

static void extend_runs(struct runs *runs, struct run run, size_t item_size)
{
	struct run *last = runs->len ? &runs->items[runs->len - 1] : NULL;

	if (last && last->to + last->len == run.to &&
	    last->from + last->len * item_size == run.from)
		last->len += run.len;
	else if (run.len)
		runs->items[runs->len++] = run;
}

static bool keep_runs(struct runs *runs, struct arena *arena)
{
	runs->items = arena_copy(arena, runs->items, runs->len, sizeof(struct run));
	return runs->items != NULL;
}

bool raw_destinations_make(struct raw_layout *layout, struct instr_record_table *record_table)
{
	struct arena *arena = &layout->shared.arena;
	AUTO_FREE struct run *space = mem_array(layout->function_count, 2 * sizeof(*space));
	struct raw_destinations *destinations = arena_zeroed(arena, 1, sizeof(*destinations));
	uint32_t *sites = arena_array(arena, layout->site_count, sizeof(*sites));

	if (!space || !destinations || !sites ||
	    !instr_record_table_reserve(record_table, layout->function_count))
		return false;
	destinations->counters.items = space;
	destinations->bitmaps.items = space + layout->function_count;
	destinations->sites = sites;
	size_t previous = 0;
	for (size_t i = 0; i < layout->function_count; i++) {
		const struct raw_function *function = &layout->functions[i];
		const struct instr_shape *shape = &function->shape;
		const struct instr_entry key = { .name = function->name,
			                         .hash = function->hash,
			                         .shape = *shape };
		const struct instr_entry *entry =
			instr_record_table_get(record_table, &key, &previous);
		if (!entry)
			return false;
		extend_runs(
			&destinations->counters,
			(struct run){ entry->at.counters, function->counters_at, shape->counters },
			raw_counter_size(&layout->header));
		extend_runs(
			&destinations->bitmaps,
			(struct run){ entry->at.bitmap, function->bitmap_at, shape->bitmap_bytes },
			1);
		for (size_t site = 0; site < instr_shape_site_count(shape); site++)
			*sites++ = (uint32_t)(entry->at.sites + site);
	}
	destinations->size = record_table->size;
	if (!keep_runs(&destinations->counters, arena) || !keep_runs(&destinations->bitmaps, arena))
		return false;
	layout->destinations = destinations;
	return true;
}

static bool add_counters(const struct raw_dump *dump, const struct sparse_copy *copy,
                         uint64_t weight, uint64_t *totals)
{
	const struct raw_header *header = &dump->layout->header;
	size_t size = raw_counter_size(header), hint = 0;
	bool is_plain = weight == 1 && size == 8 && header->big_endian == HOST_IS_BIG_ENDIAN;
	AUTO_FREE char *section = NULL;

	FOR_EACH(run, &dump->layout->destinations->counters) {
		if (is_plain && run->from % 8 == 0) {
			sparse_copy_add(copy, run->from, run->len, totals + run->to, &hint);
			continue;
		}
		if (!section && !(section = sparse_copy_expand(copy)))
			return false;
		for (size_t i = 0; i < run->len; i++) {
			uint64_t count = raw_load_counter(header, section + run->from + i * size);
			totals[run->to + i] = saturating_add(totals[run->to + i],
			                                     saturating_multiply(count, weight));
		}
	}
	return true;
}

bool raw_dump_add(const struct raw_reader *reader, const struct raw_dump *dump, uint64_t weight,
                  struct instr_sums *sums)
{
	const struct raw_layout *layout = dump->layout;
	struct raw_destinations *destinations = layout->destinations;

	if (!instr_sums_reserve(sums, destinations->size) ||
	    !add_counters(dump, raw_dump_counters(reader, dump), weight, sums->counters.items))
		return false;
	uint8_t *bitmap = sums->bitmap.items;
	FOR_EACH(run, &destinations->bitmaps)
		for (size_t i = 0, len = run->len; i < len; i++)
			bitmap[run->to + i] |= dump->bitmap[run->from + i];
	// `visits` only tells one from several, so the layout's first two dumps are enough.
	if (destinations->uses++ < 2)
		FOR_EACH(sites, &layout->with_sites)
			instr_sums_visit(sums, destinations->sites[sites->first]);
	return !dump->value_count ||
	       value_sums_add(&sums->values, reader->values.items + dump->first_value,
	                      dump->value_count, destinations->sites, weight);
}
