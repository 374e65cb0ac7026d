// Takes branch traces without branch-record hardware: it runs a watcher on each processor (see
// watcher.h), and turns their traces into perf records.
#pragma once

#include <pthread.h>

#include "base/buffer.h"
#include "perf/data/synthesize.h"

struct stop_counts;
struct tracer_post;

struct tracer_tally {
	uint64_t wakes;    // by samples
	uint64_t attempts; // to trace the sampled thread
	uint64_t misses, refusals;
	pid_t refused_process; // the latest
};

struct tracer_pace {
	double share;  // of the wakes that lead to an attempt
	double weight; // of the processor time that one wake stands for; 1 at the usual rate
};

// A zeroed struct is a closed tracer.
struct tracer {
	VECTOR(struct tracer_post *) posts;
	bool is_open;
	int stop;        // an eventfd that ends the watchers
	pid_t own_child; // the command, or 0

	struct stop_counts *stops;
	_Atomic uint64_t deadline; // If it is not 0, wakes after this time are ignored.

	pthread_rwlock_t busy; // Each watcher holds it for reading while it traces.
	pthread_mutex_t lock;  // guards the rest
	struct tracer_pace pace;
	struct tracer_tally tally;
	struct buffer records;
};

// Opens the tracer, and appends to `out` the perf record that describes the event that traces
// belong to. The caller must handle faults as lookahead_abandon() describes.
struct pgokit_error *tracer_open(struct tracer *tracer, pid_t own_child, struct buffer *out);

// Starts watching a processor's ring buffer, whose samples must be `struct register_sample`. The
// ring buffer must outlive the tracer.
struct pgokit_error *tracer_watch(struct tracer *tracer, unsigned processor, int fd,
                                  const struct perf_event_mmap_page *ring);

// Between these two, no thread is held under ptrace, so pgokit may be suspended without suspending
// the program. The tracer may be closed.
void tracer_hold(struct tracer *tracer);
void tracer_release(struct tracer *tracer);

void tracer_set_pace(struct tracer *tracer, struct tracer_pace pace);

// Appends the new traces to `out` as samples with a branch stack, and returns the tally so far.
struct tracer_tally tracer_collect(struct tracer *tracer, struct buffer *out);

void tracer_free(struct tracer *tracer);
