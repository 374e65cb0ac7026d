// Samples a process through perf_event_open, including its threads and the children that it starts.
#pragma once

#include <poll.h>
#include <sys/types.h>

#include "perf/data/synthesize.h"

struct sample_ring;

// All zeros is a stopped recorder. The functions below append only whole perf.data records to
// `out`.
struct recorder {
	struct perf_event_attr event;
	VECTOR(struct pollfd) counters;   // one for each processor and each initial thread
	VECTOR(struct sample_ring) rings; // one for each processor
	struct sample_head latest;        // the newest sample so far
};

// With `is_running`, sampling starts now. Otherwise it starts when the process calls exec. The
// event is cycles with branch stacks if the hardware supports that, and otherwise cpu-clock.
struct pgokit_error *recorder_start(struct recorder *recorder, pid_t pid, bool is_running,
                                    uint64_t frequency, const struct warnings *warnings,
                                    struct buffer *out);

static inline bool recorder_has_branches(const struct recorder *recorder)
{
	return recorder->event.sample_type & PERF_SAMPLE_BRANCH_STACK;
}

// Appends the contents of all ring buffers as one round, and returns the number of samples in it.
// Call it every few milliseconds.
uint64_t recorder_drain(struct recorder *recorder, struct buffer *out);

// Appends a record with the total number of lost records, if the kernel keeps that count.
void recorder_total_lost(const struct recorder *recorder, struct buffer *out);

// Whether every sampled thread has exited.
bool recorder_is_over(struct recorder *recorder);

void recorder_free(struct recorder *recorder);
