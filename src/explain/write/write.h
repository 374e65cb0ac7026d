// Writes findings as text, as JSON, or into the HTML report.
#pragma once

#include "explain/repair.h"
#include "report/report.h"

// `repair` may be NULL. Each list is cut after `limit` items, unless that is 0.
void findings_write_text(const struct findings *findings, const struct repair *repair, size_t limit,
                         struct buffer *out);

// docs/explain.md describes the schema. `repair` may be NULL.
void findings_write_json(const struct findings *findings, const struct repair *repair,
                         struct buffer *out);

// Adds the findings to a report that already holds the profile, and reads the source files that the
// report shows.
struct pgokit_error *findings_fill_report(const struct findings *findings, struct report *report);

// Returns the word for a kind of change, such as "renamed".
const char *change_word(enum change_kind kind);
