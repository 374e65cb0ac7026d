
#include "base/io/output.h"
#include "base/io/response_file.h"
#include "cli/commands.h"
#include "cli/common/help.h"
#include "cli/common/messages.h"
#include "process/signals.h"

static const struct command {
	const char *name, *summary;
	struct pgokit_error *(*run)(int argc, char **argv);
} commands[] = {
	{ "optimize", "Build, train and rebuild a project, and measure the gain", run_optimize },
	{ "merge", "Add up profiles, and write one that a compiler reads", run_merge },
	{ "show", "Print what a profile holds", run_show },
	{ "overlap", "Measure how alike two profiles are", run_overlap },
	{ "order", "Order functions for a fast start, by temporal traces", run_order },
	{ "info", "Say what a profile is, and which compilers accept it", run_info },
	{ "apply", "Write profiles into LLVM IR", run_apply },
	{ "cc", "Run clang, applying profiles to each file that it compiles", run_cc },
	{ "record", "Sample a program, and write a profile", run_record },
	{ "convert", "Turn a perf.data file into a profile", run_convert },
	{ "blocks", "Print the frequencies of machine blocks", run_blocks },
	{ "explain", "Say how much of a profile applies, why not the rest, and repair it",
	  run_explain },
	{ "compare", "Time two commands against each other", run_compare },
};

static struct pgokit_error *print_help(void)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	buffer_text(&out, "Usage: pgokit COMMAND [OPTION...]\n\n"
	                  "Profile-guided optimisation with any LLVM release.\n\nCommands:\n");
	for (size_t i = 0; i < ARRAY_LEN(commands); i++)
		buffer_printf(&out, "  %-10s%s\n", commands[i].name, commands[i].summary);
	buffer_text(&out, "\nExamples:\n"
	                  "  pgokit optimize --bench='{}/app test-input' -- {}/app training-input\n"
	                  "  pgokit merge -o app.profdata profiles/\n"
	                  "  pgokit show --topn=10 app.profdata\n"
	                  "  pgokit merge --help\n");
	return output_write("-", &out);
}

static bool is_option(const char *word, const char *name)
{
	return word[0] == '-' && strcmp(word + (word[1] == '-' ? 2 : 1), name) == 0;
}

static struct pgokit_error *dispatch(int argc, char **argv)
{
	if (argc < 1)
		return error_new(ERROR_USAGE, "no command given; see 'pgokit --help'");
	for (size_t i = 0; i < ARRAY_LEN(commands); i++)
		if (strcmp(argv[0], commands[i].name) == 0)
			return commands[i].run(argc - 1, argv + 1);
	if (is_option(argv[0], "help") || is_option(argv[0], "h") || strcmp(argv[0], "help") == 0)
		return print_help();
	if (is_option(argv[0], "version"))
		return print_version();
	return error_new(ERROR_USAGE, "unknown command '%s'; see 'pgokit --help'", argv[0]);
}

// Build systems put the whole command line in a response file, the command included.
static struct pgokit_error *dispatch_from_file(int argc, char **argv)
{
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO_FREE struct text_list words = { 0 };
	struct pgokit_error *err = response_file_expand(argv[0], &arena, &words);

	for (int i = 1; !err && i <= argc; i++)
		if (!VECTOR_PUSH(&words, argv[i]))
			err = error_no_memory();
	return err ? err : dispatch((int)words.len - 1, (char **)words.items);
}

int main(int argc, char **argv)
{
	file_size_signal_catch();
	if (argc > 1 && argv[1][0] == '@')
		return print_error(dispatch_from_file(argc - 1, argv + 1));
	return print_error(dispatch(argc - 1, argv + 1));
}
