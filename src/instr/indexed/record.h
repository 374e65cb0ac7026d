// Decoding the records that an indexed file holds under one name.
#pragma once

#include "base/cursor.h"
#include "instr/model.h"

// Set `version` and `out`, and leave the rest zero.
struct record_decoder {
	uint32_t version;
	struct instr_profile *out;
	// The unused part of the current block of counters. Records get their counters from a
	// shared block so that a merge can add those of adjacent records in one loop.
	uint64_t *next_counter;
	size_t counters_left;
};

// Appends the records in `data`, which spans the data of one item, to the decoder's profile.
struct pgokit_error *indexed_decode_records(struct record_decoder *decoder, struct cursor *data,
                                            const struct name *name);
