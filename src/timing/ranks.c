#include "timing/ranks.h"

#include <math.h>

#include "base/memory.h"
#include "base/numbers.h"

enum {
	BISECTIONS = 48
};

static int compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

double ranks_median(double *values, size_t len)
{
	mem_sort(values, len, sizeof(*values), compare_doubles);
	return (values[(len - 1) / 2] + values[len / 2]) / 2;
}

// Counts the pairs whose mean is at most `limit`. A value also forms a pair with itself.
static uint64_t count_means(const double *sorted, size_t len, double limit)
{
	uint64_t count = 0;

	for (size_t first = 0, end = len; first < end;) {
		if (sorted[first] + sorted[end - 1] <= 2 * limit)
			count += end - first++;
		else
			end--;
	}
	return count;
}

// Finds the mean at `rank`, counted from 0, without listing what may be millions of them.
static double mean_at(const double *sorted, size_t len, uint64_t rank)
{
	double low = sorted[0], high = sorted[len - 1];

	for (int i = 0; i < BISECTIONS; i++) {
		const double middle = (low + high) / 2;
		if (count_means(sorted, len, middle) > rank)
			high = middle;
		else
			low = middle;
	}
	return high;
}

struct estimate ranks_centre(double *values, size_t len, double deviations)
{
	const uint64_t means = (uint64_t)len * (len + 1) / 2, last = means - 1;
	// The exact distribution of the rank sum has lighter tails than this normal one, so the
	// interval errs on the wide side.
	const double deviation = sqrt((double)means * (2 * (double)len + 1) / 12);
	const uint64_t outside = (uint64_t)fmax(0, (double)last / 2 - deviations * deviation);

	mem_sort(values, len, sizeof(*values), compare_doubles);
	return (struct estimate){
		.value = (mean_at(values, len, last / 2) + mean_at(values, len, means / 2)) / 2,
		.low = mean_at(values, len, outside),
		.high = mean_at(values, len, last - outside),
	};
}
