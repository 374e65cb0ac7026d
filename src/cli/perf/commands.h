// The commands of pgokit-perf. Each takes the words after its name.
#pragma once

#include "base/error.h"

struct pgokit_error *run_blocks(int argc, char **argv);
struct pgokit_error *run_convert(int argc, char **argv);

// `*status` is set once the recorded command has ended.
struct pgokit_error *run_record(int argc, char **argv, int *status);
