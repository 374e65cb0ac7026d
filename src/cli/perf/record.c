#include <errno.h>
#include <unistd.h>

#include "cli/common/target_release.h"
#include "cli/perf/commands.h"
#include "cli/perf/print_flags.h"
#include "cli/perf/profile_output.h"
#include "cli/perf/watch.h"
#include "process/find.h"
#include "process/process.h"

static const struct command_syntax syntax = {
	.usage = "record [OPTION...] -o PROFILE -- COMMAND...\n"
		 "       pgokit record [OPTION...] -o PROFILE --pid=N... --duration=SECONDS\n"
		 "       pgokit record [OPTION...] -o PROFILE --cgroup=PATH --duration=SECONDS",
	.summary =
		"Samples a program, and writes a profile for clang -fprofile-sample-use. It needs\n"
		"neither perf, nor root, nor branch-record hardware.",
	.examples = "  clang -O2 $(pgokit record --print-cflags) app.c -o app\n"
		    "  pgokit record -o app.prof -- ./app input\n"
		    "  clang -O2 $(pgokit record --print-cflags) -fprofile-sample-use=app.prof "
		    "app.c -o app",
	.groups = (const struct option_group[]){ { "Building", print_flags_options },
	                                         { "Sampling", sampling_options },
	                                         { "Input", binary_options },
	                                         { "Output", profile_output_options },
	                                         { NULL, target_release_options },
	                                         { 0 } },
	.stops_at_operand = true,
};

struct pgokit_error *record_command(int argc, char **argv, int *status)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(program_free) struct program program = { 0 };
	AUTO(collector_free) struct collector collector = { 0 };
	struct sampling_request request;
	struct pgokit_error *err;

	if ((err = options_parse(&syntax, argc, argv, &line)) || line.is_answered)
		return err;
	if (print_flags_is_asked())
		return print_flags(argc);
	bool has_command = line.operands.len;
	if ((err = sampling_options_get(has_command, &request)))
		return err;
	AUTO_FREE char *path =
		has_command ? find_program(line.operands.items[0])
			    : find_program_of_process(sampling_request_only_process(&request));
	if (has_command && (!path || access(path, F_OK) != 0)) {
		*status = STATUS_NOT_FOUND;
		return error_system(ENOENT, "cannot run %s", line.operands.items[0]);
	}
	if ((err = profile_output_check("record", request.session.perf_data, path)) ||
	    (err = profile_output_open_program(&program, path)))
		return err;
	if (has_command && profile_output_takes_stdout())
		return error_new(ERROR_USAGE,
		                 "standard output is the command's; name a file for the profile");
	if ((err = mapped_files_want(&collector.files, program.binary)) ||
	    (err = watch_and_record(&line.operands, &request, &collector, status)))
		return err;
	return profile_output_write(&program, &collector);
}
