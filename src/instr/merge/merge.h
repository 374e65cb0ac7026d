// Adding up instrumentation profiles on several threads.
//
// The threads share a record table, which assigns each distinct record a place in flat arrays of
// sums. They add into one or more sets of those arrays. Nothing is chosen, truncated or sorted
// until instr_merger_finish(), so the result depends neither on the order of the inputs nor on
// which thread read which. The exception is the sample of temporal traces, which depends on the
// order.
#pragma once

#include "instr/indexed/file.h"
#include "instr/merge/shared_sums.h"
#include "instr/merge/trace_sample.h"
#include "instr/raw/read.h"
#include "instr/target/provenance.h"

// Start from INSTR_MERGER_INIT, and set the limits in `traces`.
struct instr_merger {
	struct shared_sums sums;
	struct spare_threads *spare; // borrowed; may be NULL

	pthread_rwlock_t table_lock; // is taken after `lock`, by those who need both
	struct instr_record_table record_table;

	pthread_mutex_t lock; // guards the members below
	struct instr_provenance provenance;
	struct trace_sample traces;
	struct instr_profile extras; // binary IDs and vtable names, without repeats
	struct table id_index, vtable_index;
};

#define INSTR_MERGER_INIT                                                                          \
	{ .sums = SHARED_SUMS_INIT,                                                                \
	  .table_lock = PTHREAD_RWLOCK_INITIALIZER,                                                \
	  .lock = PTHREAD_MUTEX_INITIALIZER }

// The state of one thread. All zeros is its initial value.
struct instr_adder {
	size_t set_of_sums;
	struct instr_profile trace;
};

// If one of these fails, part of the input may have been added, and the merge must be abandoned.
// All inputs must take their names from one pool. All raw readers must share one layout cache, and
// no other merger may use it, because its layouts hold places in this merger's record table.
struct pgokit_error *instr_merger_add(struct instr_merger *merger, struct instr_adder *adder,
                                      const struct instr_profile *profile, uint64_t weight,
                                      struct input_ref input);
struct pgokit_error *instr_merger_add_raw(struct instr_merger *merger, struct instr_adder *adder,
                                          struct raw_reader *reader, uint64_t weight,
                                          struct input_ref input);

// Reads and adds the records of an open file, and adds `sections`, which holds the rest of it.
struct pgokit_error *instr_merger_add_indexed(struct instr_merger *merger,
                                              struct instr_adder *adder,
                                              const struct indexed_file *file,
                                              struct instr_profile *sections, uint64_t weight,
                                              struct input_ref input);

// Finds any damage that instr_merger_add_indexed() would, but adds nothing.
struct pgokit_error *instr_merger_check_indexed(struct instr_merger *merger,
                                                const struct indexed_file *file);

// Adds all of a profile but its records, whose needs are given.
struct pgokit_error *instr_merger_add_sections(struct instr_merger *merger,
                                               const struct instr_profile *profile,
                                               const struct instr_needs *needs, uint64_t weight,
                                               struct input_ref input);

// Fills an empty profile from the sums, once all threads have stopped adding.
struct pgokit_error *instr_merger_finish(struct instr_merger *merger,
                                         const struct warnings *warnings,
                                         struct instr_profile *out);

void instr_adder_free(struct instr_adder *adder);
void instr_merger_free(struct instr_merger *merger);
