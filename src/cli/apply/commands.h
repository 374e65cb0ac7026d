// The commands of pgokit-apply. Each takes the words after its name.
#pragma once

#include "base/error.h"
#include "base/str.h"

struct pgokit_error *apply_command(int argc, char **argv);

// Exits with the compiler's status. It returns only for --help, --version or an error of its own.
struct pgokit_error *cc_command(int argc, char **argv);

// Whether the option of `cc` with this name is followed by a value.
bool cc_takes_value(struct str name);

// This ends the process with 2 if --fail-under or --check-build fails.
struct pgokit_error *explain_command(int argc, char **argv);
