// Putting a result into the output folder, in place of the earlier one.
#pragma once

#include "optimize/result.h"

// The published profile, if someone has changed it since we wrote it, and otherwise NULL.
const char *publish_find_changed_profile(struct job *job, const struct compiler *compiler);

// Sets the result's paths.
void publish_choose_paths(struct job *job, const struct compiler *compiler, struct result *result);

// Everything is written under other names first, and then renamed with no chance to stop between.
struct pgokit_error *publish(struct builder *builder, const struct result *result,
                             const struct buffer *json);
