// Writes the perf.data records that do not come from the kernel.
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "perf/data/records.h"

#define SYNTHESIZED_FIELDS                                                                         \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

// The start of a sample record that has SYNTHESIZED_FIELDS.
struct sample_head {
	struct perf_event_header header;
	uint64_t id, address;
	uint32_t pid, thread;
	uint64_t time;
};

// Appends the header of perf.data's pipe layout.
void synthesize_header(struct buffer *out);
void synthesize_event(const struct perf_event_attr *event, uint64_t id, struct buffer *out);
void synthesize_round(struct buffer *out);
void synthesize_lost(uint64_t total, struct buffer *out);

// Appends an mmap record for each executable mapping that a running process already has. Code that
// it has moved to anonymous memory is given as a mapping of the file that it came from.
// They are read through `thread`, since /proc shows none for a first thread that has ended.
struct pgokit_error *synthesize_mappings(pid_t pid, pid_t thread, struct buffer *out);
