#include "optimize/optimize.h"

#include "base/io/output.h"
#include "base/threads/pool.h"
#include "cli/common/messages.h"
#include "cli/common/timing_options.h"
#include "cli/optimize/commands.h"
#include "cli/optimize/progress.h"
#include "optimize/store/text.h"
#include "process/command.h"
#include "process/signals.h"
#include "process/supervise.h"

enum {
	MAX_JOBS = 1024
};

static struct optimize_request request = { .source = ".", .out = "pgo" };

static struct {
	const char *bench, *build;
	int system, method;
	uint64_t jobs;
	bool is_json;
} given;

static const struct option_choice systems[] = {
	{ "cmake", SYSTEM_CMAKE },         { "meson", SYSTEM_MESON }, { "cargo", SYSTEM_CARGO },
	{ "autotools", SYSTEM_AUTOTOOLS }, { "make", SYSTEM_MAKE },   { 0 },
};

static const struct option_choice methods[] = {
	{ "counters", METHOD_COUNTERS },
	{ "samples", METHOD_SAMPLES },
	{ 0 },
};

static struct option project_options[] = {
	{ "source", .argument = "DIR", .text = &request.source, .help = "The project (.)" },
	{ "build-system", .choice = &given.system, .choices = systems,
	  .help = "If the project has several" },
	{ "build", .argument = "COMMAND", .text = &given.build,
	  .help = "Build with this, in a copy of the project" },
	{ "configure-arg", .argument = "WORD", .list = &request.configure_arguments,
	  .help = "For cmake, meson setup or configure; may be repeated" },
	{ "build-arg", .argument = "WORD", .list = &request.build_arguments,
	  .help = "For the command that builds; may be repeated" },
	{ "cargo-profile", .argument = "NAME", .text = &request.cargo_profile,
	  .help = "Build with this profile of Cargo's (release)" },
	{ "jobs", "j", "N", .number = &given.jobs, .min = 1, .max = MAX_JOBS,
	  .help = "Files at a time (one for each processor)" },
	{ 0 },
};

static struct option recipe_options[] = {
	{ "method", .choice = &given.method, .choices = methods,
	  .help = "Instrument the program (default), or sample it" },
	{ "lto", .flag = &request.adds_lto, .help = "Add ThinLTO" },
	{ "best", .flag = &request.tries_rounds,
	  .help = "Also try a second round and BOLT; keep what gains" },
	{ "profile", .argument = "FILE", .text = &request.profile,
	  .help = "Repair and use this profile instead of training" },
	{ "retrain", .flag = &request.retrains,
	  .help = "Train even if nothing seems to have changed" },
	{ 0 },
};

static struct option result_options[] = {
	{ "out", .argument = "DIR", .text = &request.out,
	  .help = "For the programs, the profile and the report (pgo)" },
	{ "json", .flag = &given.is_json, .help = "Print the result as JSON" },
	{ 0 },
};

static struct option bench_options[] = {
	{ "bench", .argument = "COMMAND", .text = &given.bench,
	  .help = "Time this on the baseline and on the result" },
	{ 0 },
};

static const struct command_syntax syntax = {
	.usage = "optimize [OPTION...] -- TRAINING_COMMAND...\n"
		 "       pgokit optimize [OPTION...] --profile=FILE",
	.summary = "Builds a project, trains it, rebuilds it with the profile, checks that\n"
		   "build, and times it against an ordinary one. In commands, {} stands for\n"
		   "the folder of a build's programs. They run from your folder, without a\n"
		   "shell. The sources stay as they are.",
	.examples = "  pgokit optimize --bench='{}/app test-input' -- {}/app training-input\n"
		    "  CC=clang pgokit optimize --lto --bench='{}/app big.txt' -- ./train.sh {}\n"
		    "  pgokit optimize --profile=app.profdata --bench='{}/app test-input'",
	.groups =
		(const struct option_group[]){
			{ "Project", project_options },
			{ "Recipe", recipe_options },
			{ "Timing", bench_options },
			{ NULL, timing_options },
			{ "Results", result_options },
			{ 0 },
		},
	.stops_at_operand = true,
};

static struct pgokit_error *check_request(void)
{
	if (!request.training.len && !request.profile)
		return error_new(ERROR_USAGE,
		                 "no training command given; add one such as '-- {}/app input', or "
		                 "--profile=FILE");
	if (!*request.source || !*request.out || (request.profile && !*request.profile) ||
	    (request.cargo_profile && !*request.cargo_profile))
		return error_new(ERROR_USAGE,
		                 "--source, --out, --profile and --cargo-profile cannot be empty");
	if (given.build && given.system)
		return error_new(ERROR_USAGE, "give only one of --build and --build-system");
	if (!given.bench && (request.tries_rounds || timing_options_have_gate()))
		return error_new(ERROR_USAGE,
		                 "--%s goes by the timing, so it needs --bench=COMMAND",
		                 request.tries_rounds ? "best" : "fail-under-speedup");
	return NULL;
}

// All words after the training's program are its own, so a gate among them would never fail.
static struct pgokit_error *check_misplaced_options(void)
{
	static const char *const ours[] = {
		"--best",           "--build-arg=", "--build-system=",  "--cargo-profile=",
		"--configure-arg=", "--lto",        "--method=samples", "--retrain"
	};

	FOR_EACH(word, &request.training) {
		if (text_after(*word, "--fail-under-speedup") ||
		    (text_after(*word, "--bench=") && strstr(*word, PROGRAMS_MARK)))
			return error_new(ERROR_USAGE,
			                 "%s comes after the training command; put it before",
			                 *word);
		for (size_t i = 0; i < ARRAY_LEN(ours); i++)
			if (text_ends_with(ours[i], "=") ? text_after(*word, ours[i]) != NULL
			                                 : strcmp(*word, ours[i]) == 0)
				warning(&printed_warnings,
				        "%s goes to the training command; pgokit's options come "
				        "before that",
				        *word);
	}
	return NULL;
}

// A shell leaves "~" alone after "--out=", and a folder of that name invites a fatal `rm -r ~`.
static bool expand_home(const char **path, struct arena *arena)
{
	const char *home = getenv("HOME");

	if (!*path || !home || !(text_after(*path, "~/") || strcmp(*path, "~") == 0))
		return true;
	return (*path = path_join_in(arena, str_from(home), *path + strspn(*path + 1, "/") + 1));
}

static void warn_of_joined_words(void)
{
	FOR_EACH(word, &request.configure_arguments)
		if ((strstr(*word, " -D") || strstr(*word, " --")) && !strcasestr(*word, "flags") &&
		    !strcasestr(*word, "args"))
			warning(&printed_warnings,
			        "'%s' is passed as one word; give each its own --configure-arg",
			        *word);
}

static void warn_of_unused(void)
{
	if (!given.bench)
		options_warn_unused(timing_options, "without --bench");
	else if (!strstr(given.bench, PROGRAMS_MARK))
		warning(&printed_warnings, "--bench has no " PROGRAMS_MARK
		                           ", so it runs the same program for every build");
	if (!request.profile)
		return;
	option_warn_unused(recipe_options, "method", "with --profile, whose kind decides it");
	if (request.tries_rounds)
		return;
	option_warn_unused(recipe_options, "retrain", "with --profile");
	if (request.training.len)
		warning(&printed_warnings, "the training command is not run with --profile");
}

static struct pgokit_error *complete_request(struct command_line *line)
{
	struct pgokit_error *err;

	request.training = line->operands;
	request.system = (enum build_system)given.system;
	request.method = (enum method)given.method;
	request.jobs = given.jobs ? (unsigned)given.jobs : pool_processor_count();
	request.has_gate = timing_options_have_gate();
	request.warnings = &printed_warnings;
	request.display = &printed_steps;
	if ((err = timing_options_get(&request.race)) || (err = check_request()) ||
	    (err = check_misplaced_options()))
		return err;
	if (!expand_home(&request.source, &line->arena) ||
	    !expand_home(&request.out, &line->arena) ||
	    !expand_home(&request.profile, &line->arena))
		return error_no_memory();
	if (given.bench && (err = command_split(given.bench, &line->arena, &request.bench)))
		return error_prefix(err, "--bench: ");
	if (given.build && (err = command_split(given.build, &line->arena, &request.build_command)))
		return error_prefix(err, "--build: ");
	warn_of_joined_words();
	warn_of_unused();
	return NULL;
}

static struct pgokit_error *run_until_stopped(struct optimize_answer *answer)
{
	stop_signals_catch();
	struct pgokit_error *err = optimize(&request, answer);
	if (stop_signal_came())
		process_end_leftovers();
	clear_progress();
	stop_signals_release();
	return err;
}

struct pgokit_error *optimize_command(int argc, char **argv, bool *has_failed_gate)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(optimize_answer_free) struct optimize_answer answer = { 0 };
	struct pgokit_error *err;

	if ((err = options_parse(&syntax, argc, argv, &line)) || line.is_answered ||
	    (err = complete_request(&line)))
		return err;
	struct pgokit_error *failure = run_until_stopped(&answer);
	if (answer.text.len && !given.is_json)
		print_text(str_from("\n"));
	if (answer.text.len &&
	    (err = output_write("-", given.is_json ? &answer.json : &answer.text))) {
		error_free(failure);
		return err;
	}
	if (!failure && answer.is_timed)
		*has_failed_gate = (failure = timing_options_check_gate(&answer.race)) != NULL;
	*has_failed_gate |= answer.has_failed_check;
	return failure;
}
