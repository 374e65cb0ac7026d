// Measures what has happened since the budget last heard. A reading visits every recorded thread,
// so for a large service it is taken less often than the ring buffers are drained.
#pragma once

#include "perf/record/budget.h"
#include "perf/record/roster.h"

struct meter {
	// The caller adds what it sees itself: samples, threads, tracing and toggling.
	struct activity pending;

	// The running totals at the last reading.
	uint64_t program, burst_time, own_time, main_time;
	struct tracer_tally tally;
	uint64_t start_time, time;
	double cost; // of the last reading
};

void meter_start(struct meter *meter);

bool meter_is_due(const struct meter *meter, const struct budget *budget);

// Completes the pending activity, and returns it.
struct activity meter_read(struct meter *meter, struct roster *roster, struct tracer_tally tally);
