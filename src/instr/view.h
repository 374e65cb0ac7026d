// Passing through the records of a profile without keeping them. Every format gives its records in
// this one form, which points into the reader's own memory, so a command can be written once.
#pragma once

#include "instr/sections.h"

// It lasts until the visitor returns.
struct record_view {
	struct str name;
	const struct name *pooled_name; // the same name, if the profile's pool has it, or else NULL
	uint64_t name_hash, hash;
	const uint8_t *counters; // 8 bytes each, little-endian, and not aligned
	const uint8_t *bitmap;   // one byte in every `bitmap_stride`
	// If no site has a value, both may be NULL. Otherwise one of them is set.
	const struct value_data *packed_sites;
	const struct value_site *sites;
	struct instr_shape shape;
	uint32_t bitmap_stride;
	uint64_t first_count, max_later_count, sum; // see record_view_add_up()
};

// What some records come to together.
struct record_totals {
	uint64_t functions, counters;
	uint64_t max_first_count, max_later_count;
	uint64_t sum;       // It wraps.
	uint64_t hash_bits; // their function hashes, ORed together
};

// Gets the records in file order, some at a time, and from one thread at a time.
struct record_visitor {
	struct pgokit_error *(*visit)(void *context, const struct record_view *records, size_t len);
	void *context;
	// If this is set, a reader may offer the totals of some records first, which costs less. If
	// it returns true, those records are not visited.
	bool (*take_totals)(void *context, const struct record_totals *totals);
};

// Something whose records can be visited any number of times.
struct record_source {
	struct pgokit_error *(*scan)(const void *context, struct record_visitor visitor);
	const void *context;
};

static inline uint64_t record_view_counter(const struct record_view *view, size_t index)
{
	return load_u64(view->counters + index * 8, false);
}

// Sets the three figures that sum up the counters. The sum saturates.
static inline void record_view_add_up(struct record_view *view)
{
	uint64_t sum = view->first_count = record_view_counter(view, 0), max = 0;

	for (size_t i = 1; i < view->shape.counters; i++) {
		sum = saturating_add(sum, record_view_counter(view, i));
		max = max_u64(max, record_view_counter(view, i));
	}
	view->max_later_count = max;
	view->sum = sum;
}

static inline uint64_t record_view_max(const struct record_view *view)
{
	return max_u64(view->first_count, view->max_later_count);
}

static inline bool record_view_is_pseudo(const struct record_view *view)
{
	return view->first_count > INSTR_MAX_COUNT;
}

static inline bool record_view_has_values(const struct record_view *view)
{
	return view->packed_sites || view->sites;
}

// Whether a command that works on the context-sensitive records, or on the others, takes this one.
// A front-end profile has only one kind.
static inline bool record_view_is_in_scope(const struct record_view *view,
                                           const struct instr_origin *origin,
                                           bool context_sensitive)
{
	return !(origin->flags & INSTR_IR) ||
	       context_sensitive == !!(view->hash & INSTR_HASH_CONTEXT_SENSITIVE);
}

// These make what outlasts the view, and return NULL or false when memory runs out. A name is
// copied only if it is not in the pool.
const struct name *record_view_keep_name(const struct record_view *view, struct arena *arena);
struct value_site *record_view_copy_sites(const struct record_view *view, struct arena *arena);
bool record_view_copy(const struct record_view *view, struct arena *arena,
                      struct instr_record *out);

struct pgokit_error *instr_profile_visit(const struct instr_profile *profile,
                                         struct record_visitor visitor);
