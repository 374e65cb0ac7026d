// The tables of `llvm-cov report`.
#pragma once

#include "coverage/model.h"

struct table_style {
	bool shows[METRIC_COUNT];
	bool has_colors;
	bool hides_empty_files;
	size_t name_width; // As in llvm-cov, it only grows from one table to the next.
};

struct table_row {
	struct str name;
	struct tallies tallies;
};

void write_file_table(struct table_style *style, const struct table_row *rows, size_t len,
                      struct table_row total, struct buffer *out);

// One row for each chosen file, without the folder that all are in.
struct pgokit_error *write_report(const struct coverage *coverage, struct table_style *style,
                                  struct buffer *out);

// A table for each chosen file, with one row for each instantiation.
struct pgokit_error *write_function_report(const struct coverage *coverage,
                                           struct table_style *style, struct buffer *out);
