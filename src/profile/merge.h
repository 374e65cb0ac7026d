// Merging files of any kind in memory.
#pragma once

#include "instr/merge/provenance.h"
#include "profile/file.h"
#include "profile/notes.h"
#include "sample/merge.h"

struct merge_input {
	const char *path;
	uint64_t weight;
	struct str bytes; // if its `data` is set, the contents, and `path` is only for messages
};

// Start from MERGE_OPTIONS_INIT.
struct merge_options {
	struct read_options read;
	unsigned threads; // 0 to choose
	enum failure_mode failure_mode;
	// If set, each input that fails is skipped, and its error goes here for the caller to free.
	// Text without counts then fails too, as it may be no profile at all.
	struct pgokit_error **input_errors;
	bool salvage, allow_mixed_kinds;
	const struct renames *renames; // may be NULL
	uint64_t trace_capacity, max_trace_length;
	// Called after each input, by one thread at a time. May be NULL.
	void (*progress)(size_t done, size_t total);
};

#define MERGE_OPTIONS_INIT { .trace_capacity = 100, .max_trace_length = 10000 }

// All zeros is an empty one. A filled one must not move.
struct merged_profile {
	struct name_pool names;
	bool is_sample;
	bool had_raw_counters, had_raw_memprof; // among the inputs
	struct sample_profile samples;          // settled
	// If it is not a sample profile, either or both of these.
	struct instr_profile instr;
	struct memprof_profile memprof;     // finished
	struct instr_provenance provenance; // its paths are those of the inputs
};

// The result and the warnings are the same for any number of threads. An input that fails adds
// nothing at all. A shortage of descriptors or memory is never a reason to skip one.
struct pgokit_error *profile_merge(const struct merge_input *inputs, size_t input_count,
                                   const struct merge_options *options,
                                   const struct warnings *warnings, struct merged_profile *out);

void merged_profile_free(struct merged_profile *profile);
