#include "cli/cov/shared_options.h"

#include <unistd.h>

#define FLAGS_VARIABLE "PGOKIT_COV_FLAGS"

struct cov_arguments cov_given = {
	.table.shows = { [METRIC_REGIONS] = true,
	                 [METRIC_FUNCTIONS] = true,
	                 [METRIC_LINES] = true,
	                 [METRIC_BRANCHES] = true },
};

struct option cov_input_options[] = {
	{ "instr-profile", .argument = "PATH", .list = &cov_given.profiles,
	  .help = "A profile, raw or merged, or a folder or a glob of them" },
	{ "empty-profile", .flag = &cov_given.has_empty_profile,
	  .help = "Take every count to be zero" },
	{ "object", .argument = "PATH", .list = &cov_given.objects,
	  .help = "Another program, library, object or archive, or a folder of programs" },
	{ "arch", .argument = "NAME", .list = &cov_given.architectures,
	  .help = "Check the architecture of the objects" },
	{ "compilation-dir", .argument = "DIR", .text = &cov_given.compilation_folder,
	  .help = "What relative source paths start from" },
	{ "path-equivalence", .argument = "FROM,TO", .list = &cov_given.equivalences,
	  .help = "The sources that were in FROM are now in TO" },
	{ "debug-file-directory", .argument = "DIR", .list = &cov_given.debug_folders,
	  .help = "Find the profile's other programs there, by build ID" },
	{ "debuginfod", .flag = &cov_given.uses_debuginfod,
	  .help = "Ask the servers in DEBUGINFOD_URLS for them" },
	{ "check-binary-ids", .flag = &cov_given.checks_binary_ids,
	  .help = "Fail if one of the profile's programs is missing" },
	{ "num-threads", "j", "N", .number = &cov_given.threads,
	  .help = "By default, one for each processor" },
	{ "dump", .flag = &cov_given.dumps, .help = "Name every function that a warning is about" },
	{ "dump-collected-objects", .flag = &cov_given.dumps_objects },
	{ "dump-collected-paths", .flag = &cov_given.dumps_paths },
	{ 0 },
};

struct option cov_file_options[] = {
	{ "sources", .argument = "PATH", .list = &cov_given.sources,
	  .help = "Only this file or folder, and those that follow" },
	{ "ignore-filename-regex", .argument = "REGEX", .list = &cov_given.ignored_paths,
	  .help = "Leave out the files whose paths match" },
	{ 0 },
};

struct option cov_function_options[] = {
	{ "name", .argument = "TEXT", .list = &cov_given.names,
	  .help = "Those whose symbol contains TEXT" },
	{ "name-regex", .argument = "REGEX", .list = &cov_given.name_patterns,
	  .help = "Those whose symbol matches" },
	{ "name-allowlist", .argument = "FILE", .list = &cov_given.name_lists,
	  .help = "Those on its lines of the form allowlist_fun:GLOB" },
	{ "line-coverage-lt", .argument = "PERCENT", .real = &cov_given.lines_below,
	  .help = "Those with fewer lines covered" },
	{ "line-coverage-gt", .argument = "PERCENT", .real = &cov_given.lines_above,
	  .help = "Those with more lines covered" },
	{ "region-coverage-lt", .argument = "PERCENT", .real = &cov_given.regions_below,
	  .help = "Those with fewer regions covered" },
	{ "region-coverage-gt", .argument = "PERCENT", .real = &cov_given.regions_above,
	  .help = "Those with more regions covered" },
	{ 0 },
};

static const struct option_choice formats[] = {
	{ "text", COV_FORMAT_TEXT },
	{ "html", COV_FORMAT_HTML },
	{ "lcov", COV_FORMAT_LCOV },
	{ "cobertura", COV_FORMAT_COBERTURA },
	{ 0 },
};

struct option cov_output_options[] = {
	{ "format", .choice = &cov_given.format, .choices = formats,
	  .help = "html is for show, and the last two for export, whose text is JSON" },
	{ "summary-only", .flag = &cov_given.is_summary_only,
	  .help = "Export only the totals of each file" },
	{ "use-color", .flag = &cov_given.uses_color, .help = "By default, only on a terminal" },
	{ "color", .flag = &cov_given.colors_messages },
	{ "Xdemangler", .argument = "WORD", .list = &cov_given.demangler,
	  .help = "A program that demangles names; repeat it for each argument" },
	{ 0 },
};

struct option cov_column_options[] = {
	{ "show-region-summary", .flag = &cov_given.table.shows[METRIC_REGIONS],
	  .help = "Regions; on by default" },
	{ "show-branch-summary", .flag = &cov_given.table.shows[METRIC_BRANCHES],
	  .help = "Branches; on by default" },
	{ "show-instantiation-summary", .flag = &cov_given.table.shows[METRIC_INSTANTIATIONS],
	  .help = "Instantiations" },
	{ "show-mcdc-summary", .flag = &cov_given.table.shows[METRIC_CONDITIONS],
	  .help = "MC/DC conditions" },
	{ 0 },
};

struct option cov_extra_options[] = {
	{ "merge-instantiations", .flag = &cov_given.merges_instantiations,
	  .help = "Code is covered if any instantiation covered it" },
	{ "exclude-marked", .flag = &cov_given.exclusions.follows_markers,
	  .help = "Leave out what LCOV_EXCL_* comments mark" },
	{ "exclude-test-modules", .flag = &cov_given.exclusions.skips_test_modules,
	  .help = "Leave out Rust's #[cfg(test)] modules" },
	{ "rewrite-path", .argument = "FROM,TO", .list = &cov_given.rewrites,
	  .help = "Call the folder FROM by TO, which may be empty, in the output" },
	{ "whole-line-numbers", .flag = &cov_given.has_whole_line_numbers,
	  .help = "Never cut a line number to five digits, as llvm-cov's text does" },
	{ "fail-under-lines", .argument = "PERCENT", .real = &cov_given.minimums[METRIC_LINES],
	  .help = "Exit with status 2 if fewer lines are covered" },
	{ "fail-under-branches", .argument = "PERCENT",
	  .real = &cov_given.minimums[METRIC_BRANCHES], .help = "The same for branches" },
	{ "fail-under-functions", .argument = "PERCENT",
	  .real = &cov_given.minimums[METRIC_FUNCTIONS], .help = "The same for functions" },
	{ 0 },
};

static struct pgokit_error *parse_variable(const char *text, struct command_line *out)
{
	const struct command_syntax syntax = {
		.usage = "cov COMMAND",
		.summary = FLAGS_VARIABLE " holds options for every command.",
		.examples = "  " FLAGS_VARIABLE
			    "='--merge-instantiations --exclude-test-modules' cargo llvm-cov",
		.groups = (const struct option_group[]){ { "Options", cov_extra_options }, { 0 } },
	};
	AUTO_FREE struct text_list words = { 0 };
	bool is_complete;

	if (!words_split(str_from(text), QUOTING_SHELL, &out->arena, &words, &is_complete))
		return error_no_memory();
	if (!is_complete)
		return error_new(ERROR_USAGE, "a quote is not closed");
	struct pgokit_error *err =
		options_parse(&syntax, (int)words.len, (char **)words.items, out);
	if (err && str_starts_with(str_from(err->message), "unknown option")) {
		struct pgokit_error *unknown = err;
		err = error_new(ERROR_USAGE,
		                "%.*s here; it takes only those that 'pgokit cov report --help' "
		                "lists as beyond llvm-cov",
		                (int)strcspn(unknown->message, ";"), unknown->message);
		error_free(unknown);
	}
	if (!err && out->operands.len)
		return error_new(ERROR_USAGE, "expected an option, found '%s'",
		                 out->operands.items[0]);
	// The variable serves every command, so none warns that it has no use for one of these.
	for (struct option *option = cov_extra_options; option->name; option++)
		option->is_given = false;
	return err;
}

struct pgokit_error *cov_options_parse(const struct command_syntax *syntax, int argc, char **argv,
                                       struct command_line *out)
{
	const char *variable = getenv(FLAGS_VARIABLE);
	struct pgokit_error *err =
		variable ? error_prefix(parse_variable(variable, out), FLAGS_VARIABLE ": ") : NULL;

	if (err || (err = options_parse(syntax, argc, argv, out)) || out->is_answered)
		return err;
	for (size_t metric = 0; metric < METRIC_COUNT; metric++)
		if (!(cov_given.minimums[metric] >= 0 && cov_given.minimums[metric] <= 100))
			return error_new(
				ERROR_USAGE,
				"a --fail-under option needs a percentage from 0 to 100, not %g",
				cov_given.minimums[metric]);
	option_warn_unused(cov_output_options, "color", "on the output; --use-color does");
	return NULL;
}

bool cov_has_colors(void)
{
	const char *terminal = getenv("TERM");

	if (option_is_given(cov_output_options, "use-color"))
		return cov_given.uses_color;
	return isatty(STDOUT_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}
