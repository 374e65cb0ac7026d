// Time, in nanoseconds.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define SECOND_NS UINT64_C(1000000000)

static inline uint64_t clock_read(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec;
}

// The clock that the samples of `record` are stamped with.
static inline uint64_t clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

// The processor time that the calling thread has used.
static inline uint64_t clock_own_thread(void)
{
	return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

static inline struct timespec clock_span(uint64_t nanoseconds)
{
	return (struct timespec){ (time_t)(nanoseconds / SECOND_NS),
		                  (long)(nanoseconds % SECOND_NS) };
}

static inline bool time_is_before(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

// Seconds since some fixed moment.
static inline double clock_seconds(void)
{
	return (double)clock_now() / SECOND_NS;
}
