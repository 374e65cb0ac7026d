// Catches the threads that are sampled on one processor, and traces them.
//
// A watcher is a thread of ours that is bound to that processor and sleeps on its ring buffer. The
// timer interrupt that writes a sample also wakes the watcher, which preempts the sampled thread
// before that runs another instruction. The thread's registers are then those in the sample, and
// its memory can be read while it waits for the processor. To the program, this is the same as any
// other task taking a turn: it gets no signal, and no system call is interrupted.
//
// The scheduler does not promise either the preemption or the wait, so both are checked.
#pragma once

#include "perf/trace/emulator/lookahead.h"
#include "perf/trace/sampled_state.h"

enum {
	// Longer traces give no better profile for their cost, and add to a server's tail latency.
	TRACE_INSTRUCTIONS = 2000,
	TRACE_BRANCHES = TRACE_INSTRUCTIONS, // A perf record has room for 2,700.
};

enum watch_outcome {
	WATCH_TRACED,
	WATCH_UNTRACEABLE, // The thread has gone, or does not run 64-bit code.
	WATCH_MISSED,      // The thread ran on after its sample.
	WATCH_REFUSED,     // We may not read its memory.
};

// How often the watchers have stopped each thread, by a hash of its ID. The kernel counts each stop
// as a sleep.
struct stop_counts {
	_Atomic uint32_t of[4096];
};

struct watcher {
	// The caller sets these.
	const struct perf_event_mmap_page *ring;
	pid_t own_child;
	struct stop_counts *stops;

	struct lookahead lookahead;
	bool is_real_time;
	int own_schedule;
	// The "schedstat" of the thread that was caught last, which is likely to come again.
	pid_t caught_thread;
	int caught_schedule;
	uint64_t ready_time, ready_waited;

	// The last trace.
	struct register_sample sample;
	struct lookahead_result trace;
	struct perf_branch_entry branches[TRACE_BRANCHES];
};

// Makes the calling thread the watcher of a processor. Returns false if it may not run there.
// Otherwise watcher_leave() must follow.
bool watcher_enter(struct watcher *watcher, unsigned processor);
void watcher_leave(struct watcher *watcher);

// Call these just before sleeping on the ring buffer, and just after waking.
void watcher_get_ready(struct watcher *watcher);
enum watch_outcome watcher_trace(struct watcher *watcher);
