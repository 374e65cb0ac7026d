// Merging files of any kind in memory.
#pragma once

#include "instr/target/provenance.h"
#include "profile/file.h"
#include "profile/notes.h"
#include "sample/merge/merge.h"

struct merge_input {
	const char *path;
	uint64_t weight;
	// If `bytes.data` is set, these are the input's contents, and `path` is used only in
	// messages.
	struct str bytes;
};

// Start from MERGE_OPTIONS_INIT.
struct merge_options {
	struct read_options read;
	unsigned threads; // 0 to choose
	enum failure_mode failure_mode;
	// An optional array with an element for each input. If it is given, an input that fails is
	// skipped, and its error is stored here for the caller to free. A text file without counts
	// then fails too, since it may not be a profile at all.
	struct pgokit_error **input_errors;
	bool salvage, allow_mixed_kinds;
	const struct renames *renames; // may be NULL
	uint64_t trace_capacity, max_trace_length;
	// Called after each input, by one thread at a time. May be NULL.
	void (*progress)(size_t done, size_t total);
};

#define MERGE_OPTIONS_INIT { .trace_capacity = 100, .max_trace_length = 10000 }

// The result of a merge. All zeros is an empty result, and a filled one must not be moved.
struct merged_profile {
	struct name_pool names;
	unsigned threads; // that writing it may use; 0 means 1
	bool is_sample;
	bool had_raw_counters, had_raw_memprof; // among the inputs
	struct sample_profile samples;          // after sample_profile_settle()
	// Unless `is_sample` is set, either or both of these hold data.
	struct instr_profile instr;
	struct memprof_profile memprof;     // after memprof_finish()
	struct instr_provenance provenance; // borrows the paths of the inputs
};

// Makes an empty profile that is ready to be filled in. profile_merge() does this itself.
void merged_profile_init(struct merged_profile *profile);

// The result and the warnings are the same for any number of threads. An input that fails adds
// nothing at all. A shortage of descriptors or memory is never a reason to skip one.
struct pgokit_error *profile_merge(const struct merge_input *inputs, size_t input_count,
                                   const struct merge_options *options,
                                   const struct warnings *warnings, struct merged_profile *out);

void merged_profile_free(struct merged_profile *profile);
