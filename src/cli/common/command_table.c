#include "cli/common/command_table.h"

#include "base/io/output.h"
#include "base/io/response_file.h"
#include "cli/common/help.h"

static struct pgokit_error *print_help(const struct command_table *table)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	buffer_printf(&out, "Usage: %s COMMAND [OPTION...]\n\n%s\n\nCommands:\n", table->name,
	              table->summary);
	for (const struct command *command = table->commands; command->name; command++)
		if (command->summary)
			buffer_printf(&out, "  %-10s%s\n", command->name, command->summary);
	buffer_printf(&out, "\nExamples:\n%s", table->examples);
	return output_write("-", &out);
}

static bool is_option(const char *word, const char *name)
{
	return word[0] == '-' && strcmp(word + (word[1] == '-' ? 2 : 1), name) == 0;
}

static struct pgokit_error *dispatch(const struct command_table *table, int argc, char **argv)
{
	if (argc < 1)
		return error_new(ERROR_USAGE, "no command given; see '%s --help'", table->name);
	for (const struct command *command = table->commands; command->name; command++)
		if (strcmp(argv[0], command->name) == 0)
			return command->run(argc - 1, argv + 1);
	if (is_option(argv[0], "help") || is_option(argv[0], "h") || strcmp(argv[0], "help") == 0)
		return print_help(table);
	if (is_option(argv[0], "version"))
		return print_version();
	return error_new(ERROR_USAGE, "unknown command '%s'; see '%s --help'", argv[0],
	                 table->name);
}

struct pgokit_error *command_table_run(const struct command_table *table, int argc, char **argv)
{
	if (argc < 1 || argv[0][0] != '@')
		return dispatch(table, argc, argv);

	// Build systems put the whole command line in a response file, the command included.
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO_FREE struct text_list words = { 0 };
	struct pgokit_error *err = response_file_expand(argv[0], &arena, &words);
	for (int i = 1; !err && i <= argc; i++)
		if (!VECTOR_PUSH(&words, argv[i]))
			err = error_no_memory();
	return err ? err : dispatch(table, (int)words.len - 1, (char **)words.items);
}
