#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "cli/common/messages.h"
#include "cli/common/target_release.h"
#include "cli/perf/commands.h"
#include "cli/perf/print_flags.h"
#include "cli/perf/profile_output.h"
#include "cli/perf/watch.h"
#include "process/find.h"
#include "process/process.h"

static const struct command_syntax syntax = {
	.usage = "record [OPTION...] -o PROFILE -- COMMAND...\n"
		 "       pgokit record [OPTION...] --perf-data=FILE -- COMMAND...\n"
		 "       pgokit record [OPTION...] -o PROFILE --pid=N... --duration=SECONDS\n"
		 "       pgokit record [OPTION...] -o PROFILE --cgroup=PATH --duration=SECONDS",
	.summary =
		"Samples a program, and writes a profile for clang -fprofile-sample-use. It needs\n"
		"neither perf, nor root, nor branch-record hardware.",
	.examples = "  clang -O2 $(pgokit record --print-cflags) app.c -o app\n"
		    "  pgokit record -o app.prof -- ./app input\n"
		    "  clang -O2 $(pgokit record --print-cflags) -fprofile-sample-use=app.prof "
		    "app.c -o app\n"
		    "  pgokit record -o tests.prof -- make check",
	.groups = (const struct option_group[]){ { "Building", print_flags_options },
	                                         { "Sampling", sampling_options },
	                                         { "Input", binary_options },
	                                         { "Output", profile_output_options },
	                                         { NULL, target_release_options },
	                                         { 0 } },
	.stops_at_operand = true,
};

static struct pgokit_error *report_saved(struct collector *collector, const char *saved)
{
	AUTO(buffer_free) struct buffer report = { 0 };
	struct pgokit_error *err = collector_finish(collector, &printed_warnings);

	if (err)
		return err;
	if (!collector->files.samples && !collector->files.traces)
		warning(&printed_warnings, "no samples were taken; record for longer");
	buffer_printf(&report,
	              "Saved:       %" PRIu64 " samples and %" PRIu64
	              " branch traces in %s; %" PRIu64 " lost\n",
	              collector->files.samples, collector->files.traces, saved, collector->lost);
	if (!report.failed)
		print_text(buffer_contents(&report));
	return buffer_error(&report);
}

// `path` is the program to profile without --binary, or NULL. A recording that is saved is worth
// making even if it is known to give no profile, since BOLT needs no debug information.
static struct pgokit_error *record(const struct text_list *command,
                                   const struct sampling_request *request, const char *path,
                                   int *status)
{
	AUTO(program_list_free) struct program_list programs = { 0 };
	AUTO(collector_free) struct collector collector = { .files.is_live = true };
	const char *saved = request->session.perf_data;
	struct pgokit_error *err, *obstacle = NULL;

	if (profile_output_is_wanted()) {
		if ((err = profile_output_open(path, &programs, &collector)))
			return err;
		if ((obstacle = profile_output_read(&programs)) && !saved)
			return obstacle;
	}
	if (obstacle)
		warning(&printed_warnings, "only the recording will be saved: %s",
		        obstacle->message);
	if ((err = watch_and_record(command, request, &collector, status))) {
		error_free(obstacle);
		return err;
	}
	if (!profile_output_is_wanted())
		return report_saved(&collector, saved);
	err = obstacle ? obstacle : profile_output_write(&programs, &collector);
	return saved ? error_prefix(err,
	                            "the recording is saved in %s, but a profile is not: ", saved)
	             : err;
}

struct pgokit_error *record_command(int argc, char **argv, int *status)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(sampling_request_free) struct sampling_request request = { 0 };
	struct pgokit_error *err;

	if ((err = options_parse(&syntax, argc, argv, &line)) || line.is_answered)
		return err;
	if (print_flags_is_asked())
		return print_flags(argc);
	bool has_command = line.operands.len;
	if ((err = sampling_options_get(has_command, &request)))
		return err;
	pid_t only = sampling_request_only_process(&request);
	AUTO_FREE char *path = has_command ? find_program(line.operands.items[0])
	                       : only      ? find_program_of_process(only)
	                                   : NULL;
	if (has_command && (!path || access(path, F_OK) != 0)) {
		*status = STATUS_NOT_FOUND;
		return error_system(ENOENT, "cannot run %s", line.operands.items[0]);
	}
	const char *saved = request.session.perf_data;
	if ((err = profile_output_check("record", saved, saved != NULL, path)))
		return err;
	if (has_command && profile_output_takes_stdout())
		return error_new(ERROR_USAGE,
		                 "standard output is the command's; name a file for the profile");
	return record(&line.operands, &request, path, status);
}
