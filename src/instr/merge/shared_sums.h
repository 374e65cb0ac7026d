// The sums of a merge, for threads to add to. While they are small, each thread has its own set and
// never waits. Larger sums come in fewer sets, down to one, at which the threads take turns; so
// memory does not grow with the number of threads.
#pragma once

#include "instr/merge/sums.h"

enum {
	MAX_SETS_OF_SUMS = 32
};

struct shared_sums {
	pthread_mutex_t lock;
	pthread_cond_t returned;
	struct set_of_sums {
		_Alignas(64) struct instr_sums sums; // on cache lines of its own
		bool is_lent;
	} sets[MAX_SETS_OF_SUMS];
};

#define SHARED_SUMS_INIT { .lock = PTHREAD_MUTEX_INITIALIZER, .returned = PTHREAD_COND_INITIALIZER }

// Lends the thread a set that has at least this size, or returns NULL when memory runs out. `*set`
// starts at 0 and remembers the thread's last one, which may still be in its processor's cache.
struct instr_sums *shared_sums_borrow(struct shared_sums *shared, struct instr_places size,
                                      size_t *set);
void shared_sums_return(struct shared_sums *shared, size_t set);

// Adds all sets together, once no thread adds any more. NULL when memory runs out.
struct instr_sums *shared_sums_combine(struct shared_sums *shared,
                                       const struct instr_record_table *record_table);

void shared_sums_free(struct shared_sums *shared);
