// Finds the functions of an instrumented binary that have no counters.
#pragma once

#include "binary/binary.h"
#include "explain/survey/survey.h"

// Returns the key under which `instrumented` must have the function with this profile name.
uint64_t instrumented_key(struct str profile_name);

// Sends the file of each such function, or `path` if that is unknown.
struct pgokit_error *survey_uninstrumented(struct survey *survey, struct binary *binary,
                                           const struct table *instrumented, struct str path);
