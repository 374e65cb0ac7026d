// Deciding when a recording ends: with its command, after a duration, or on a signal.
#pragma once

#include "base/words.h"
#include "perf/record/session.h"

// Runs and records `command`, or records the process in `options` if the command is empty. A
// `duration` of 0 seconds sets no limit. `*status` is set once the command has ended.
struct pgokit_error *watch_and_record(const struct text_list *command, double duration,
                                      struct session_options options, struct collector *collector,
                                      int *status);
