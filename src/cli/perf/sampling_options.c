#include "cli/perf/sampling_options.h"

#include <limits.h>

#define MAX_SECONDS 1e9
#define DEFAULT_ALLOWANCE_NS 50e6
// Each trace delays the requests that a service has in hand. For its 99th percentile of latency to
// stay put, these must be few, however cheap traces are.
#define SERVICE_TRACES_PER_PERCENT 3
#define LOWEST_OVERHEAD 0.5

static struct {
	struct text_list pids, cgroups;
	double duration, overhead;
	uint64_t frequency, trace_overhead;
	const char *perf_data;
} given = { .overhead = 5, .trace_overhead = 3 };

struct option sampling_options[] = {
	{ "pid", "p", "N", .list = &given.pids,
	  .help = "Sample a running process and its descendants; may be repeated" },
	{ "cgroup", .argument = "PATH", .list = &given.cgroups,
	  .help = "Sample a container or a systemd unit; may be repeated" },
	{ "duration", .argument = "SECONDS", .real = &given.duration,
	  .help = "For that long (until they end, or Ctrl-C)" },
	{ "overhead", .argument = "PERCENT", .real = &given.overhead,
	  .help = "The most processor time that recording may add (5)" },
	{ "frequency", "F", "HZ", .number = &given.frequency, .min = 1, .max = 100000,
	  .help = "Samples in a second of processor time (to fit --overhead)" },
	{ "trace-overhead", .argument = "PERCENT", .number = &given.trace_overhead, .max = 100,
	  .help = "Time to spend on traces; 0 takes none (to fit --overhead)" },
	{ "perf-data", .argument = "FILE", .text = &given.perf_data,
	  .help = "Also keep the recording, for convert, blocks and BOLT" },
	{ 0 },
};

static bool is_given(const char *name)
{
	return option_is_given(sampling_options, name);
}

static struct pgokit_error *check(bool has_command)
{
	if (has_command == (given.pids.len || given.cgroups.len))
		return error_new(
			ERROR_USAGE,
			"give either a command, or --pid or --cgroup; see 'pgokit record --help'");
	if (is_given("duration") && has_command)
		return error_new(ERROR_USAGE, "--duration goes with --pid or --cgroup; a command "
		                              "is sampled until it ends");
	if (is_given("duration") && !(given.duration > 0 && given.duration <= MAX_SECONDS))
		return error_new(ERROR_USAGE,
		                 "--duration expects more than 0 seconds, and at most %.0f",
		                 MAX_SECONDS);
	if (given.overhead < LOWEST_OVERHEAD || given.overhead > 100)
		return error_new(ERROR_USAGE,
		                 "--overhead expects a percentage from %g to 100, found %g",
		                 LOWEST_OVERHEAD, given.overhead);
	if (given.perf_data && strcmp(given.perf_data, "-") == 0)
		return error_new(ERROR_USAGE, "--perf-data expects a file, not -");
	return NULL;
}

// A user who sets the rates gets them, unless --overhead is given too.
static struct budget_limits get_limits(bool has_command)
{
	bool is_bounded =
		is_given("overhead") || !(is_given("frequency") || is_given("trace-overhead"));
	bool limits_traces = is_given("trace-overhead") || !is_bounded;

	return (struct budget_limits){
		.whole = is_bounded ? given.overhead / 100 : 0,
		.traces = limits_traces ? (double)given.trace_overhead / 100 : 0,
		.allowance = is_given("overhead") ? 0 : DEFAULT_ALLOWANCE_NS,
		.trace_rate = is_bounded && !has_command
		                      ? SERVICE_TRACES_PER_PERCENT * given.overhead
		                      : 0,
		.frequency = given.frequency,
		.wants_traces = given.trace_overhead > 0
	};
}

static struct pgokit_error *get_targets(struct targets *out)
{
	struct pgokit_error *err;
	uint64_t pid;

	FOR_EACH(word, &given.pids) {
		if (!str_to_u64(str_from(*word), 0, &pid) || !pid || pid > INT_MAX)
			return error_new(ERROR_USAGE,
			                 "--pid expects a number from 1 to %d, found '%s'", INT_MAX,
			                 *word);
		if ((err = targets_add_process(out, (pid_t)pid)))
			return err;
	}
	FOR_EACH(path, &given.cgroups)
		if ((err = targets_add_cgroup(out, *path)))
			return err;
	return NULL;
}

struct pgokit_error *sampling_options_get(bool has_command, struct sampling_request *out)
{
	struct pgokit_error *err = check(has_command);

	if (err)
		return err;
	out->session.limits = get_limits(has_command);
	out->session.perf_data = given.perf_data;
	out->duration = given.duration;
	return get_targets(&out->session.targets);
}

pid_t sampling_request_only_process(const struct sampling_request *request)
{
	const struct targets *targets = &request->session.targets;

	return targets->roots.len == 1 && !targets->cgroups.len ? targets->roots.items[0] : 0;
}

void sampling_request_free(struct sampling_request *request)
{
	targets_free(&request->session.targets);
}
