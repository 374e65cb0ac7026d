// Turns a stream of perf records into the tally of one binary.
//
// Each processor has a buffer of its own, so a sample can arrive before the mapping that it falls
// in. Records therefore wait for two rounds, and are then applied in order of time.
#pragma once

#include "base/buffer.h"
#include "perf/data/mapped_files.h"
#include "perf/data/mappings.h"
#include "perf/data/recorded_counts.h"
#include "perf/data/records.h"

struct waiting_record;

// Set `files.binary` and zero the rest.
struct collector {
	struct mapped_files files;
	struct event_list events;
	struct mappings mappings;
	struct recorded_counts recorded;
	uint64_t unused_samples; // of events that do not follow execution
	uint64_t summed_lost;    // perf's own total, which repeats the kernel's notices

	VECTOR(struct waiting_record) waiting;
	struct buffer branches, spare_branches; // of the waiting samples
	uint64_t arrivals, newest_time, previous_round_time;
};

// `in` spans one whole record.
struct pgokit_error *collector_add(struct collector *collector, struct cursor in);

// Whether the records applied so far show that the process has the binary mapped.
bool collector_runs_binary(const struct collector *collector, uint32_t pid);

// Applies what still waits and sorts the tally. Fails if it has no samples in the binary.
struct pgokit_error *collector_finish(struct collector *collector, const struct warnings *warnings);

void collector_free(struct collector *collector);
