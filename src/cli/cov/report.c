#include "cli/cov/commands.h"
#include "cli/cov/session.h"

static bool shows_functions;

static struct option options[] = {
	{ "show-functions", .flag = &shows_functions,
	  .help = "A row for each function of the SOURCES" },
	{ 0 },
};

static const struct command_syntax syntax = {
	.usage = "cov report [OPTION...] PROGRAM --instr-profile=PATH [SOURCE...]",
	.summary = "Prints a table of how much of each source file is covered.",
	.examples =
		"  pgokit cov report app --instr-profile=app.profdata\n"
		"  pgokit cov report --object=build/ --instr-profile=runs/ --fail-under-lines=80\n"
		"  pgokit cov report app --instr-profile=runs/ --show-functions src/parse.c",
	.groups = COV_OPTION_GROUPS("Report", options),
};

struct pgokit_error *run_cov_report(int argc, char **argv)
{
	AUTO(cov_session_free) struct cov_session session = COV_SESSION_INIT;
	struct buffer *out = &session.output.buffer;
	struct pgokit_error *err;

	if ((err = cov_options_parse(&syntax, argc, argv, &session.line)) ||
	    session.line.is_answered)
		return err;
	if (cov_given.format != COV_FORMAT_TEXT)
		return error_new(ERROR_USAGE, "a report is text; 'cov show' writes HTML, and 'cov "
		                              "export' the other formats");
	option_warn_unused(cov_output_options, "summary-only", "outside 'cov export'");
	if (shows_functions) {
		option_warn_unused(cov_extra_options, "merge-instantiations",
		                   "on a table of functions");
		option_warn_unused(cov_column_options, "show-instantiation-summary",
		                   "with --show-functions");
	}
	session.needs_demangling = shows_functions;
	session.loading.is_for_totals = !shows_functions;
	if ((err = cov_session_load(&session)) || session.line.is_answered)
		return err;
	if (shows_functions && !session.has_named_files)
		return error_new(
			ERROR_USAGE,
			"--show-functions needs source files that the programs have code from");
	cov_given.table.has_colors = cov_has_colors();
	return cov_session_finish(
		&session, shows_functions
				  ? write_function_report(&session.coverage, &cov_given.table, out)
				  : write_report(&session.coverage, &cov_given.table, out));
}
