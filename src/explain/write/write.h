// Findings for people, for programs and for the HTML report.
#pragma once

#include "explain/repair.h"
#include "report/report.h"

// `repair` may be NULL. Each list is cut after `limit` items, unless that is 0.
void findings_write_text(const struct findings *findings, const struct repair *repair, size_t limit,
                         struct buffer *out);

// As docs/explain.md describes it.
void findings_write_json(const struct findings *findings, const struct repair *repair,
                         struct buffer *out);

// Adds to a report that has the profile already, and reads the source files that it shows.
struct pgokit_error *findings_fill_report(const struct findings *findings, struct report *report);

// "renamed", and so on.
const char *change_word(enum change_kind kind);
