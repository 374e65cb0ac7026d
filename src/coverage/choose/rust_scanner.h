// The modules in the text of one Rust file.
#pragma once

#include "coverage/views/source.h"

// A module whose text is in another file: `mod NAME;`.
struct module_declaration {
	const char *folder; // the modules around it in this file, as in "a/b/"
	const char *name;
	bool is_path; // The name is that of the file, from a #[path] attribute.
	bool is_test;
};

// A test module is one under #[cfg(test)], or under a condition that implies it. All zeros is an
// empty outline.
struct rust_outline {
	struct line_spans test_lines; // They may overlap, and are in no order.
	VECTOR(struct module_declaration) declarations;
};

// A module whose braces never close is no test module. False when memory runs out.
bool rust_scan(const struct source *source, struct arena *arena, struct rust_outline *out);

void rust_outline_free(struct rust_outline *outline);
