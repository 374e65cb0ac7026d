// Reading chosen functions of an indexed file, and none of the others.
#pragma once

#include "instr/indexed/file.h"
#include "instr/indexed/record.h"

// A series of look-ups that add to one profile. Each name's records are added at most once, in the
// form that the file has them. Initialise it with indexed_lookup_new().
struct indexed_lookup {
	const struct indexed_file *file;
	struct record_decoder decoder;
	struct table taken; // the offsets of the items that were added
	struct buffer bucket;
};

// Fails unless the file's hash table can be searched.
struct pgokit_error *indexed_lookup_check(const struct indexed_file *file);

// The lookup borrows both arguments.
struct indexed_lookup indexed_lookup_new(const struct indexed_file *file,
                                         struct instr_profile *out);

// Adds the records of the function whose name has this hash, if there is one.
struct pgokit_error *indexed_lookup_records(struct indexed_lookup *lookup, uint64_t name_hash);

// Adds to the profile's name pool the names of the functions that its value sites refer to.
struct pgokit_error *indexed_lookup_targets(struct indexed_lookup *lookup);

// Adds the records of each function whose name `is_wanted` accepts, in file order. This passes
// through the whole table, but decodes and keeps nothing else.
struct pgokit_error *indexed_lookup_scan(struct indexed_lookup *lookup,
                                         bool (*is_wanted)(const void *context, struct str name),
                                         const void *context);

void indexed_lookup_free(struct indexed_lookup *lookup);
