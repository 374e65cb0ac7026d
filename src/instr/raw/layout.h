// What all the dumps of one binary have in common: its functions, and where their counters are.
//
// This is why merging is fast. Decoding a layout means inflating and hashing every name, and is
// done once. For each later dump we only compare the bytes that the layout came from.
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

// The value sites of a function that has some. A layout numbers all its sites in order.
struct raw_sites {
	uint32_t function, first;
	uint16_t counts[VALUE_KIND_COUNT];
	size_t idle_end; // just past its part of the layout's `idle_values`
};

struct raw_layout {
	struct raw_header header;               // of the dump that it was decoded from
	struct str sections[RAW_SECTION_COUNT]; // copies of those that identify the binary
	struct instr_profile shared;            // binary IDs and vtable names; owns the memory
	struct raw_function *functions;
	size_t function_count;
	VECTOR(struct raw_sites) with_sites;
	struct buffer idle_values; // the value data of a run that reached no site
	size_t site_count;
	bool has_call_sites;
	bool has_unaligned_counters; // as on Windows
	struct instr_needs needs;
	struct table by_address; // function names, by address in that first dump
	size_t borrowed_names;   // how many names were missing from the dump itself

	struct raw_destinations *destinations; // the merger's, allocated from `shared.arena`
	// The cache's.
	uint64_t key, serial, last_use;
	unsigned references;
};

// How a dump's function addresses relate to those of its layout.
struct raw_placement {
	bool is_uniform; // all of them moved by `slide`
	uint64_t slide;
};

// A function that is described in the program, not in its dumps.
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

// Lists such functions, given a layout's header and binary IDs. Threads call it at the same time.
struct raw_correlator {
	struct pgokit_error *(*find_functions)(void *context, const struct raw_layout *layout,
	                                       struct raw_external_list *out);
	void *context;
};

struct raw_decoding {
	struct name_pool *names;
	struct name_chunk_cache *chunks;         // may be NULL
	const struct raw_correlator *correlator; // may be NULL
	bool allow_truncation;                   // in the sections after the counters
	bool borrow_names;                       // from whatever else `names` has seen
};

// The sections up to the counters must be whole. The layout starts with one reference.
struct pgokit_error *raw_layout_decode(struct input *file, const struct raw_header *header,
                                       const struct raw_decoding *how, struct raw_layout **out);

// Sets `*matches` if the dump, which must be whole, would decode to this layout.
struct pgokit_error *raw_layout_compare(const struct raw_layout *layout, struct input *file,
                                        const struct raw_header *header, bool *matches,
                                        struct raw_placement *placement);

// Maps the function addresses in `records`, from a dump with this layout, to names.
struct pgokit_error *raw_index_addresses(const struct raw_layout *layout, struct str records,
                                         struct table *out);

size_t raw_layout_memory(const struct raw_layout *layout);
void raw_layout_free(struct raw_layout *layout);
