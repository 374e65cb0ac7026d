// Works out which branches a paused x86-64 thread is about to take, by running its next
// instructions on a copy of its registers and memory. The thread itself is left as it was.
//
// This gives what branch-record hardware gives, at a hundredth of the cost of single steps.
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"
#include "perf/trace/remote_memory.h"
#include "perf/trace/x86_step.h"

// All zeros is a closed one.
struct lookahead {
	struct machine_state *state; // The stubs follow it in one mapping.
	uint8_t *code;               // where the next stub goes
	struct step *steps;
	struct table step_index; // by the hash of their bytes
	struct remote_memory memory;
	size_t branch_count;
};

struct pgokit_error *lookahead_open(struct lookahead *lookahead);

// Runs on from `lookahead->state` in the memory of `pid`, until `limit` branches have been taken or
// the way cannot be followed. Gives their number; the oldest comes first.
size_t lookahead_run(struct lookahead *lookahead, pid_t pid, struct perf_branch_entry *branches,
                     size_t limit);

// An instruction that would fault in the thread, such as a division by zero, faults here first.
// Call this from a handler of SIGFPE and SIGILL that has SA_NODEFER. It ends the calling thread's
// run, and returns only if there is none.
void lookahead_abandon(void);

void lookahead_free(struct lookahead *lookahead);
