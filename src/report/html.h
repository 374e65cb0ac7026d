// Writes a report as one self-contained HTML page.
#pragma once

#include "base/buffer.h"
#include "report/report.h"

struct pgokit_error *report_write_html(const struct report *report, struct buffer *out);
