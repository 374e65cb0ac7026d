// Cargo runs this wrapper in place of rustc. It notes each command, and has rustc keep the IR that
// it makes before it reads a profile.
#pragma once

#include "base/words.h"

// Cargo can give a wrapper no arguments of its own, so the wrapper is a link of this name to our
// program. The notes go into the link's folder.
#define RUSTC_WRAPPER_NAME "pgokit-rustc"

// Becomes rustc, and so returns only on failure.
struct pgokit_error *rustc_wrapper_run(int argc, char **argv);

// If the word at `*at` starts the code generation or unstable option `name`, returns its value, and
// leaves `*at` at its last word. Otherwise returns NULL.
const char *rustc_option_at(const struct text_list *words, size_t *at, const char *name);
