#include "base/io/path.h"
#include "cli/commands.h"
#include "cli/common/command_table.h"
#include "cli/common/messages.h"
#include "process/signals.h"

static const struct command commands[] = {
	{ "optimize", "Build, train and rebuild a project, and measure the gain", run_optimize },
	{ "merge", "Add up profiles, and write one that a compiler reads", run_merge },
	{ "show", "Print what a profile holds", run_show },
	{ "overlap", "Measure how alike two profiles are", run_overlap },
	{ "order", "Order functions for a fast start, by temporal traces", run_order },
	{ "info", "Say what a profile is, and which compilers accept it", run_info },
	{ "cov", "Report source coverage, as llvm-cov does", run_cov },
	{ "apply", "Write profiles into LLVM IR", run_apply },
	{ "cc", "Run clang, applying profiles to each file that it compiles", run_cc },
	{ "record", "Sample a program, and write a profile", run_record },
	{ "convert", "Turn a perf.data file into a profile", run_convert },
	{ "blocks", "Print the frequencies of machine blocks", run_blocks },
	{ "explain", "Say how much of a profile applies, why not the rest, and repair it",
	  run_explain },
	{ "compare", "Time two commands against each other", run_compare },
	{ 0 },
};

static const struct command_table table = {
	.name = "pgokit",
	.summary = "Profile-guided optimisation and source coverage with any LLVM release.",
	.examples = "  pgokit optimize --bench='{}/app test-input' -- {}/app training-input\n"
		    "  pgokit merge -o app.profdata profiles/\n"
		    "  pgokit show --topn=10 app.profdata\n"
		    "  pgokit cov report app --instr-profile=app.profdata\n"
		    "  pgokit merge --help\n",
	.commands = commands,
};

int main(int argc, char **argv)
{
	file_size_signal_catch();
	// Distributions add the release to the name, as in llvm-cov-22.
	if (argc > 0 && str_starts_with(str_from(path_name(argv[0])), "llvm-cov"))
		return print_error(run_cov(argc - 1, argv + 1));
	return print_error(command_table_run(&table, argc - 1, argv + 1));
}
