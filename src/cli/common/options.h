// Table-driven options in LLVM's spellings: one or two dashes, "=" or a space, anywhere on the
// line.
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/words.h"

struct option_choice {
	const char *name;
	int value;
};

// Exactly one of the pointers to a variable is set. A table ends with an empty option.
struct option {
	const char *name, *alias;
	const char *argument; // what --help calls the value
	const char *help;     // NULL hides the option

	bool *flag; // -x, -x=true, -x=false
	const char **text;
	struct text_list *list; // may be repeated
	double *real;
	uint64_t *number;
	uint64_t min, max; // a `max` of 0 means any
	// Set to the value of the named entry of `choices`, which ends with an empty entry. If
	// `choices` is NULL, the option is a flag that stores `constant`.
	int *choice;
	const struct option_choice *choices;
	int constant;

	// The parser sets these.
	bool is_given;
	size_t operands_before; // where it was first given
	bool holds_variable;    // It was the last option to store into its variable.
	const char *value;      // as it was given then; NULL for a plain flag
};

struct option_group {
	const char *title;
	struct option *options;
};

struct command_syntax {
	const char *usage;   // after "pgokit "
	const char *summary; // both may have several lines
	const char *examples;
	const struct option_group *groups; // end with an empty one
	bool stops_at_operand; // the first operand starts another program's command line
};

// All zeros is an empty one. The variables of the options point into it.
struct command_line {
	struct text_list operands;
	bool is_answered; // --help or --version was printed, and there is no more to do
	struct arena arena;
};

// `argv` starts after the command's name. "@file" stands for the words in that file.
struct pgokit_error *options_parse(const struct command_syntax *syntax, int argc, char **argv,
                                   struct command_line *out);

// Whether the command has an option of this name or alias that needs a value.
bool option_takes_value(const struct command_syntax *syntax, struct str name);

// Returns the empty option at the table's end if none has the name.
const struct option *option_named(const struct option *options, const char *name);

bool option_is_given(const struct option *options, const char *name);

// For each option of the table that was given, warns "--NAME has no effect WHERE".
void options_warn_unused(const struct option *options, const char *where);

// The same for one option of the table.
void option_warn_unused(const struct option *options, const char *name, const char *where);

void command_line_free(struct command_line *line);
