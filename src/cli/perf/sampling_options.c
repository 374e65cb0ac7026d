#include "cli/perf/sampling_options.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>

#define MAX_SECONDS 1e9

// The frequency is a prime, so as not to fall into step with the program.
static struct session_options session = { .frequency = 997, .trace_overhead = 3 };
static uint64_t pid;
static double duration;

struct option sampling_options[] = {
	{ "pid", "p", "N", .number = &pid, .min = 1, .max = INT_MAX,
	  .help = "Sample a running process instead of a command" },
	{ "duration", .argument = "SECONDS", .real = &duration,
	  .help = "For that long (until it ends, or Ctrl-C)" },
	{ "frequency", "F", "HZ", .number = &session.frequency, .min = 1, .max = 100000,
	  .help = "Samples in a second of processor time (997)" },
	{ "trace-overhead", .argument = "PERCENT", .number = &session.trace_overhead, .max = 100,
	  .help = "Time to spend on traces; 0 never pauses a thread (3)" },
	{ "perf-data", .argument = "FILE", .text = &session.perf_data,
	  .help = "Also keep the recording, for convert and blocks" },
	{ 0 },
};

struct pgokit_error *sampling_options_get(bool has_command, struct sampling_request *out)
{
	if (has_command == (pid != 0))
		return error_new(ERROR_USAGE,
		                 "give either a command or --pid; see 'pgokit record --help'");
	if (option_is_given(sampling_options, "duration") && has_command)
		return error_new(ERROR_USAGE,
		                 "--duration goes with --pid; a command is sampled until it ends");
	if (option_is_given(sampling_options, "duration") &&
	    !(duration > 0 && duration <= MAX_SECONDS))
		return error_new(ERROR_USAGE,
		                 "--duration expects more than 0 seconds, and at most %.0f",
		                 MAX_SECONDS);
	if (pid && kill((pid_t)pid, 0) != 0 && errno == ESRCH)
		return error_new(ERROR_USAGE, "there is no process %d", (int)pid);
	if (session.perf_data && strcmp(session.perf_data, "-") == 0)
		return error_new(ERROR_USAGE, "--perf-data expects a file, not -");
	session.pid = (pid_t)pid;
	*out = (struct sampling_request){ session, duration };
	return NULL;
}

pid_t sampling_request_only_process(const struct sampling_request *request)
{
	return request->session.pid;
}
