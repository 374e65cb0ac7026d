// One recording: the kernel's samples, and the branch traces that are taken between them.
//
// The caller decides when the recording ends. Until then it repeats two things: sleep for
// session_pause(), and call session_poll().
#pragma once

#include <stdio.h>

#include "perf/data/collector.h"
#include "perf/record/recorder.h"
#include "perf/trace/tracer.h"

#define SECOND_NS UINT64_C(1000000000)

struct session_options {
	pid_t pid;
	bool is_running; // Otherwise sampling starts when the process calls exec.
	uint64_t frequency;
	uint64_t trace_overhead; // in percent; 0 for no traces
	const char *perf_data;   // where to keep the records, or NULL
};

// All zeros is a closed one.
struct session {
	struct session_options options;
	struct collector *collector;
	struct recorder recorder;
	struct tracer tracer;
	struct buffer records; // that have not been passed to the collector yet
	FILE *perf_data;
	uint64_t new_samples; // that the last poll found
	bool is_tracing;
	uint64_t usual_cost; // of a trace, in nanoseconds
	int64_t credit;      // the nanoseconds that may still be spent on traces
};

// The monotonic clock, in nanoseconds.
uint64_t session_now(void);

// Every record will go to the collector. If `is_tracing` is set afterwards, the caller must pass
// SIGFPE and SIGILL to lookahead_abandon().
struct pgokit_error *session_open(struct session *session, const struct session_options *options,
                                  struct collector *collector, const struct warnings *warnings);

// In nanoseconds, and always less than a second.
uint64_t session_pause(const struct session *session);

// Collects the new samples, and takes a trace if one is due and this is not the last call.
struct pgokit_error *session_poll(struct session *session, bool is_last);

// Warns if no trace could be taken. Fails if the file of records could not be written.
struct pgokit_error *session_close(struct session *session, const struct warnings *warnings);
