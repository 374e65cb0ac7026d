// A program for bench/compare, whose time is in proportion to its first argument. The second is the
// number of threads. It jumps about in a few hundred kilobytes of code, so that, as with a compiler
// or an interpreter, its speed depends on where in memory that code lies.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	MAX_THREADS = 64
};

#define MIX(n) x = (x ^ x >> (7 + (n) % 23)) * (0x9e3779b97f4a7c15 + UINT64_C(2) * (n))
#define DEFINE(n)                                                                                  \
	__attribute__((aligned(128))) static uint64_t step_##n(uint64_t x)                         \
	{                                                                                          \
		MIX(n);                                                                            \
		MIX((n) + 1);                                                                      \
		MIX((n) + 2);                                                                      \
		MIX((n) + 3);                                                                      \
		return x;                                                                          \
	}
#define NAME(n) step_##n,

// Each level appends one of four digits to `n`, so that every function gets its own number.
#define TIMES_4(f, n) f(n##0) f(n##1) f(n##2) f(n##3)
#define TIMES_16(f, n) TIMES_4(f, n##0) TIMES_4(f, n##1) TIMES_4(f, n##2) TIMES_4(f, n##3)
#define TIMES_64(f, n) TIMES_16(f, n##0) TIMES_16(f, n##1) TIMES_16(f, n##2) TIMES_16(f, n##3)
#define TIMES_256(f, n) TIMES_64(f, n##0) TIMES_64(f, n##1) TIMES_64(f, n##2) TIMES_64(f, n##3)
#define TIMES_1024(f, n) TIMES_256(f, n##0) TIMES_256(f, n##1) TIMES_256(f, n##2) TIMES_256(f, n##3)
#define TIMES_4096(f, n)                                                                           \
	TIMES_1024(f, n##0) TIMES_1024(f, n##1) TIMES_1024(f, n##2) TIMES_1024(f, n##3)

TIMES_4096(DEFINE, 0)
static uint64_t (*const steps[])(uint64_t) = { TIMES_4096(NAME, 0) };

static unsigned long step_count;

static void *work(void *result)
{
	uint64_t x = 1;

	for (unsigned long i = 0; i < step_count; i++)
		x = steps[(x >> 40) % (sizeof(steps) / sizeof(*steps))](x + i);
	*(uint64_t *)result = x;
	return NULL;
}

int main(int argc, char **argv)
{
	const unsigned long thread_count = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
	pthread_t threads[MAX_THREADS];
	uint64_t results[MAX_THREADS], sum;

	if (thread_count < 1 || thread_count > MAX_THREADS) {
		fputs("Usage: timed-work STEPS THREADS\n", stderr);
		return 1;
	}
	step_count = strtoul(argv[1], NULL, 10);
	for (size_t i = 1; i < thread_count; i++)
		if (pthread_create(&threads[i], NULL, work, &results[i]) != 0)
			return 1;
	work(&sum);
	for (size_t i = 1; i < thread_count; i++) {
		pthread_join(threads[i], NULL);
		sum += results[i];
	}
	printf("%llx\n", (unsigned long long)sum);
	return 0;
}
