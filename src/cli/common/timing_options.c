#include "cli/common/timing_options.h"

#include "cli/common/messages.h"

static struct {
	double percent, max_seconds, least_speedup;
} given;

struct option timing_options[] = {
	{ "precision", .argument = "PERCENT", .real = &given.percent,
	  .help = "Stop once the speed-up is known this closely (1.5)" },
	{ "max-time", .argument = "SECONDS", .real = &given.max_seconds,
	  .help = "Or after this long, but at least 6 pairs of runs (30 to 90)" },
	{ "fail-under-speedup", .argument = "X", .real = &given.least_speedup,
	  .help = "Exit with 2 if the speed-up is below X, such as 1.05" },
	{ 0 },
};

static void show_progress(void *context, size_t pairs, double seconds)
{
	(void)context;
	print_progress_line("Timing: %zu pairs of runs in %.0f s", pairs, seconds);
}

struct pgokit_error *timing_options_get(struct race_options *out)
{
	for (const struct option *option = timing_options; option->name; option++)
		if (option->is_given && *option->real <= 0)
			return error_new(ERROR_USAGE, "--%s expects a number above 0",
			                 option->name);
	if (given.percent > 0 && given.percent <= 100 * RACE_SYSTEMATIC_ERROR)
		return error_new(ERROR_USAGE,
		                 "--precision must be above %g, which is allowed for biases that "
		                 "more runs do not remove",
		                 100 * RACE_SYSTEMATIC_ERROR);
	*out = (struct race_options){ .precision = given.percent / 100,
		                      .max_seconds = given.max_seconds,
		                      .progress = show_progress };
	return NULL;
}

bool timing_options_have_gate(void)
{
	return given.least_speedup > 0;
}

struct pgokit_error *timing_options_check_gate(const struct race_result *result)
{
	if (race_reaches(result, given.least_speedup))
		return NULL;
	if (result->verdict == VERDICT_NO_DIFFERENCE)
		return error_new(
			ERROR_INVALID,
			"the difference is within the noise, but --fail-under-speedup is %g",
			given.least_speedup);
	return error_new(ERROR_INVALID, "the speed-up is %g, but --fail-under-speedup is %g",
	                 result->speedup, given.least_speedup);
}
