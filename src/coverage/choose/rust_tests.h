// Rust's test modules, within a file or in files of their own.
#pragma once

#include "coverage/model.h"

// Appends the lines that are in test modules to `excluded_lines` of each file. That is all of them
// if only test modules declare the file, as `#[cfg(test)] mod tests;` does. The spans may overlap,
// and are in no order. A file that cannot be read has none.
struct pgokit_error *exclude_test_modules(const struct source_files *files);
