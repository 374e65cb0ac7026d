// The order in which LLVM lists the parts of a sample profile, and how it spells them.
#pragma once

#include "base/buffer.h"
#include "sample/model.h"

// Hashes come first, by value; then names, by bytes.
int sample_name_compare(const struct name *a, const struct name *b);

// By callers, outermost first, then by name.
int sample_context_compare(const struct sample_function *a, const struct sample_function *b);

// By falling total, then by context.
void sample_sort_functions(struct sample_function_list *functions);

// These three return the array itself if it is in order, or else a sorted copy in `scratch`.
// If memory runs out, they set `*failed` and return an empty array.

// By falling count, then by name.
struct sample_targets sample_sorted_targets(const struct sample_line *line, struct arena *scratch,
                                            bool *failed);

// The targets of a line of `vtables`, by name.
struct sample_targets sample_sorted_types(const struct sample_line *line, struct arena *scratch,
                                          bool *failed);

// By location, then by name.
struct sample_inlinees sample_sorted_inlinees(const struct sample_function *caller,
                                              struct arena *scratch, bool *failed);

// "3" or "3.1".
void sample_print_location(struct buffer *out, struct sample_location location);

// "main:3 @ f:1.2 @ g", or just the name if there are no callers.
void sample_print_context(struct buffer *out, const struct sample_function *function);
