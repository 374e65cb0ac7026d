// Just enough of Rust's lexical grammar to find items and match braces.
#pragma once

#include "base/str.h"

// Returns the next word, literal or punctuation byte of `*rest`, and moves past it. Blanks and
// comments are passed over. At the end, the result is empty.
struct str rust_next_token(struct str *rest);
