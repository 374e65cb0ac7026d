// A count of how many more threads may be at work. Work on a large input borrows from it to start
// threads of its own, so that all together stay within the number that the user gave.
#pragma once

#include <pthread.h>

#include "base/threads/pool.h"

struct spare_threads {
	pthread_mutex_t lock;
	pthread_cond_t given;
	unsigned count;
};

#define SPARE_THREADS_INIT { .lock = PTHREAD_MUTEX_INITIALIZER, .given = PTHREAD_COND_INITIALIZER }

// In the functions below, `spare` may be NULL, which lends nothing and never waits.

// A thread gives up its own place when it has to wait for another, and then claims it back.
void spare_threads_give(struct spare_threads *spare, unsigned count);
void spare_threads_claim(struct spare_threads *spare);

struct thread_loan {
	struct spare_threads *from;
	unsigned threads; // including the borrower's own
};

// Borrows as many threads as are free, and worth starting for work on this many bytes.
struct thread_loan thread_loan_take(struct spare_threads *spare, uint64_t bytes);
void thread_loan_return(struct thread_loan *loan);
