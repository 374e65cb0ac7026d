// The options of the commands that time two programs against each other.
#pragma once

#include "cli/common/options.h"
#include "timing/race.h"

extern struct option timing_options[]; // --precision, --max-time, --fail-under-speedup

// Checks the given values. `out` gets them, and a function that shows progress on a terminal.
struct pgokit_error *timing_options_get(struct race_options *out);

// Whether --fail-under-speedup was given.
bool timing_options_have_gate(void);

// Returns an error if the result is below --fail-under-speedup. The command should then print it
// and exit with STATUS_GATE_FAILED.
struct pgokit_error *timing_options_check_gate(const struct race_result *result);
