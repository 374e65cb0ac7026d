#include "coverage/write/export.h"

#include "cli/common/messages.h"
#include "cli/cov/commands.h"
#include "cli/cov/session.h"

static struct export_options given;
static bool unifies_instantiations = true;

static struct option options[] = {
	{ "skip-functions", .flag = &given.skips_functions,
	  .help = "Leave out the list of functions" },
	{ "skip-expansions", .flag = &given.skips_expansions,
	  .help = "Leave the uses of macros out of JSON" },
	{ "skip-branches", .flag = &given.skips_branches,
	  .help = "Leave the branches out of lcov and Cobertura" },
	{ "unify-instantiations", .flag = &unifies_instantiations,
	  .help = "In lcov, add up the branches of instantiations; on by default" },
	{ 0 },
};

static const struct command_syntax syntax = {
	.usage = "cov export [OPTION...] PROGRAM --instr-profile=PATH [SOURCE...]",
	.summary = "Prints source coverage as llvm-cov's JSON, as an lcov tracefile or as "
		   "Cobertura XML.",
	.examples = "  pgokit cov export app --instr-profile=app.profdata >app.json\n"
		    "  pgokit cov export --object=build/ --instr-profile=runs/ --format=lcov "
		    ">lcov.info\n"
		    "  pgokit cov export app --instr-profile=runs/ --format=cobertura "
		    "--rewrite-path=\"$PWD\",",
	.groups = COV_OPTION_GROUPS("Export", options),
};

static void warn_of_unused_options(void)
{
	const enum cov_format format = (enum cov_format)cov_given.format;

	// An export has every total, so even a column that is turned off makes no difference.
	for (const struct option *column = cov_column_options; column->name; column++)
		if (column->is_given)
			warning(&printed_warnings, "--%s has no effect on an export", column->name);
	option_warn_unused(cov_output_options, "use-color", "on an export");
	option_warn_unused(options, format == COV_FORMAT_TEXT ? "skip-branches" : "skip-expansions",
	                   "on this format");
	if (format == COV_FORMAT_COBERTURA)
		option_warn_unused(cov_output_options, "summary-only", "on this format");
	if (!unifies_instantiations &&
	    (format != COV_FORMAT_LCOV || cov_given.merges_instantiations || given.skips_branches ||
	     cov_given.is_summary_only))
		warning(&printed_warnings,
		        "--unify-instantiations=false has an effect only on the "
		        "branches that lcov lists, without --merge-instantiations");
}

struct pgokit_error *run_cov_export(int argc, char **argv)
{
	AUTO(cov_session_free) struct cov_session session = COV_SESSION_INIT;
	struct pgokit_error *err;

	if ((err = cov_options_parse(&syntax, argc, argv, &session.line)) ||
	    session.line.is_answered)
		return err;
	if (cov_given.format == COV_FORMAT_HTML)
		return error_new(ERROR_USAGE, "HTML comes from 'cov show'");
	warn_of_unused_options();
	session.needs_demangling = cov_given.format == COV_FORMAT_COBERTURA;
	session.loading.is_for_totals = cov_given.is_summary_only && !session.needs_demangling;
	if ((err = cov_session_load(&session)) || session.line.is_answered)
		return err;
	given.is_summary_only = cov_given.is_summary_only;
	given.lists_instantiations = !unifies_instantiations;
	__auto_type write = cov_given.format == COV_FORMAT_TEXT   ? export_json
	                    : cov_given.format == COV_FORMAT_LCOV ? export_lcov
	                                                          : export_cobertura;
	return cov_session_finish(&session,
	                          write(&session.coverage, &given, &session.output.buffer));
}
