// `pgokit cov`, whose own commands are those of llvm-cov.

#include "cli/commands.h"
#include "cli/common/command_table.h"
#include "cli/cov/commands.h"

static struct pgokit_error *run_gcov(int argc, char **argv)
{
	(void)argc;
	(void)argv;
	return error_new(ERROR_UNSUPPORTED, "gcov mode is not provided; for .gcno and .gcda files, "
	                                    "run LLVM's own llvm-cov, or gcov");
}

struct pgokit_error *run_cov(int argc, char **argv)
{
	static const struct command commands[] = {
		{ "report", "Print a table of how much of each file is covered", run_cov_report },
		{ "show", "Print the source with its counts, or write an HTML report",
		  run_cov_show },
		{ "export", "Print the coverage as JSON, lcov or Cobertura", run_cov_export },
		{ "gcov", NULL, run_gcov },
		{ 0 },
	};
	static const struct command_table table = {
		.name = "pgokit cov",
		.summary = "Source coverage of programs from clang and rustc, with llvm-cov's "
			   "options.",
		.examples =
			"  pgokit cov report app --instr-profile=runs/\n"
			"  pgokit cov show app --instr-profile=runs/ --format=html "
			"--output-dir=html\n"
			"  pgokit cov export --object=build/ --instr-profile=runs/ --format=lcov\n"
			"  pgokit cov show --help\n",
		.commands = commands,
	};

	return command_table_run(&table, argc, argv);
}
