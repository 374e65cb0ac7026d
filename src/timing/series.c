#include "timing/series.h"

#include <math.h>

#include "base/numbers.h"
#include "timing/ranks.h"

enum {
	// Each command goes first in half of a block's pairs. A block is also the shortest race:
	// the range of six values misses their centre once in 32 times, and that of five too often.
	BLOCK = 6,
	// A few values often lie close together by luck.
	FEWEST_TRUSTED_PAIRS = 2 * BLOCK,
	// Without a time limit from the caller, this ends the race of very short commands.
	USUAL_MAX_PAIRS = 100 * BLOCK,
	// A race that is doubtful at those limits may go on until this many times as much.
	EXTENSION = 3,
};

static const double usual_precision = 0.015;
static const double usual_max_seconds = 30;
static const double least_hint = 0.01;

// The race stops when the interval is narrow, and never because it shows a difference. Even so,
// that favours series that are narrow by luck. An interval that would be one of 98% for a fixed
// number of pairs leaves room for this, and for noise that lasts across pairs.
static const double confidence = 0.95;
static const double deviations_for_all = 2.326;
// Picking the narrowest of several intervals needs more room still, so this stands for 99%.
static const double deviations_for_calm = 2.576;

uint64_t series_random_below(struct series *series, uint64_t limit)
{
	series->seed += 0x9e3779b97f4a7c15;
	return mix_u64(series->seed) % limit;
}

// A fixed pattern could fall in step with something else that the machine does.
size_t series_choose_leader(struct series *series)
{
	const size_t done = series->pairs.len % BLOCK;

	if (!done)
		series->led_by_second = 0;
	const size_t leader =
		series_random_below(series, BLOCK - done) < BLOCK / 2 - series->led_by_second;
	series->led_by_second += leader;
	return leader;
}

bool series_add(struct series *series, const struct pair *pair)
{
	return VECTOR_RESERVE(&series->scratch, series->pairs.len + 1) &&
	       VECTOR_PUSH(&series->pairs, *pair);
}

static double share_of_processor(const struct pair *pair)
{
	return pair->cpu_seconds[0] / pair->seconds[0] * pair->cpu_seconds[1] / pair->seconds[1];
}

static int compare_calmest_first(const void *a, const void *b)
{
	return COMPARE(share_of_processor(b), share_of_processor(a));
}

// Estimates the logarithm of the speed-up, for which being faster and slower are symmetric.
static struct estimate estimate_from_first(struct series *series, size_t count, double deviations)
{
	for (size_t i = 0; i < count; i++) {
		const double *seconds = series->pairs.items[i].seconds;
		series->scratch.items[i] = log(seconds[0] / seconds[1]);
	}
	return ranks_centre(series->scratch.items, count, deviations);
}

static double reach(struct estimate estimate)
{
	return fmax(estimate.value - estimate.low, estimate.high - estimate.value);
}

// When other work comes in bursts, the few pairs that escaped it can say more than all of them
// together. They are chosen by how little they waited for a processor, which treats both commands
// alike, and are believed only if they agree with the whole and are much more precise.
static struct estimate estimate_speedup(struct series *series)
{
	mem_sort(series->pairs.items, series->pairs.len, sizeof(struct pair),
	         compare_calmest_first);
	const struct estimate whole =
		estimate_from_first(series, series->pairs.len, deviations_for_all);
	struct estimate best = whole;

	for (size_t count = series->pairs.len / 2; count >= FEWEST_TRUSTED_PAIRS; count /= 2) {
		const struct estimate calm =
			estimate_from_first(series, count, deviations_for_calm);
		if (calm.value >= whole.low && calm.value <= whole.high &&
		    reach(calm) < fmin(reach(best), reach(whole) / 2))
			best = calm;
	}
	best.low = best.value - hypot(best.value - best.low, RACE_SYSTEMATIC_ERROR);
	best.high = best.value + hypot(best.high - best.value, RACE_SYSTEMATIC_ERROR);
	return best;
}

static bool is_narrow(const struct series *series, struct estimate estimate)
{
	return reach(estimate) <=
	       log1p(series->precision > 0 ? series->precision : usual_precision);
}

// Whether the series hints at a difference that it is still too coarse to show.
static bool is_doubtful(struct series *series)
{
	const struct estimate estimate = estimate_speedup(series);

	return estimate.low <= 0 && estimate.high >= 0 && !is_narrow(series, estimate) &&
	       fabs(estimate.value) >= least_hint;
}

// A doubtful race is extended only once. That is one more chance of a false verdict, for which the
// width of the interval has room.
static bool is_out_of_time(struct series *series, double seconds)
{
	const size_t factor = series->is_extended ? EXTENSION : 1;

	if (series->max_seconds > 0)
		return seconds >= series->max_seconds;
	if (seconds < (double)factor * usual_max_seconds &&
	    series->pairs.len < factor * USUAL_MAX_PAIRS)
		return false;
	if (series->is_extended || !is_doubtful(series))
		return true;
	series->is_extended = true;
	return is_out_of_time(series, seconds);
}

bool series_is_complete(struct series *series, double seconds)
{
	const size_t len = series->pairs.len;

	if (len >= BLOCK && is_out_of_time(series, seconds))
		return true;
	if (len % BLOCK || len < FEWEST_TRUSTED_PAIRS || len < series->next_look)
		return false;
	// Looks become rarer as they become dearer.
	series->next_look = len + len / 16;
	return is_narrow(series, estimate_speedup(series));
}

static double typical_time(struct series *series, size_t side, bool is_cpu)
{
	double *next = series->scratch.items;

	FOR_EACH(pair, &series->pairs)
		*next++ = is_cpu ? pair->cpu_seconds[side] : pair->seconds[side];
	return ranks_median(series->scratch.items, series->pairs.len);
}

void series_judge(struct series *series, struct race_result *out)
{
	const struct estimate estimate = estimate_speedup(series);

	out->speedup = exp(estimate.value);
	out->low = exp(estimate.low);
	out->high = exp(estimate.high);
	out->confidence = confidence;
	out->verdict = estimate.low > 0    ? VERDICT_FASTER
	               : estimate.high < 0 ? VERDICT_SLOWER
	                                   : VERDICT_NO_DIFFERENCE;
	out->is_narrow = is_narrow(series, estimate);
	out->pairs = series->pairs.len;
	for (size_t side = 0; side < 2; side++) {
		out->seconds[side] = typical_time(series, side, false);
		out->cpu_seconds[side] = typical_time(series, side, true);
	}
}

void series_free(struct series *series)
{
	free(series->pairs.items);
	free(series->scratch.items);
	*series = (struct series){ 0 };
}
