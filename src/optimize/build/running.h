// Running a build system's commands, with the wrapper between them and the compiler.
#pragma once

#include "optimize/build/place.h"

// Runs in the current step. `*is_configured` is set once only the build itself is left to fail.
struct pgokit_error *build_run_commands(struct builder *builder, const struct build_plan *plan,
                                        const struct build *build, bool configures,
                                        bool *is_configured);
