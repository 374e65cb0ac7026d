#include "coverage/write/show.h"

#include "cli/common/messages.h"
#include "cli/cov/commands.h"
#include "cli/cov/session.h"
#include "coverage/html/report.h"

enum {
	MAX_TAB_SIZE = 64
};

static struct show_options given = {
	.shows_instantiations = true, .shows_time = true, .high_percent = 100, .low_percent = 80
};
static bool shows_line_counts, shows_regions, shows_both_counts;
static int branches;
static uint64_t tab_size = 2;
static const char *watermarks;

static const struct option_choice branch_displays[] = {
	{ "count", BRANCHES_AS_COUNTS },
	{ "percent", BRANCHES_AS_PERCENT },
	{ 0 },
};

static struct option options[] = {
	{ "show-line-counts", .flag = &shows_line_counts,
	  .help = "The count of each line, even with --show-regions" },
	{ "show-regions", .flag = &shows_regions,
	  .help = "The counts of regions, rather than of lines" },
	{ "show-line-counts-or-regions", .flag = &shows_both_counts, .help = "Both" },
	{ "show-branches", .choice = &branches, .choices = branch_displays,
	  .help = "How often each condition was true and false; count by default in HTML" },
	{ "show-mcdc", .flag = &given.shows_decisions,
	  .help = "The test vectors of each decision; on by default in HTML" },
	{ "show-expansions", .flag = &given.shows_expansions,
	  .help = "The text of each macro where it is used" },
	{ "show-instantiations", .flag = &given.shows_instantiations,
	  .help = "Each instantiation of a template; on by default" },
	{ "binary-counters", .flag = &given.has_binary_counts, .help = "1 for any count above 0" },
	{ "output-dir", "o", "DIR", .text = &given.folder,
	  .help = "Write a report there, rather than to standard output" },
	{ "show-directory-coverage", .flag = &given.has_folder_indexes,
	  .help = "A table for each folder of sources; in HTML, folders start closed" },
	{ "project-title", .argument = "TEXT", .text = &given.title, .help = "Its title" },
	{ "show-created-time", .flag = &given.shows_time,
	  .help = "The time of the profile in it; on by default" },
	{ "tab-size", .argument = "N", .number = &tab_size, .max = MAX_TAB_SIZE,
	  .help = "In HTML; 2 by default" },
	{ "coverage-watermark", .argument = "HIGH,LOW", .text = &watermarks,
	  .help = "The percentages at which HTML changes colour; 100,80 by default" },
	{ 0 },
};

static const struct command_syntax syntax = {
	.usage = "cov show [OPTION...] PROGRAM --instr-profile=PATH [SOURCE...]",
	.summary = "Prints source files with the count of each line, or writes them as an HTML "
		   "report.",
	.examples =
		"  pgokit cov show app --instr-profile=app.profdata src/parse.c\n"
		"  pgokit cov show app --instr-profile=runs/ --name=parse --show-branches=count\n"
		"  pgokit cov show --object=build/ --instr-profile=runs/ --format=html "
		"--output-dir=html",
	.groups = COV_OPTION_GROUPS("Show", options),
};

static struct pgokit_error *read_watermarks(void)
{
	char *comma, *end = NULL;

	given.high_percent = strtod(watermarks, &comma);
	if (comma != watermarks && *comma == ',')
		given.low_percent = strtod(comma + 1, &end);
	if (end && end != comma + 1 && !*end && given.low_percent >= 0 &&
	    given.low_percent < given.high_percent && given.high_percent <= 100)
		return NULL;
	return error_new(
		ERROR_USAGE,
		"--coverage-watermark: expected two falling percentages, such as 90,75, found '%s'",
		watermarks);
}

static void warn_of_unused_options(void)
{
	option_warn_unused(cov_output_options, "summary-only", "outside 'cov export'");
	if (cov_given.format == COV_FORMAT_HTML) {
		option_warn_unused(cov_extra_options, "whole-line-numbers",
		                   "on HTML, which never cuts them");
		return;
	}
	option_warn_unused(options, "tab-size", "on text");
	option_warn_unused(options, "coverage-watermark", "on text");
	if (given.folder)
		return;
	options_warn_unused(cov_column_options, "without --output-dir");
	option_warn_unused(options, "show-directory-coverage", "without --output-dir");
	option_warn_unused(options, "project-title", "without --output-dir");
	option_warn_unused(options, "show-created-time", "without --output-dir");
}

static void complete_options(const struct cov_session *session)
{
	// llvm-cov shows the counts of lines whenever their option is given, even as false.
	given.shows_line_counts =
		option_is_given(options, "show-line-counts") || !shows_regions || shows_both_counts;
	if (option_is_given(options, "show-line-counts") && !shows_line_counts)
		warning(&printed_warnings, "--show-line-counts=false has no effect, as in "
		                           "llvm-cov; --show-regions alone hides them");
	given.shows_region_counts = shows_regions || shows_both_counts;
	given.branches = (enum branch_display)branches;
	if (cov_given.merges_instantiations && !option_is_given(options, "show-instantiations"))
		given.shows_instantiations = false;
	given.has_binary_counts |= session->coverage.has_binary_counts;
	given.has_whole_line_numbers = cov_given.has_whole_line_numbers;
	given.has_colors = cov_has_colors();
	given.is_by_function = function_choice_is_set(&session->functions);
	if (given.is_by_function && !given.folder && cov_given.format == COV_FORMAT_TEXT)
		option_warn_unused(cov_extra_options, "merge-instantiations",
		                   "on the listings of chosen functions");
	given.tab_size = (unsigned)tab_size;
	given.table = cov_given.table;
	given.table.has_colors = given.has_colors;
	given.table.hides_empty_files = given.is_by_function;
}

// A page has room for what would clutter a terminal, so it shows that unless it is told not to.
static void complete_html_options(const struct coverage *coverage)
{
	if (given.branches == BRANCHES_HIDDEN)
		given.branches = BRANCHES_AS_COUNTS;
	if (!option_is_given(options, "show-mcdc"))
		given.shows_decisions = true;
	if (!option_is_given(cov_column_options, "show-mcdc-summary"))
		given.table.shows[METRIC_CONDITIONS] =
			given.shows_decisions && coverage->totals.of[METRIC_CONDITIONS].total;
	if (!option_is_given(cov_output_options, "use-color"))
		given.has_colors = true;
}

struct pgokit_error *run_cov_show(int argc, char **argv)
{
	AUTO(cov_session_free) struct cov_session session = COV_SESSION_INIT;
	struct pgokit_error *err;

	if ((err = cov_options_parse(&syntax, argc, argv, &session.line)) ||
	    session.line.is_answered || (watermarks && (err = read_watermarks())))
		return err;
	if (cov_given.format != COV_FORMAT_TEXT && cov_given.format != COV_FORMAT_HTML)
		return error_new(ERROR_USAGE, "this format comes from 'cov export'");
	if (given.folder && !*given.folder)
		given.folder = NULL;
	warn_of_unused_options();
	session.is_show = session.needs_demangling = true;
	if ((err = cov_session_load(&session)) || session.line.is_answered)
		return err;
	complete_options(&session);
	if (cov_given.format == COV_FORMAT_HTML)
		complete_html_options(&session.coverage);
	err = (cov_given.format == COV_FORMAT_HTML ? show_as_html : show_as_text)(
		&session.coverage, &given, &printed_warnings, &session.output.buffer);
	return cov_session_finish(&session, err);
}
