// Running numbered tasks on a fixed set of threads.
#pragma once

#include <stddef.h>

// Returns the number of processors that this process may run on.
unsigned pool_processor_count(void);

// Calls run(context, worker, task) once for each task below `task_count`, starting them in order.
// `worker` is below `worker_count`, and one worker runs one task at a time. The caller's thread is
// worker 0, so the tasks get done even if no thread can be started.
void pool_run(unsigned worker_count, size_t task_count,
              void (*run)(void *context, unsigned worker, size_t task), void *context);
