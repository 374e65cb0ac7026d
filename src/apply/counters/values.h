// Putting an instrumentation profile's call targets, sizes and vtables on their instructions.
#pragma once

#include "apply/counters/match.h"

// All zeros can be freed.
struct value_writer {
	const struct ir_module *ir;
	const size_t *limits; // borrowed; for each kind of value
	// The module's hashes for the static symbols that the profile names differently.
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
