// Choosing a command by the first word of a command line.
#pragma once

#include <stddef.h>

#include "base/error.h"

struct command {
	const char *name;
	const char *summary; // NULL hides the command
	struct pgokit_error *(*run)(int argc, char **argv);
};

struct command_table {
	const char *name; // what comes before the command
	const char *summary, *examples;
	const struct command *commands; // end with an empty one
};

// `argv` starts with the command, or with a response file that has it, and ends with NULL.
struct pgokit_error *command_table_run(const struct command_table *table, int argc, char **argv);
