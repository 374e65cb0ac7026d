// Attaches value profiles (indirect call targets, memory operation sizes and vtables) to their
// instructions.
#pragma once

#include "apply/counters/match.h"

// A zeroed writer is safe to free.
struct value_writer {
	const struct ir_module *ir;
	const size_t *limits; // borrowed; the most values per site, for each value kind
	// Call targets and vtables are stored as name hashes. For a static symbol that the profile
	// names differently, `by_profile_hash` maps the profile's hash to an index in `own_hashes`,
	// which holds the hash of this module's name for it.
	VECTOR(uint64_t) own_hashes;
	struct table by_profile_hash;
	VECTOR(struct site_value) scratch;
	struct buffer name;
};

struct pgokit_error *value_writer_init(struct value_writer *writer, const struct ir_module *ir,
                                       const struct counter_matches *matches, const size_t *limits);

struct pgokit_error *value_writer_write(struct value_writer *writer,
                                        const struct counter_match *match);

void value_writer_free(struct value_writer *writer);
