// The program that builds run in place of their compiler. It adds a build's flags after all others,
// so that it does not matter how a makefile treats CFLAGS.
#pragma once

#include "base/console.h"

// These two links take the compiler as their first argument.
#define LAUNCHER_LINK "pgokit-launcher"
#define RUSTC_LINK "pgokit-rustc-launcher"

// The level for a command that has none.
#define RELEASE_LEVEL "-O2"

#define MISSING_PROFILE_WARNING "-Wmissing-profile"

// Starts the error for a build that would write among the user's files.
#define WRITES_ORIGINALS "pgokit builds in a copy, but this command would write in"

// `link` is the path by which we were started. `*status` is the compiler's exit status.
struct pgokit_error *wrapper_run(const char *link, int argc, char **argv,
                                 const struct console *console, int *status);
