// A limit on how much of something several threads may have at once, such as bytes in progress.
#pragma once

#include <pthread.h>
#include <stdint.h>

struct allowance {
	pthread_mutex_t lock;
	pthread_cond_t returned;
	uint64_t limit, taken;
};

#define ALLOWANCE_INIT(most)                                                                       \
	{ .lock = PTHREAD_MUTEX_INITIALIZER, .returned = PTHREAD_COND_INITIALIZER, .limit = (most) }

struct allowance_share {
	struct allowance *from;
	uint64_t amount;
};

// Waits until the amount is free. One that exceeds the limit is granted when nothing else is taken.
struct allowance_share allowance_take(struct allowance *allowance, uint64_t amount);
void allowance_return(struct allowance_share *share);
