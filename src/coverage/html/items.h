// The items in the lists of a file's data. Each function appends to the array that is open, and
// page/listing.js reads them. Columns are in bytes, as in the model.
#pragma once

#include "coverage/views/lines.h"
#include "coverage/write/show_options.h"
#include "report/page.h"

// A string. If the line is not UTF-8, it is an array of strings and of the stray bytes between
// them, so that the page can still find the columns.
void put_source_line(struct json_writer *json, struct str text);

// The name is demangled, if no demangler has done that. A static function's lacks its file.
void put_function_name(struct json_writer *json, const struct covered_function *function);

void put_count(struct json_writer *json, const struct show_options *options, uint64_t count);

// Four numbers.
void put_range(struct json_writer *json, struct range range);

// Three values: the first line, the last line and the count.
void put_line_run(struct json_writer *json, const struct show_options *options,
                  const struct line_run *run);

// Four values: the line, the column, the count or null, and 1 for an entry or 2 for a gap.
void put_segment(struct json_writer *json, const struct show_options *options,
                 const struct segment *segment);

// An array of the range, and the counts of true and of false, which are null if folded. Within a
// macro, the range starts at its `use` and ends at line 0. Elsewhere, `use` is NULL.
void put_branch(struct json_writer *json, const struct show_options *options,
                const struct branch *branch, const struct position *use);

// An array of the range, the conditions, the test vectors, how many of those are false, and the
// name of `function` unless that is NULL.
void put_decision(struct json_writer *json, const struct decision *decision,
                  const struct covered_function *function);
