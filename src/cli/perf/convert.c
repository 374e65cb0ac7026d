#include "cli/common/target_release.h"
#include "cli/perf/commands.h"
#include "cli/perf/profile_output.h"
#include "perf/data/data_file.h"

static const struct command_syntax syntax = {
	.usage = "convert PERF_DATA [--binary=FILE...] -o PROFILE",
	.summary = "Turns a recording by perf, with or without branch stacks, into a profile for\n"
		   "clang -fprofile-sample-use. PERF_DATA may be - for stdin.",
	.examples = "  perf record -e cpu-clock:u -F 10000 ./app\n"
		    "  pgokit convert perf.data --binary=app -o app.prof",
	.groups = (const struct option_group[]){ { "Input", binary_options },
	                                         { "Output", profile_output_options },
	                                         { NULL, target_release_options },
	                                         { 0 } },
};

struct pgokit_error *convert_command(int argc, char **argv)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(program_list_free) struct program_list programs = { 0 };
	AUTO(collector_free) struct collector collector = { 0 };
	struct pgokit_error *err;

	if ((err = options_parse(&syntax, argc, argv, &line)) || line.is_answered)
		return err;
	if (line.operands.len != 1)
		return error_new(ERROR_USAGE, "name one recording, and add profiles up with "
		                              "'pgokit merge'; see 'pgokit convert --help'");
	if ((err = profile_output_check("convert", line.operands.items[0], false, NULL)) ||
	    (err = profile_output_open(NULL, &programs, &collector)) ||
	    (err = profile_output_read(&programs)) ||
	    (err = perf_data_read(line.operands.items[0], &collector)))
		return err;
	return profile_output_write(&programs, &collector);
}
