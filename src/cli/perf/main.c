#include <string.h>

#include "cli/common/messages.h"
#include "cli/perf/commands.h"
#include "process/signals.h"

static struct pgokit_error *dispatch(int argc, char **argv, int *status)
{
	const char *name = argc > 1 ? argv[1] : "";

	if (strcmp(name, "blocks") == 0)
		return blocks_command(argc - 2, argv + 2);
	if (strcmp(name, "convert") == 0)
		return convert_command(argc - 2, argv + 2);
	if (strcmp(name, "record") == 0)
		return record_command(argc - 2, argv + 2, status);
	return error_new(ERROR_USAGE, "pgokit-perf is a part of pgokit; see 'pgokit --help'");
}

int main(int argc, char **argv)
{
	int command_status = 0;

	file_size_signal_catch();
	int own_status = print_error(dispatch(argc, argv, &command_status));
	return command_status ? command_status : own_status;
}
