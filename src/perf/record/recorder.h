// Sampling a process, with its threads and the children that it starts, through perf_event_open.
#pragma once

#include <poll.h>
#include <sys/types.h>

#include "perf/data/synthesize.h"

struct sample_ring;

// All zeros is a stopped recorder. What it appends to a buffer are whole records of perf.data.
struct recorder {
	struct perf_event_attr event;
	VECTOR(struct pollfd) counters;   // one for each processor and first thread
	VECTOR(struct sample_ring) rings; // one for each processor
	struct sample_head latest;        // the newest sample so far
};

// With `is_running`, sampling starts now. Otherwise it starts when the process calls exec.
// Uses cycles and branch records if the machine has them, and else the processor's clock.
struct pgokit_error *recorder_start(struct recorder *recorder, pid_t pid, bool is_running,
                                    uint64_t frequency, const struct warnings *warnings,
                                    struct buffer *out);

static inline bool recorder_has_branches(const struct recorder *recorder)
{
	return recorder->event.sample_type & PERF_SAMPLE_BRANCH_STACK;
}

// Appends what the kernel has gathered, as one round, and gives the number of samples in it. Call
// it every few milliseconds.
uint64_t recorder_drain(struct recorder *recorder, struct buffer *out);

// Appends the number of records that were lost in all, if the kernel keeps it.
void recorder_total_lost(const struct recorder *recorder, struct buffer *out);

// Whether all that was sampled has ended.
bool recorder_is_over(struct recorder *recorder);

void recorder_free(struct recorder *recorder);
