// The flags that a compiler needs for both the sampled build and the optimised build. Each
// function appends them, separated by spaces.
#pragma once

#include "base/buffer.h"

// `is_decoded` says whether pgokit decodes the instructions of the target.
void build_flags_for_clang(bool is_decoded, struct buffer *out);

// Asks the compiler that Cargo would run, which is $RUSTC or else rustc, how it spells them.
struct pgokit_error *build_flags_for_rustc(struct buffer *out);
