// Reading only some functions of a profile. An indexed file has a hash table for that, and an
// extbinary file a table of offsets. Both also store the summary of all their functions.
#pragma once

#include "instr/indexed/lookup.h"
#include "profile/merge.h"
#include "sample/lookup/lookup.h"

// All zeros is a closed one. An open one holds the file's descriptor, and must not be moved.
struct profile_lookup {
	struct read_options options;
	struct input input;
	bool is_sample;
	struct indexed_file indexed;
	struct summary counter_summary, context_summary;
	struct sample_lookup samples;
};

// Returns false, and leaves `out` closed, if the file must be read whole: it is a stream, it has
// another format, it has no usable summary, it has MemProf data, or the options change its counts.
// That includes a file whose header is damaged, since reading it whole is what reports that. `path`
// is borrowed.
bool profile_lookup_open(const char *path, const struct read_options *options,
                         struct profile_lookup *out);

// The summary that the file stores for its samples, or for its counters other than the
// context-sensitive ones. It is the one that compilers use.
static inline const struct summary *profile_lookup_summary(const struct profile_lookup *lookup)
{
	return lookup->is_sample ? &lookup->samples.summary : &lookup->counter_summary;
}

// Makes a profile that has the file's kind and flags, but no functions. This gives the warnings
// that concern the file as a whole.
struct pgokit_error *profile_lookup_describe(const struct profile_lookup *lookup,
                                             const struct warnings *warnings,
                                             struct merged_profile *out);

// Gives records that an indexed_lookup has found the form that a merge of the whole file would.
// `out` must be empty, and use the same name pool.
struct pgokit_error *profile_lookup_settle(const struct profile_lookup *lookup,
                                           const struct instr_profile *found,
                                           const struct warnings *warnings,
                                           struct merged_profile *out);

// Reads the chosen functions into an empty profile, and settles it. See sample_lookup_read().
struct pgokit_error *profile_lookup_samples(const struct profile_lookup *lookup,
                                            const struct sample_choice *choice,
                                            const struct warnings *warnings,
                                            struct sample_profile *out,
                                            struct sample_mentions *mentions);

// A function, by the hash of its name. `name.data` is NULL if the name is not known.
struct function_key {
	struct str name;
	uint64_t hash;
};

// Reads the records of these functions, and the names that they refer to, as a merge would give
// them. A sample profile may get other functions too.
struct pgokit_error *profile_lookup_functions(const struct profile_lookup *lookup,
                                              const struct function_key *keys, size_t count,
                                              const struct warnings *warnings,
                                              struct merged_profile *out);

// Fills an empty profile as indexed_read() would, but with only the records whose names contain
// `part`.
struct pgokit_error *profile_lookup_search(const struct profile_lookup *lookup, const char *part,
                                           struct instr_profile *out);

void profile_lookup_close(struct profile_lookup *lookup);
