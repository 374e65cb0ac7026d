#include "timing/race.h"

#include "base/clock.h"
#include "process/supervise.h"
#include "timing/placement.h"
#include "timing/series.h"

#define PADDING_PREFIX "PGOKIT_PADDING="

enum {
	MAX_PADDING = 4096,
	SHOWN_ERROR_LINES = 5,
};

struct race {
	const struct contender *contenders;
	const struct race_options *options;
	struct series series;
	struct placement placement;
	struct race_result *result;
	double start;
};

// The sizes of the arguments and the environment decide where the stack starts, which can change a
// program's speed. A variable of random length turns that bias into noise. `errors` may be NULL.
static struct pgokit_error *run_once(struct race *race, size_t side, struct supervision supervision,
                                     struct buffer *errors, struct run_outcome *out)
{
	char padding[sizeof(PADDING_PREFIX) + MAX_PADDING] = PADDING_PREFIX;
	const struct process_options options = {
		.environment = (const char *[]){ padding, NULL },
		.input = "/dev/null",
		.output.path = "/dev/null",
		.errors = { .path = errors ? NULL : "/dev/null", .capture = errors },
	};

	memset(padding + strlen(padding), 'x', series_random_below(&race->series, MAX_PADDING));
	if (race->options->progress)
		race->options->progress(race->options->context, race->series.pairs.len,
		                        clock_seconds() - race->start);
	supervision.leftovers = LEFTOVERS_ENDED;
	struct pgokit_error *err =
		process_supervise(race->contenders[side].command, &options, &supervision, out);
	race->result->ended_leftovers[side] += out->ended_leftovers;
	return error_prefix(err, "%s: ", race->contenders[side].name);
}

static struct pgokit_error *wrong_status(const char *name, int status, int expected)
{
	struct pgokit_error *err =
		error_new(ERROR_INVALID, "%s exited with status %d", name, status);

	if (status > STATUS_SIGNAL && status < STATUS_SIGNAL + SIGRTMIN)
		err = error_suffix(err, " (%s)", strsignal(status - STATUS_SIGNAL));
	return expected ? error_suffix(err, " instead of %d", expected) : err;
}

static struct str last_lines(struct str text)
{
	struct str before, line;

	while (text.len && text.data[text.len - 1] == '\n')
		text.len--;
	before = text;
	for (int i = 0; i < SHOWN_ERROR_LINES; i++)
		if (!str_split_last(before, '\n', &before, &line))
			return text;
	return str_skip(text, before.len + 1);
}

// The first run fills the caches, and does not count. A command that cannot work fails here, so
// this run keeps its messages.
static struct pgokit_error *warm_up(struct race *race, size_t side)
{
	const struct contender *contender = &race->contenders[side];
	AUTO(buffer_free) struct buffer errors = { 0 };
	struct run_outcome outcome;
	struct pgokit_error *err =
		run_once(race, side, placement_watch(&race->placement, side, contender->command),
	                 &errors, &outcome);

	race->result->statuses[side] = outcome.status;
	if (err || contender->status == STATUS_OF_FIRST_RUN || outcome.status == contender->status)
		return err;
	const struct str said = last_lines(buffer_contents(&errors));
	err = wrong_status(contender->name, outcome.status, contender->status);
	return said.len ? error_suffix(err, ", after printing:\n%.*s", STR_ARGS(said)) : err;
}

static struct pgokit_error *run_pair(struct race *race)
{
	const size_t leader = series_choose_leader(&race->series);
	struct run_outcome outcome;
	struct pgokit_error *err;
	struct pair pair;

	placement_renew(&race->placement, clock_seconds() - race->start,
	                series_random_below(&race->series, 2));
	for (size_t turn = 0; turn < 2; turn++) {
		const size_t side = leader ^ turn;
		const int expected = race->result->statuses[side];
		if ((err = run_once(race, side, (struct supervision){ 0 }, NULL, &outcome)))
			return err;
		if (outcome.status != expected)
			return error_suffix(
				wrong_status(race->contenders[side].name, outcome.status, expected),
				" on run %zu; a command must be repeatable to be timed",
				race->series.pairs.len + 2);
		pair.seconds[side] = outcome.seconds;
		pair.cpu_seconds[side] = outcome.cpu_seconds;
	}
	return series_add(&race->series, &pair) ? NULL : error_no_memory();
}

struct pgokit_error *race_run(const struct contender contenders[2],
                              const struct race_options *options, struct race_result *out)
{
	struct race race = {
		.contenders = contenders,
		.options = options,
		.series = { .precision = options->precision,
		            .max_seconds = options->max_seconds,
		            .seed = clock_now() },
		.result = out,
		.start = clock_seconds(),
	};
	struct pgokit_error *err = NULL;

	*out = (struct race_result){ 0 };
	for (size_t side = 0; side < 2 && !err; side++)
		err = warm_up(&race, side);
	while (!err && !series_is_complete(&race.series, clock_seconds() - race.start))
		err = run_pair(&race);
	if (!err)
		series_judge(&race.series, out);
	out->has_fixed_placement = race.placement.is_fixed;
	placement_free(&race.placement);
	series_free(&race.series);
	return err;
}
