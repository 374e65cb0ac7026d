#include "instr/merge/destinations.h"

#include <stdatomic.h>

#include "instr/raw/counters.h"

enum {
	BATCH_SIZE = 256 // functions that are entered together
};

// A run of counters or bitmap bytes that is contiguous both in the dump and in the sums.
struct run {
	// `to` is an index into the sums, and `len` counts items.
	size_t to;
	uint32_t from; // a byte offset in the dump's section
	uint32_t len;
};

struct runs {
	struct run *items;
	size_t len, capacity;
};

struct raw_destinations {
	struct runs counters, bitmaps; // in the order of their sections
	uint32_t *sites;               // for each site of the layout, its index in the sums
	atomic_size_t uses;
	struct instr_places size;
};

static inline bool extend_runs(struct runs *runs, struct run run, size_t item_size)
{
	struct run *last = runs->len ? &runs->items[runs->len - 1] : NULL;

	if (!last || last->to + last->len != run.to ||
	    last->from + last->len * item_size != run.from)
		return !run.len || VECTOR_PUSH(runs, run);
	last->len += run.len;
	return true;
}

static int compare_runs(const void *a, const void *b)
{
	return COMPARE(((const struct run *)a)->from, ((const struct run *)b)->from);
}

static bool keep_runs(struct runs *runs, struct arena *arena, struct runs *out)
{
	mem_sort(runs->items, runs->len, sizeof(struct run), compare_runs);
	*out = (struct runs){ .items =
		                      arena_copy(arena, runs->items, runs->len, sizeof(struct run)),
		              .len = runs->len };
	return out->items != NULL;
}

bool raw_destinations_make(struct raw_layout *layout, struct instr_record_table *record_table)
{
	struct arena *arena = &layout->shared.arena;
	struct raw_destinations *destinations = arena_zeroed(arena, 1, sizeof(*destinations));
	uint32_t *sites = arena_array(arena, layout->site_count, sizeof(*sites));
	AUTO_FREE struct runs counters = { 0 }, bitmaps = { 0 };
	size_t next_entry = 0;

	if (!destinations || !sites ||
	    !instr_record_table_reserve(record_table, layout->function_count))
		return false;
	destinations->sites = sites;
	for (size_t first = 0; first < layout->function_count; first += BATCH_SIZE) {
		size_t len = (size_t)min_u64(BATCH_SIZE, layout->function_count - first);
		struct instr_entry entries[BATCH_SIZE];
		uint32_t counters_at[BATCH_SIZE], bitmap_at[BATCH_SIZE];
		for (size_t i = 0; i < len; i++) {
			const struct raw_function function = raw_layout_function(layout, first + i);
			entries[i] = (struct instr_entry){ .name = function.name,
				                           .hash = function.hash,
				                           .shape = function.shape };
			__builtin_prefetch(function.name);
			counters_at[i] = function.counters_at;
			bitmap_at[i] = function.bitmap_at;
		}
		if (!instr_record_table_enter(record_table, entries, len, &next_entry))
			return false;
		for (size_t i = 0; i < len; i++) {
			const struct instr_shape *shape = &entries[i].shape;
			const struct instr_places at = entries[i].at;
			if (!extend_runs(
				    &counters,
				    (struct run){ at.counters, counters_at[i], shape->counters },
				    raw_counter_size(&layout->header)) ||
			    !extend_runs(
				    &bitmaps,
				    (struct run){ at.bitmap, bitmap_at[i], shape->bitmap_bytes },
				    1))
				return false;
			for (size_t site = 0; site < instr_shape_site_count(shape); site++)
				*sites++ = (uint32_t)(at.sites + site);
		}
	}
	destinations->size = record_table->size;
	if (!keep_runs(&counters, arena, &destinations->counters) ||
	    !keep_runs(&bitmaps, arena, &destinations->bitmaps))
		return false;
	layout->destinations = destinations;
	return true;
}

struct instr_places raw_destinations_size(const struct raw_layout *layout)
{
	return layout->destinations->size;
}

static size_t end_of_run(const struct run *run)
{
	return run->from + run->len * sizeof(uint64_t);
}

// `*first` skips the runs that ended in earlier pieces.
static void add_piece(const struct runs *runs, const struct counter_piece *piece, size_t *first,
                      uint64_t weight, uint64_t *totals)
{
	size_t hint = piece->copy.first;

	while (*first < runs->len && end_of_run(&runs->items[*first]) <= piece->start)
		++*first;
	for (size_t i = *first; i < runs->len && runs->items[i].from < piece->end; i++) {
		const struct run *run = &runs->items[i];
		size_t from = (size_t)max_u64(run->from, piece->start),
		       end = (size_t)min_u64(end_of_run(run), piece->end);
		if (from < end)
			sparse_copy_add(piece->store, &piece->copy,
			                (struct sparse_run){
						from - piece->start, (end - from) / 8,
						totals + run->to + (from - run->from) / 8, weight },
			                &hint);
	}
}

// Adds counters that are aligned words in the host's byte order.
static struct pgokit_error *add_plain_counters(struct raw_reader *reader,
                                               const struct raw_dump *dump, uint64_t weight,
                                               uint64_t *totals)
{
	struct pgokit_error *err;
	uint64_t word_bits = 0;
	size_t first_run = 0;

	for (struct counter_piece piece = { 0 }; piece.end < raw_dump_counters_size(dump);) {
		if ((err = raw_dump_next_piece(reader, dump, &piece)))
			return err;
		add_piece(&dump->layout->destinations->counters, &piece, &first_run, weight,
		          totals);
		word_bits |= piece.copy.word_bits;
	}
	return raw_dump_holds_counters(dump) ? NULL
	                                     : raw_dump_check_counters(reader, dump, word_bits);
}

static struct pgokit_error *add_other_counters(const struct raw_reader *reader,
                                               const struct raw_dump *dump, uint64_t weight,
                                               uint64_t *totals)
{
	const struct raw_header *header = &dump->layout->header;
	AUTO_FREE char *section = NULL;
	struct pgokit_error *err;

	if ((err = raw_dump_copy_counters(reader, dump, &section)) ||
	    (!raw_dump_holds_counters(dump) &&
	     (err = raw_dump_check_section(reader, dump, section))))
		return err;
	FOR_EACH(run, &dump->layout->destinations->counters) {
		for (size_t i = 0; i < run->len; i++) {
			uint64_t count = raw_load_counter(
				header, section + run->from + i * raw_counter_size(header));
			totals[run->to + i] = saturating_add(totals[run->to + i],
			                                     saturating_multiply(count, weight));
		}
	}
	return NULL;
}

struct pgokit_error *raw_dump_add(struct raw_reader *reader, const struct raw_dump *dump,
                                  uint64_t weight, struct instr_sums *sums)
{
	const struct raw_layout *layout = dump->layout;
	struct raw_destinations *destinations = layout->destinations;
	bool is_plain = raw_counter_size(&layout->header) == 8 && !layout->has_unaligned_counters &&
	                layout->header.big_endian == HOST_IS_BIG_ENDIAN;
	struct pgokit_error *err =
		is_plain ? add_plain_counters(reader, dump, weight, sums->counters.items)
			 : add_other_counters(reader, dump, weight, sums->counters.items);

	if (err)
		return err;
	uint8_t *bitmap = sums->bitmap.items;
	FOR_EACH(run, &destinations->bitmaps)
		for (size_t i = 0, len = run->len; i < len; i++)
			bitmap[run->to + i] |= dump->bitmap[run->from + i];
	// `visits` only tells one from several, so the layout's first two dumps are enough.
	if (destinations->uses++ < 2)
		FOR_EACH(sites, &layout->with_sites)
			instr_sums_visit(sums, destinations->sites[sites->first]);
	if (dump->value_count &&
	    !value_sums_add(&sums->values, reader->values.items + dump->first_value,
	                    dump->value_count, destinations->sites, weight))
		return error_no_memory();
	return NULL;
}
