// One recording, from the first sample to the last.
#pragma once

#include <sys/types.h>

#include "perf/data/collector.h"

struct session_options {
	char *const *command; // ends with NULL; or NULL, to watch `pid`
	pid_t pid;
	double duration; // in seconds; 0 for as long as the process runs
	uint64_t frequency;
	uint64_t trace_overhead; // in percent; 0 for no traces
	const char *perf_data;   // where to keep the records, or NULL
};

// Gives every record to the collector. `*status` is set once the command has ended.
struct pgokit_error *session_run(const struct session_options *options, struct collector *collector,
                                 int *status);
