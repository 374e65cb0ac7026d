// The open perf events of the recorded threads. A thread has a counter of each kind for each
// processor, and the threads and processes that it starts inherit them.
#pragma once

#include <poll.h>

#include "perf/record/rings.h"

struct counter_totals {
	uint64_t time; // for which threads have run with these counters on, in nanoseconds
	uint64_t lost; // records
};

// Set `events` and `rings`, and zero the rest.
struct counters {
	const struct events *events;
	const struct rings *rings;
	struct counter_set {
		struct pollfd *items;
		size_t len, capacity;
		struct counter_totals closed; // of the counters that are no longer in the set
	} sets[EVENT_KINDS];
	bool is_bursting; // The steady timers are off.
	// To save descriptors, each tracker is the steady timer too, and there are no burst timers.
	bool is_lean;
};

// Returns how many kinds of counter each thread has. They are the first ones of `enum event_kind`.
static inline int counters_kinds(const struct counters *counters)
{
	return counters->is_lean ? 1 : EVENT_KINDS;
}

// With `is_running`, sampling starts now, and otherwise when the thread calls exec. Returns 0, or
// an errno value.
int counters_follow(struct counters *counters, pid_t thread, bool is_running);

struct counter_totals counters_read(const struct counters *counters, enum event_kind kind);

// Closes the counters whose threads have all ended, and returns whether any others are left.
bool counters_prune(struct counters *counters);

void counters_switch(const struct counters *counters, enum event_kind kind, bool is_on);

void counters_free(struct counters *counters);
