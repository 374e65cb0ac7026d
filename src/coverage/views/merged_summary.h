// The tallies of a file in which code is covered if any instantiation covered it.
#pragma once

#include "coverage/views/view.h"

// Replaces the file's tallies of lines, regions, branches and conditions. Its lines are those that
// its view shows, so they include the definitions of macros. The others count once for each place
// in the preprocessed text of its functions. `scratch` is overwritten.
struct pgokit_error *summarize_merged(struct source_file *file, struct view *scratch);
