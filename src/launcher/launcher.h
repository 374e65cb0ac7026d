// The work of `pgokit cc`: running the jobs of a clang command as its driver would, with profiles
// applied to each compilation.
#pragma once

#include "launcher/compilation.h"
#include "toolchain/dry_run.h"

// Asks the driver what the command would do. `*compilation` is one of its compile jobs, or NULL if
// the command compiles nothing or is rejected, in which case it should be run as it is. Otherwise
// this also loads the compiler's libLLVM.
struct pgokit_error *launcher_inspect(const struct text_list *command,
                                      const struct workspace *workspace, struct dry_run *dry_run,
                                      const struct text_list **compilation);

// `*status` is that of the first job that fails, which has then said why.
struct pgokit_error *launcher_run(const struct launcher *launcher, const struct text_list *command,
                                  const struct dry_run *dry_run, int *status);
