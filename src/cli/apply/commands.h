// The commands of pgokit-apply. Each takes the words after its name.
#pragma once

#include "base/error.h"

struct pgokit_error *apply_command(int argc, char **argv);

// Unless it fails itself, this ends the process as the compiler would have.
struct pgokit_error *cc_command(int argc, char **argv);
