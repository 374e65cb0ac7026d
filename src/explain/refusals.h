// Why a compiler would use nothing from a profile, in words that name that compiler's options.
#pragma once

#include "explain/findings/findings.h"

#define RUSTC_SAMPLE_USE "-Zprofile-sample-use, which stable Rust allows with RUSTC_BOOTSTRAP=1"

// Appends what follows "is" or "are" in a sentence about the unit, and returns the fix.
const char *describe_refusal(const struct findings *findings, const struct code_unit *unit,
                             struct buffer *out);
