// lcov's exclusion markers in a source file.
#pragma once

#include "coverage/views/source.h"

// Appends to `lines` what LCOV_EXCL_LINE, LCOV_EXCL_START and LCOV_EXCL_STOP mark, and to
// `branches` what the markers with LCOV_EXCL_BR_ do. A section includes the line of its start, and
// as in lcov not that of its stop. One that never stops excludes nothing, and gets a warning. The
// spans may overlap, and are in no order.
struct pgokit_error *find_marked_lines(const struct source *source, const char *path,
                                       const struct warnings *warnings, struct line_spans *lines,
                                       struct line_spans *branches);
