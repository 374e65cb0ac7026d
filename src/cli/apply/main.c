// pgokit-apply: the commands that need LLVM. pgokit starts it with the command's name first.
#include <string.h>

#include "base/io/path.h"
#include "base/memory.h"
#include "cli/apply/commands.h"
#include "cli/common/messages.h"
#include "explain/build/rustc_wrapper.h"
#include "process/signals.h"

static const struct command {
	const char *name;
	struct pgokit_error *(*run)(int argc, char **argv);
} commands[] = {
	{ "apply", apply_command },
	{ "cc", cc_command },
	{ "explain", explain_command },
};

int main(int argc, char **argv)
{
	if (argc && strcmp(path_name(argv[0]), RUSTC_WRAPPER_NAME) == 0)
		return print_error(rustc_wrapper_run(argc, argv));
	file_size_signal_catch();
	for (size_t i = 0; argc > 1 && i < ARRAY_LEN(commands); i++)
		if (strcmp(argv[1], commands[i].name) == 0)
			return print_error(commands[i].run(argc - 2, argv + 2));
	return print_error(
		error_new(ERROR_USAGE, "pgokit-apply is run by pgokit; see 'pgokit --help'"));
}
