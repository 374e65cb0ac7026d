// The commands of pgokit-perf. Each takes the words after its name.
#pragma once

#include "base/error.h"

struct pgokit_error *blocks_command(int argc, char **argv);
struct pgokit_error *convert_command(int argc, char **argv);

// `*status` is set once the recorded command has ended.
struct pgokit_error *record_command(int argc, char **argv, int *status);
