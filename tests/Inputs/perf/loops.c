// Runs one loop for each kind of work, all for the same processor time, and prints how often each
// ran. With an argument, another thread waits meanwhile, so that pgokit never stops the first.
#include <immintrin.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

enum {
	SLICES = 4,
	SLICE_NS = 10000000,
	ROUNDS = 2000,
};

volatile unsigned long total;
volatile double real = 1;
volatile long double wide = 1;
const char *volatile number = "3.14159";
int table[8] = { 3, 1, 4, 1, 5, 2, 6, 0 };

static long used_time(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000000000 + used.tv_nsec;
}

static unsigned long read_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_nsec;
}

__attribute__((target("avx2"))) static int gather(int first)
{
	__m256i places = _mm256_set1_epi32(first & 7);

	for (int i = 0; i < 4; i++)
		places = _mm256_i32gather_epi32(table, places, 4);
	return _mm256_cvtsi256_si32(places);
}

#define KINDS(LOOP)                                                                                \
	LOOP(plain, total = total * 3 + 1)                                                         \
	LOOP(sine, real = sin(real) + 1)                                                           \
	LOOP(stamp, total += __rdtsc())                                                            \
	LOOP(clock, total += read_clock())                                                         \
	LOOP(pause, _mm_pause())                                                                   \
	LOOP(gather, total += __builtin_cpu_supports("avx2") ? gather(i) : 0)                      \
	LOOP(x87, wide = wide > 100 ? 1 : wide * 1.01L)                                            \
	LOOP(parse, real = strtod(number, NULL))                                                   \
	LOOP(kernel, for (int j = 0; j < 40; j++) total = total * 3 + 1; getppid())

#define DEFINE(name, body)                                                                         \
	__attribute__((noinline)) void step_##name(int i)                                          \
	{                                                                                          \
		body;                                                                              \
	}                                                                                          \
	static long run_##name(void)                                                               \
	{                                                                                          \
		long count = 0;                                                                    \
		for (long end = used_time() + SLICE_NS; used_time() < end; count += ROUNDS)        \
			for (int i = 0; i < ROUNDS; i++)                                           \
				step_##name(i);                                                    \
		return count;                                                                      \
	}

KINDS(DEFINE)

static void *stand_by(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc > 1)
		pthread_create(&thread, NULL, stand_by, NULL);
	for (int slice = 0; slice < SLICES; slice++) {
#define RUN(name, body) printf("step_" #name " %ld\n", run_##name());
		KINDS(RUN)
	}
	return 0;
}
