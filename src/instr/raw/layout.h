// A layout is what all the dumps of one binary have in common: its functions, and where their
// counters are.
//
// Layouts are the main reason that merging is fast. Decoding one means inflating and hashing every
// function name, and is done once for each binary. For each later dump, raw_layout_compare() only
// checks that the bytes that the layout was decoded from are the same.
#pragma once

#include "format/names/name_blob.h"
#include "instr/kernels.h"
#include "instr/needs.h"
#include "instr/raw/header.h"

struct raw_function {
	const struct name *name;
	uint64_t hash;
	uint32_t counters_at, bitmap_at; // byte offsets in their sections, past any timestamp
	struct instr_shape shape;
};

// The value sites of one function that has any. A layout numbers the sites of all its functions
// consecutively, and `first` is the number of this function's first site.
struct raw_sites {
	uint32_t function, first;
	uint16_t counts[VALUE_KIND_COUNT];
};

// A function record that comes from the program's binary or debug information, because the dumps of
// a program built for correlation do not contain it.
struct raw_external {
	const struct name *name;
	uint64_t hash;
	uint64_t counters_at, bitmap_at; // byte offsets in their sections
	uint32_t counters, bitmap_bytes;
};

struct raw_external_list {
	struct raw_external *items;
	size_t len, capacity;
};

struct raw_layout {
	struct raw_header header;               // of the dump that it was decoded from
	struct str sections[RAW_SECTION_COUNT]; // copies of those that identify the binary
	struct word_pattern pattern;            // for comparing records
	struct instr_profile shared;            // binary IDs and vtable names; owns the memory
	// raw_layout_function() in record.h puts a function together from these and the copy of its
	// record.
	struct name_list record_names;
	struct raw_external_list externals;
	size_t function_count;
	VECTOR(struct raw_sites) with_sites;
	// The value data that a dump would have if the run had reached no value site. Comparing a
	// dump with it skips quickly over the functions that recorded no values.
	struct buffer idle_values;
	VECTOR(size_t) idle_ends; // of the part of each of `with_sites`
	size_t site_count;
	bool has_call_sites;
	bool has_main;
	bool has_unaligned_counters; // as on Windows
	struct instr_needs needs;
	struct index_table by_address; // the records, by their addresses in that first dump
	size_t borrowed_names;         // how many names were missing from the dump itself

	// Set by the merger (instr/merge/destinations.h), and allocated from `shared.arena`.
	struct raw_destinations *destinations;
	// These fields belong to the layout cache.
	uint64_t key, serial, last_use;
	unsigned references;
};

// How the function addresses in a dump relate to those in the dump that its layout was decoded
// from. Address space layout randomisation usually moves them all by one distance, the slide.
struct raw_placement {
	bool is_uniform; // all of them are known to have moved by `slide`
	uint64_t slide;
};

// A callback that lists those functions, given a layout whose header and binary IDs are set.
// Several threads may call it at once.
struct raw_correlator {
	struct pgokit_error *(*find_functions)(void *context, const struct raw_layout *layout,
	                                       struct raw_external_list *out);
	void *context;
};

struct raw_decoding {
	struct name_pool *names;
	struct name_cache *chunks;               // may be NULL
	struct spare_threads *spare;             // may be NULL
	const struct raw_correlator *correlator; // may be NULL
	bool allow_truncation;                   // accept truncated sections after the counters
	bool borrow_names;                       // look up missing names in the whole pool
};

// The sections up to and including the counters must be complete. The caller gets the new layout's
// only reference.
struct pgokit_error *raw_layout_decode(struct input *file, const struct raw_header *header,
                                       const struct raw_decoding *how, struct raw_layout **out);

void raw_layout_make_pattern(struct raw_layout *layout);

// Sets `*matches` to whether the dump would decode to this layout. Its sections must be complete.
struct pgokit_error *raw_layout_compare(const struct raw_layout *layout, struct input *file,
                                        const struct raw_header *header, bool *matches,
                                        struct raw_placement *placement);

// Like raw_layout_compare(), but if the dump has a build ID, that and the header decide alone.
struct pgokit_error *raw_layout_compare_build_id(const struct raw_layout *layout,
                                                 struct input *file,
                                                 const struct raw_header *header, bool *matches,
                                                 struct raw_placement *placement);

size_t raw_layout_memory(const struct raw_layout *layout);
void raw_layout_free(struct raw_layout *layout);
