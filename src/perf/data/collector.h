// Turns a stream of perf records into the `recorded_counts` of each profiled binary.
//
// Each processor has its own ring buffer, so a sample can arrive before the mmap record for its
// address. As in perf itself, records are therefore queued until the end of the round after their
// own, and then applied in timestamp order. A round is one pass over all the ring buffers.
#pragma once

#include "base/buffer.h"
#include "perf/data/mapped_files.h"
#include "perf/data/recorded_counts.h"
#include "perf/data/records.h"
#include "perf/memory/mappings.h"

struct waiting_record;

// Start with all zeros, and tell `files` which binaries to count. It also holds their counts.
struct collector {
	struct mapped_files files;
	struct event_list events;
	struct mappings mappings;
	bool has_processor_trace;
	uint64_t lost;
	uint64_t unused_samples; // samples of EVENT_UNUSED events
	uint64_t summed_lost;    // the total of LOST_SAMPLES records, which repeat the LOST records

	VECTOR(struct waiting_record) waiting;
	// The branch stacks of the waiting samples. A flush copies those still needed into the
	// spare buffer, and swaps the two.
	struct buffer branches, spare_branches;
	uint64_t arrivals, newest_time, previous_round_time;
};

// `in` spans one whole record.
struct pgokit_error *collector_add(struct collector *collector, struct cursor in);

// Applies the remaining records, and sorts the recorded counts.
struct pgokit_error *collector_finish(struct collector *collector, const struct warnings *warnings);

void collector_free(struct collector *collector);
