#include <errno.h>

#include "base/io/output.h"
#include "base/io/output_stream.h"
#include "base/pool.h"
#include "cli/apply/apply_options.h"
#include "cli/apply/commands.h"
#include "cli/apply/profile_options.h"
#include "cli/common/messages.h"
#include "cli/common/read_options.h"
#include "explain/survey/parallel.h"
#include "explain/write/write.h"
#include "process/signals.h"
#include "report/html.h"
#include "sample/symbols.h"

enum {
	STATUS_TOO_LITTLE = 2,
	MAX_JOBS = 1024,
};

static struct {
	const char *commands, *repair, *html;
	double least_percent;
	uint64_t jobs, top;
	int level;
	bool as_json;
} given = { .top = 10 };

static struct option code_options[] = {
	{ "compile-commands", .argument = "FILE", .text = &given.commands,
	  .help = "A compile_commands.json, or its directory" },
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
	  .help = "Exit with 2 if less of the profile applies" },
	{ "repair", .argument = "FILE", .text = &given.repair,
	  .help = "Write a profile with names and lines put right" },
	{ "html", .argument = "FILE", .text = &given.html, .help = "Write a report as one page" },
	{ 0 },
};

static const struct command_syntax syntax = {
	.usage = "explain -p PROFILE [OPTION...] --compile-commands=FILE | IR... | BINARY...",
	.summary = "Says how much of a profile clang would use, and why not the rest.",
	.examples = "  pgokit explain -p app.profdata --compile-commands=build --fail-under=90\n"
		    "  pgokit explain -p old.prof --compile-commands=build --repair=new.prof\n"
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

static struct pgokit_error *check_spared(const char *input)
{
	struct pgokit_error *err = output_check_spares(given.html, input);

	return err ? err : output_check_spares(given.repair, input);
}

static struct pgokit_error *check_sources_spared(const struct compile_commands *commands)
{
	struct pgokit_error *err;

	FOR_EACH(command, commands)
		if ((err = check_spared(command->source)))
			return err;
	return NULL;
}

static struct pgokit_error *check_request(const struct text_list *files)
{
	bool stdin_is_free = !is_stream(given.commands);
	struct pgokit_error *err;

	if (!given.commands && !files->len)
		return error_new(ERROR_USAGE,
		                 "no code given; add --compile-commands=FILE, files of "
		                 "IR, or an instrumented binary");
	if (!(given.least_percent >= 0 && given.least_percent <= 100))
		return error_new(ERROR_USAGE, "--fail-under expects a percentage from 0 to 100");
	if (is_stream(given.repair) || is_stream(given.html))
		return error_new(ERROR_USAGE,
		                 "standard output is taken by the findings; name a file");
	if (output_is_same_file(given.repair, given.html))
		return error_new(ERROR_USAGE, "--repair and --html both name %s", given.html);
	if (!files->len && option_is_given(code_options, "prepare"))
		warning(&printed_warnings, "--prepare has no effect on compile commands");
	if (given.as_json && option_is_given(result_options, "top"))
		warning(&printed_warnings, "--top has no effect on JSON");
	if (given.commands && (err = check_spared(given.commands)))
		return err;
	FOR_EACH(file, files) {
		if ((err = check_spared(*file)))
			return err;
		stdin_is_free &= !is_stream(*file);
	}
	return profiles_check_given(stdin_is_free);
}

static struct pgokit_error *survey_in_temporary_folder(const struct survey_request *request,
                                                       struct code *out)
{
	AUTO_FREE char *folder = NULL;
	struct pgokit_error *err;

	stop_signals_catch();
	if (!(err = temporary_folder_create(&folder))) {
		err = survey_all(request, &(struct workspace){ folder, &standard_console }, out);
		temporary_folder_remove(folder);
	}
	stop_signals_release();
	return err;
}

static struct pgokit_error *examine_code(const struct profile_set *profiles,
                                         const struct text_list *files, struct code *out)
{
	AUTO(compile_commands_free) struct compile_commands commands = { 0 };
	AUTO_FREE char *home = realpath(".", NULL);
	const struct sample_profile *samples = profiles->samples;
	struct pgokit_error *err;

	if (!home)
		return error_system(errno, "cannot tell the current directory");
	const struct survey_request request = {
		.commands = &commands,
		.files = files,
		.origin = { .prepare = option_is_given(code_options, "prepare"),
		            .level = (enum opt_level)given.level,
		            .with_probes = samples && (samples->flags & SAMPLE_PROBES) },
		.survey = { .counters = profiles->counters,
		            .samples = samples,
		            .keeps_unique_suffixes = samples && sample_has_unique_suffixes(samples),
		            .home = home,
		            .wants_marks = given.html != NULL },
		.process_count = given.jobs ? (unsigned)given.jobs : pool_processor_count(),
	};
	if ((given.commands && (err = compile_commands_read(given.commands, &commands))) ||
	    (err = check_sources_spared(&commands)) ||
	    (err = survey_in_temporary_folder(&request, out)))
		return err;
	return out->units.len
	               ? NULL
	               : error_new(ERROR_USAGE, "%s: none of the commands compiles code with clang",
	                           given.commands);
}

static struct pgokit_error *write_page(const struct profile_set *profiles,
                                       const struct findings *findings)
{
	AUTO(report_free) struct report report = { .title = str_from(profiles->title) };
	AUTO(output_stream_free) struct output_stream page = OUTPUT_STREAM(given.html);
	const struct report_profile parts = { profiles->counters, profiles->samples,
		                              profiles->memprof };
	struct pgokit_error *err;

	if ((err = report_add_profile(&report, parts)) ||
	    (err = findings_fill_report(findings, &report)) ||
	    (err = report_write_html(&report, &page.buffer)))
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

static struct pgokit_error *explain(int argc, char **argv, bool *is_too_little)
{
	AUTO(command_line_free) struct command_line line = { 0 };
	AUTO(profile_set_free) struct profile_set profiles = { 0 };
	AUTO(code_free) struct code code = { 0 };
	AUTO(findings_free) struct findings findings = { .code = &code };
	struct pgokit_error *err;

	if ((err = options_parse(&syntax, argc, argv, &line)) || line.is_answered ||
	    (err = check_request(&line.operands)) ||
	    (err = profiles_read(&printed_warnings, &profiles)) ||
	    (err = profile_set_check_spared(&profiles, given.html)) ||
	    (err = profile_set_check_spared(&profiles, given.repair)))
		return err;
	if (!profiles.counters && !profiles.samples)
		return error_new(ERROR_UNSUPPORTED, "%s: there is nothing to explain: %s",
		                 profiles.title,
		                 profiles.memprof ? "it has no counts of code; see 'pgokit show'"
		                                  : "the profile is empty");
	// Clang reads only one indexed file, so any other input is judged as it would be after a
	// merge.
	findings.profile = (struct evidence){ profiles.counters, profiles.samples,
		                              profile_set_indexed_version(&profiles) };
	if ((err = examine_code(&profiles, &line.operands, &code)) ||
	    (err = findings_make(&findings)))
		return err;
	double percent =
		findings.total ? 100 * (double)findings.applied / (double)findings.total : 0;
	// For --fail-under=100 the integers are compared, because with very large counts a small
	// loss rounds to 100%.
	*is_too_little = findings.total && given.least_percent >= 100
	                         ? findings.applied < findings.total
	                         : percent < given.least_percent;
	return conclude(&profiles, &findings);
}

struct pgokit_error *explain_command(int argc, char **argv)
{
	bool is_too_little = false;
	struct pgokit_error *err = explain(argc, argv, &is_too_little);

	if (err || !is_too_little)
		return err;
	print_error(error_new(ERROR_INVALID, "less than %g%% of the profile applies",
	                      given.least_percent));
	exit(STATUS_TOO_LITTLE);
}
