// Adding up instrumentation profiles on several threads.
//
// The threads share a record table, which assigns each distinct record a place in flat arrays of
// sums. Each thread adds into its own copy of those arrays. Nothing is chosen, truncated or sorted
// until instr_merger_finish(), so the result depends neither on the order of the inputs nor on
// which thread read which. The exception is the sample of temporal traces, which depends on the
// order.
#pragma once

#include "instr/merge/provenance.h"
#include "instr/merge/sums.h"
#include "instr/merge/trace_sample.h"
#include "instr/raw/read.h"

// Start from INSTR_MERGER_INIT, and set the limits in `traces`.
struct instr_merger {
	pthread_mutex_t lock;
	struct instr_record_table record_table;
	struct instr_provenance provenance;
	struct trace_sample traces;
	struct instr_profile extras; // binary IDs and vtable names, without repeats
	struct table id_index, vtable_index;
};

#define INSTR_MERGER_INIT { .lock = PTHREAD_MUTEX_INITIALIZER }

// The state of one thread. All zeros is its initial value.
struct instr_adder {
	struct instr_sums sums;
	VECTOR(const struct instr_entry *) recent; // for each record of the last profile
	struct instr_profile trace;
};

// These fail only when memory runs out, and the merge must then be abandoned. All inputs must take
// their names from one pool. All raw readers must share one layout cache, and no other merger may
// use it, because its layouts hold places in this merger's record table.
struct pgokit_error *instr_merger_add(struct instr_merger *merger, struct instr_adder *adder,
                                      const struct instr_profile *profile, uint64_t weight,
                                      struct input_ref input);
struct pgokit_error *instr_merger_add_raw(struct instr_merger *merger, struct instr_adder *adder,
                                          const struct raw_reader *reader, uint64_t weight,
                                          struct input_ref input);

// Moves one thread's sums into another's, once all have stopped adding.
struct pgokit_error *instr_merger_combine(const struct instr_merger *merger,
                                          struct instr_adder *into, struct instr_adder *from);

// Fills an empty profile from the combined sums.
struct pgokit_error *instr_merger_finish(struct instr_merger *merger, struct instr_adder *adder,
                                         const struct warnings *warnings,
                                         struct instr_profile *out);

void instr_adder_free(struct instr_adder *adder);
void instr_merger_free(struct instr_merger *merger);
