// Adds one sample to the counts of the binaries whose code it shows.
#pragma once

#include "perf/data/mapped_files.h"
#include "perf/memory/mappings.h"

struct trace {
	uint64_t address;
	struct str branches; // newest first
	uint64_t weight;
	bool looks_ahead; // The trace starts at `address`.
};

// Both return false when memory runs out.
bool tally_hit(struct mapped_files *files, const struct mappings *mappings, uint32_t pid,
               uint64_t address);
bool tally_trace(struct mapped_files *files, const struct mappings *mappings, uint32_t pid,
                 const struct trace *trace);
