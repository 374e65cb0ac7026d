// Merging sample profiles on several threads.
//
// Most readers pass their functions on through an outlet (see feed.h). A file that must be changed
// or examined first is read whole into a private profile, which is then added to the sum.
#pragma once

#include "format/input_ref.h"
#include "sample/file.h"
#include "sample/merge/outline_sum.h"

// Initialise with SAMPLE_MERGER_INIT.
struct sample_merger {
	pthread_rwlock_t name_cache_lock;
	struct table name_cache; // shared by the readers that have an outlet

	pthread_mutex_t lock; // guards the members below
	struct sample_profile sum;
	struct sample_outline_sum outlines; // more of the sum, until sample_merger_finish()
	// The earliest input without the feature is at index 0, and the earliest with it at 1.
	struct input_ref contexts[2], probes[2];
	bool failed;
	// Memory for the files that readers with an outlet must hold whole. Adding such a file
	// takes about half as long as reading it, so more of them would only queue for the lock.
	struct arena file_arenas[3];
	size_t held_files;
	pthread_cond_t file_released;
};

// By default glibc prefers readers, and a few busy ones would keep a writer waiting to the end.
#ifdef PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP
#define SAMPLE_RWLOCK_INIT PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP
#else
#define SAMPLE_RWLOCK_INIT PTHREAD_RWLOCK_INITIALIZER
#endif

#define SAMPLE_MERGER_INIT(pool)                                                                   \
	{ .name_cache_lock = SAMPLE_RWLOCK_INIT,                                                   \
	  .lock = PTHREAD_MUTEX_INITIALIZER,                                                       \
	  .file_released = PTHREAD_COND_INITIALIZER,                                               \
	  .sum.names = (pool) }

// `position` is the input's place in the list, and `path` must outlive the merger. Threads may call
// this at the same time. It fails only if memory runs out.
struct pgokit_error *sample_merger_add(struct sample_merger *merger,
                                       const struct sample_profile *input, uint64_t weight,
                                       const char *path, size_t position);

// Completes `sum`, after the last input. Fails if the inputs are of kinds that cannot be merged,
// with an error that names an input of each kind.
struct pgokit_error *sample_merger_finish(struct sample_merger *merger);

void sample_merger_free(struct sample_merger *merger);
