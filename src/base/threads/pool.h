// Running tasks on a fixed set of threads.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// Returns the number of processors that this process may run on.
unsigned pool_processor_count(void);

// Returns the number of threads to use: `wanted` within a limit, or if that is 0, one for each
// processor up to 16.
unsigned pool_choose_threads(uint64_t wanted);

// Calls run(context, worker, task) once for each task below `task_count`, starting them in order.
// `worker` is below `worker_count`, and one worker runs one task at a time. The caller's thread is
// worker 0, so the tasks get done even if no thread can be started.
void pool_run(unsigned worker_count, size_t task_count,
              void (*run)(void *context, unsigned worker, size_t task), void *context);

// Returns how many of `threads` are worth starting for work on this many bytes: at least 1.
unsigned pool_threads_for(unsigned threads, uint64_t bytes);

// Work that comes in batches, each of which passes through three stages on one thread. Only the
// middle one runs on several threads at once, so the outcome does not depend on their number.
struct pool_stages {
	// Takes the next piece of work, one thread at a time. `*is_found` is left false at the end.
	struct pgokit_error *(*claim)(void *context, void *batch, bool *is_found);
	struct pgokit_error *(*prepare)(void *context, void *batch);
	// Runs one thread at a time, in the order of the claims. It may overlap with `claim`.
	struct pgokit_error *(*commit)(void *context, void *batch);
	// Each thread has one batch, which starts as zeros, is used again, and is released last.
	size_t batch_size;
	void (*release)(void *batch);
};

// Returns the error of the earliest batch that fails. No later batch is committed.
struct pgokit_error *pool_run_in_order(unsigned worker_count, const struct pool_stages *stages,
                                       void *context);
