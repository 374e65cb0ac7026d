// Merging sample profiles on several threads.
//
// Each thread reads a whole file into a private profile, so that a bad file adds nothing. It then
// adds that profile to the shared sum, under a lock. Reading is most of the work. However many
// files there are, the memory needed is at most the sum plus one file for each thread.
#pragma once

#include "format/input_ref.h"
#include "sample/model.h"

// Initialise with SAMPLE_MERGER_INIT.
struct sample_merger {
	struct sample_profile sum;
	pthread_mutex_t lock;
	// The earliest input without the feature is at index 0, and the earliest with it at 1.
	struct input_ref contexts[2], probes[2];
	bool failed;
};

#define SAMPLE_MERGER_INIT(pool) { .sum.names = (pool), .lock = PTHREAD_MUTEX_INITIALIZER }

// `position` is the input's place in the list, and `path` must outlive the merger. Threads may call
// this at the same time. It fails only if memory runs out.
struct pgokit_error *sample_merger_add(struct sample_merger *merger,
                                       const struct sample_profile *input, uint64_t weight,
                                       const char *path, size_t position);

// An outlet lets a reader add the first functions of a file to the sum before it has read the rest,
// while they are still in the CPU cache. A damaged file is then partly added, so use an outlet only
// in a merge that fails on any bad input.
struct sample_outlet {
	struct sample_merger *merger; // NULL if the file must be kept whole
	uint64_t weight;
};

// Moves the functions of `part` into the sum. `part` is emptied, but keeps its flags. The last part
// of a file must go to sample_merger_add() instead.
struct pgokit_error *sample_outlet_take(struct sample_outlet outlet, struct sample_profile *part);

// Fails if the inputs are of kinds that cannot be merged. The error names an input of each kind.
struct pgokit_error *sample_merger_check(const struct sample_merger *merger);

void sample_merger_free(struct sample_merger *merger);
