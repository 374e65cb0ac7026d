// Reading chosen functions of an extbinary file, through its table of offsets.
//
// The tables of names, contexts, offsets and metadata have no index, so each read passes through
// them. It keeps only what concerns the chosen functions, so its memory does not grow with the
// file.
#pragma once

#include "sample/file.h"

enum {
	SAMPLE_LOOKUP_MAX_PARTS = 2 // a split layout has two sections of functions
};

// All zeros is a closed one. A section that the file lacks has the size 0.
struct sample_lookup {
	struct input *input; // borrowed
	uint32_t flags;      // enum sample_flag
	struct summary summary;

	uint64_t version;
	struct sample_section summary_section, names, contexts, symbols, metadata;
	struct sample_section offsets[SAMPLE_LOOKUP_MAX_PARTS], functions[SAMPLE_LOOKUP_MAX_PARTS];
	size_t part_count;
};

// Reads the header and the summary. Fails unless this is an extbinary file with the sections that a
// look-up needs, in a usual order. sample_read() may still accept the file.
struct pgokit_error *sample_lookup_open(struct input *input, struct sample_lookup *out);

// Which functions to read. A file spells its names or has their hashes, so both tests are needed.
struct sample_choice {
	bool (*has_name)(const void *context, struct str name);
	const void *context;
	const struct table *hashes; // a set
	// Also read the contexts in which a chosen function is one of the callers.
	bool with_callees;
	// Read the chosen names of the symbol list. Its first name is kept too, so that the list is
	// empty only if the file's is.
	bool with_symbols;
};

// What the name table says about the functions that were not read. All zeros is an empty one.
struct sample_mentions {
	struct name_list names;   // the chosen names that occur anywhere in the file's functions
	bool has_unique_suffixes; // some name contains ".__uniq."
};

// Fills an empty profile as sample_read() does, with the chosen top-level functions. It reads all
// the others too if the file's tables turn out not to describe them fully. `mentions`, which may be
// NULL, then stays empty.
struct pgokit_error *sample_lookup_read(const struct sample_lookup *lookup,
                                        const struct sample_choice *choice,
                                        struct sample_profile *profile,
                                        struct sample_mentions *mentions);

void sample_lookup_close(struct sample_lookup *lookup);
