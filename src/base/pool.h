// Running numbered jobs on a fixed set of threads.
#pragma once

#include <stddef.h>

// The processors that this process may run on.
unsigned pool_processor_count(void);

// Calls run(context, worker, job) once for each job below `task_count`, starting them in order.
// `worker` is below `worker_count`, and one worker runs one job at a time. The caller's thread is
// worker 0, so the jobs get done even if no thread can be started.
void pool_run(unsigned worker_count, size_t task_count,
              void (*run)(void *context, unsigned worker, size_t task), void *context);
