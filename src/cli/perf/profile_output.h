// What `record` and `convert` share: the options, and the steps from a recording to its files.
#pragma once

#include "cli/common/options.h"
#include "perf/data/collector.h"
#include "perf/program.h"

extern struct option binary_options[];
extern struct option profile_output_options[];

// Checks the options, and that the outputs can be written, before recording starts. `recording` is
// the path of the perf.data, or NULL. `fallback` is the program to use without --binary, or NULL.
struct pgokit_error *profile_output_check(const char *command, const char *recording,
                                          const char *fallback);

// `fallback`, which may be NULL, stands in for --binary.
struct pgokit_error *profile_output_open_program(struct program *program, const char *fallback);

// Finishes the collector, writes the profiles, and prints the quality report.
struct pgokit_error *profile_output_write(const struct program *program,
                                          struct collector *collector);

// Call it after profile_output_check().
bool profile_output_takes_stdout(void);
