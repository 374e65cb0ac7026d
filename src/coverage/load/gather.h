// Collecting the distinct function records of many programs. Test programs link the same libraries,
// so most records are repeats, and those are dropped here before anything decodes them.
#pragma once

#include "base/words.h"
#include "coverage/load/paths.h"
#include "coverage/load/program_names.h"

// An encoded mapping with its files. The instantiations of a template mostly have the same one, and
// so does a function that is compiled into each program under another name.
struct shape {
	struct mapping_record record;     // the first that has it
	struct source_file *const *files; // for the items of the record's list that it uses
	struct str first_path;            // of its first part, as the mapping has it
	uint64_t files_key;               // a hash of the file of each part
};

struct origin {
	const char *object;
	struct timespec built; // when its program was written; zero if that is not known
};

// A record that is not an exact copy of an earlier one.
struct candidate {
	uint64_t name_hash, hash;
	const struct shape *shape;
	const struct origin *origin;
};

struct program_path {
	const char *path;
	const char *architecture; // that it must have; may be NULL
};

// Start from GATHERING_INIT, and set `threads`, `names.pool` and the first two members of `files`.
struct gathering {
	unsigned threads;
	struct name_reader names;
	struct file_table files;

	VECTOR(struct candidate) candidates; // in the order of the programs
	struct table build_ids;              // the hashes of those of programs with a mapping
	bool has_mapping;
	const char *correlated_program; // the first that was built for binary correlation

	struct table units, shapes, shapes_by_bytes;
	struct index_table seen;           // over `candidates`
	struct text_list unnamed_programs; // whose names have not been read
	struct mapping scratch;
	struct arena arena;
};

#define GATHERING_INIT { .names.cache = NAME_CACHE_INIT }

// A program without a coverage mapping is passed over. The paths are borrowed.
struct pgokit_error *gather_programs(struct gathering *gathering,
                                     const struct program_path *programs, size_t count);

void gathering_free(struct gathering *gathering);
