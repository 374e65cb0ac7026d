// What one thread of a merge does with one input: it reads the file, and adds it to the totals.
#pragma once

#include "base/threads/allowance.h"
#include "instr/merge/merge.h"
#include "profile/merge.h"
#include "sample/merge/merge.h"

// What the threads share.
struct merge_totals {
	const struct merge_options *options;
	struct read_context context;
	struct instr_merger counters;
	struct sample_merger samples;
	struct notes notes;
	struct allowance bytes_in_progress;
};

struct merge_worker {
	struct profile_file file;
	struct instr_adder adder;
	struct memprof_profile memprof;
	bool is_adding; // so part of its file may be in the totals
};

static inline bool merge_may_skip(const struct merge_options *options)
{
	return options->failure_mode != FAIL_IF_ANY || options->input_errors;
}

// `position` is the input's place in the list. Its file stays open, even after a failure.
struct pgokit_error *merge_worker_add(struct merge_totals *totals, struct merge_worker *worker,
                                      const struct merge_input *source, size_t position,
                                      enum raw_salvage salvage);

void merge_worker_close_file(struct merge_totals *totals, struct merge_worker *worker);
