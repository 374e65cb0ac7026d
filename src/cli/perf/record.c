#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/io/output.h"
#include "cli/common/target_release.h"
#include "cli/perf/commands.h"
#include "cli/perf/profile_output.h"
#include "cli/perf/watch.h"
#include "perf/trace/thread_state.h"
#include "process/find.h"
#include "process/process.h"

#define MAX_SECONDS 1e9

// By itself, clang enables cost-benefit inlining only for instrumentation profiles. -Xclang avoids
// the warning of an unused argument that -mllvm gives when linking.
#define INLINING_FLAGS "-Xclang -mllvm -Xclang -inline-enable-cost-benefit-analysis"

// The frequency is a prime, so as not to fall into step with the program.
static struct session_options session = { .frequency = 997, .trace_overhead = 3 };
static uint64_t pid;
static double duration;
static bool print_flags;

static struct option record_options[] = {
	{ "print-cflags", .flag = &print_flags,
	  .help = "Print the flags for the sampled and the optimised build" },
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

static const struct command_syntax syntax = {
	.usage = "record [OPTION...] -o PROFILE -- COMMAND...\n"
		 "       pgokit record [OPTION...] -o PROFILE --pid=N --duration=SECONDS",
	.summary =
		"Samples a program, and writes a profile for clang -fprofile-sample-use. It needs\n"
		"neither perf, nor root, nor branch-record hardware.",
	.examples = "  clang -O2 $(pgokit record --print-cflags) app.c -o app\n"
		    "  pgokit record -o app.prof -- ./app input\n"
		    "  clang -O2 $(pgokit record --print-cflags) -fprofile-sample-use=app.prof "
		    "app.c -o app",
	.groups = (const struct option_group[]){ { "Sampling", record_options },
	                                         { "Input", binary_options },
	                                         { "Output", profile_output_options },
	                                         { NULL, target_release_options },
	                                         { 0 } },
	.stops_at_operand = true,
};

static struct pgokit_error *print_compiler_flags(int word_count)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	if (word_count > 1)
		return error_new(ERROR_USAGE, "--print-cflags takes no other arguments");
	buffer_printf(&out, "%s " INLINING_FLAGS "\n", clang_sampling_flags(THREAD_STATE_IS_KNOWN));
	return output_write("-", &out);
}

static struct pgokit_error *check_options(bool has_command)
{
	if (has_command == (pid != 0))
		return error_new(ERROR_USAGE,
		                 "give either a command or --pid; see 'pgokit record --help'");
	if (option_is_given(record_options, "duration") && has_command)
		return error_new(ERROR_USAGE,
		                 "--duration goes with --pid; a command is sampled until it ends");
	if (option_is_given(record_options, "duration") &&
	    !(duration > 0 && duration <= MAX_SECONDS))
		return error_new(ERROR_USAGE,
		                 "--duration expects more than 0 seconds, and at most %.0f",
		                 MAX_SECONDS);
	if (pid && kill((pid_t)pid, 0) != 0 && errno == ESRCH)
		return error_new(ERROR_USAGE, "there is no process %d", (int)pid);
	if (session.perf_data && strcmp(session.perf_data, "-") == 0)
		return error_new(ERROR_USAGE, "--perf-data expects a file, not -");
	return NULL;
}

struct pgokit_error *record_command(int argc, char **argv, int *status)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(program_free) struct program program = { 0 };
	AUTO(collector_free) struct collector collector = { 0 };
	struct pgokit_error *err;

	if ((err = options_parse(&syntax, argc, argv, &line)) || line.is_answered)
		return err;
	if (print_flags)
		return print_compiler_flags(argc);
	if ((err = check_options(line.operands.len)))
		return err;
	session.pid = (pid_t)pid;
	AUTO_FREE char *path =
		pid ? find_program_of_process(session.pid) : find_program(line.operands.items[0]);
	if (!pid && (!path || access(path, F_OK) != 0)) {
		*status = STATUS_NOT_FOUND;
		return error_system(ENOENT, "cannot run %s", line.operands.items[0]);
	}
	if ((err = profile_output_check("record", session.perf_data, path)) ||
	    (err = profile_output_open_program(&program, path)))
		return err;
	if (!pid && profile_output_takes_stdout())
		return error_new(ERROR_USAGE,
		                 "standard output is the command's; name a file for the profile");
	collector.files.binary = program.binary;
	if ((err = watch_and_record(&line.operands, duration, session, &collector, status)))
		return err;
	return profile_output_write(&program, &collector);
}
