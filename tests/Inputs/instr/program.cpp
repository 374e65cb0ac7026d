// Has long and short functions, a static one, a virtual call, a switch and a memcpy.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Step {
	virtual ~Step() = default;
	virtual int next(int value) const = 0;
};

struct Halve : Step {
	int next(int value) const override
	{
		return value / 2;
	}
};

struct Triple : Step {
	int next(int value) const override
	{
		return 3 * value + 1;
	}
};

__attribute__((noinline)) static int advance(const Step &step, int value)
{
	return step.next(value);
}

// Enough statements that clang's hash of them is a digest.
static int classify(int value)
{
	int score = 0;

	for (int bit = 0; bit < 4; bit++) {
		if (value > 10 && value % 3 == 0)
			score += 2;
		else if (value < 5 || value % 7 == 0)
			score--;
		switch (value % 5) {
		case 0:
			score *= 2;
			break;
		case 1:
			continue;
		default:
			score += value & 1 ? 3 : bit;
		}
		while (score > 20)
			score /= 3;
	}
	return score;
}

int main(int argc, char **argv)
{
	static char from[64], to[64];
	const Halve halve;
	const Triple triple;
	const Step *steps[] = { &halve, &triple };
	int total = 0;

	for (int start = argc > 1 ? atoi(argv[1]) : 1; start > 0; start--) {
		for (int value = start; value > 1; value = advance(*steps[value & 1], value)) {
			memcpy(to, from, value % 16 ? 8 : value % 64);
			total += classify(value) + to[0];
			from[value % 64]++;
		}
	}
	printf("%d\n", total);
}
