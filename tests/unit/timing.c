// The statistics of a race, on made-up times, and how its result is put.
#include "unit.h"

#include <math.h>

#include "random.h"
#include "timing/ranks.h"
#include "timing/series.h"

enum {
	TRIALS = 200
};

// The first three are fractions of the time of a run.
struct machine {
	double jitter;
	double drift;        // a step of a random walk, for each run
	double warming;      // what the second run of a pair gains
	double outlier_rate; // of runs that take up to ten times as long
	double burst_rate;   // of runs that share their processor; such times last for several runs
};

static const struct machine machines[] = {
	{ .jitter = 0.01 },
	{ .jitter = 0.03 },
	{ .jitter = 0.01, .drift = 0.03 },
	{ .jitter = 0.01, .warming = 0.04 },
	{ .jitter = 0.02, .outlier_rate = 0.1 },
	{ .jitter = 0.01, .burst_rate = 0.6 },
};

struct simulation {
	const struct machine *machine;
	uint64_t seed;
	double level;
	bool is_in_burst;
};

static double uniform(uint64_t *seed)
{
	return ((double)(random_bits(seed) >> 11) + 0.5) / (double)(UINT64_C(1) << 53);
}

static double normal(uint64_t *seed)
{
	const double radius = sqrt(-2 * log(uniform(seed)));

	return radius * cos(2 * M_PI * uniform(seed));
}

static void simulate_run(struct simulation *now, double seconds, size_t side, struct pair *pair)
{
	const struct machine *machine = now->machine;

	now->level = 0.98 * now->level + machine->drift * normal(&now->seed);
	seconds *= exp(now->level + machine->jitter * normal(&now->seed));
	if (uniform(&now->seed) < machine->outlier_rate)
		seconds *= 1 + 9 * uniform(&now->seed);
	pair->cpu_seconds[side] = seconds;
	if (uniform(&now->seed) < 0.5)
		now->is_in_burst = uniform(&now->seed) < machine->burst_rate;
	pair->seconds[side] = now->is_in_burst ? seconds * (1 + 2 * uniform(&now->seed)) : seconds;
}

// `seconds` is the time of the second command.
static struct race_result simulate(const struct machine *machine, double seconds, double speedup,
                                   struct series settings)
{
	AUTO(series_free) struct series series = settings;
	struct simulation now = { .machine = machine, .seed = ~settings.seed };
	struct race_result result = { 0 };
	double elapsed = 0;
	struct pair pair;

	while (!series_is_complete(&series, elapsed)) {
		const size_t leader = series_choose_leader(&series);
		const double times[] = { seconds * speedup, seconds };
		simulate_run(&now, times[leader], leader, &pair);
		simulate_run(&now, times[!leader] * (1 - machine->warming), !leader, &pair);
		elapsed += pair.seconds[0] + pair.seconds[1];
		assert_true(series_add(&series, &pair));
	}
	series_judge(&series, &result);
	return result;
}

struct tally {
	size_t missed, faster;
};

static struct tally run_trials(const struct machine *machine, double seconds, double speedup)
{
	struct tally tally = { 0 };

	for (uint64_t trial = 1; trial <= TRIALS; trial++) {
		const struct race_result result = simulate(
			machine, seconds, speedup, (struct series){ .seed = mix_u64(trial) });
		tally.missed += speedup < result.low || speedup > result.high;
		tally.faster += result.verdict == VERDICT_FASTER;
	}
	return tally;
}

static void the_interval_holds_the_truth_however_the_race_ends(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(machines); i++) {
		assert_in_range(run_trials(&machines[i], 0.05, 1).missed, 0, TRIALS / 20);
		assert_in_range(run_trials(&machines[i], 0.5, 1.25).missed, 0, TRIALS / 20);
		assert_in_range(run_trials(&machines[i], 60, 1).missed, 0, TRIALS / 20);
	}
}

static void a_difference_of_three_percent_is_found(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(machines); i++)
		assert_in_range(run_trials(&machines[i], 0.05, 1.03).faster, TRIALS * 95 / 100,
		                TRIALS);
}

static void a_race_ends_by_precision_or_by_time(void **state)
{
	const struct machine calm = { .jitter = 0.001 }, wild = { .jitter = 0.5 };
	struct race_result result = simulate(&calm, 0.1, 0.5, (struct series){ 0 });

	(void)state;
	assert_true(result.is_narrow && result.verdict == VERDICT_SLOWER);
	assert_int_equal(result.pairs, 12);
	assert_float_equal(result.seconds[0], 0.05, 0.001);
	assert_int_equal(simulate(&calm, 600, 1, (struct series){ 0 }).pairs, 6);
	result = simulate(&wild, 0.001, 1, (struct series){ 0 });
	assert_false(result.is_narrow);
	assert_true(result.pairs == 600 || result.pairs == 1800);
	assert_true(simulate(&wild, 0.001, 1, (struct series){ .max_seconds = 3 }).pairs > 1000);
	assert_true(simulate(&wild, 0.001, 1, (struct series){ .precision = 0.2 }).is_narrow);
}

static void only_a_doubtful_race_gets_more_time(void **state)
{
	const struct machine coarse = { .jitter = 0.13 };
	size_t extended = 0;

	(void)state;
	// At the usual time, the interval reaches about as far as this difference.
	assert_in_range(run_trials(&coarse, 0.06, 1.03).faster, TRIALS * 85 / 100, TRIALS);
	assert_in_range(run_trials(&coarse, 0.06, 1).missed, 0, TRIALS / 20);
	for (uint64_t seed = 1; seed <= 20; seed++)
		extended +=
			simulate(&coarse, 0.06, 1.2, (struct series){ .seed = seed }).pairs > 250;
	assert_int_equal(extended, 0);
}

static void a_tiny_lasting_bias_is_no_difference(void **state)
{
	const struct race_result result =
		simulate(&(struct machine){ 0 }, 0.1, 1.004, (struct series){ 0 });

	(void)state;
	assert_int_equal(result.verdict, VERDICT_NO_DIFFERENCE);
}

static void each_command_leads_half_of_every_block_in_any_order(void **state)
{
	AUTO(series_free) struct series series = { 0 };
	uint64_t seen = 0;

	(void)state;
	for (int block = 0; block < 200; block++) {
		unsigned order = 0;
		for (int i = 0; i < 6; i++) {
			order = 2 * order + (unsigned)series_choose_leader(&series);
			assert_true(series_add(&series, &(struct pair){ 0 }));
		}
		assert_int_equal(__builtin_popcount(order), 3);
		seen |= UINT64_C(1) << order;
	}
	assert_int_equal(__builtin_popcountll(seen), 20);
}

// Tables of the signed-rank test leave out 8 means at each end for ten values at 95%.
static void the_estimate_agrees_with_a_list_of_all_means(void **state)
{
	double values[10], means[55];
	uint64_t seed = 1;
	size_t len = 0;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(values); i++) {
		values[i] = normal(&seed);
		for (size_t j = 0; j <= i; j++)
			means[len++] = (values[i] + values[j]) / 2;
	}
	const struct estimate estimate = ranks_centre(values, ARRAY_LEN(values), 1.96);
	const double median = ranks_median(means, len);
	assert_float_equal(estimate.value, median, 1e-6);
	// The normal approximation keeps one more.
	assert_float_equal(estimate.low, means[7], 1e-6);
	assert_float_equal(estimate.high, means[len - 1 - 7], 1e-6);
}

static struct race_result result_of(double speedup, double low, double high, enum verdict verdict)
{
	return (struct race_result){ speedup,           low,        high, 0.95, verdict,
		                     .is_narrow = true, .pairs = 12 };
}

static void noise_neither_passes_nor_fails_a_gate(void **state)
{
	const struct race_result lucky = result_of(1.1, 0.9, 1.3, VERDICT_NO_DIFFERENCE);
	const struct race_result unlucky = result_of(0.9, 0.7, 1.1, VERDICT_NO_DIFFERENCE);
	const struct race_result slower = result_of(0.97, 0.96, 0.98, VERDICT_SLOWER);

	(void)state;
	assert_false(race_reaches(&lucky, 1.01));
	assert_true(race_reaches(&unlucky, 1));
	assert_false(race_reaches(&slower, 1));
	assert_true(race_reaches(&slower, 0.95));
}

static void assert_reads(struct race_result result, const char *expected)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	race_describe(&result, &out);
	buffer_char(&out, '\0');
	assert_string_equal(out.data, expected);
}

static void the_description_shows_what_the_verdict_rests_on(void **state)
{
	struct race_result result = result_of(1.24, 1.22, 1.26, VERDICT_FASTER);

	(void)state;
	result.has_fixed_placement = true;
	assert_reads(result, "1.24x (95% interval 1.22x to 1.26x, 12 pairs of runs)");
	result = result_of(1.012, 1.002, 1.022, VERDICT_FASTER);
	assert_reads(result, "1.012x (95% interval 1.002x to 1.022x, 12 pairs of runs)");
	result.has_fixed_placement = true;
	assert_reads(result, "1.012x (95% interval 1.002x to 1.022x, 12 pairs of runs; in tmpfs, "
	                     "even copies of one program can differ this much)");
	result = result_of(1.1, 0.9, 1.3, VERDICT_NO_DIFFERENCE);
	result.is_narrow = false;
	assert_reads(result, "none (95% interval 0.90x to 1.30x, 12 pairs of runs; time ran out "
	                     "before it was narrow)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_interval_holds_the_truth_however_the_race_ends),
		cmocka_unit_test(a_difference_of_three_percent_is_found),
		cmocka_unit_test(a_race_ends_by_precision_or_by_time),
		cmocka_unit_test(only_a_doubtful_race_gets_more_time),
		cmocka_unit_test(a_tiny_lasting_bias_is_no_difference),
		cmocka_unit_test(each_command_leads_half_of_every_block_in_any_order),
		cmocka_unit_test(the_estimate_agrees_with_a_list_of_all_means),
		cmocka_unit_test(noise_neither_passes_nor_fails_a_gate),
		cmocka_unit_test(the_description_shows_what_the_verdict_rests_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
