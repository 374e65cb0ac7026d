// The perf events that follow each recorded thread.
#pragma once

#include <sys/types.h>

#include "perf/data/records.h"

enum event_kind {
	// Reports mappings, forks and exits, and measures processor time. It takes no samples, and
	// so can stay on while the timers are off.
	TRACKER,
	// The timer that normally runs all the time.
	STEADY_TIMER,
	// A much faster timer, which runs in short bursts in place of the steady one. A new thread
	// waits a whole period for its first sample, so only this timer sees threads that end soon.
	// It also spares a program that often sleeps the cost of a timer at each context switch.
	BURST_TIMER,
	EVENT_KINDS,
};

struct events {
	struct perf_event_attr of[EVENT_KINDS];
	uint64_t burst_frequency;
};

// Chooses cycles with branch stacks if the hardware supports that, and otherwise cpu-clock. All the
// events are disabled.
void events_choose(struct events *events);

static inline bool events_have_branches(const struct events *events)
{
	return events->of[STEADY_TIMER].sample_type & PERF_SAMPLE_BRANCH_STACK;
}

// Returns one event that does the work of both the tracker and the steady timer.
struct perf_event_attr events_timer_with_tracking(const struct events *events);

// Gives the samples the registers that traces start from. Each `stride`th sample wakes a watcher.
void events_prepare_traces(struct events *events, uint32_t stride);

// Returns a file descriptor, or -1 with errno set. `thread` may be 0 for the caller, and
// `processor` -1 for any.
int event_open(struct perf_event_attr event, pid_t thread, int processor);

// Explains a failure of event_open() for `process`, which is 0 if that is ours or our child.
struct pgokit_error *event_refusal(int errnum, pid_t process);
