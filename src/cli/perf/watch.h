// Deciding when a recording ends: with its command, after a duration, or on a signal.
#pragma once

#include "base/words.h"
#include "cli/perf/sampling_options.h"

// Runs and records `command`, or records the requested processes if the command is empty. `*status`
// is set once the command has ended.
struct pgokit_error *watch_and_record(const struct text_list *command,
                                      const struct sampling_request *request,
                                      struct collector *collector, int *status);
