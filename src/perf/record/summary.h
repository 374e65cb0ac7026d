// Says what a recording cost, and warns about what it missed.
#pragma once

#include "perf/record/session.h"

// Appends the report's line about the overhead. Call it after the last poll, and after waiting for
// the command.
void session_summarize(const struct session *session, const struct warnings *warnings,
                       struct buffer *out);
