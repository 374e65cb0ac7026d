// Rust's test modules: those under #[cfg(test)], or under a condition that implies it.
#pragma once

#include "coverage/views/source.h"

// What is known of the files that declare modules. All zeros is an empty one.
struct rust_modules {
	struct table by_path;
	struct arena arena;
};

// Appends the lines of a file that are in test modules. That is all of them if another file
// declares it so, as in `#[cfg(test)] mod tests;`. The spans may overlap, and are in no order.
struct pgokit_error *find_test_modules(struct rust_modules *modules, const struct source *source,
                                       const char *path, struct line_spans *out);

void rust_modules_free(struct rust_modules *modules);
