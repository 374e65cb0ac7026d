// Merging files of samples on several threads.
//
// Each thread reads a whole file into a profile of its own, so a bad file adds nothing, and then
// adds that to the one sum under a lock. Reading is most of the work, and the memory needed is at
// most the sum plus one file for each thread, however many files there are.
#pragma once

#include "format/input_ref.h"
#include "sample/model.h"

// Initialise with SAMPLE_MERGER_INIT.
struct sample_merger {
	struct sample_profile sum;
	pthread_mutex_t lock;
	struct input_ref contexts[2], probes[2]; // without, with
	bool failed;
};

#define SAMPLE_MERGER_INIT(pool) { .sum.names = (pool), .lock = PTHREAD_MUTEX_INITIALIZER }

// `position` is the input's place in the list, and `path` must outlive the merger. Threads may call
// this at the same time. It fails only if memory runs out.
struct pgokit_error *sample_merger_add(struct sample_merger *merger,
                                       const struct sample_profile *input, uint64_t weight,
                                       const char *path, size_t position);

// Where a reader may add the first parts of a file before it has seen the rest. That keeps them in
// the cache, but suits only a merge that a bad file would end anyway.
struct sample_outlet {
	struct sample_merger *merger; // NULL if the file must be kept whole
	uint64_t weight;
};

// Moves the functions of `part` into the sum, and leaves its flags. The last part of a file must go
// to sample_merger_add() instead.
struct pgokit_error *sample_outlet_take(struct sample_outlet outlet, struct sample_profile *part);

// Fails if the inputs are of kinds that cannot be merged, naming one of each.
struct pgokit_error *sample_merger_check(const struct sample_merger *merger);

void sample_merger_free(struct sample_merger *merger);
