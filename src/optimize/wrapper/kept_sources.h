// Make deletes a generated source that no rule names, such as a parser, once it is compiled. The
// check needs it again, so each source in a build's folder gets a second name.
#pragma once

#include "optimize/wrapper/invocation.h"

// `folder` is where the command runs.
void sources_keep(struct scratch *scratch, const struct invocation *invocation,
                  const char *build_folder, const char *folder);

// Puts the source back if it is missing. The result is false if it is still missing then.
bool source_restore(struct scratch *scratch, const char *source, const char *build_folder,
                    const char *folder);
