// Works out which branches a paused x86-64 thread is about to take, by running its next
// instructions on a copy of its registers and memory. The thread itself is left as it was.
//
// This gives the same information as branch-record hardware, at a hundredth of the cost of
// single-stepping the thread.
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"
#include "perf/trace/emulator/block_cache.h"

// A slow instruction, such as a `rep movs` or cpuid, counts as about as many instructions as could
// run in its time. If it does not fit, the run ends before it and counts as having used its limit.
struct lookahead_limits {
	size_t branches, instructions;
};

struct lookahead_result {
	size_t branch_count, instruction_count;
	size_t delay; // about how many more could have run in the time that the slower ones take
	// The run ended at an instruction that depends on a register in `state->unknown`.
	bool needs_registers;
};

// A zeroed struct is a closed look-ahead. An open one touches little memory until its first run.
struct lookahead {
	struct machine_state *state;
	struct block_cache blocks;
	struct remote_memory memory;
};

struct pgokit_error *lookahead_open(struct lookahead *lookahead);

// Runs the code of process `pid` from `lookahead->state`, until it reaches one of the limits or an
// instruction that cannot be followed. Stores the taken branches, oldest first. The state's rip is
// left at the first instruction that was not completed.
//
// A program that reads the clock or a random number gets a plausible value, but not the one that
// the thread will get.
//
// Before each run, the caller either calls thread_state_read(), or sets the state's `general` up to
// REGISTER_FS, its `flags` and its `unknown`.
struct lookahead_result lookahead_run(struct lookahead *lookahead, pid_t pid,
                                      struct perf_branch_entry *branches,
                                      struct lookahead_limits limits);

// An instruction that would fault in the traced thread, such as a division by zero, faults in its
// stub first. Call this from a handler for SIGFPE and SIGILL that is installed with SA_NODEFER. It
// makes the calling thread's lookahead_run() return with the branches found so far. It returns to
// the handler only if the thread is not in a run.
void lookahead_abandon(void);

void lookahead_free(struct lookahead *lookahead);
