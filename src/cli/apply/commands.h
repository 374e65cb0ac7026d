// The commands of pgokit-apply. Each takes the words after its name.
#pragma once

#include "base/error.h"

struct pgokit_error *apply_command(int argc, char **argv);

// Exits with the compiler's status. It returns only for --help, --version or an error of its own.
struct pgokit_error *cc_command(int argc, char **argv);

// This ends the process with 2 if too little of the profile applies.
struct pgokit_error *explain_command(int argc, char **argv);
