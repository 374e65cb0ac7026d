// The result for the user: as the last lines of a run, and as JSON.
#pragma once

#include "optimize/result.h"

// Also adds the notes on using the flags in the user's own build.
void summary_write(struct builder *builder, const struct recipe *recipe,
                   const struct result *result, struct buffer *text, struct buffer *json);
