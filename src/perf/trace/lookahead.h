// Works out which branches a paused x86-64 thread is about to take, by running its next
// instructions on a copy of its registers and memory. The thread itself is left as it was.
//
// This gives the same information as branch-record hardware, at a hundredth of the cost of
// single-stepping the thread.
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"
#include "perf/trace/remote_memory.h"
#include "perf/trace/x86_step.h"

struct lookahead_limits {
	size_t branches, instructions;
};

struct lookahead_result {
	size_t branch_count, instruction_count;
	// The run ended at an instruction that depends on a register in `state->unknown`.
	bool needs_registers;
};

// A zeroed struct is a closed look-ahead.
struct lookahead {
	struct machine_state *state; // at the start of the mapping that also holds the stubs
	uint8_t *code;               // where the next stub goes
	struct step *steps;          // a cache of the instructions seen so far
	struct table step_index;     // finds those steps by a hash of their bytes
	struct remote_memory memory;
	struct lookahead_result result; // of the current run
};

struct pgokit_error *lookahead_open(struct lookahead *lookahead);

// Runs the code of process `pid` from `lookahead->state`, until it reaches one of the limits or an
// instruction that cannot be followed. Stores the taken branches, oldest first. The state is left
// at the first instruction that was not run.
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
