#include <unistd.h>

#include "base/io/output.h"
#include "base/io/output_stream.h"
#include "base/io/path.h"
#include "base/threads/pool.h"
#include "cli/apply/apply_options.h"
#include "cli/apply/commands.h"
#include "cli/apply/profile_options.h"
#include "cli/common/messages.h"
#include "cli/common/read_options.h"
#include "explain/examine.h"
#include "explain/judge.h"
#include "explain/problems.h"
#include "explain/write/write.h"
#include "process/signals.h"
#include "report/html.h"

enum {
	MAX_JOBS = 1024
};

static struct {
	const char *commands, *cargo, *repair, *html;
	struct text_list cargo_arguments;
	double least_percent;
	uint64_t jobs, top;
	int level;
	bool as_json, checks_build, is_cargo_built;
} given = { .top = 10 };

static struct option code_options[] = {
	{ "compile-commands", .argument = "FILE", .text = &given.commands,
	  .help = "A compile_commands.json, or its directory" },
	{ "cargo", .argument = "PROJECT", .text = &given.cargo,
	  .help = "A Cargo.toml, or its directory; builds it apart" },
	{ "cargo-arg", .argument = "WORD", .list = &given.cargo_arguments,
	  .help = "A word for 'cargo build'; may be repeated" },
	// This is between `optimize` and us, which saves it a further build.
	{ "internal-cargo-notes", .flag = &given.is_cargo_built },
	{ "prepare", .choice = &given.level, .choices = prepare_levels,
	  .help = "First run clang's early passes on the IR files" },
	{ "jobs", "j", "N", .number = &given.jobs, .max = MAX_JOBS,
	  .help = "Files at a time (one for each processor)" },
	{ 0 },
};

static struct option result_options[] = {
	{ "top", .argument = "N", .number = &given.top,
	  .help = "Items to print of each list (10); 0 for all" },
	{ "json", .flag = &given.as_json, .help = "Print JSON instead of text" },
	{ "fail-under", .argument = "PERCENT", .real = &given.least_percent,
	  .help = "Exit with 2 if less applies, before any repair" },
	{ "check-build", .flag = &given.checks_build,
	  .help = "Exit with 2 if the profile is unused or hardly trained" },
	{ "repair", .argument = "FILE", .text = &given.repair,
	  .help = "Write a profile with names and lines put right" },
	{ "html", .argument = "FILE", .text = &given.html, .help = "Write a report as one page" },
	{ 0 },
};

static const struct command_syntax syntax = {
	.usage = "explain [-p PROFILE] [OPTION...] --compile-commands=FILE\n"
		 "       pgokit explain [-p PROFILE] [OPTION...] --cargo=PROJECT\n"
		 "       pgokit explain -p PROFILE [OPTION...] IR... | BINARY...",
	.summary = "Says how much of a profile the compiler uses, and why not the rest. Without "
		   "-p, it\n"
		   "checks the profile that the build names.",
	.examples = "  pgokit explain --compile-commands=build --check-build --fail-under=90\n"
		    "  pgokit explain -p old.prof --compile-commands=build --repair=new.prof\n"
		    "  RUSTFLAGS=-Cprofile-use=$PWD/app.profdata pgokit explain --cargo=.\n"
		    "  pgokit explain -p tests.profdata build/unit-tests",
	.groups =
		(const struct option_group[]){
			{ "Inputs", profile_options },
			{ NULL, code_options },
			{ NULL, sample_read_options },
			{ "Results", result_options },
			{ "Raw files that need their program", program_options },
			{ NULL, correlation_options },
			{ 0 },
		},
};

static bool is_stream(const char *path)
{
	return path && strcmp(path, "-") == 0;
}

static bool has_build(void)
{
	return given.commands || given.cargo;
}

static struct pgokit_error *check_spared(const char *input)
{
	struct pgokit_error *err = output_check_spares(given.html, input);

	return err ? err : output_check_spares(given.repair, input);
}

static struct pgokit_error *check_sources_spared(const struct examination *examination)
{
	struct pgokit_error *err;

	FOR_EACH(command, &examination->commands)
		if ((err = check_spared(command->source)))
			return err;
	FOR_EACH(crate, &examination->cargo.crates)
		if ((err = check_spared(crate->source)))
			return err;
	return NULL;
}

static struct pgokit_error *check_request(const struct text_list *files)
{
	bool stdin_is_free = !is_stream(given.commands);
	struct pgokit_error *err;

	if (!has_build() && !files->len)
		return error_new(
			ERROR_USAGE,
			"no code given; add --compile-commands=FILE, --cargo=PROJECT, files "
			"of IR, or an instrumented binary");
	if (!(given.least_percent >= 0 && given.least_percent <= 100))
		return error_new(ERROR_USAGE, "--fail-under expects a percentage from 0 to 100");
	if (is_stream(given.repair) || is_stream(given.html))
		return error_new(ERROR_USAGE,
		                 "standard output is taken by the findings; name a file");
	if (output_is_same_file(given.repair, given.html))
		return error_new(ERROR_USAGE, "--repair and --html both name %s", given.html);
	if (!files->len && option_is_given(code_options, "prepare"))
		warning(&printed_warnings, "--prepare has no effect on compile commands");
	if (!given.cargo)
		option_warn_unused(code_options, "cargo-arg", "without --cargo");
	if (given.as_json && option_is_given(result_options, "top"))
		warning(&printed_warnings, "--top has no effect on JSON");
	if (given.commands && (err = check_spared(given.commands)))
		return err;
	FOR_EACH(file, files) {
		if (strcmp(path_name(*file), "Cargo.toml") == 0)
			return error_new(ERROR_USAGE, "for a Cargo project, write --cargo=%s",
			                 *file);
		if ((err = check_spared(*file)))
			return err;
		stdin_is_free &= !is_stream(*file);
	}
	return profiles_given()->len || !has_build() ? profiles_check_given(stdin_is_free) : NULL;
}

// One run of the command.
struct run {
	struct examination examination;
	struct text_list paths; // of the profile
	struct profile_set profiles;
	struct code code;
	struct findings findings;
	bool has_failed_gate; // the error is a verdict on the build, rather than a fault
};

static void run_free(struct run *run)
{
	findings_free(&run->findings);
	code_free(&run->code);
	profile_set_free(&run->profiles);
	free(run->paths.items);
	examination_free(&run->examination);
}

static struct pgokit_error *read_profiles(struct run *run)
{
	const struct profile_set *profiles = &run->profiles;
	struct pgokit_error *err;

	if ((err = profiles_read(&run->paths, PROFILE_WHOLE, &printed_warnings, &run->profiles)) ||
	    (err = profile_set_check_spared(profiles, given.html)) ||
	    (err = profile_set_check_spared(profiles, given.repair)) || profiles->counters ||
	    profiles->samples)
		return err;
	run->has_failed_gate = given.checks_build && !profiles->memprof;
	return error_new(ERROR_UNSUPPORTED, "%s: there is nothing to explain: %s", profiles->title,
	                 profiles->memprof ? "it has no counts of code; see 'pgokit show'"
	                                   : "the profile is empty");
}

// Leaves the paths empty if the build names no profile.
static struct pgokit_error *read_profiles_of_build(struct run *run)
{
	struct pgokit_error *err = examination_find_profiles(&run->examination, &run->paths);

	if (err || !run->paths.len)
		return err;
	FOR_EACH(path, &run->paths)
		run->has_failed_gate |= given.checks_build && access(*path, F_OK) != 0;
	return read_profiles(run);
}

// If no profile is given and the build names none, there is nothing to survey.
static struct pgokit_error *survey_build(struct run *run)
{
	struct pgokit_error *err;

	if ((err = examination_start(&run->examination)) ||
	    (err = check_sources_spared(&run->examination)))
		return err;
	if (!run->paths.len && (err = read_profiles_of_build(run)))
		return err;
	return run->paths.len ? examination_survey(&run->examination, &run->profiles, &run->code)
	                      : NULL;
}

static struct pgokit_error *examine_code(struct run *run)
{
	AUTO_FREE char *folder = NULL;
	struct pgokit_error *err;

	stop_signals_catch();
	if (!(err = temporary_folder_create(&folder))) {
		run->examination.workspace = (struct workspace){ folder, &standard_console };
		err = survey_build(run);
		temporary_folder_remove(folder);
	}
	stop_signals_release();
	return err;
}

static struct pgokit_error *write_page(const struct profile_set *profiles,
                                       const struct findings *findings)
{
	AUTO(report_free) struct report report = {
		.title = str_from(profiles->title ? profiles->title : "no profile")
	};
	AUTO(output_stream_free) struct output_stream page = OUTPUT_STREAM(given.html);
	const struct report_profile parts = { profiles->counters, profiles->samples,
		                              profiles->memprof };
	struct pgokit_error *err;

	if ((err = report_add_profile(&report, parts)) ||
	    (err = findings_fill_report(findings, &report)) ||
	    (err = report_write_html(&report, &printed_warnings, &page.buffer)))
		return err;
	return output_stream_finish(&page);
}

static struct pgokit_error *print_findings(const struct findings *findings,
                                           const struct repair *repair)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	if (given.as_json)
		findings_write_json(findings, repair, &out);
	else
		findings_write_text(findings, repair, given.top, &out);
	struct pgokit_error *err = buffer_error(&out);
	return err ? err : output_write("-", &out);
}

static struct pgokit_error *conclude(struct profile_set *profiles, struct findings *findings)
{
	AUTO(repair_free) struct repair repair = { .path = given.repair };
	struct pgokit_error *err = given.html ? write_page(profiles, findings) : NULL;

	if (err)
		return err;
	// The findings are worth having even if the repair fails.
	struct pgokit_error *failure = NULL;
	if (given.repair &&
	    !(failure = repair_profile(findings, &profiles->merged, &printed_warnings, &repair)))
		failure = output_write(given.repair, &repair.contents);
	if (!(err = print_findings(findings, given.repair && !failure ? &repair : NULL)))
		return failure;
	error_free(failure);
	return err;
}

static bool applies_too_little(const struct findings *findings)
{
	// For --fail-under=100 the integers are compared, because with very large counts a small
	// loss rounds to 100%.
	if (findings->total && given.least_percent >= 100)
		return findings->applied < findings->total;
	return (findings->total ? 100 * (double)findings->applied / (double)findings->total : 0) <
	       given.least_percent;
}

static struct pgokit_error *check_gates(struct run *run)
{
	const struct findings *findings = &run->findings;

	run->has_failed_gate = true;
	if (given.checks_build && findings->problems.len)
		return error_new(ERROR_INVALID, "the build fails its check: %s",
		                 problem_names[findings->problems.items[0].kind].phrase);
	if (applies_too_little(findings))
		return error_new(ERROR_INVALID, "less than %g%% of the profile applies%s",
		                 given.least_percent,
		                 given.repair ? " before the repair; to gate the repaired profile, "
		                                "give it to explain with -p"
		                              : "");
	run->has_failed_gate = false;
	if (given.checks_build && !has_build())
		return error_new(
			ERROR_USAGE,
			"IR and binaries do not show whether the build uses the profile; for "
			"--check-build, give --compile-commands or --cargo");
	return NULL;
}

// The findings then have only the problems.
static struct pgokit_error *report_lack_of_profile(struct run *run)
{
	struct pgokit_error *err;

	run->findings.code = &run->examination.units;
	if ((err = findings_list_problems(&run->findings, &run->paths)) ||
	    (given.html && (err = write_page(&run->profiles, &run->findings))) ||
	    (err = print_findings(&run->findings, NULL)))
		return err;
	run->has_failed_gate = given.checks_build;
	return error_new(ERROR_USAGE,
	                 "the build does not use a profile; to judge one all the same, "
	                 "name it with -p");
}

static struct pgokit_error *explain(const struct text_list *files, struct run *run)
{
	const struct text_list *paths = profiles_given();
	struct pgokit_error *err;

	run->examination = (struct examination){
		.database = given.commands,
		.cargo_project = given.cargo,
		.is_cargo_built = given.is_cargo_built,
		.cargo_arguments = &given.cargo_arguments,
		.files = files,
		.prepares_ir = option_is_given(code_options, "prepare"),
		.level = (enum opt_level)given.level,
		.wants_marks = given.html != NULL,
		.process_count = given.jobs ? (unsigned)given.jobs : pool_processor_count(),
		.cc_takes_value = cc_takes_value,
	};
	if (!text_list_append(&run->paths, paths->items, paths->len))
		return error_no_memory();
	if ((err = check_request(files)) || (paths->len && (err = read_profiles(run))) ||
	    (err = examine_code(run)))
		return err;
	if (!run->paths.len)
		return report_lack_of_profile(run);
	run->findings.code = &run->code;
	// A compiler reads only one indexed file, so any other input is judged as it would be after
	// a merge.
	run->findings.profile = (struct evidence){ run->profiles.counters, run->profiles.samples,
		                                   profile_set_indexed_version(&run->profiles) };
	if ((err = findings_make(&run->findings)) ||
	    (err = findings_list_problems(&run->findings, &run->paths)) ||
	    (err = conclude(&run->profiles, &run->findings)))
		return err;
	return check_gates(run);
}

static struct pgokit_error *parse_and_explain(int argc, char **argv, bool *has_failed_gate)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(run_free) struct run run = { 0 };
	struct pgokit_error *err = options_parse(&syntax, argc, argv, &line);

	if (!err && !line.is_answered)
		err = explain(&line.operands, &run);
	*has_failed_gate = run.has_failed_gate;
	return err;
}

struct pgokit_error *explain_command(int argc, char **argv)
{
	bool has_failed_gate = false;
	struct pgokit_error *err = parse_and_explain(argc, argv, &has_failed_gate);

	return exit_if_gate_failed(err, has_failed_gate);
}
