#include "cli/apply/apply_options.h"
#include "cli/apply/commands.h"
#include "cli/apply/profile_options.h"
#include "cli/common/messages.h"
#include "cli/common/read_options.h"
#include "launcher/launcher.h"
#include "process/signals.h"

static const struct command_syntax syntax = {
	.usage = "cc -p PROFILE [OPTION...] CLANG [ARGUMENT...]",
	.summary =
		"Runs clang 19 to 23, and applies the profiles to each file that it compiles. Any\n"
		"other use of the compiler is passed through.",
	.examples = "  make CC=\"pgokit cc -p $PWD/app.profdata clang\"\n"
		    "  cmake -DCMAKE_C_COMPILER_LAUNCHER=\"pgokit;cc;-p;$PWD/app.profdata\" ...",
	.groups =
		(const struct option_group[]){
			{ "Options", profile_options },
			{ NULL, value_options },
			{ NULL, static_data_options },
			{ "Sample profiles", sample_options },
			{ NULL, sample_read_options },
			{ "Raw files that need their program", program_options },
			{ NULL, correlation_options },
			{ 0 },
		},
	.stops_at_operand = true,
};

bool cc_takes_value(struct str name)
{
	return option_takes_value(&syntax, name);
}

// Leaves `*status` negative if the command compiles nothing, and should run as it is.
static struct pgokit_error *build(const struct text_list *command, const char *folder, int *status)
{
	AUTO(dry_run_free) struct dry_run dry_run = { 0 };
	AUTO(profile_set_free) struct profile_set profiles = { 0 };
	struct apply_settings settings;
	const struct launcher launcher = { &profiles, &settings, { folder, &standard_console } };
	const struct text_list *compilation;
	struct pgokit_error *err;

	*status = -1;
	if ((err = launcher_inspect(command, &launcher.workspace, &dry_run, &compilation)) ||
	    !compilation)
		return err;
	*status = 0;
	if ((err = apply_options_load(compilation_warnings(compilation, &standard_console),
	                              &profiles, &settings)))
		return err;
	return launcher_run(&launcher, command, &dry_run, status);
}

struct pgokit_error *cc_command(int argc, char **argv)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO_FREE char *folder = NULL;
	const struct text_list *command = &line.operands;
	struct pgokit_error *err;
	int status;

	if ((err = options_parse(&syntax, argc, argv, &line)) || line.is_answered)
		return err;
	if (!command->len)
		return error_new(ERROR_USAGE, "no compiler given; see 'pgokit cc --help'");
	if ((err = profiles_check_given(false)))
		return err;
	if (job_find(command, "-###") || job_find(command, "-fdriver-only"))
		return process_become(command);

	stop_signals_catch();
	if ((err = temporary_folder_create(&folder)))
		return err;
	err = build(command, folder, &status);
	temporary_folder_remove(folder);
	stop_signals_release();
	if (err)
		return err;
	if (status < 0)
		return process_become(command);
	exit(status);
}
