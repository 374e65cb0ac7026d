// Estimates by rank, which assume no shape of distribution and which outliers hardly move.
#pragma once

#include <stddef.h>

struct estimate {
	double value, low, high;
};

// Both functions sort the values, of which there must be at least one.
double ranks_median(double *values, size_t len);

// The Hodges-Lehmann estimate of the values' centre, which is the median of the means of all pairs
// of them. Its interval is that of Wilcoxon's signed-rank test, `deviations` standard deviations to
// each side. With too few values for that, it is their whole range.
struct estimate ranks_centre(double *values, size_t len, double deviations);
