// The counters of a profile, by the hash of each function's name.
#pragma once

#include "base/words.h"
#include "profile/file.h"

struct function_counts {
	uint64_t hash;
	const uint64_t *counters;
	const uint8_t *bitmap; // of the MC/DC test vectors that ran
	uint32_t counter_count, bitmap_bytes;
};

// All zeros is a profile without functions.
struct profile_counts {
	struct table by_name; // to the first `struct function_counts` of each name
	// The others, by name and hash. Each of thousands of programs may have its own main().
	struct table namesakes;
	VECTOR(struct str) binary_ids;
	bool is_binary;     // The counters only tell whether code ran.
	bool is_ir_level;   // It is for PGO, and cannot match a coverage mapping.
	bool is_of_llvm_18; // See decision_layout().
	time_t time;        // when its newest file was written
	// If this is set and empty, it takes over the names that adding up profiles has decoded.
	struct name_pool *names;
	struct arena arena;
};

// Adds up the profiles. Of a folder, it takes the files that are profiles by their name or by their
// contents, so the folder may hold the programs too.
struct pgokit_error *profile_counts_read(const struct text_list *paths,
                                         const struct read_options *options, unsigned threads,
                                         const struct warnings *warnings,
                                         struct profile_counts *out);

// Returns NULL if no record has this name and hash. `*is_known` tells whether any has the name.
const struct function_counts *profile_counts_find(const struct profile_counts *profile,
                                                  uint64_t name_hash, uint64_t hash,
                                                  bool *is_known);

void profile_counts_free(struct profile_counts *profile);
