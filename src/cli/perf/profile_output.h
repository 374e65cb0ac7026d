// What `record` and `convert` share: the options, and the steps from a recording to its files.
#pragma once

#include "cli/common/options.h"
#include "perf/data/collector.h"
#include "perf/program_list.h"

extern struct option binary_options[];
extern struct option profile_output_options[];

// Checks the options, and that the outputs can be written, before recording starts. `recording` is
// the path of the perf.data, or NULL; if it `is_saved`, no profile need be asked for. `fallback` is
// the program to use without --binary, or NULL.
struct pgokit_error *profile_output_check(const char *command, const char *recording, bool is_saved,
                                          const char *fallback);

// Opens the binaries that --binary names, or else `fallback`, which may be NULL, and has the
// collector count them. If that gives no binary, the collector takes every one that it finds.
struct pgokit_error *profile_output_open(const char *fallback, struct program_list *programs,
                                         struct collector *collector);

// Reads the named binaries, and fails if one of them cannot be profiled.
struct pgokit_error *profile_output_read(struct program_list *programs);

// Finishes the collector, writes the profiles, and prints the quality report.
struct pgokit_error *profile_output_write(struct program_list *programs,
                                          struct collector *collector);

// Call these after profile_output_check().
bool profile_output_is_wanted(void);
bool profile_output_takes_stdout(void);
