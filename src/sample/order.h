// The order in which LLVM lists the parts of a sample profile, and how it prints them.
#pragma once

#include "base/buffer.h"
#include "format/names/name_sort.h"
#include "sample/model.h"

// MD5 names sort first, by value. Other names follow, in byte order.
int sample_name_compare(const struct name *a, const struct name *b);

// Compares two contexts frame by frame, from the outermost caller to the function itself.
int sample_context_compare(const struct sample_function *a, const struct sample_function *b);

// Like name_sort(), but `compare` must order the items by sample_name_compare() first.
void sample_sort_by_name(struct named_item *items, size_t len,
                         int (*compare)(const void *, const void *));

// Sorts by descending total, which the caller puts in `prefix`, and then as sample_sort_by_name().
void sample_sort_by_total(struct named_item *items, size_t len,
                          int (*compare)(const void *, const void *));

// For those two, if the names are all that matters.
int sample_compare_named_items(const void *a, const void *b);

// Sorts by descending total, then by context, then by checksum. False when memory runs out.
bool sample_sort_functions(struct sample_function_list *functions);

// These three return the array itself if it is in order, or else a sorted copy in `scratch`.
// If memory runs out, they set `*failed` and return an empty array.

// Returns the call targets by descending count, then by name.
struct sample_targets sample_sorted_targets(const struct sample_line *line, struct arena *scratch,
                                            bool *failed);

// Returns the types in a line of `vtables`, sorted by name.
struct sample_targets sample_sorted_types(const struct sample_line *line, struct arena *scratch,
                                          bool *failed);

// Returns the inlinees sorted by location, then by name.
struct sample_inlinees sample_sorted_inlinees(const struct sample_function *caller,
                                              struct arena *scratch, bool *failed);

// Prints "3", or "3.1" if the location has a discriminator.
void sample_print_location(struct buffer *out, struct sample_location location);

// Prints "main:3 @ f:1.2 @ g", or only the name if the function has no callers.
void sample_print_context(struct buffer *out, const struct sample_function *function);
