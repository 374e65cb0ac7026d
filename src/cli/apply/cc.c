#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/apply/commands.h"
#include "cli/apply/compilation.h"
#include "cli/apply/job.h"
#include "cli/apply/plan.h"
#include "cli/apply/process.h"
#include "cli/apply/samples.h"
#include "cli/apply/step.h"
#include "cli/common/messages.h"
#include "cli/common/read_options.h"

static const struct command_syntax syntax = {
	.usage = "cc -p PROFILE [OPTION...] CLANG [ARGUMENT...]",
	.summary =
		"Runs clang 22, and applies the profiles to each file that it compiles. Any other\n"
		"use of the compiler is passed through.",
	.examples = "  make CC=\"pgokit cc -p $PWD/app.profdata clang-22\"\n"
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

// Like the driver, this leaves no stale output behind that make could take for fresh.
static void remove_output(const char *path)
{
	struct stat status;

	if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
		unlink(path);
}

static bool mentions_any(const struct text_list *step, const struct text_list *paths)
{
	FOR_EACH(path, paths)
		if (step_find(step, *path))
			return true;
	return false;
}

static struct pgokit_error *run_step(const struct text_list *step, const struct profiles *profiles,
                                     const char *folder, int *status)
{
	if (is_compilation(step))
		return compile_with_profiles(step, profiles, folder, status);
	struct pgokit_error *err = process_run(step, status);
	bool is_clang = step->len > 1 && str_starts_with(str_from(step->items[1]), "-cc1");
	if (!err && *status != 0 && !is_clang && !process_was_interrupted())
		print_error(error_new(ERROR_SYSTEM, "%s failed with exit code %d", step->items[0],
		                      *status));
	return err;
}

// As under the driver, a failure stops only the steps that need its output.
static struct pgokit_error *run_steps(const struct plan *plan, const struct profiles *profiles,
                                      const char *folder, int *status)
{
	AUTO_FREE struct text_list missing = { 0 };

	FOR_EACH(step, &plan->steps) {
		const char *output = step_value(step, "-o");
		int step_status = 1;
		if (!mentions_any(step, &missing)) {
			struct pgokit_error *err = run_step(step, profiles, folder, &step_status);
			if (err)
				return err;
			if (step_status != 0 && output)
				remove_output(output);
		}
		if (*status == 0)
			*status = step_status;
		if (process_was_interrupted())
			break;
		if (step_status != 0 && output && *output && !VECTOR_PUSH(&missing, output))
			return error_no_memory();
	}
	return NULL;
}

static struct pgokit_error *wrong_compiler(const char *compiler, unsigned release)
{
	if (!release)
		return error_new(ERROR_UNSUPPORTED, "%s is not clang; 'pgokit cc' needs clang %d",
		                 compiler, IR_LLVM_RELEASE);
	return error_new(
		ERROR_UNSUPPORTED,
		"%s is clang %u, but 'pgokit cc' needs clang %d; for this compiler, write a "
		"profile with 'pgokit merge --for-llvm=%u' and give it that directly",
		compiler, release, IR_LLVM_RELEASE, release);
}

// Leaves `*status` negative if the command compiles nothing, and should run as it is.
static struct pgokit_error *build(const struct text_list *command, const char *folder, int *status)
{
	AUTO(plan_free) struct plan plan = { 0 };
	AUTO(profiles_free) struct profiles profiles = { 0 };
	const struct text_list *compilation = NULL;
	struct pgokit_error *err;

	*status = -1;
	if ((err = plan_make(command, folder, &plan)) || process_was_interrupted())
		return err;
	// Questions such as --version are answered before clang introduces itself.
	if (!plan.release && plan.transcript.len)
		return wrong_compiler(command->items[0], 0);
	FOR_EACH(step, &plan.steps)
		if (is_compilation(step))
			compilation = step;
	if (!compilation || plan.status != 0)
		return NULL;
	if (plan.release != IR_LLVM_RELEASE)
		return wrong_compiler(command->items[0], plan.release);

	// Build systems read the output of -v to learn the compiler's paths.
	struct str text =
		buffer_contents(step_find(compilation, "-v") ? &plan.transcript : &plan.messages);
	fwrite(text.data, 1, text.len, stderr);
	*status = 0;
	if ((err = profiles_load(compilation_warnings(compilation), &profiles)) ||
	    (err = plan_write_driver_files(command, folder)))
		return err;
	return run_steps(&plan, &profiles, folder, status);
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
	if (step_find(command, "-###") || step_find(command, "-fdriver-only"))
		return process_become(command);

	process_catch_signals();
	if ((err = temporary_folder_create(&folder)))
		return err;
	err = build(command, folder, &status);
	temporary_folder_remove(folder);
	if (err && !process_was_interrupted())
		return err;
	if (status < 0)
		return process_become(command);
	process_finish(status);
}
