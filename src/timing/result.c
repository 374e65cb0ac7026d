// The result of a race as a gate, as text and as JSON.
#include <math.h>

#include "timing/race.h"

enum {
	FEWEST_DECIMALS = 2,
	MOST_DECIMALS = 6,
};

// Fixed pages have made copies of one program differ by 6%.
static const double largest_placement_bias = 0.1;

bool race_reaches(const struct race_result *result, double speedup)
{
	return (result->verdict == VERDICT_NO_DIFFERENCE ? 1 : result->speedup) >= speedup;
}

// There are enough decimals to tell the ends of the interval apart, and also to tell them from 1 if
// the verdict rests on that.
static int decimals_for(const struct race_result *result)
{
	double smallest = fmin(result->high - result->low, result->low);
	int decimals = FEWEST_DECIMALS;

	if (result->verdict != VERDICT_NO_DIFFERENCE)
		smallest = fmin(smallest, 2 * fmin(fabs(result->low - 1), fabs(result->high - 1)));
	while (decimals < MOST_DECIMALS && smallest < pow(10, -decimals))
		decimals++;
	return decimals;
}

void race_describe(const struct race_result *result, struct buffer *out)
{
	const int decimals = decimals_for(result);

	if (result->verdict == VERDICT_NO_DIFFERENCE)
		buffer_text(out, "none");
	else
		buffer_printf(out, "%.*fx", decimals, result->speedup);
	buffer_printf(out, " (%.0f%% interval %.*fx to %.*fx, %zu pairs of runs",
	              100 * result->confidence, decimals, result->low, decimals, result->high,
	              result->pairs);
	if (!result->is_narrow)
		buffer_text(out, "; time ran out before it was narrow");
	if (result->has_fixed_placement && result->verdict != VERDICT_NO_DIFFERENCE &&
	    fabs(log(result->speedup)) < largest_placement_bias)
		buffer_text(out, "; in tmpfs, even copies of one program can differ this much");
	buffer_char(out, ')');
}

static void write_real(struct json_writer *json, const char *key, double value)
{
	buffer_printf(json_value(json, key), "%.6g", value);
}

static void write_both(struct json_writer *json, const char *key, const double values[2])
{
	json_begin(json, key, '[');
	write_real(json, NULL, values[0]);
	write_real(json, NULL, values[1]);
	json_end(json, ']');
}

void race_write_json(const struct race_result *result, struct json_writer *json)
{
	static const char *const verdicts[] = {
		[VERDICT_NO_DIFFERENCE] = "none",
		[VERDICT_FASTER] = "faster",
		[VERDICT_SLOWER] = "slower",
	};

	write_real(json, "speedup", result->speedup);
	write_real(json, "speedup_low", result->low);
	write_real(json, "speedup_high", result->high);
	write_real(json, "confidence", result->confidence);
	json_string(json, "verdict", str_from(verdicts[result->verdict]));
	json_bool(json, "reached_precision", result->is_narrow);
	json_number(json, "pairs", result->pairs);
	write_both(json, "seconds", result->seconds);
	write_both(json, "cpu_seconds", result->cpu_seconds);
}
