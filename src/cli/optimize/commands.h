// The command that pgokit-optimize carries out. It takes the words after its name.
#pragma once

#include "base/error.h"

// If the error is a verdict on the result rather than a fault, `*has_failed_gate` is set.
struct pgokit_error *optimize_command(int argc, char **argv, bool *has_failed_gate);
