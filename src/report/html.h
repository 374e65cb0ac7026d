// Writes a report as one self-contained HTML page.
#pragma once

#include "base/buffer.h"
#include "report/report.h"

// This first trims the report to a size that a browser can open, and warns if that leaves rows out.
struct pgokit_error *report_write_html(struct report *report, const struct warnings *warnings,
                                       struct buffer *out);
