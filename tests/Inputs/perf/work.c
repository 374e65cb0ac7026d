// Every call of work() takes the same way, and the tests know its counts.
#include <string.h>

volatile unsigned hot_total, rare_total, unused_total, nearby;
unsigned squares[64];
char text[300] = "the quick brown fox jumps over the lazy dog, and then does so once more",
     copy[300];
volatile int limit = 120;

static inline __attribute__((always_inline)) unsigned inner(unsigned x)
{
	if (x % 4 == 0)
		hot_total += x;
	return squares[x % 64] + x;
}

static inline __attribute__((always_inline)) unsigned outer(unsigned x)
{
	return x % 2 ? inner(x + 1) : inner(x) * 3;
}

__attribute__((noinline)) unsigned often(unsigned x)
{
	return outer(x) + 1000 / (x + 1);
}

__attribute__((noinline)) unsigned seldom(unsigned x)
{
	rare_total++;
	memcpy(copy, text, x + 100);
	return (unsigned)strlen(copy + x / 4) + (x * 0.37 > 20.5 ? often(x) : 0);
}

__attribute__((noinline)) unsigned never(unsigned x)
{
	return unused_total += x;
}

unsigned (*volatile handlers[])(unsigned) = { seldom, often, often, often };

__attribute__((noinline)) unsigned choose(unsigned x)
{
	switch (x % 6) {
	case 0:
		return hot_total;
	case 1:
		return hot_total -= x / 2;
	case 2:
		return hot_total += 7;
	case 3:
		return rare_total ^ x;
	case 4:
		return hot_total *= 3;
	default:
		return limit;
	}
}

__attribute__((noinline)) unsigned work(void)
{
	unsigned sum = 0;

	for (int i = 0; i < limit; i++) {
		sum += handlers[i % 4]((unsigned)i);
		sum += choose((unsigned)i);
		if (i > 1000)
			sum += never(sum + nearby);
	}
	return sum;
}
